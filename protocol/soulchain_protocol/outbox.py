"""The sending half of a session: what the peer still lacks, and in which order it goes (SPEC.md, "Transfer").

Only a small window is ever unacknowledged, so a fresh edit never waits behind a large transfer.
"""

from collections import OrderedDict, deque
from collections.abc import Collection, Iterable
from heapq import nlargest

from soulchain_protocol.archive import Archive
from soulchain_protocol.errors import PeerError
from soulchain_protocol.messages import Chunk, Fetch, Gone, Message, Offer, Progress, Records

WINDOW_BYTES = 512 << 10
BATCH_BYTES = 40 << 10
CHUNK_BYTES = 40 << 10
OFFER_IDS = 1024
URGENT_RECORDS_MAX = 16
PEER_WAITING_MAX = 64
PEER_WAITING_BYTES_MAX = 4 << 20
FETCHES_MAX = 8

Queue = OrderedDict[bytes, None]


class Outbox:
    def __init__(self, archive: Archive) -> None:
        self._archive = archive
        self._offers, self._urgent, self._backlog, self._with_parts = Queue(), Queue(), Queue(), Queue()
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
        queued = len(self._offers) + len(self._urgent) + len(self._backlog) + len(self._with_parts)
        return queued + sum(count for count, _ in self._unacknowledged) + self._peer_waiting

    def push(self, ids: Collection[bytes]) -> None:
        plain = self._urgent if len(ids) <= URGENT_RECORDS_MAX else self._backlog
        for record_id, has_parts in self._archive.in_sending_order(ids):
            (self._with_parts if has_parts else plain)[record_id] = None

    def offer(self, ids: Iterable[bytes]) -> None:
        self._offers.update(dict.fromkeys(ids))

    def withdraw(self, ids: Iterable[bytes]) -> None:
        """The peer turns out to have these."""
        for record_id in ids:
            for queue in (self._offers, self._urgent, self._backlog, self._with_parts):
                queue.pop(record_id, None)

    def clear(self) -> None:
        """Send none of what is queued."""
        for queue in (self._offers, self._urgent, self._backlog, self._with_parts):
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
