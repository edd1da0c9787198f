"""What the network keeps from one run to the next, so that a node finds its way back with no bootstrap peer.

Every part has a bound, and is saved only when it changes. Importing this is quick.
"""

import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace

DAY_S = 24 * 60 * 60
PUBLIC_DHT = "public"
SERVERS_MAX = 16
MEMBERS_MAX = 32
MEMBER_ADDRESSES_MAX = 4
MEMBER_KEPT_DAYS = 60
PORTS_MAX = 32


def today() -> int:
    """The number of the UTC day, by this machine's clock."""
    return int(time.time() // DAY_S)


@dataclass(frozen=True)
class ServerList:
    dht: str = PUBLIC_DHT
    """Stands for the bootstrap peers that led to these servers."""
    servers: tuple[str, ...] = ()
    """Multiaddrs that end in /p2p/<id>."""


@dataclass(frozen=True)
class LastSeen:
    addresses: tuple[str, ...]
    """The latest first."""
    day: int


@dataclass(frozen=True)
class NetworkFacts:
    servers: ServerList = ServerList()
    members: dict[str, LastSeen] = field(default_factory=dict)
    """Where devices and keepers have answered, by peer id."""
    ports: dict[str, int] = field(default_factory=dict)
    """The port on each network, by this machine's IP address there."""
    day: int = 0
    places: tuple[str, ...] = ()
    """The networks from which this node has announced itself on that day, in order."""


class NetworkMemory:
    def __init__(
        self, kept: NetworkFacts | None = None, save: Callable[[NetworkFacts], None] = lambda kept: None
    ) -> None:
        self.kept = kept or NetworkFacts()
        self._save = save

    def note_servers(self, dht: str, servers: Iterable[str]) -> None:
        self._keep(replace(self.kept, servers=ServerList(dht, tuple(dict.fromkeys(servers))[:SERVERS_MAX])))

    def note_member(self, peer: str, addresses: Iterable[str], also_linked: Iterable[str] = ()) -> None:
        """A member is in reach. Those that have long been absent go only now, so time alone erases nothing."""
        day, members = today(), dict(self.kept.members)
        members |= {each: replace(members[each], day=day) for each in also_linked if each in members}
        known = members[peer].addresses if peer in members else ()
        if latest := (*(address for address in dict.fromkeys(addresses) if address not in known), *known):
            members[peer] = LastSeen(latest[:MEMBER_ADDRESSES_MAX], day)
        recent = sorted(members.items(), key=lambda item: (item[0] != peer, -item[1].day))[:MEMBERS_MAX]
        self._keep(replace(self.kept, members={peer: it for peer, it in recent if day - it.day <= MEMBER_KEPT_DAYS}))

    def forget_member(self, peer: str) -> None:
        self._keep(replace(self.kept, members={each: it for each, it in self.kept.members.items() if each != peer}))

    def note_port(self, ip: str, port: int) -> None:
        """The empty address stands for no network. The next new one takes over its port."""
        ports = {each: its for each, its in self.kept.ports.items() if each or its != port or not ip} | {ip: port}
        if len(ports) > PORTS_MAX:
            del ports[list(ports)[PORTS_MAX // 2]]  # the first are likely home and work
        self._keep(replace(self.kept, ports=ports))

    def places_on(self, day: int) -> tuple[str, ...]:
        return self.kept.places if self.kept.day == day else ()

    def note_place(self, day: int, place: str) -> None:
        self._keep(replace(self.kept, day=day, places=tuple(dict.fromkeys((*self.places_on(day), place)))))

    def _keep(self, changed: NetworkFacts) -> None:
        if changed != self.kept:
            self.kept = changed
            self._save(changed)
