"""One connection between two nodes, as a state machine that takes bytes and returns bytes (SPEC.md, "Session").

    AWAITING_HANDSHAKE -> AWAITING_HELLO -> OPEN or REFUSING

Both sides follow the same rules, except that the initiator takes the first turn of each exchange. No record or id is
sent before the peer's hello has been checked. After any `PeerError` the caller must `close` it.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import partial
from itertools import islice

from msgspec.structs import replace

from soulchain_protocol.archive import Archive
from soulchain_protocol.channel import Channel
from soulchain_protocol.errors import PeerError
from soulchain_protocol.inbox import HasRoom, Inbox, UnfinishedParts
from soulchain_protocol.keys import Access, Signer, is_signed
from soulchain_protocol.messages import (
    IDS_MAX,
    Broadcast,
    Chunk,
    Declined,
    Facts,
    Fetch,
    Gone,
    Hello,
    Inquire,
    Message,
    Missing,
    Name,
    Offer,
    Outlines,
    Ping,
    Pong,
    Progress,
    Reconcile,
    Records,
    Skipped,
    Want,
    parse_message,
)
from soulchain_protocol.outbox import Outbox
from soulchain_protocol.packing import pack
from soulchain_protocol.reconcile import Reconciler
from soulchain_protocol.records import FORMAT, Record
from soulchain_protocol.skipping import ANYTHING, ATTACHMENTS, NOTHING, Known, Selector

HELLO_TIMEOUT_S = 10
PING_AFTER_S = 10
SILENCE_TIMEOUT_S = 25
DRAIN_BYTES = 128 << 10
MISSING_TAGS = 1024
UNSENT_BYTES_MAX = 8 << 20
BROADCAST_BACKLOG_BYTES_MAX = 1 << 20


class State(Enum):
    AWAITING_HANDSHAKE = auto()
    AWAITING_HELLO = auto()
    OPEN = auto()
    REFUSING = auto()


@dataclass(frozen=True)
class Host:
    """This node, as all of its sessions see it. A keeper has no device key and no certificate."""

    access: Access
    archive: Archive
    run: bytes
    device: Signer | None = None
    certificate: bytes = b""
    unfinished: UnfinishedParts = field(default_factory=dict)
    has_room: HasRoom = lambda record, missing_parts: True
    unread: Callable[[], int] = lambda: 0
    """How many files wait to become records. They count as owed, so that no peer thinks that it has all."""
    admits: Callable[["Peer"], bool] = lambda peer: True
    """Whether the peer's format lets it sync with this node."""
    may_send: Callable[[], bool] = lambda: True
    """Not on a retired device, which only receives."""
    selector: Selector | None = None
    """On a device that skips some documents."""
    describe: Callable[[int, bytes], Facts | None] | None = None
    """A document's facts, by what the peer may skip and by its tag. A keeper cannot tell them."""
    is_coming: Callable[[bytes], bool] = lambda part: False
    """Whether a part is left to another session. That is asked again whenever bytes arrive, if only a pong."""
    missing: Callable[[Collection[bytes]], Mapping[bytes, bool]] = lambda ids: {}
    """For those of these records that are only stubs here: their documents' tags, and whether each shows a file."""
    take_missing: Callable[[Mapping[bytes, bool]], None] = lambda documents: None
    """Is told the same by a peer that is a device."""
    take_broadcast: Callable[[bytes], None] = lambda sealed: None
    name: str = ""
    """What a keeper calls itself."""


@dataclass(frozen=True)
class Peer:
    """The other node, once it has proved itself."""

    run: bytes
    device_key: bytes | None  # None for a keeper
    clock_ms: int
    format: int
    skips: int = NOTHING


class Session:
    def __init__(
        self, host: Host, *, is_initiator: bool, now_s: float, clock_ms: int, listens_first: bool = False
    ) -> None:
        """`now_s`, here and below, is any steady clock. `clock_ms` is the time of day, told to the peer.

        With `listens_first`, our hello goes only to a peer that has been admitted.
        """
        self.state = State.AWAITING_HANDSHAKE
        self.is_initiator = is_initiator
        self.peer: Peer | None = None
        self.refused: Peer | None = None
        """In place of `peer`, if the host does not admit it. Nothing is taken from it, and it gets at most a notice."""
        self.has_said_hello = self.has_notice = False
        self.peer_declined = 0
        """How many of our records the peer had no room for. They are not counted in `peer_lacks`."""
        self._told_declined = 0
        self.peer_skipped = self._told_skipped = Skipped(0, 0)
        """What the peer has only stubs of. That is not counted in `peer_lacks` either."""
        self.keeper_name = ""
        """What the peer calls itself, if it is a keeper. Nothing has checked it."""
        self._host = host
        self._clock_ms = clock_ms
        self._listens_first = listens_first
        self._channel = Channel(host.access.handshake_key, is_initiator=is_initiator)
        self._reconciler = Reconciler(Known(host.archive.ids, host.selector))
        self._inbox = Inbox(host.archive, host.access, host.unfinished, host.has_room, host.selector)
        self._outbox = Outbox(host.archive)
        self._told = self._heard = Progress(taken=0, waiting=0, owed=0, is_reconciled=False)
        self._began_s = self._heard_s = self._ponged_s = now_s
        self._is_pinging = False
        self._untold_missing: dict[bytes, bool] = {}

    @property
    def peer_lacks(self) -> int:
        return self._outbox.owed

    @property
    def we_lack(self) -> int:
        return max(self._heard.owed, self._inbox.waiting)

    @property
    def declined(self) -> int:
        return self._inbox.declined

    @property
    def is_selective(self) -> bool:
        """Whether our hello says that we may skip. That holds for the whole connection."""
        return self._host.selector is not None

    @property
    def awaits_parts(self) -> bool:
        return self._inbox.waiting > 0

    @property
    def is_reconciled(self) -> bool:
        """Whether both sides know the whole difference, so that the two counts above are complete."""
        return self._reconciler.is_done and self._heard.is_reconciled

    @property
    def is_synced(self) -> bool:
        """Whether each side has made durable all that the other had when it last spoke, or declined it."""
        return self.is_reconciled and not self.peer_lacks and not self.we_lack

    @property
    def next_tick_s(self) -> float:
        if self.state is not State.OPEN:
            return self._began_s + HELLO_TIMEOUT_S
        return self._heard_s + (SILENCE_TIMEOUT_S if self._is_pinging else PING_AFTER_S)

    def is_fetching(self, part: bytes) -> bool:
        return self._inbox.is_fetching(part)

    def receive(self, data: bytes, now_s: float) -> list[Record]:
        """Returns the records that this made durable and that are new here."""
        self._heard_s, self._is_pinging = now_s, False
        packed = self._channel.receive(data)
        if self.state is State.AWAITING_HANDSHAKE and self._channel.is_open:
            self.state = State.AWAITING_HELLO
            if not self._listens_first:
                self._say_hello()
        for message in map(parse_message, packed):
            if self.state is State.OPEN:
                self._take(message)
            elif self.state is not State.REFUSING:
                self._take_hello(message)
            elif isinstance(message, Progress):
                self._outbox.acknowledge(message)
            if self._channel.unsent_bytes > UNSENT_BYTES_MAX:
                raise PeerError("it keeps asking, and does not read the answers")
        # On a slow link the peer's ping waits behind the data that we are reading, so answer it in advance.
        if self.state is State.OPEN and now_s >= self._ponged_s + PING_AFTER_S:
            self._pong()
        for fetch in self._inbox.next_fetches(self._host.is_coming):
            self._send(fetch)
        return self._inbox.commit()

    def push(self, ids: Collection[bytes]) -> None:
        """Send records that were just made here. They must be durable already."""
        if self.state is State.OPEN:
            self._outbox.push(ids)

    def offer(self, ids: Collection[bytes]) -> None:
        """Pass on records from elsewhere. The peer is asked first, since it has often had them directly."""
        if self.state is State.OPEN:
            self._outbox.offer(ids)

    def broadcast(self, sealed: bytes) -> None:
        """It is only of use at once, so a peer that is far behind goes without."""
        has_room = self._channel.unsent_bytes < BROADCAST_BACKLOG_BYTES_MAX
        if self.state is State.OPEN and has_room and self._host.may_send():
            self._send(Broadcast(sealed))

    def tell_missing(self, documents: Mapping[bytes, bool]) -> None:
        """By tag, whether each shows a file. Without this, the peer would take what we send for the whole soul."""
        if self.peer and self.peer.device_key and self.peer.skips != ATTACHMENTS:
            self._untold_missing.update(documents)

    def send_notice(self, record_id: bytes) -> None:
        """Send a refused peer a record that it cannot read, so that it asks its owner for an upgrade."""
        self.has_notice = True
        self._outbox.push([record_id])

    def ask_again(self) -> None:
        """There is room now for records that were declined."""
        self._expect(self._inbox.reconsider())

    def ask_for(self, ids: list[bytes]) -> None:
        """Ask for records that were skipped. The peer may not hold them, and we are synced once that is clear."""
        if self.state is State.OPEN and ids:
            self._want(ids)
            self._send(self._outbox.probe())

    def tick(self, now_s: float) -> None:
        if now_s < self.next_tick_s:
            return
        if self.state is not State.OPEN:
            raise PeerError(f"it did not prove itself within {HELLO_TIMEOUT_S} s")
        if self._is_pinging:
            raise PeerError(f"it has been silent for {SILENCE_TIMEOUT_S} s")
        # If it was we who slept, the peer still gets its full time to answer.
        self._heard_s, self._is_pinging = now_s - PING_AFTER_S, True
        self._send(Ping())

    def drain(self) -> bytes:
        """The next bytes to send. Call it again after each send and each other call, until it returns none."""
        if self.state is State.REFUSING and (notice := self._outbox.next_message()):
            self._send(notice)
        if self.state is State.OPEN:
            if not (may_send := self._host.may_send()):
                self._outbox.clear()
            while self._channel.unsent_bytes < DRAIN_BYTES and (message := self._outbox.next_message()):
                self._send(message)
            if self._told_declined != self.declined:  # ahead of the progress that counts them as taken
                self._told_declined = self.declined
                self._send(Declined(self.declined))
            if (selector := self._host.selector) and self._told_skipped != selector.tally:  # likewise
                self._told_skipped = selector.tally
                self._send(selector.tally)
            while self._untold_missing and self._channel.unsent_bytes < DRAIN_BYTES:
                self._send(self._next_missing())
            owed = self._outbox.owed + len(self._untold_missing) + (self._host.unread() if may_send else 0)
            progress = Progress(self._inbox.taken, self._inbox.waiting, owed, self._reconciler.is_done)
            if progress != self._told:
                self._told = progress
                self._send(progress)
        return self._channel.drain()

    def close(self) -> None:
        self._inbox.close()

    def _say_hello(self) -> None:
        host = self._host
        proof = host.device.sign(self._claim(by_initiator=self.is_initiator)) if host.device else b""
        self._send(
            Hello(host.run, self._clock_ms, host.certificate, proof, FORMAT, ANYTHING if host.selector else NOTHING)
        )
        self.has_said_hello = True

    def _take_hello(self, hello: Message | None) -> None:
        if not isinstance(hello, Hello):
            raise PeerError("it did not begin with a hello")
        device_key = None
        if hello.certificate:
            device_key = self._host.access.certified_device(hello.certificate)
            if not (device_key and is_signed(device_key, self._claim(by_initiator=not self.is_initiator), hello.proof)):
                raise PeerError("it could not prove its device key")
        if hello.run == self._host.run:
            raise PeerError("it is this very node")
        if not self._host.admits(peer := Peer(hello.run, device_key, hello.clock_ms, hello.format, hello.skips)):
            self.refused, self.state = peer, State.REFUSING
            return
        self.peer, self.state = peer, State.OPEN
        if peer.skips and device_key and self._host.describe:  # an outline names files, so no keeper gets one
            self._outbox.describe = partial(self._host.describe, peer.skips)
        if not self.has_said_hello:
            self._say_hello()
        if self._host.name and device_key:
            self._send(Name(self._host.name))
        if self.is_initiator:
            self._send(self._reconciler.begin())

    def _take(self, message: Message | None) -> None:
        match message:
            case Reconcile():
                turn = self._reconciler.take(message)
                self._outbox.push(turn.they_lack)
                self.tell_missing(self._host.missing(turn.they_lack))
                self._want(turn.we_lack, is_chosen=False)
                if turn.answer is not None:
                    self._send(turn.answer)
            case Offer():
                self._outbox.withdraw(message.ids)
                self._expect(self._inbox.take_offer(message), is_chosen=False)
            case Outlines():
                if self._is_with_keeper:
                    raise PeerError("it is a keeper, and sent outlines")
                self._expect(self._inbox.take_outlines(message))
            case Want():
                self._outbox.send(message.ids)
                self.tell_missing(self._host.missing(message.ids))
            case Inquire():
                self._outbox.push(message.ids)
                self.tell_missing(self._host.missing(message.ids))
            case Missing() if not self._is_with_keeper:
                self._host.take_missing(dict.fromkeys(message.others, False) | dict.fromkeys(message.files, True))
            case Skipped():
                self.peer_skipped = message
            case Name() if self._is_with_keeper:
                self.keeper_name = message.name
            case Records():
                self._outbox.withdraw(self._inbox.take_records(message, is_from_keeper=self._is_with_keeper))
            case Progress():
                self._outbox.acknowledge(message)
                self._heard = message
            case Declined():
                self.peer_declined = message.count
            case Fetch():
                self._outbox.fetch(message)
            case Chunk():
                self._inbox.take_chunk(message)
            case Gone():
                self._inbox.take_gone(message)
            case Broadcast():
                self._host.take_broadcast(message.sealed)
            case Ping():
                self._pong()
            case Hello():
                raise PeerError("it said hello twice")

    @property
    def _is_with_keeper(self) -> bool:
        return not (self.peer and self.peer.device_key)

    def _expect(self, ids: list[bytes], *, is_chosen: bool = True) -> None:
        self._want(ids, is_chosen=is_chosen)
        # Its next progress will say as much, but we are not synced until then either.
        self._heard = replace(self._heard, owed=max(self._heard.owed, len(ids)))

    def _want(self, ids: list[bytes], *, is_chosen: bool = True) -> None:
        kind = Inquire if self.is_selective and not (is_chosen or self._is_with_keeper) else Want
        for at in range(0, len(ids), IDS_MAX):
            self._send(kind(ids[at : at + IDS_MAX]))

    def _next_missing(self) -> Missing:
        message = Missing([], [])
        for tag in list(islice(self._untold_missing, MISSING_TAGS)):
            (message.files if self._untold_missing.pop(tag) else message.others).append(tag)
        return message

    def _pong(self) -> None:
        self._ponged_s = self._heard_s
        self._send(Pong())

    def _claim(self, *, by_initiator: bool) -> bytes:
        # The role is signed too, so that a proof cannot be reflected back at its maker.
        return b"soulchain hello" + bytes([by_initiator]) + self._channel.handshake_hash

    def _send(self, message: Message) -> None:
        self._channel.send(pack(message))
