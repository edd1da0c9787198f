"""Checks of certificates, parts and records, each on its own.

What is damaged is dropped, so that a peer sends it again. What is sound but wrongly filed is filed anew.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import islice
from zlib import crc32

from soulchain.base.errors import UserError
from soulchain.features.verify.subject import Check, Subject, finding
from soulchain.sync.core import SyncCore
from soulchain.sync.replica.replica import device_id
from soulchain.sync.store.part_table import absence_of_files, stored_part
from soulchain_protocol.bodies import open_body, open_part
from soulchain_protocol.errors import RecordError
from soulchain_protocol.keys import SoulKeys
from soulchain_protocol.records import Record, part_hash

SAMPLE_RECORDS = 100

_FILED = "id, tag, writer, counter, is_checkpoint, has_parts, crc, typeof(received_ms)"
_STRAY_LISTINGS = "FROM listed_parts WHERE seq NOT IN (SELECT seq FROM records)"


def require_own_token(subject: Subject) -> None:
    """Under another token every record would look forged, and a repair would drop them all."""
    sample = islice(subject.rows("records", "crc, data"), SAMPLE_RECORDS)
    intact = [data for _, crc, data in sample if isinstance(data, bytes) and crc32(data) == crc]
    certificates = subject.database.column("SELECT CAST(data AS BLOB) FROM certificates WHERE data IS NOT NULL")
    is_known = any(map(subject.keys.access.certified_device, certificates))
    if intact and not is_known and not any(signed_record(data, subject.keys) for data in intact):
        raise UserError(
            f"The token on this device is not that of the store {subject.database.name}. Move secrets.json away from "
            'beside it, and run "soulchain join" with the 16 words.'
        )


def check_certificates(subject: Subject) -> Check:
    for author, data in subject.database.run("SELECT author, data FROM certificates"):
        if (
            isinstance(data, bytes)
            and isinstance(author, bytes)
            and subject.keys.access.certified_device(data) == author
        ):
            yield None
        else:
            name = device_id(author) if isinstance(author, bytes) else "unknown"
            message = f"The certificate of device {name} was not issued by this soul."
            yield finding("certificate", "", message, partial(_discard_certificate, author))


def check_parts(subject: Subject) -> Check:
    if absence := absence_of_files(subject.database):
        raise UserError(absence)  # a repair would give up what may only be on a disk that is not mounted
    for rowid, name in subject.rows("parts", "hash"):
        subject.parts += 1
        if (sealed := stored_part(subject.database, name)) is None or part_hash(sealed) != name:
            subject.unsound_parts.add(name)
            fault = "is missing" if sealed is None else "does not match its hash"
            yield finding("part", "", f"Part {rowid} {fault}.", partial(_discard_part, rowid))
            continue
        try:
            open_part(sealed, subject.keys)
        except RecordError as error:
            yield finding("part", "", f"Part {rowid} is as it was sent, but {error}.")
        yield None
    if subject.database.one(f"SELECT count(*) {_STRAY_LISTINGS}"):
        message = "Parts are listed for a record that is not there."
        yield finding("part", "", message, lambda core: core.database.run(f"DELETE {_STRAY_LISTINGS}"))


def check_records(subject: Subject) -> Check:
    certified: set[bytes] = set()
    for seq, data, *filed in subject.rows("records", f"data, {_FILED}"):
        subject.records += 1
        if (record := signed_record(data, subject.keys)) is None:
            cause = "is damaged: its signature does not hold"
        elif not all(_has_part(subject, part) for part in record.envelope.parts):
            cause = "lacks a part"
        elif not (_has_certificate(subject, record, certified) or path_of(record, subject.keys)):
            cause = "is signed by no device of this soul"
        else:
            yield from _check_filing(subject, seq, record, tuple(filed), certified)
            continue
        subject.unsound_seqs.add(seq)
        yield finding("record", _path_of_tag(subject, filed[1]), f"Record {seq} {cause}.", partial(_drop, seq))


def signed_record(data: object, keys: SoulKeys) -> Record | None:
    with suppress(RecordError):
        if isinstance(data, bytes):
            (record := Record.parse(data)).verify(keys.access.soul_key)
            return record
    return None


def path_of(record: Record, keys: SoulKeys) -> str:
    """Empty if the record does not open. One that does was sealed, author and all, by a holder of the token."""
    try:
        return open_body(record, keys).path
    except RecordError:
        return ""


def refile(seq: int, record: Record, core: SyncCore) -> None:
    core.store.drop(seq)
    core.store.add_own([record], [])


def _check_filing(
    subject: Subject, seq: int, record: Record, filed: tuple[object, ...], certified: set[bytes]
) -> Check:
    envelope = record.envelope
    derived = (record.id, envelope.tag, *envelope.position, envelope.is_checkpoint, bool(envelope.parts))
    listed = set(subject.database.column("SELECT hash FROM listed_parts WHERE seq = ?", seq))
    if filed != (*derived, crc32(record.data), "integer") or listed != set(envelope.parts):
        message = f"Record {seq} is filed at odds with its envelope."
        yield finding("record", path_of(record, subject.keys), message, partial(refile, seq, record))
    if not _has_certificate(subject, record, certified):
        certified.add(envelope.author)
        certificate = subject.keys.certify(envelope.author)
        message = f"Device {device_id(envelope.author)} has records here, but no sound certificate."
        yield finding("certificate", "", message, lambda core: core.store.add([], [certificate]))
    yield None


def _has_part(subject: Subject, name: bytes) -> bool:
    return name not in subject.unsound_parts and bool(subject.database.one("SELECT 1 FROM parts WHERE hash = ?", name))


def _has_certificate(subject: Subject, record: Record, certified: set[bytes]) -> bool:
    if (author := record.envelope.author) not in certified:
        data = subject.database.one("SELECT data FROM certificates WHERE author = ?", author)
        if isinstance(data, bytes) and subject.keys.access.certified_device(data) == author:
            certified.add(author)
    return author in certified


def _path_of_tag(subject: Subject, tag: object) -> str:
    def paths() -> Iterator[str]:
        for data in subject.database.column("SELECT data FROM records WHERE tag = ? LIMIT ?", tag, SAMPLE_RECORDS):
            if record := signed_record(data, subject.keys):
                yield path_of(record, subject.keys)

    return next(filter(None, paths()), "")


def _drop(seq: int, core: SyncCore) -> None:
    core.store.drop(seq)


def _discard_certificate(author: object, core: SyncCore) -> None:
    core.database.run("DELETE FROM certificates WHERE author IS ?", author)


def _discard_part(rowid: int, core: SyncCore) -> None:
    core.store.parts.delete("rowid = ?", rowid)
