"""The ids and keys under which strangers know a node (docs/internals/transport.md, "The DHT").

A node has another alias for each day and each network, and announces each under another key. Both follow from the
discovery secret, so members can tell whose an alias is, and nobody else can tie two together.
"""

import hmac
from dataclasses import dataclass
from functools import lru_cache

from soulchain.net.address import peer_id
from soulchain.net.memory import NetworkMemory
from soulchain_protocol.keys import Signer

SLOTS = 8
IDS_REMEMBERED = 4096

_SHA256_MULTIHASH = b"\x12\x20"


@dataclass(frozen=True)
class DaySlot:
    """A node's first network of a day has the number 0, its second 1, and so on."""

    day: int
    number: int

    def key(self, secret: bytes) -> bytes:
        """It has the form of a content hash, like any other key in the DHT."""
        return _SHA256_MULTIHASH + hmac.digest(secret, b"soulchain dht key %d %d" % (self.day, self.number), "sha256")

    def alias_seed(self, secret: bytes, peer: str) -> bytes:
        return hmac.digest(secret, b"soulchain alias %d %d %s" % (self.day, self.number, peer.encode()), "sha256")


@lru_cache(IDS_REMEMBERED)
def alias_of(secret: bytes, peer: str, slot: DaySlot) -> str:
    return peer_id(Signer(slot.alias_seed(secret, peer)).public_key)


def slot_for(place: str, day: int, memory: NetworkMemory) -> DaySlot:
    """Once the day's slots are used up, a place gets a number that nobody looks up, and so an alias but no key."""
    places = memory.places_on(day)
    if place in places:
        return DaySlot(day, places.index(place))
    if len(places) < SLOTS:
        memory.note_place(day, place)
        return DaySlot(day, len(places))
    return DaySlot(day, SLOTS + int.from_bytes(hmac.digest(b"", place.encode(), "sha256")[:8]))
