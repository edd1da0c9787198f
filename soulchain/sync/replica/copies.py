"""Merging a copy of a file whose ancestry is unknown, such as one that a joining device already holds.

What the copy lacks is never taken as a deletion, and what history shows was deleted does not come back with it.
"""

from soulchain.sync.replica.folders import as_old_copy
from soulchain.sync.replica.handle import DocumentHandle, Version
from soulchain.sync.replica.replica import PartsByDigest, Replica
from soulchain_crdt import File, text_of
from soulchain_crdt.stale import has_strays


def closest_version(replica: Replica, current: DocumentHandle, copy: File) -> DocumentHandle:
    """The latest of the past versions that differ least from the copy."""
    if len(current.applied) < 2 or _distance(current.document.render(), copy) == 0:
        return current
    past, best, least = replica.empty(current.path, current.tag), current.version, float("inf")
    for _ in past.steps(current.applied):
        if (distance := _distance(past.document.render(), copy)) <= least:
            best, least = dict(past.version), distance
    return replica.open_at(current.path, best) or current


def latest_without_file(replica: Replica, current: DocumentHandle) -> DocumentHandle:
    """The version that a program started from if it found no file."""
    past, latest = replica.empty(current.path, current.tag), Version()
    for _ in past.steps(current.applied):
        if past.document.render() is None:
            latest = dict(past.version)
    return replica.open_at(current.path, latest) or replica.empty(current.path, current.tag)


def absorb(replica: Replica, base: DocumentHandle, copy: File, parts: PartsByDigest) -> Version | None:
    """Add to `base` what only the copy has. Returns the version that the copy now equals, if there is one."""
    before = base.document.render()
    if _distance(before, copy) != 0 and replica.edit(base, lambda stamp: base.document.absorb(copy, stamp), parts):
        older, ours, merged = (text_of(each) or "" for each in (before, copy, base.document.render()))
        if has_strays(base.path, older, ours, merged):  # only the copy still shows where those lines belong
            replica.edit(base, lambda stamp: base.document.offer(copy, stamp))
    return dict(base.version) if base.document.render() == copy else None


def offer(replica: Replica, path: str, copy: File) -> None:
    """List the copy as a conflict, and leave the file as it is."""
    current = replica.open(path)
    with as_old_copy(replica, path):
        replica.edit(current, lambda stamp: current.document.offer(copy, stamp))


def _distance(version: File | None, copy: File) -> float:
    if version and version.content == copy.content:
        return 0
    if version and isinstance(version.content, bytes) and isinstance(copy.content, bytes):
        return 1 + len(set(version.content.splitlines()) ^ set(copy.content.splitlines()))
    return float("inf")
