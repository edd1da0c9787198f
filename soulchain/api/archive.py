"""Import and export of .soul archives."""

from soulchain.api.handle import Handle


class ArchiveMethods(Handle):
    pass
