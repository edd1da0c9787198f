"""The soul's devices and keepers, as a device and as a keeper see them."""

from dataclasses import replace

from soulchain.base.errors import UserError
from soulchain.base.times import time_of
from soulchain.features.devices import api
from soulchain.features.devices.address_book import invite, open_memory
from soulchain.features.devices.api import Device
from soulchain.net.invitation import write_invitation
from soulchain.net.settings import peer_id
from soulchain.rpc.router import Route, route
from soulchain.sync.keeper import KeeperCore
from soulchain.sync.keeper_reports import Keeper, Usage
from soulchain.sync.peers import Peers
from soulchain.sync.replica.replica import Replica, device_id
from soulchain.sync.replica.roster import Member, Roster, checked_name
from soulchain.sync.skipping.notices import shortfall
from soulchain.sync.store.local_state import LocalState
from soulchain_protocol.credential import write_credential
from soulchain_protocol.token import Token

ID_LETTERS_MIN = 4

_NOT_A_KEEPER = "This node is a device, and only a keeper has a quota. Run this on the keeper."
_HALF_LEFT = (
    'This device has begun to leave, so the others count it as retired. Run "soulchain leave" to finish, or stop the '
    'node and run "soulchain join" to stay.'
)


class DeviceService:
    def __init__(self, replica: Replica, peers: Peers, token: Token, local_state: LocalState) -> None:
        self._replica = replica
        self._token = token
        self._local_state = local_state
        self._peers = peers
        self._roster = Roster(replica)

    def routes(self) -> list[Route]:
        return [
            route(api.ListDevices).to(self.devices),
            route(api.ListRetired).to(self.retired),
            route(api.RenameDevice).to(self.rename),
            route(api.RetireDevice).to(self.retire),
            route(api.GetCredential).to(self.credential),
            route(api.GetInvitation).to(self.invitation),
            route(api.ListKeepers).to(self.keepers),
            route(api.GetUsage).to(self.usage),
            route(api.SetQuota).to(self.set_quota),
        ]

    def devices(self) -> list[Device]:
        return sorted(map(self._device, self._roster.members()), key=lambda device: not device.is_this_device)

    def keepers(self) -> list[Keeper]:
        keepers = self._peers.keepers()
        return [replace(each, name=self._roster.keeper_name(each.peer_id) or each.name) for each in keepers]

    def problems(self) -> list[str]:
        return [_HALF_LEFT] if self._roster.is_self_leaving else []

    def credential(self) -> str:
        return write_credential(self._replica.keys.access)

    def invitation(self, is_for_keeper: bool) -> str:
        key = self._replica.keys.access if is_for_keeper else self._token
        return write_invitation(invite(key, self._roster, open_memory(self._local_state).kept))

    def usage(self) -> Usage | None:
        """Only a keeper has any."""
        return None

    def set_quota(self, quota_bytes: int) -> None:
        raise UserError(_NOT_A_KEEPER)

    def rename(self, device: str, name: str) -> str:
        if keeper := self._find_keeper(device):
            self._roster.set_keeper_name(keeper.peer_id, checked_name(name))
            return keeper.name
        self._roster.set_name((member := self._find(device)).key, checked_name(name))
        return member.name

    def retire(self, device: str) -> str:
        if self._find_keeper(device):
            raise UserError('A keeper is no member, so there is nothing to retire. Run "soulchain leave" there.')
        member = self._find(device)
        if member.key == self._replica.device.public_key:
            raise UserError('A device cannot retire itself. Run this on one that stays, or see "soulchain leave".')
        self._roster.set_retired(member.key, is_retired=True)
        return member.name

    def retired(self) -> dict[str, str]:
        return {device_id(member.key): member.name for member in self._roster.retired()}

    def _device(self, member: Member) -> Device:
        is_own = member.key == self._replica.device.public_key
        connections = [] if is_own else self._peers.to_device(member.key)
        contact = self._peers.contact(member.key)
        skips = "" if is_own else shortfall(contact.skipped_documents, contact.skipped_files)
        if is_own:
            lacks = 0
        elif connections and all(each.session.is_reconciled for each in connections):
            lacks = max(each.session.peer_lacks for each in connections)
        else:
            lacks = self._replica.store.count_since(contact.caught_up_seq, except_author=member.key)
        return Device(
            id=device_id(member.key),
            name=member.name,
            peer_id=peer_id(member.key),
            addresses=list(member.addresses),
            is_this_device=is_own,
            is_connected=bool(connections),
            is_synced=not (lacks or skips),
            lacks=lacks,
            last_contact=time_of(contact.last_ms) if contact.last_ms and not is_own else None,
            shortfall=skips,
        )

    def _find_keeper(self, given: str) -> Keeper | None:
        """A device of the same name comes first, since a keeper can still be reached by its id."""
        if any(member.name == given for member in (*self._roster.members(), *self._roster.retired())):
            return None
        found = [keeper for keeper in self.keepers() if given in (keeper.name, keeper.peer_id)]
        if len(found) > 1:
            ids = ", ".join(keeper.peer_id for keeper in found)
            raise UserError(f'Several keepers are called "{given}". Give the id of one: {ids}.')
        return found[0] if found else None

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
        choices = ", ".join([_listed(roster.members()), *(keeper.name for keeper in self.keepers())])
        raise UserError(f'There is no device "{device}". Choose one of {choices}.')


class KeeperDeviceService:
    def __init__(self, core: KeeperCore) -> None:
        self._core = core

    def routes(self) -> list[Route]:
        core = self._core
        return [
            route(api.ListKeepers).to(self.keepers),
            route(api.GetUsage).to(core.store.usage),
            route(api.SetQuota).to(core.set_quota),
        ]

    def keepers(self) -> list[Keeper]:
        """The names that the owner gives are sealed."""
        return self._core.peers.keepers()


def _listed(members: list[Member]) -> str:
    return ", ".join(f"{member.name} ({device_id(member.key)})" for member in members)
