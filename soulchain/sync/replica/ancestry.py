"""Finding what a file came from, after damage has cost the store that version.

The file is then saved against the base found here. A base that is too old only says again what others have said, while
one that is too new would delete what the file never had. So every doubt is settled for the older.
"""

from soulchain.sync.replica.handle import DocumentHandle, Version, includes
from soulchain.sync.replica.replica import Replica
from soulchain_crdt import File

UNKNOWN: Version = {b"": 1}
"""Joined to a version, it means that one or any later. No document includes it, so the mirror leaves its file alone."""


def surviving_base(
    replica: Replica, current: DocumentHandle, origin: Version, file: File, modified_ms: int
) -> DocumentHandle:
    """What remains of `origin`, the version that `file` came from."""
    if includes(origin, UNKNOWN):
        noted = {writer: counter for writer, counter in origin.items() if writer not in UNKNOWN}
        certain = _joined(noted, _known_here(current, replica.device.public_key, modified_ms))
        origin = _likely_origin(replica, current, certain, file, modified_ms)
    base = replica.empty(current.path, current.tag)
    base.feed(change for change in current.applied if change.is_part_of(origin))
    return base


def _likely_origin(
    replica: Replica, current: DocumentHandle, certain: Version, file: File, modified_ms: int
) -> Version:
    if current.document.render() is None and current.time_ms < modified_ms:
        return current.version  # the file is younger than its deletion
    past, likely, equal = replica.empty(current.path, current.tag), Version(), None
    lines = _lines(file)
    least = len(lines)
    for _ in past.steps(current.applied):
        shown = past.document.render()
        if shown and shown.content == file.content and includes(past.version, certain):
            equal = dict(past.version)
        # The file has evidently seen each change for as long as every one of them leads towards it.
        if (distance := len(lines ^ _lines(shown))) < least:
            likely, least = dict(past.version), distance
        else:
            least = 0
    return equal or _joined(certain, likely)


def _joined(one: Version, other: Version) -> Version:
    return {writer: max(one.get(writer, 0), other.get(writer, 0)) for writer in one | other}


def _known_here(current: DocumentHandle, device_key: bytes, until_ms: int) -> Version:
    """What this device had written by then, and all that it follows."""
    known: Version = {}
    for change in reversed(current.applied):
        envelope = change.envelope
        is_own = envelope.author == device_key and change.body.time <= until_ms and not envelope.is_checkpoint
        if is_own or envelope.is_within(known):
            for writer, counter in (envelope.position, *change.body.follows):
                known[writer] = max(counter, known.get(writer, 0))
    return known


def _lines(file: File | None) -> set[bytes]:
    return set(file.content.splitlines()) if file and isinstance(file.content, bytes) else set()
