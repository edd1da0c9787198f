"""Whether another device holds all that is here. A keeper's word is not enough for that, nor is a past contact."""

from soulchain.features.leaving import api
from soulchain.features.leaving.api import Departure
from soulchain.rpc.router import Route, route
from soulchain.sync import store_switch
from soulchain.sync.core import SyncCore
from soulchain.sync.keeper import KeeperCore
from soulchain.sync.peers import Peers
from soulchain.sync.replica.replica import device_id
from soulchain.sync.replica.roster import ROSTER, Member
from soulchain_protocol.session import Session
from soulchain_protocol.skipping import ANYTHING

_BOOKKEEPING = (ROSTER, "/heartbeats", "/uses", "/repeats")  # written without anyone's asking


class LeavingService:
    def __init__(self, core: SyncCore) -> None:
        self._core = core

    def routes(self) -> list[Route]:
        return [route(api.GetDeparture).to(self.departure), route(api.SetLeaving).to(self.set_leaving)]

    def departure(self) -> Departure:
        core, others = self._core, self._core.roster.others()
        confirmed_seq = max((_confirmed_seq(core.peers, member) for member in others), default=0)
        by_author = core.store.authors_since(confirmed_seq, [core.replica.keys.tag(path) for path in _BOOKKEEPING])
        staying = {member.key for member in others}
        changes = sum(count for author, count in by_author.items() if author not in staying)
        is_at_rest = core.is_settled and not changes and not core.store_problem
        return Departure(
            device=core.roster.name_of(device_id(core.replica.device.public_key)),
            others=[member.name for member in others],
            changes=changes,
            pending=core.mounts.unread + _unsent(core.peers),
            heir=_heir(core.peers, others) if is_at_rest else None,
            obstacle=self._obstacle(changes),
            skipping=[each.name for each in others if any(_skips(to.session) for to in core.peers.to_device(each.key))],
        )

    def set_leaving(self, is_leaving: bool) -> None:
        if not self._core.roster.is_self_retired:
            self._core.roster.set_leaving(is_leaving=is_leaving)

    def _obstacle(self, changes: int) -> str:
        if predecessor := store_switch.predecessor_of(self._core.local_state):
            return store_switch.DECIDE_FIRST if predecessor.is_handed_over else store_switch.AWAITING_SUCCESSOR
        if changes and self._core.roster.is_self_retired:
            return 'This device is retired, and holds changes that it may not send. Run "soulchain join" to send them.'
        return ""


class KeeperLeavingService:
    def __init__(self, core: KeeperCore) -> None:
        self._core = core

    def routes(self) -> list[Route]:
        return [route(api.GetDeparture).to(self.departure), route(api.SetLeaving).to(self.set_leaving)]

    def departure(self) -> Departure:
        core, devices = self._core, self._core.roster.members()
        lacking = (core.store.count_since(_confirmed_seq(core.peers, each), except_author=each.key) for each in devices)
        changes = min(lacking, default=0)
        return Departure(
            device=core.roster.own_name,
            others=[member.name for member in devices],
            changes=changes,
            pending=_unsent(core.peers),
            heir=None if changes else _heir(core.peers, devices),
        )

    def set_leaving(self, is_leaving: bool) -> None:
        """A keeper is in no roster."""


def _confirmed_seq(peers: Peers, member: Member) -> int:
    return peers.contact(member.key).synced_seq


def _unsent(peers: Peers) -> int:
    return sum(connection.session.peer_lacks for connection in peers.open.values())


def _heir(peers: Peers, members: list[Member]) -> str | None:
    for member in members:
        for session in (connection.session for connection in peers.to_device(member.key)):
            if session.is_reconciled and not (session.peer_lacks or session.peer_declined or _skips(session)):
                return member.name
    return None


def _skips(session: Session) -> bool:
    """A computer with rules may hold everything now, and be about to give some up because this device has it."""
    return bool(session.peer_skipped.documents or (session.peer and session.peer.skips == ANYTHING))
