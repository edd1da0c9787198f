"""The peer store: where each peer may be, and when to dial it next.

A peer is due when it has an address, no direct link, and its backoff has run out. Only a new address, a trusted link
or a move of our own shortens the backoff, so a peer that answers but is no member is dialled as rarely as one that
is off.
"""

import math
import random
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from itertools import chain, islice

import trio

from soulchain.net.address import Address
from soulchain.net.report import PeerReport

BACKOFF_FIRST_S = 0.25
BACKOFF_MAX_S = 30.0
PEERS_MAX = 256
ADDRESSES_MAX = 16


@dataclass
class _Entry:
    by_source: dict[str, list[Address]] = field(default_factory=dict)
    backoff_s: float = BACKOFF_FIRST_S
    due_at: float = -math.inf
    last_error: str = ""

    def hurry(self) -> None:
        self.backoff_s, self.due_at = BACKOFF_FIRST_S, -math.inf

    def postpone(self) -> None:
        self.due_at = trio.current_time() + self.backoff_s * random.uniform(0.7, 1.0)


class PeerStore:
    def __init__(self) -> None:
        self._entries: dict[str, _Entry] = {}
        self._links: Counter[tuple[str, bool, bool]] = Counter()  # by peer, whether we dialled, and whether relayed
        self._changed = trio.Event()
        self.member_links: Counter[str] = Counter()
        """How many links to each peer have earned trust."""

    def replace(self, source: str, peer: str, addresses: Iterable[Address]) -> None:
        """Set all that one source (such as the settings, the soul or the LAN) says about where a peer is."""
        fresh = list(islice(dict.fromkeys(addresses), ADDRESSES_MAX))
        if peer not in self._entries and len(self._entries) >= PEERS_MAX:
            return
        entry = self._entries.setdefault(peer, _Entry())
        known = entry.by_source.pop(source, [])
        if fresh:
            entry.by_source[source] = fresh
            if not set(fresh) <= set(known):
                entry.hurry()
                self._changed.set()
        if not entry.by_source:
            del self._entries[peer]

    def named_by_others_than(self, source: str) -> set[str]:
        return {peer for peer, entry in self._entries.items() if entry.by_source.keys() - {source}}

    def link(self, peer: str) -> str:
        """The best link that we have to this peer: "direct", "relayed" or "none"."""
        for kind, is_relayed in (("direct", False), ("relayed", True)):
            if any((peer, is_outbound, is_relayed) in self._links for is_outbound in (False, True)):
                return kind
        return "none"

    def is_worth_dialling(self, peer: str, address: Address) -> bool:
        link = self.link(peer)
        return link == "none" or (link == "relayed" and not address.relay)

    def has_lost_race(self, peer: str, address: Address) -> bool:
        """Whether a dial that has come this far should give way to a link that is at least as good.

        Between equals only an outbound link counts: two peers that each gave way to the other would have none.
        """
        if address.relay:
            return self.link(peer) == "direct" or (peer, True, True) in self._links
        return (peer, True, False) in self._links

    @contextmanager
    def linked(self, peer: str, *, is_outbound: bool, is_relayed: bool = False) -> Iterator[None]:
        """Hold off dialling this peer for as long as the block runs."""
        key = peer, is_outbound, is_relayed
        self._links[key] += 1
        try:
            yield
        finally:
            self._links -= Counter([key])
            if entry := self._entries.get(peer):
                entry.postpone()
                self._changed.set()

    @contextmanager
    def trusted(self, peer: str, claimed: Iterable[Address]) -> Iterator[None]:
        """A link has earned trust. What the peer's card claims may lead to a better one, for as long as it lasts."""
        self.member_links[peer] += 1
        self.replace("card", peer, claimed)
        self.reset_backoff(peer)
        try:
            yield
        finally:
            self.member_links -= Counter([peer])
            if peer not in self.member_links:
                self.replace("card", peer, ())

    def reset_backoff(self, peer: str) -> None:
        if entry := self._entries.get(peer):
            entry.backoff_s, entry.last_error = BACKOFF_FIRST_S, ""

    def hurry(self) -> None:
        """Dial everyone now, because this machine is somewhere else."""
        for entry in self._entries.values():
            entry.hurry()
        self._changed.set()

    def note_failure(self, peer: str, address: Address, reason: str) -> None:
        if (entry := self._entries.get(peer)) and self.is_worth_dialling(peer, address):
            entry.last_error = f"{address}: {reason}"

    def report(self) -> tuple[PeerReport, ...]:
        return tuple(
            PeerReport(
                peer,
                {source: tuple(map(str, addresses)) for source, addresses in entry.by_source.items()},
                self.link(peer),
                entry.last_error,
            )
            for peer, entry in self._entries.items()
        )

    async def next_due(self) -> tuple[str, list[Address]]:
        """Wait for a peer to be due, and count that as a try."""
        while True:
            self._changed = trio.Event()
            waiting = {peer: entry.due_at for peer, entry in self._entries.items() if self.link(peer) != "direct"}
            due_at = min(waiting.values(), default=math.inf)
            if due_at <= trio.current_time():
                break
            with trio.move_on_at(due_at):
                await self._changed.wait()
        peer = min(waiting, key=waiting.__getitem__)
        entry = self._entries[peer]
        entry.postpone()
        entry.backoff_s = min(2 * entry.backoff_s, BACKOFF_MAX_S)
        return peer, list(dict.fromkeys(chain.from_iterable(entry.by_source.values())))
