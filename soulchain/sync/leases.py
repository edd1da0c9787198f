"""Which one device does a thing, among those that can reach each other (SPEC.md, "Leases").

Each candidate keeps saying so. Silence is timed by the listener, so no two clocks are ever compared. Devices that are
apart each choose a holder, and when they meet the lesser one yields. So a lease saves double work, and is no lock.
"""

from collections import Counter
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from math import inf

from msgspec import Struct
from msgspec.structs import replace

from soulchain.base.events import Event
from soulchain.base.signals import Signal
from soulchain.sync.broadcasts import Broadcasts, Sender
from soulchain.sync.peers import Peers
from soulchain.sync.replica.replica import Replica
from soulchain.sync.replica.roster import Roster

TOPIC = "leases"
REPEAT_S = 5.0
GONE_AFTER_S = 16.0
DOUBT_S = 3.0  # how long a device has to speak up, after any connection has ended
LISTEN_S = 3.0  # after a start, for connections to come about
HANDOVER_S = 1.0  # for the last holder's last records to arrive
CATCH_UP_S_MAX = 10.0


class Claims(Struct, frozen=True, array_like=True):
    stands_for: tuple[str, ...]
    holds: tuple[str, ...]
    is_preferred: bool
    is_asking: bool = False
    """Whether each candidate is to say its own claims now."""


class _Rival(Struct):
    claims: Claims
    until_s: float


class Leases:
    """A `BackgroundTask`. While no device stands for anything, it sends nothing."""

    def __init__(self, replica: Replica, peers: Peers, broadcasts: Broadcasts, events: Signal[Event]) -> None:
        self.changes = Signal[None](replica.world)
        self.next_due_s = inf
        self._now_s, self._roster = replica.world.steady_s, Roster(replica)
        self._peers, self._broadcasts = peers, broadcasts
        self._standing, self._in_use = Counter[str](), Counter[str]()
        self._held: set[str] = set()
        self._rivals: dict[Sender, _Rival] = {}
        self._free_from_s: dict[str, float] = {}
        self._listen_until_s = self._now_s() + LISTEN_S
        self._said = Claims((), (), is_preferred=False)
        self._say_at_s = inf
        self._is_preferred = self._is_asking = False
        broadcasts.listen(TOPIC, Claims, self._hear)
        events.connect(self._follow)

    @property
    def is_catching_up(self) -> bool:
        """Whether a peer that has just come may yet tell of work that is done already."""
        since_s = self._now_s() - CATCH_UP_S_MAX
        return any(not each.has_synced and each.began_s > since_s for each in self._peers.open.values())

    @property
    def in_reach(self) -> set[str]:
        """This device, and those that stand for anything and can be heard."""
        return {sender.device for sender in (self._broadcasts.sender, *self._rivals)}

    @property
    def is_undecided(self) -> bool:
        """Whether who holds a lease, or who is in reach, turns on the next few seconds."""
        now_s = self._now_s()
        held = self._held.union(*(rival.claims.holds for rival in self._rivals.values()))
        waits_s = (
            max(self._listen_until_s, self._free_from_s.get(each, -inf)) for each in (+self._standing).keys() - held
        )
        return any(each > now_s for each in waits_s) or any(
            rival.until_s <= now_s + DOUBT_S for rival in self._rivals.values()
        )

    def is_held(self, lease: str) -> bool:
        return lease in self._held

    def holder(self, lease: str) -> str | None:
        """The device that holds it, or else the one that is about to."""
        everyone = {sender: rival.claims for sender, rival in self._rivals.items()}
        everyone[self._broadcasts.sender] = self._claims()
        candidates = [
            (lease not in claims.holds, _rank(sender, claims))
            for sender, claims in everyone.items()
            if lease in claims.stands_for
        ]
        return min(candidates)[1][1].device if candidates else None

    def standing(self, lease: str) -> AbstractContextManager[None]:
        return self._counted(self._standing, lease)

    def using(self, lease: str) -> AbstractContextManager[None]:
        """Meanwhile it is not handed to the preferred device."""
        return self._counted(self._in_use, lease)

    def set_preferred(self, is_preferred: bool) -> None:
        self._is_preferred, self.next_due_s = is_preferred, -inf

    def work(self) -> None:
        now_s = self._now_s()
        if now_s > self._say_at_s + REPEAT_S > -inf:  # it was we who stood still, so their silence proves nothing
            self._doubt(now_s)
        self._rivals = {sender: rival for sender, rival in self._rivals.items() if rival.until_s > now_s}
        self._held = {lease for lease in +self._standing if self._is_ours(lease, now_s)}
        claims = self._claims()
        has_changed = claims != self._said and bool(claims.stands_for or self._said.stands_for)
        if has_changed or self._is_asking or self._say_at_s <= now_s:
            self._broadcasts.send(TOPIC, replace(claims, is_asking=self._is_asking))
            self._said, self._is_asking = claims, False
            self._say_at_s = now_s + REPEAT_S if claims.stands_for else inf
        waits_s = [self._listen_until_s, *self._free_from_s.values()] if claims.stands_for else []
        ends_s = (rival.until_s for rival in self._rivals.values())
        self.next_due_s = min([self._say_at_s, *ends_s, *(each for each in waits_s if each > now_s)])
        self.changes.send(None)

    @contextmanager
    def _counted(self, counts: Counter[str], lease: str) -> Iterator[None]:
        counts[lease] += 1
        self.next_due_s = -inf
        try:
            yield
        finally:
            counts[lease] -= 1
            self.next_due_s = -inf

    def _doubt(self, now_s: float) -> None:
        self._is_asking = True
        for rival in self._rivals.values():
            rival.until_s = max(rival.until_s, now_s + DOUBT_S)

    def _claims(self) -> Claims:
        return Claims(tuple(sorted(+self._standing)), tuple(sorted(self._held)), self._is_preferred)

    def _is_ours(self, lease: str, now_s: float) -> bool:
        own = _rank(self._broadcasts.sender, self._claims())
        rivals = {sender: rival.claims for sender, rival in self._rivals.items() if lease in rival.claims.stands_for}
        betters = [claims for sender, claims in rivals.items() if _rank(sender, claims) < own]
        if lease in self._held:
            may_hand_over = not (self._is_preferred or self._in_use[lease])
            return not any(lease in each.holds or (each.is_preferred and may_hand_over) for each in betters)
        if betters or any(lease in each.holds for each in rivals.values()):
            return False
        return now_s >= self._free_from_s.get(lease, -inf) and (
            now_s >= self._listen_until_s or not self._roster.others()
        )

    def _hear(self, sender: Sender, claims: Claims) -> None:
        now_s = self._now_s()
        if before := self._rivals.pop(sender, None):
            self._free_from_s |= {lease: now_s + HANDOVER_S for lease in before.claims.holds if self._standing[lease]}
        if claims.stands_for:
            self._rivals[sender] = _Rival(claims, now_s + GONE_AFTER_S)
        if +self._standing and (claims.is_asking or not before):
            self._say_at_s = -inf
        self.next_due_s = -inf

    def _follow(self, event: Event) -> None:
        if event.kind in ("synced", "stored"):
            self.changes.send(None)
        elif event.kind in ("connected", "disconnected") and (+self._standing or self._rivals):
            self._is_asking, self.next_due_s = True, -inf
            for rival in self._rivals.values() if event.kind == "disconnected" else ():
                rival.until_s = min(rival.until_s, self._now_s() + DOUBT_S)


def _rank(sender: Sender, claims: Claims) -> tuple[bool, Sender]:
    """The lowest is the best."""
    return not claims.is_preferred, sender
