"""Noticing that a known device holds another token, which is all that shows of a rotation from outside it.

A device keeps its key through a rotation, and the transport proves that key to those that know it, whatever the token.
So a stranger cannot pose as one. What is noticed changes only what `status` says.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress

from soulchain.base.errors import StoreFullError
from soulchain.base.events import Event
from soulchain.net.settings import peer_id
from soulchain.sync.interface import Core
from soulchain.sync.replica.replica import device_id
from soulchain.sync.replica.roster import Member
from soulchain.sync.store.local_state import LocalTable
from soulchain.sync.store.records import RecordStore

HANG_UPS_MIN = 3  # a node that is stopping or crowded also hangs up, but not each time

_MISSED = (
    'The device "{}" no longer accepts this one\'s words, so this one has most likely missed a rotation. Get the new '
    'words with "soulchain token" there. Then stop the node here and run "soulchain join", which keeps your edits.'
)
_KEEPER_MISSED = (
    "The device {} no longer accepts this keeper's credential, so the token has most likely been rotated. Run "
    '"soulchain leave --force", and join with a new credential.'
)
_BEHIND = (
    'The device "{}" has yet to take the new words. Run "soulchain join" there. If it is lost, run "soulchain devices '
    'retire DEVICE".'
)


class OtherWords:
    def __init__(
        self, core: Core, store: RecordStore, others: Callable[[], Sequence[Member]], *, is_keeper: bool
    ) -> None:
        self._core = core
        self._store = store
        self._others = others
        self._missed = _KEEPER_MISSED if is_keeper else _MISSED
        self._refusing = LocalTable(core.local_state, "other words", bool)  # by device id
        self._hang_ups: Counter[str] = Counter()
        core.events.connect(self._follow)

    def acquaintances(self) -> list[str]:
        """The peer ids of the devices that we want to recognise under any token."""
        return [peer_id(member.key) for member in self._others()]

    def note_wrong_handshake(self, peer: str) -> None:
        if member := self._member(peer):
            self._mark(member)

    def note_hang_up(self, peer: str) -> None:
        """It has closed the connection in answer to our handshake, as a node does that holds another token."""
        if member := self._member(peer):
            self._hang_ups[device := device_id(member.key)] += 1
            if self._hang_ups[device] >= HANG_UPS_MIN:
                self._mark(member)

    def problems(self) -> list[str]:
        """About the devices that had our token, and have left it."""
        return [self._missed.format(member.name) for member in self._marked() if self._had_our_token(member)]

    def notices(self) -> list[str]:
        """About those that a rotation has left behind."""
        return [_BEHIND.format(member.name) for member in self._marked() if not self._had_our_token(member)]

    def _member(self, peer: str) -> Member | None:
        member = next((each for each in self._others() if peer_id(each.key) == peer), None)
        return member if member and not self._core.peers.to_device(member.key) else None

    def _mark(self, member: Member) -> None:
        if self._refusing.get(device := device_id(member.key)):
            return
        with suppress(StoreFullError):  # the core reports that, and the next try is noted
            self._refusing.put(device, True)
            if self._had_our_token(member):
                self._core.emit(Event("problem", detail=self._missed.format(member.name)))
            else:
                self._core.emit(Event("notice", detail=_BEHIND.format(member.name)))

    def _marked(self) -> list[Member]:
        if self._refusing.is_empty:
            return []
        return [member for member in self._others() if self._refusing.get(device_id(member.key))]

    def _had_our_token(self, member: Member) -> bool:
        """A rotation carries over neither certificates nor contacts."""
        return member.key in self._store.certificates() or bool(self._core.peers.contact(member.key).last_ms)

    def _follow(self, event: Event) -> None:
        if event.kind == "connected":
            self._hang_ups.pop(event.device, None)
            if self._refusing.get(event.device):
                with suppress(StoreFullError):
                    self._refusing.remove(event.device)
