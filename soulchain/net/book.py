"""The address book: where each peer may be, and when to dial it next.

A peer is due when it has an address, no link, and its backoff has run out. Only a new address or a trusted link
shortens the backoff, so a peer that answers but is no member is dialled as rarely as one that is off.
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

BACKOFF_FIRST_S = 0.25
BACKOFF_MAX_S = 30.0
PEERS_MAX = 256
ADDRESSES_MAX = 16


@dataclass
class _Entry:
    by_source: dict[str, list[Address]] = field(default_factory=dict)
    backoff_s: float = BACKOFF_FIRST_S
    due_at: float = -math.inf

    def postpone(self) -> None:
        self.due_at = trio.current_time() + self.backoff_s * random.uniform(0.7, 1.0)


class AddressBook:
    def __init__(self) -> None:
        self._entries: dict[str, _Entry] = {}
        self._links: Counter[tuple[str, bool]] = Counter()  # by peer, and whether we dialled
        self._changed = trio.Event()

    def replace(self, source: str, peer: str, addresses: Iterable[Address]) -> None:
        """Set all that one source (the settings, the soul, the LAN) says about where a peer is."""
        fresh = list(islice(dict.fromkeys(addresses), ADDRESSES_MAX))
        if peer not in self._entries and len(self._entries) >= PEERS_MAX:
            return
        entry = self._entries.setdefault(peer, _Entry())
        known = entry.by_source.pop(source, [])
        if fresh:
            entry.by_source[source] = fresh
            if not set(fresh) <= set(known):
                entry.backoff_s, entry.due_at = BACKOFF_FIRST_S, -math.inf
                self._changed.set()
        if not entry.by_source:
            del self._entries[peer]

    def is_linked(self, peer: str) -> bool:
        return (peer, False) in self._links or self.has_outbound_link(peer)

    def has_outbound_link(self, peer: str) -> bool:
        return (peer, True) in self._links

    @contextmanager
    def linked(self, peer: str, *, is_outbound: bool) -> Iterator[None]:
        """Hold off dialling this peer for as long as the block runs."""
        self._links[peer, is_outbound] += 1
        try:
            yield
        finally:
            self._links -= Counter([(peer, is_outbound)])
            if entry := self._entries.get(peer):
                entry.postpone()
                self._changed.set()

    def reset_backoff(self, peer: str) -> None:
        if entry := self._entries.get(peer):
            entry.backoff_s = BACKOFF_FIRST_S

    async def next_due(self) -> tuple[str, list[Address]]:
        """Wait for a peer to be due, and count that as a try."""
        while True:
            self._changed = trio.Event()
            waiting = {peer: entry.due_at for peer, entry in self._entries.items() if not self.is_linked(peer)}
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
