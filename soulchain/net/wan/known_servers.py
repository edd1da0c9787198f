"""The servers at which a lookup can begin: the bootstrap peers, and those that have answered us or another device.

A server stays on our list until it fails while others answer. So the list settles, and being offline costs nothing.
"""

from collections.abc import Iterable
from contextlib import suppress
from hashlib import sha256
from itertools import islice

from soulchain.net.address import parse
from soulchain.net.memory import PUBLIC_DHT, SERVERS_MAX, NetworkMemory, ServerList
from soulchain.net.wan import bootstrap
from soulchain.net.wan.dht import Walk
from soulchain.net.wan.server import ServerContact

HEARD_MAX = 64


class KnownServers:
    def __init__(self, entry_points: tuple[str, ...], memory: NetworkMemory) -> None:
        self.heard: list[ServerList] = []
        """The lists of the other devices."""
        self._entry_points = entry_points or bootstrap.PUBLIC_BOOTSTRAP
        self._dht = sha256(" ".join(sorted(entry_points)).encode()).hexdigest()[:8] if entry_points else PUBLIC_DHT
        self._memory = memory

    async def seeds(self) -> list[ServerContact]:
        heard = islice(self._usable(self.heard), HEARD_MAX)
        return [*await bootstrap.resolve(self._entry_points), *self._usable([self._memory.kept.servers]), *heard]

    def note(self, walk: Walk) -> None:
        kept = (each for each in self._usable([self._memory.kept.servers]) if each.peer_id not in walk.failed)
        listed: dict[str, str] = {}
        for contact in (*kept, *walk.answered):
            if public := sorted((each for each in contact.addresses if each.is_public), key=lambda each: each.scheme):
                listed.setdefault(contact.peer_id, f"{public[0]}/p2p/{contact.peer_id}")
        self._memory.note_servers(self._dht, listed.values())

    def _usable(self, lists: Iterable[ServerList]) -> Iterable[ServerContact]:
        """A node that was given bootstrap peers of its own is led into no other DHT."""
        for each in lists:
            for text in each.servers[:SERVERS_MAX] if self._dht in (each.dht, PUBLIC_DHT) else ():
                with suppress(ValueError):
                    address, peer = parse(text)
                    if peer and address.is_public:
                        yield ServerContact(peer, (address,))
