"""The receiving half of a session (SPEC.md, "Transfer").

Nothing is kept before it is verified, a record is stored only after all of its parts, and only what is durable counts
as taken. A record for which there is no room is counted as declined, and the peer is told.
"""

from collections.abc import Callable
from dataclasses import dataclass

from soulchain_protocol.archive import Archive
from soulchain_protocol.errors import PeerError, RecordError
from soulchain_protocol.keys import Access
from soulchain_protocol.messages import Chunk, Fetch, Gone, Offer, Outlines, Records
from soulchain_protocol.records import PART_BYTES_MAX, Record, part_hash
from soulchain_protocol.skipping import Known, Selector

FETCHES_AT_ONCE = 4
WAITING_RECORDS_MAX = 1024
WAITING_BYTES_MAX = 8 << 20
CERTIFICATES_MAX = 1 << 14
UNFINISHED_PARTS_MAX = 16
DECLINED_IDS_MAX = 1 << 16

UnfinishedParts = dict[bytes, bytes]
"""The beginnings of parts whose connection broke, by hash. All sessions of a node share them."""

HasRoom = Callable[[Record, int], bool]
"""Whether a record may be stored, given how many of its parts are still to come."""


@dataclass
class _Waiting:
    record: Record
    missing: dict[bytes, None]


class Inbox:
    def __init__(
        self,
        archive: Archive,
        access: Access,
        unfinished: UnfinishedParts,
        has_room: HasRoom,
        selector: Selector | None,
    ) -> None:
        self._archive = archive
        self._selector = selector
        self._known = Known(archive.ids, selector)
        self._access = access
        self._unfinished = unfinished
        self._has_room = has_room
        self._declined: set[bytes] = set()
        self._declined_unlisted = 0
        self._certificates: dict[bytes, bytes] = {}
        self._complete: list[Record] = []
        self._waiting: dict[bytes, _Waiting] = {}
        self._fetching: dict[bytes, bytearray] = {}
        self._resumed: set[bytes] = set()
        self._seen = 0
        self.taken = 0

    @property
    def waiting(self) -> int:
        return len(self._waiting)

    @property
    def declined(self) -> int:
        return len(self._declined) + self._declined_unlisted

    def reconsider(self) -> list[bytes]:
        """The declined records, to be asked for again. Any beyond the bound wait for the next connection."""
        declined, self._declined = sorted(self._declined), set()
        return declined

    def take_offer(self, offer: Offer) -> list[bytes]:
        """Returns the ids to ask for."""
        self._seen += 1
        return [record_id for record_id in offer.ids if record_id not in self._known]

    def take_outlines(self, message: Outlines) -> list[bytes]:
        """Returns the ids to ask for."""
        if self._selector is None:
            raise PeerError("it sent outlines to a node that skips nothing")
        self._seen += 1
        return self._selector.take_outlines(message.outlines)

    def take_records(self, message: Records, *, is_from_keeper: bool) -> list[bytes]:
        """Returns the ids of all the records, which the peer evidently has."""
        self._seen += 1
        for certificate in message.certificates:
            if (device_key := self._access.certified_device(certificate)) is None:
                raise PeerError("it sent a certificate that this soul did not issue")
            self._certificates[device_key] = certificate
            if len(self._certificates) > CERTIFICATES_MAX:
                raise PeerError(f"it sent more than {CERTIFICATES_MAX} certificates")
        try:
            records = [Record.parse(data) for data in message.records]
            new = [record for record in records if record.id not in self._known]
            for record in new:
                self._verify(record)
        except RecordError as error:
            raise PeerError(f"it sent a bad record: {error}") from None
        for record in self._selector.sift(new, is_from_keeper=is_from_keeper) if self._selector else new:
            self._admit(record)
        return [record.id for record in records]

    def take_chunk(self, chunk: Chunk) -> None:
        if (sealed := self._fetching.get(chunk.part)) is None:
            raise PeerError("it sent a part that was not asked for")
        sealed += chunk.data
        if not chunk.is_last and len(sealed) < PART_BYTES_MAX:
            return
        del self._fetching[chunk.part]
        if len(sealed) <= PART_BYTES_MAX and part_hash(whole := bytes(sealed)) == chunk.part:
            self._archive.add_part(chunk.part, whole)
            self._tick_off(chunk.part)
        elif chunk.part not in self._resumed:
            raise PeerError("it sent a part that does not match its hash")
        # The beginning of a resumed part may be another peer's fault, so that one is simply fetched again, whole.
        self._resumed.discard(chunk.part)

    def take_gone(self, gone: Gone) -> None:
        """The peer has replaced the records that list this part by a checkpoint, which it will send."""
        self._fetching.pop(gone.part, None)
        self._waiting = {key: each for key, each in self._waiting.items() if gone.part not in each.missing}

    def is_fetching(self, part: bytes) -> bool:
        return part in self._fetching

    def next_fetches(self, is_coming: Callable[[bytes], bool]) -> list[Fetch]:
        """Parts of the smallest records first, so that a long note does not wait for a film."""
        fetches: list[Fetch] = []
        for waiting in sorted(self._waiting.values(), key=lambda each: len(each.missing)):
            for part in list(waiting.missing):
                if len(self._fetching) >= FETCHES_AT_ONCE:
                    return fetches
                if part in self._fetching or is_coming(part):
                    continue
                if self._archive.has_part(part):  # another connection brought it
                    self._tick_off(part)
                    continue
                if begun := self._unfinished.pop(part, b""):
                    self._resumed.add(part)
                self._fetching[part] = bytearray(begun)
                fetches.append(Fetch(part, len(begun)))
        return fetches

    def commit(self) -> list[Record]:
        """Store all complete records in one transaction. Returns the new ones."""
        complete, self._complete = self._complete, []
        authors = {record.envelope.author for record in complete}
        stored = self._archive.add(complete, [self._certificates[author] for author in authors]) if complete else []
        self.taken = self._seen
        return stored

    def close(self) -> None:
        self._unfinished.update({part: bytes(begun) for part, begun in self._fetching.items() if begun})
        for part in list(self._unfinished)[:-UNFINISHED_PARTS_MAX]:
            del self._unfinished[part]

    def _verify(self, record: Record) -> None:
        if record.envelope.author not in self._certificates:
            raise RecordError("its author has no certificate")
        record.verify(self._access.soul_key)

    def _admit(self, record: Record) -> None:
        missing = {part: None for part in record.envelope.parts if not self._archive.has_part(part)}
        self._declined.discard(record.id)
        is_kept = self._has_room(record, len(missing))
        if (missing or not is_kept) and self._archive.is_covered(record.envelope.tag, record.envelope.position):
            return  # its parts may hold what was forgotten, so they are not even fetched
        if not is_kept:
            self._decline(record)
            return
        if not missing:
            self._complete.append(record)
            return
        self._waiting[record.id] = _Waiting(record, missing)
        if len(self._waiting) > WAITING_RECORDS_MAX:
            raise PeerError(f"more than {WAITING_RECORDS_MAX} of its records wait for their parts")
        if sum(len(each.record.data) for each in self._waiting.values()) > WAITING_BYTES_MAX:
            raise PeerError(f"more than {WAITING_BYTES_MAX} bytes of its records wait for their parts")

    def _tick_off(self, part: bytes) -> None:
        for record_id, waiting in list(self._waiting.items()):
            waiting.missing.pop(part, None)
            if not waiting.missing:
                self._complete.append(self._waiting.pop(record_id).record)
            elif not self._has_room(waiting.record, len(waiting.missing)):
                self._decline(self._waiting.pop(record_id).record)

    def _decline(self, record: Record) -> None:
        if len(self._declined) < DECLINED_IDS_MAX:
            self._declined.add(record.id)
        else:
            self._declined_unlisted += 1
