"""The soul's devices and keepers, as a device and as a keeper see them."""

from soulchain.base.errors import UserError
from soulchain.base.times import time_of
from soulchain.features.devices import api
from soulchain.features.devices.api import Device
from soulchain.net.settings import peer_id
from soulchain.rpc.router import Route, route
from soulchain.sync.keeper import KeeperCore
from soulchain.sync.keeper_reports import Usage
from soulchain.sync.peers import Peers
from soulchain.sync.replica.replica import Replica, device_id
from soulchain.sync.replica.roster import Member, Roster, checked_name
from soulchain_protocol.credential import write_credential

ID_LETTERS_MIN = 4

_NOT_A_KEEPER = "This node is a device, and only a keeper has a quota. Run this on the keeper."


class DeviceService:
    def __init__(self, replica: Replica, peers: Peers) -> None:
        self._replica = replica
        self._peers = peers
        self._roster = Roster(replica)

    def routes(self) -> list[Route]:
        return [
            route(api.ListDevices).to(self.devices),
            route(api.ListRetired).to(self.retired),
            route(api.RenameDevice).to(self.rename),
            route(api.RetireDevice).to(self.retire),
            route(api.GetCredential).to(self.credential),
            route(api.ListKeepers).to(self._peers.keepers),
            route(api.GetUsage).to(self.usage),
            route(api.SetQuota).to(self.set_quota),
        ]

    def devices(self) -> list[Device]:
        return sorted(map(self._device, self._roster.members()), key=lambda device: not device.is_this_device)

    def credential(self) -> str:
        return write_credential(self._replica.keys.access)

    def usage(self) -> Usage | None:
        """Only a keeper has any."""
        return None

    def set_quota(self, quota_bytes: int) -> None:
        raise UserError(_NOT_A_KEEPER)

    def rename(self, device: str, name: str) -> str:
        self._roster.set_name((member := self._find(device)).key, checked_name(name))
        return member.name

    def retire(self, device: str) -> str:
        member = self._find(device)
        if member.key == self._replica.device.public_key:
            raise UserError("A device cannot retire itself. Run this on one that stays.")
        self._roster.set_retired(member.key, is_retired=True)
        return member.name

    def retired(self) -> dict[str, str]:
        return {device_id(member.key): member.name for member in self._roster.retired()}

    def _device(self, member: Member) -> Device:
        is_own = member.key == self._replica.device.public_key
        connections = [] if is_own else self._peers.to_device(member.key)
        contact = self._peers.contact(member.key)
        if is_own:
            lacks = 0
        elif connections and all(each.session.is_reconciled for each in connections):
            lacks = max(each.session.peer_lacks for each in connections)
        else:
            lacks = self._replica.store.count_since(contact.synced_seq, except_author=member.key)
        return Device(
            id=device_id(member.key),
            name=member.name,
            peer_id=peer_id(member.key),
            addresses=list(member.addresses),
            is_this_device=is_own,
            is_connected=bool(connections),
            is_synced=not lacks,
            lacks=lacks,
            last_contact=time_of(contact.last_ms) if contact.last_ms and not is_own else None,
        )

    def _find(self, device: str) -> Member:
        roster = self._roster
        for members in (roster.members(), roster.retired()):
            found = [member for member in members if member.name == device]
            if not found and len(device) >= ID_LETTERS_MIN:
                found = [member for member in members if device_id(member.key).startswith(device.lower())]
            if len(found) > 1:
                raise UserError(f'Several devices match "{device}". Give the id of one: {_listed(found)}.')
            if found:
                return found[0]
        raise UserError(f'There is no device "{device}". Choose one of {_listed(roster.members())}.')


class KeeperDeviceService:
    def __init__(self, core: KeeperCore) -> None:
        self._core = core

    def routes(self) -> list[Route]:
        core = self._core
        return [
            route(api.ListKeepers).to(core.peers.keepers),
            route(api.GetUsage).to(core.store.usage),
            route(api.SetQuota).to(core.set_quota),
        ]


def _listed(members: list[Member]) -> str:
    return ", ".join(f"{member.name} ({device_id(member.key)})" for member in members)
