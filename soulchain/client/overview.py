"""The part of `Soul` that tells of a device, for commands that need no more. All of `Soul` is slow to import."""

from soulchain.features.devices.methods import DeviceMethods
from soulchain.features.status.methods import StatusMethods


class Overview(StatusMethods, DeviceMethods):
    pass
