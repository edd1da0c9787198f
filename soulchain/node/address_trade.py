"""Tells the soul where this device is and what it has found, and tells the network what the other devices say.

Each write is a record that every device stores. So a row is rewritten only when it has gone out of date, and only so
often, whatever a flapping relay or a clone of this device does.
"""

import time
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from soulchain.base.errors import StoreFullError
from soulchain.features.devices.address_book import addresses_in, servers_in
from soulchain.net.address import parse
from soulchain.net.memory import NetworkFacts, ServerList
from soulchain.net.settings import peer_id
from soulchain.sync.replica.roster import Roster

if TYPE_CHECKING:
    from soulchain.net.network import Network

SERVERS_SHARED = 8
REACHED_SHARED = 16
WRITES_AT_ONCE_MAX = 8
WRITE_EARNED_S = 3600.0


class AddressTrade:
    def __init__(self, roster: Roster, network: "Network") -> None:
        self._roster = roster
        self._network = network
        self._told: set[str] = set()
        self._paid_until_s: dict[str, float] = defaultdict(time.monotonic)  # by field

    def trade(self, kept: NetworkFacts) -> None:
        with suppress(StoreFullError):  # the core reports that, and we are called again
            self._share(kept)
        found = addresses_in(self._roster)
        for peer in self._told | found.keys():
            self._network.learn(peer, found.get(peer, ()))
        self._told = set(found)
        for member in self._roster.retired():
            self._network.forget(peer_id(member.key))
        self._network.learn_servers(servers_in(self._roster))

    def _share(self, kept: NetworkFacts) -> None:
        own, report = self._roster.own(), self._network.report()
        self._put("addresses", own.addresses, sorted(report.listening))
        if report.relays or report.dht.state == "off":  # a restart mostly finds the same relays, in a moment
            self._put("relays", own.relays, sorted(report.relays))
        if _is_out_of_date(own.servers, kept.servers):
            self._put("servers", own.servers, [kept.servers.dht, *kept.servers.servers[:SERVERS_SHARED]])
        self._put("reached", own.reached, sorted(self._reached(kept))[:REACHED_SHARED])

    def _reached(self, kept: NetworkFacts) -> list[str]:
        """What the roster cannot know otherwise: a keeper's addresses, and a device's name or forwarded port."""
        listed = {peer_id(member.key): member.addresses for member in self._roster.members()}
        return [
            f"{text}/p2p/{peer}"
            for peer, sighting in kept.members.items()
            for text in sighting.addresses
            if peer not in listed or (text not in listed[peer] and ((at := parse(text)[0]).is_public or not at.is_ip))
        ]

    def _put(self, field: str, old: Sequence[str], new: Sequence[str]) -> None:
        now_s = time.monotonic()
        paid_until_s = max(self._paid_until_s[field], now_s) + WRITE_EARNED_S
        if list(old) != list(new) and paid_until_s <= now_s + WRITES_AT_ONCE_MAX * WRITE_EARNED_S:
            self._roster.set_own_list(field, new)
            self._paid_until_s[field] = paid_until_s


def _is_out_of_date(shared: Sequence[str], known: ServerList) -> bool:
    """Servers come and go, so the row stands while half of what it could hold is still good."""
    good = set(shared[1:]) & set(known.servers) if shared and shared[0] == known.dht else set()
    return 2 * len(good) < min(len(known.servers), SERVERS_SHARED)
