"""Folding old records into checkpoints, so that a document's history stays bounded.

A checkpoint holds the state of exactly what it covers, so the records after it still replay one by one.
"""

from itertools import takewhile

from soulchain.sync.replica.handle import DocumentHandle
from soulchain.sync.replica.replica import Replica

DAY_MS = 24 * 3600 * 1000
RECORDS_MAX = 1000
RECORDS_KEPT = 500


def fold_if_long(replica: Replica, handle: DocumentHandle) -> None:
    if len(handle.applied) > RECORDS_MAX:
        fold(replica, handle, len(handle.applied) - RECORDS_KEPT)


def aged_documents(replica: Replica, days: int) -> list[bytes]:
    return replica.store.tags_with_history(replica.world.clock_ms() - days * DAY_MS)


def fold_if_aged(replica: Replica, handle: DocumentHandle, days: int) -> None:
    """Once a day at most, since each checkpoint has every device load the document again."""
    arrivals, now_ms = replica.store.arrivals(handle.tag), replica.world.clock_ms()
    folded_ms = (arrivals.get(each.id, 0) for each in handle.applied if each.envelope.is_checkpoint)
    if any(0 <= now_ms - each < DAY_MS for each in folded_ms):
        return
    limit_ms = now_ms - days * DAY_MS
    aged = takewhile(lambda each: each.envelope.is_checkpoint or arrivals.get(each.id, 0) < limit_ms, handle.applied)
    fold(replica, handle, len(list(aged)))


def fold(replica: Replica, handle: DocumentHandle, count: int) -> None:
    """Replace the first `count` applied records by a checkpoint."""
    oldest = handle.applied[:count]
    # Folding checkpoints alone would have two devices answer each other's for ever. And a record that this release
    # could not apply may be one that a later release can.
    if len(oldest) < 2 or all(change.envelope.is_checkpoint for change in oldest) or handle.fault:
        return
    covered = replica.empty(handle.path, handle.tag)
    covered.feed(oldest)
    replica.checkpoint(covered)
