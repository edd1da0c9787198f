"""Writing and reading bundle files, in the process of whoever asked. The store is reached in short calls, so a running
node goes on syncing meanwhile and needs no access to the file.

A bundle gets its name only when it is whole, and all of one is checked before any of it is applied.
"""

import os
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import BinaryIO, Protocol, TypeVar

from soulchain.base.errors import UserError
from soulchain.features.bundles import api
from soulchain.features.bundles.api import BATCH_BYTES, Bundle
from soulchain.rpc.request import Request
from soulchain.system import renaming
from soulchain.system.flushing import flush_file, flush_folder
from soulchain_protocol import bundle
from soulchain_protocol.bundle import Entry, Kind
from soulchain_protocol.errors import BundleError, RecordError
from soulchain_protocol.keys import Access
from soulchain_protocol.records import Record, part_hash

T = TypeVar("T")

START_BYTES = 128
"""These hold the entry that names the soul."""

_OF_ANOTHER_SOUL = "is of another soul, or of this one under another token"


class Ask(Protocol):
    def __call__(self, request: Request[T], /) -> T: ...


def create(path: Path, access: Access, ask: Ask) -> Bundle:
    counts = Counter[int]()
    staged = path.parent / f".{path.name}.{os.urandom(4).hex()}.tmp"
    try:
        _require_replaceable(path)
        with staged.open("xb") as file:
            file.writelines(bundle.encode(_counted(_entries(access, ask), counts)))
            flush_file(file)
        renaming.replace(staged, path)
        flush_folder(path.parent)
        return Bundle(counts[Kind.RECORD], counts[Kind.PART], path.stat().st_size, new_records=0)
    except OSError as error:
        raise UserError(f"Cannot write {path}: {error.strerror}. Fix that, or name another file.") from None
    finally:
        with suppress(OSError):
            staged.unlink()


def apply(path: Path, access: Access, ask: Ask) -> Bundle:
    try:
        with path.open("rb") as file:
            if not file.seekable():
                raise UserError(f"{path} cannot be read twice, which checking it takes. Copy it into a file first.")
            contents = _Contents(file, access)
            new_records = sum(_apply_batch(batch, contents, ask) for batch in contents.batches())
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    except BundleError as error:
        raise UserError(f"{path} {error}. Nothing was harmed: use another copy, or make a new one.") from None
    ask(api.FinishBundle())
    return Bundle(contents.record_count, len(contents.parts), contents.size, new_records)


def check(path: Path, access: Access) -> None:
    """Raises `BundleError` for one that `apply` would refuse."""
    with path.open("rb") as file:
        _Contents(file, access)


def check_start(path: Path, access: Access) -> None:
    """As far as `START_BYTES` can tell."""
    with path.open("rb") as file:
        if next(bundle.decode(file.read), ())[:2] != (Kind.SOUL, access.soul_key):
            raise BundleError(_OF_ANOTHER_SOUL)


def _entries(access: Access, ask: Ask) -> Iterator[Entry]:
    """In the order of arrival, so a checkpoint that replaces records meanwhile is still ahead of us."""
    yield Entry(Kind.SOUL, access.soul_key)
    after, introduced, written = 0, set[bytes](), set[bytes]()
    while True:
        after, records, certificates = ask(api.ReadPage(after))
        if not records:
            return
        yield from (Entry(Kind.CERTIFICATE, each) for each in certificates if each not in introduced)
        introduced.update(certificates)
        for record in map(Record.parse, records):
            for wanted in record.envelope.parts:
                if wanted in written:
                    continue
                if not (sealed := ask(api.ReadPart(wanted, record.id))):
                    break  # a checkpoint has replaced the record
                written.add(wanted)
                yield Entry(Kind.PART, sealed)
            else:
                yield Entry(Kind.RECORD, record.data)


def _counted(entries: Iterator[Entry], counts: Counter[int]) -> Iterator[Entry]:
    for entry in entries:
        counts[entry.kind] += 1
        yield entry


def _require_replaceable(path: Path) -> None:
    if not path.exists():
        return
    if path.is_file():
        with path.open("rb") as file:
            if bundle.MAGIC.startswith(file.read(len(bundle.MAGIC))):
                return
    raise UserError(f"{path} exists and is not a bundle, so it is left as it is. Name another file.")


class _Contents:
    """A bundle that has been read through and found sound. Only where its parts lie is kept in memory."""

    def __init__(self, file: BinaryIO, access: Access) -> None:
        self._file = file
        self._access = access
        self.certificates: dict[bytes, bytes] = {}
        self._soul_key = b""
        self.parts: dict[bytes, tuple[int, int]] = {}
        self.record_count = 0
        # A flipped bit can look like another soul or a forgery, so the checksum at the end speaks first.
        objection = ""
        for entry in bundle.decode(file.read):
            objection = objection or self._check(entry)
        if self._soul_key != access.soul_key:
            raise BundleError(_OF_ANOTHER_SOUL)
        if objection:
            raise BundleError(f"is damaged or forged: {objection}")
        self.size = file.tell()

    def batches(self) -> Iterator[list[bytes]]:
        self._file.seek(0)
        batch, size = [], 0
        for entry in bundle.decode(self._file.read):
            if entry.kind == Kind.RECORD:
                batch.append(entry.data)
                if (size := size + len(entry.data)) >= BATCH_BYTES:
                    yield batch
                    batch, size = [], 0
        yield batch

    def part(self, wanted: bytes) -> bytes:
        if wanted not in self.parts:
            raise BundleError("changed while it was read")
        resume_at, (offset, length) = self._file.tell(), self.parts[wanted]
        self._file.seek(offset)
        sealed = self._file.read(length)
        self._file.seek(resume_at)
        return sealed

    def _check(self, entry: Entry) -> str:
        match entry.kind:
            case Kind.SOUL:
                self._soul_key = entry.data
            case Kind.CERTIFICATE:
                if (author := self._access.certified_device(entry.data)) is None:
                    return "it holds a certificate that this soul did not issue"
                self.certificates[author] = entry.data
            case Kind.PART:
                self.parts[part_hash(entry.data)] = entry.offset, len(entry.data)
            case Kind.RECORD:
                self.record_count += 1
                return self._check_record(entry.data)
        return ""

    def _check_record(self, data: bytes) -> str:
        try:
            (record := Record.parse(data)).verify(self._access.soul_key)
        except RecordError as error:
            return f"of a record in it, {error}"
        if record.envelope.author not in self.certificates:
            return "a record's author has no certificate"
        return "" if all(part in self.parts for part in record.envelope.parts) else "a record lacks a part"


def _apply_batch(records: list[bytes], contents: _Contents, ask: Ask) -> int:
    for wanted in ask(api.ListLackingParts(records)):
        ask(api.AddPart(contents.part(wanted)))
    return ask(api.AddRecords(records, list(contents.certificates.values())))
