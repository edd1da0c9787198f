"""Saying this device's edits again, without the doubtful records that they were made on.

Yjs cannot apply an update without those that it builds on. So a scratch copy takes them all, the doubtful ones are
undone there, and what is left is recorded as one new edit.
"""

from itertools import groupby

from soulchain.features.rotation.reseal import Resealer
from soulchain.features.rotation.unsynced import Unsynced, is_doubtful
from soulchain.sync.replica.handle import TABLE_PREFIX, DocumentHandle, OpenedRecord
from soulchain.sync.replica.replica import Replica, device_id
from soulchain_crdt import Blob, File, Stamp


def rebase_own_edits(old: Replica, new: Replica, unsynced: Unsynced, resealer: Resealer) -> None:
    own_key, current = old.device.public_key, new.open(unsynced.path)
    runs = [(key, list(run)) for key, run in groupby(unsynced.held, lambda change: is_doubtful(change, own_key))]
    if all(is_undone for is_undone, _ in runs):
        return
    scratch = _copy_of(current, old)
    if unsynced.path.startswith(TABLE_PREFIX):
        _rebase_table(new, current, scratch, runs, resealer)
        return
    undoings = []
    for is_undone, run in runs:
        before = scratch.document.render()
        scratch.feed(run)
        if is_undone:
            # An edit outlives a deletion with the whole file, so a file that the run made is emptied instead.
            stamp = Stamp(run[-1].body.time, device_id(own_key))
            undoings.append(_copy_of(scratch, old).document.save(before or File(b"", False), stamp))
    for undoing in filter(None, undoings):
        scratch.document.apply(undoing)
    file = scratch.document.render()
    if file and not file.content and current.document.render() is None:
        return
    parts = {}
    if file and isinstance(file.content, Blob) and file.content.digest not in current.parts_of:
        parts[file.content.digest] = resealer.parts(scratch.parts_of[file.content.digest])
    new.save(current, file, parts)


def _rebase_table(
    new: Replica,
    current: DocumentHandle,
    scratch: DocumentHandle,
    runs: list[tuple[bool, list[OpenedRecord]]],
    resealer: Resealer,
) -> None:
    rows: dict[str, str | None] = {}
    parts: dict[bytes, tuple[bytes, ...]] = {}
    for is_undone, run in runs:
        before = scratch.table.items()
        scratch.feed(run)
        if not is_undone:
            after = scratch.table.items()
            rows |= {key: after.get(key) for key in before | after if before.get(key) != after.get(key)}
            for change in run:
                attached = change.body.attached_parts(change.envelope)
                parts |= {digest: resealer.parts(hashes) for digest, hashes in attached.items()}
    new.edit(current, lambda stamp: current.table.put(rows), parts)


def _copy_of(handle: DocumentHandle, old: Replica) -> DocumentHandle:
    """One that takes the old soul's records."""
    copy = old.empty(handle.path, handle.tag)
    if handle.version:
        copy.content.apply(handle.content.state())
    copy.version = dict(handle.version)
    return copy
