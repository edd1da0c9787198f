"""Moving a file from one document to another, and carrying later news of it across.

The new document starts as a copy of the old one, whose deletion says where the file went. Edits and deletions that
other devices made without knowing that are *late*. Only the device that moved the file carries them, so they land once.
"""

from soulchain.sync.replica.guarded import is_guarded
from soulchain.sync.replica.handle import DocumentHandle, Version, includes
from soulchain.sync.replica.lifetimes import Lifetimes, Mask
from soulchain.sync.replica.replica import Replica
from soulchain_crdt import BadUpdateError, Document, Stamp
from soulchain_crdt.copying import NO_CHANGE, copy_content, copy_rows, have_one_kind
from soulchain_protocol.bodies import Destination


def bring(replica: Replica, source: DocumentHandle, target: DocumentHandle) -> None:
    """Make `target` hold the file of `source`, conflicts and all."""
    _copy(replica, source, source.document, target, is_first=True)


def leave(replica: Replica, source: DocumentHandle, tag: bytes, version: Version) -> None:
    """Delete the file of `source` because that version of another document has it. Without one, nothing follows."""
    moved_to = Destination(tag, tuple(sorted(version.items())))
    replica.edit(source, lambda stamp: source.document.save(None, stamp) or NO_CHANGE, moved_to=moved_to)


def carry_late_changes(replica: Replica, handle: DocumentHandle) -> None:
    """Where the records cannot tell what is late, it stays at the old path, which loses nothing."""
    moves = {
        change.body.moved_to.tag: (place, change.body.moved_to)
        for place, change in enumerate(handle.applied)
        if change.body.moved_to and change.body.moved_to.version and change.author == replica.device.public_key
    }
    if not moves or handle.fault:
        return
    lifetimes = Lifetimes(handle)
    for place, destination in moves.values():
        if (late := _late(lifetimes, place)) and not lifetimes.may_hide_a_new_file(place):
            _carry(replica, handle, lifetimes, place, late, destination)


def _late(lifetimes: Lifetimes, move: int) -> Mask:
    """The late changes of a moved file, with all that they follow. Another device's move of it is no change.

    Whoever edited it together with a file that was made apart saw the two as one, so then both follow. Not so a file
    that was made after a deletion or a move: it has taken the old one's lines away.
    """
    moved, unseen = lifetimes.files[move], lifetimes.members(~lifetimes.pasts[move])
    ends = sum(1 << n for n, each in enumerate(lifetimes.changes) if each.body.deleted or each.envelope.is_checkpoint)
    clearing = _clearing(lifetimes, moved) & ~lifetimes.pasts[move]
    touching = (place for place in unseen if lifetimes.files[place] & moved and not lifetimes.pasts[place] & clearing)
    of_the_file = (n for n in touching if lifetimes.files[n] | moved == moved or not lifetimes.pasts[n] & ends)
    return lifetimes.past_of(place for place in of_the_file if not lifetimes.changes[place].body.moved_to)


def _clearing(lifetimes: Lifetimes, moved: Mask) -> Mask:
    """The records of other files that follow a move of one of these. They take its lines from the old path only."""
    files, pasts = lifetimes.files, lifetimes.pasts
    moves = [n for n, change in enumerate(lifetimes.changes) if change.body.moved_to and files[n] & moved]
    places = {
        n for move in moves for n in range(move, len(files)) if pasts[n] >> move & 1 and not files[n] & files[move]
    }
    return sum(1 << place for place in places)


def _carry(
    replica: Replica, handle: DocumentHandle, lifetimes: Lifetimes, move: int, late: Mask, to: Destination
) -> None:
    known = lifetimes.pasts[move] | late
    if not (target := _as_left(replica, to)) or not (unmoved := _unmoved(replica, handle, lifetimes, move, known)):
        return
    source = lifetimes.branch(replica, handle, known)
    with replica.database.transaction():
        _copy(replica, source, unmoved, target, is_first=False)
        leave(replica, source, target.tag, target.version)


def _as_left(replica: Replica, destination: Destination) -> DocumentHandle | None:
    """The new document as it took the file over. What was done to it since is then concurrent with a late change."""
    current, version = replica.open_tag(destination.tag), dict(destination.version)
    if not current or not current.path or is_guarded(replica, current.path):  # which only the guard may let change
        return None
    if found := replica.open_at(current.path, version):
        return found
    past = replica.empty(current.path, current.tag)
    past.feed(change for change in current.applied if change.is_part_of(version))
    return past if includes(past.version, version) else None


def _unmoved(replica: Replica, handle: DocumentHandle, lifetimes: Lifetimes, move: int, known: Mask) -> Document | None:
    """The old document as it would be if nobody had moved the file. None if a late change builds on a move."""
    document = replica.empty(handle.path, handle.tag).document
    try:
        for place in lifetimes.members(known):
            change = lifetimes.changes[place]
            if not (change.body.moved_to and lifetimes.files[place] & lifetimes.files[move]):
                document.apply(replica.update_of(change))
    except BadUpdateError:
        return None
    return document


def _copy(
    replica: Replica, source: DocumentHandle, document: Document, target: DocumentHandle, *, is_first: bool
) -> None:
    def make(stamp: Stamp) -> bytes | None:
        if have_one_kind(source.path, target.path):
            return copy_rows(document, target.document, replica.new_client_id(), renews=is_first)
        return copy_content(document, source.path, target.document, replica.new_client_id(), stamp)

    digests = sorted({blob.digest for blob in document.blobs()} & source.parts_of.keys())
    parts = {digest: source.parts_of[digest] for digest in digests}
    with replica.after(source.time_ms):  # later saves must be stamped after all that the rows hold
        replica.edit(target, make, parts, moved_from=(source.path,))
