"""Keepers, rotation, bundles and the roster."""

from soulchain.api.handle import Handle


class CustodyMethods(Handle):
    pass
