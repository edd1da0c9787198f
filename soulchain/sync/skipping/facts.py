"""What a device is told about a document before it takes it: by a peer that holds it, or else by one of its records."""

import re

from soulchain.sync.replica.replica import Replica
from soulchain.sync.skipping.rules import is_snapshot, may_skip
from soulchain_crdt import Blob
from soulchain_protocol import bodies
from soulchain_protocol.bodies import INLINE_BYTES_MAX, PART_CONTENT_BYTES, Body
from soulchain_protocol.errors import RecordError
from soulchain_protocol.messages import COUNT_MAX, Facts
from soulchain_protocol.skipping import ATTACHMENTS

_BLOB_ROW = re.compile(rb"blob [0-9a-f]{64} (\d{1,15})")  # crdt/FORMAT.md, "Header"


def describe(replica: Replica, peer_skips: int, tag: bytes) -> Facts | None:
    """None for a document that the peer would take in any case."""
    store = replica.store
    if peer_skips == ATTACHMENTS and not store.lists_parts(tag):
        return None
    if (handle := replica.open_tag(tag)) is None or not may_skip(handle.path):
        return None
    if not any(change.body.path for change in (*handle.applied, *handle.pending)):
        return None  # forgotten, and only the mirror still knows its name
    largest = max(map(store.content_bytes, handle.parts_of.values()), default=0)
    if peer_skips == ATTACHMENTS and not largest:
        return None
    size = None
    if not is_snapshot(handle.path) and (file := handle.document.render()):
        size = min(file.content.size if isinstance(file.content, Blob) else len(file.content), COUNT_MAX)
    return Facts(handle.path, handle.time_ms, size, largest)


def estimate(body: Body, known: Facts | None) -> Facts:
    """From one record, as a keeper sends it. It states the size of an attachment, but only hints at that of text."""
    try:
        update = bodies.decompress(body.update) if body.update else b""
    except RecordError:
        update = b""
    known = known or Facts("", 0, None, 0)
    if body.attachments:
        at_least = (max(each.part_count for each in body.attachments) - 1) * PART_CONTENT_BYTES + 1
        size = largest = max(1, at_least, *map(int, _BLOB_ROW.findall(update)))
    else:
        in_parts = (body.update_parts - 1) * PART_CONTENT_BYTES + INLINE_BYTES_MAX
        size, largest = max(len(update), in_parts, known.size or 0), 0
    shown = known.size if body.time < known.time else None if body.deleted or is_snapshot(body.path) else size
    return Facts(body.path, max(body.time, known.time), shown, max(largest, known.largest))
