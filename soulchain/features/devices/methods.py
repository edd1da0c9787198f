"""Devices and keepers (docs/guides/keepers.md, docs/guides/lost-device.md)."""

from soulchain.features.devices import api
from soulchain.features.devices.api import Device
from soulchain.rpc.caller import Caller
from soulchain.sync.keeper_reports import Keeper, Usage


class DeviceMethods(Caller):
    def devices(self) -> list[Device]:
        return self._ask(api.ListDevices())

    def keeper_credential(self) -> str:
        """What `join` takes to make a node a keeper. It can neither read nor write the soul."""
        return self._ask(api.GetCredential())

    def invitation(self, *, keeper: bool = False) -> str:
        """The token, or else a keeper's credential, with the addresses at which a new node can begin."""
        return self._ask(api.GetInvitation(is_for_keeper=keeper))

    def keepers(self) -> list[Keeper]:
        return self._ask(api.ListKeepers())

    def usage(self) -> Usage | None:
        """How full this node is, if it is a keeper."""
        return self._ask(api.GetUsage())

    def set_quota(self, quota_bytes: int) -> None:
        """Bound this keeper's store. Nothing that it already holds is dropped."""
        self._ask(api.SetQuota(quota_bytes=quota_bytes))

    def rename_device(self, device: str, name: str) -> str:
        """`device` is a name, the start of an id, or a keeper's name or id. Returns the name that it had."""
        return self._ask(api.RenameDevice(device=device, name=name))

    def retire_device(self, device: str) -> str:
        """Stop dialling a device and waiting for it. This revokes nothing: see `rotate`. Returns its name."""
        return self._ask(api.RetireDevice(device=device))

    def retired_devices(self) -> dict[str, str]:
        """Their names, by id."""
        return self._ask(api.ListRetired())
