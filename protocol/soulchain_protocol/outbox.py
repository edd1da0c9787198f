"""The sending half of a session: what the peer still lacks, and in which order it goes (SPEC.md, "Transfer").

Only a small window is ever unacknowledged, so a fresh edit never waits behind a large transfer.
"""

from collections import OrderedDict, deque
from collections.abc import Collection, Iterable
from heapq import nlargest

from soulchain_protocol.archive import Archive
from soulchain_protocol.errors import PeerError
from soulchain_protocol.messages import Chunk, Fetch, Gone, Message, Offer, Outline, Outlines, Progress, Records
from soulchain_protocol.skipping import Describe, stub_of

WINDOW_BYTES = 512 << 10
BATCH_BYTES = 40 << 10
CHUNK_BYTES = 40 << 10
OFFER_IDS = 1024
OUTLINED_RECORDS = 128
OUTLINES_WEIGHT_BYTES = WINDOW_BYTES // 2  # each takes opening its documents, so only a few are made in one go
URGENT_RECORDS_MAX = 16
PEER_WAITING_MAX = 64
PEER_WAITING_BYTES_MAX = 4 << 20
FETCHES_MAX = 8

Queue = OrderedDict[bytes, None]


class Outbox:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._offers, self._urgent, self._backlog, self._with_parts = Queue(), Queue(), Queue(), Queue()
        self._unoutlined = Queue()
        self._queues = self._offers, self._urgent, self._backlog, self._with_parts, self._unoutlined
        self.describe: Describe | None = None
        """Set if the peer gets to choose from outlines."""
        self._introduced: set[bytes] = set()
        self._unacknowledged: deque[tuple[int, int]] = deque()  # records and bytes of each message
        self._taken = 0
        self._last_batch_with_parts = 0
        self._peer_waiting = 0
        self._waiting_sizes: list[int] = []  # it does not say which records wait, so we assume the largest
        self._fetches: deque[Fetch] = deque()
        self._unsent_of_part: memoryview | None = None

    @property
    def owed(self) -> int:
        """How many records the peer may lack."""
        return sum(map(len, self._queues)) + sum(count for count, _ in self._unacknowledged) + self._peer_waiting

    def push(self, ids: Collection[bytes]) -> None:
        """The peer lacks these, but has not chosen them."""
        if self.describe is None:
            self.send(ids)
            return
        ordered = [record_id for record_id, _ in self._archive.in_sending_order(ids)]
        self._unoutlined.update(dict.fromkeys(ordered))
        for record_id in reversed(ordered) if len(ids) <= URGENT_RECORDS_MAX else ():
            self._unoutlined.move_to_end(record_id, last=False)

    def send(self, ids: Collection[bytes]) -> None:
        plain = self._urgent if len(ids) <= URGENT_RECORDS_MAX else self._backlog
        for record_id, has_parts in self._archive.in_sending_order(ids):
            (self._with_parts if has_parts else plain)[record_id] = None

    def offer(self, ids: Iterable[bytes]) -> None:
        self._offers.update(dict.fromkeys(ids))

    def probe(self) -> Offer:
        """An offer of nothing. It counts as owed until the peer has dealt with all that was sent before it."""
        self._unacknowledged.append((1, 0))
        return Offer([])

    def withdraw(self, ids: Iterable[bytes]) -> None:
        """The peer turns out to have these."""
        for record_id in ids:
            for queue in self._queues:
                queue.pop(record_id, None)

    def clear(self) -> None:
        """Send none of what is queued."""
        for queue in self._queues:
            queue.clear()

    def acknowledge(self, progress: Progress) -> None:
        if not 0 <= progress.taken - self._taken <= len(self._unacknowledged):
            raise PeerError("it acknowledged what was not sent")
        for _ in range(progress.taken - self._taken):
            self._unacknowledged.popleft()
        self._taken, self._peer_waiting = progress.taken, progress.waiting
        if self._taken >= self._last_batch_with_parts:
            self._waiting_sizes = nlargest(progress.waiting, self._waiting_sizes)

    def fetch(self, request: Fetch) -> None:
        if len(self._fetches) >= FETCHES_MAX:
            raise PeerError(f"it asked for more than {FETCHES_MAX} parts at once")
        self._fetches.append(request)

    def next_message(self) -> Message | None:
        in_flight = sum(size for _, size in self._unacknowledged)
        may_outline = not self._urgent and in_flight < 2 * WINDOW_BYTES
        if self.describe and may_outline and (outlines := self._outlines(self.describe)):
            return outlines
        if self._urgent and in_flight < 2 * WINDOW_BYTES:
            return self._records(self._urgent)
        if in_flight < WINDOW_BYTES:
            if self._offers:
                ids = [self._offers.popitem(last=False)[0] for _ in range(min(OFFER_IDS, len(self._offers)))]
                self._unacknowledged.append((len(ids), 32 * len(ids)))
                return Offer(ids)
            if self._backlog:
                return self._records(self._backlog)
        if self._with_parts and not self._backlog and self._can_peer_hold_more():
            self._last_batch_with_parts = self._taken + len(self._unacknowledged) + 1
            batch = self._records(self._with_parts)
            self._waiting_sizes += map(len, batch.records)
            return batch
        return self._chunk() if self._fetches else None

    def _can_peer_hold_more(self) -> bool:
        """The peer holds a record in memory until it has the parts, so these go one batch at a time."""
        return (
            self._taken >= self._last_batch_with_parts
            and self._peer_waiting < PEER_WAITING_MAX
            and sum(self._waiting_sizes) < PEER_WAITING_BYTES_MAX
        )

    def _outlines(self, describe: Describe) -> Outlines | None:
        """Records of documents that have no outline move on to the other queues."""
        by_tag: dict[bytes, Outline | None] = {}
        plain, count, size = [], 0, 0
        while self._unoutlined and count < OUTLINED_RECORDS and size < BATCH_BYTES:
            if (record := self._archive.record(self._unoutlined.popitem(last=False)[0])) is None:
                continue
            if (tag := record.envelope.tag) not in by_tag:
                by_tag[tag] = Outline(facts, []) if (facts := describe(tag)) else None
            if outline := by_tag[tag]:
                outline.stubs.append(stub_of(record))
                count, size = count + 1, size + len(outline.facts.path) + 16 * len(record.envelope.covers)
            else:
                plain.append(record.id)
        if plain:
            self.send(plain)
        if not count:
            return None
        self._unacknowledged.append((count, OUTLINES_WEIGHT_BYTES))
        return Outlines([outline for outline in by_tag.values() if outline])

    def _records(self, queue: Queue) -> Records:
        certificates, records, size = [], [], 0
        while queue and size < BATCH_BYTES:
            if (record := self._archive.record(queue.popitem(last=False)[0])) is None:
                continue  # a checkpoint has covered it since
            author = record.envelope.author
            if author not in self._introduced and (certificate := self._archive.certificate(author)):
                self._introduced.add(author)
                certificates.append(certificate)
            records.append(record.data)
            size += len(record.data)
        self._unacknowledged.append((len(records), size))
        return Records(certificates, records)

    def _chunk(self) -> Chunk | Gone:
        request = self._fetches[0]
        if self._unsent_of_part is None:
            if (part := self._archive.part(request.part)) is None:
                return Gone(self._fetches.popleft().part)
            self._unsent_of_part = memoryview(part)[request.offset :]
        data, rest = self._unsent_of_part[:CHUNK_BYTES], self._unsent_of_part[CHUNK_BYTES:]
        self._unsent_of_part = rest or None
        if not rest:
            self._fetches.popleft()
        return Chunk(request.part, bytes(data), is_last=not rest)
