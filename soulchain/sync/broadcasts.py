"""News that is only of use now, such as who holds a lease (SPEC.md, "Broadcasts"). It is sealed, and never stored."""

from collections.abc import Callable
from contextlib import suppress
from itertools import count
from typing import Annotated, Any, NamedTuple, TypeVar

from msgspec import Meta, Struct

from soulchain.sync.peers import Peers
from soulchain.sync.replica.replica import Replica, device_id
from soulchain_protocol.errors import RecordError
from soulchain_protocol.packing import pack, shape, unpack_plain

T = TypeVar("T")

PADDED_TO_BYTES = 256  # or the lengths of an answer's words would show
SENDERS_REMEMBERED_MAX = 256


class Sender(NamedTuple):
    device: Annotated[str, Meta(pattern=r"\A[0-9a-f]{16}\Z")]
    run: bytes
    """It tells clones of one device apart."""


class _News(Struct, array_like=True):
    sender: Sender
    number: int
    topic: str
    value: Any


class Broadcasts:
    def __init__(self, replica: Replica, peers: Peers) -> None:
        self.sender = Sender(device_id(replica.device.public_key), peers.run)
        self._seal, self._world, self._peers = replica.keys.broadcasts, replica.world, peers
        self._numbers = count(1)
        self._heard: dict[Sender, int] = {}
        self._listeners: dict[str, tuple[Any, Callable[[Sender, Any], None]]] = {}
        peers.take_broadcast = self._take

    def listen(self, topic: str, kind: type[T], listener: Callable[[Sender, T], None]) -> None:
        self._listeners[topic] = kind, listener

    def send(self, topic: str, value: object) -> None:
        """To the devices that can be reached now. It may be lost."""
        if self._peers.open:
            plain = pack(_News(self.sender, next(self._numbers), topic, value)) + b"\x80"
            plain += bytes(-len(plain) % PADDED_TO_BYTES)
            self._peers.broadcast(self._seal.close(plain, b"", self._world.entropy))

    def _take(self, sealed: bytes) -> bool:
        """Returns whether it is genuine and new."""
        try:
            news = shape(unpack_plain(self._seal.open(sealed, b"").rstrip(b"\0")[:-1]), _News)
        except (RecordError, ValueError):
            return False
        if news.sender == self.sender or news.number <= self._heard.get(news.sender, 0):
            return False
        self._heard.pop(news.sender, None)
        self._heard[news.sender] = news.number
        if len(self._heard) > SENDERS_REMEMBERED_MAX:
            del self._heard[next(iter(self._heard))]
        if news.topic in self._listeners:
            kind, listener = self._listeners[news.topic]
            with suppress(ValueError):  # of a later release
                listener(news.sender, shape(news.value, kind))
        return True
