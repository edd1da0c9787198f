"""Which of the files that have stood at a path each record belongs to.

A record that follows no file, or only deletions, begins a new one. Any other continues the files that its author had.
A new file never shows what a deleted one held, even if its author had not heard of that one.
"""

from collections import Counter
from collections.abc import Iterable
from functools import reduce
from operator import or_

from soulchain.sync.replica.handle import DocumentHandle, OpenedRecord
from soulchain.sync.replica.replica import Replica
from soulchain_crdt import Stamp
from soulchain_crdt.copying import NO_CHANGE, only_removes, reduce_to, rows_lost, write_again
from soulchain_crdt.stale import is_structured
from soulchain_protocol.records import Position

Mask = int
"""A set of records, with a bit for each by its place among those applied."""

_FOLDED: Mask = 1  # checkpoints are applied first, and all that they cover counts as one file


class Lifetimes:
    def __init__(self, handle: DocumentHandle) -> None:
        self.changes = list(handle.applied)
        self.pasts: list[Mask] = []
        """For each record, itself and all that it follows."""
        self.files: list[Mask] = []
        """For each record, the first records of the files that it changes."""
        self._places: dict[Position, int] = {}
        self._checkpoints: list[int] = []
        for place, change in enumerate(self.changes):
            if change.envelope.is_checkpoint:
                self._checkpoints.append(place)
                self.pasts.append(1 << place)
                self.files.append(_FOLDED)
            else:
                self._enter(place, change)

    @property
    def heads(self) -> list[int]:
        return self._latest(range(len(self.changes)))

    def past_of(self, places: Iterable[int]) -> Mask:
        return reduce(or_, (self.pasts[place] for place in places), 0)

    def files_of(self, places: Iterable[int]) -> Mask:
        return reduce(or_, (self.files[place] for place in places), 0)

    def members(self, mask: Mask) -> list[int]:
        return [place for place in range(len(self.changes)) if mask >> place & 1]

    def may_hide_a_new_file(self, end: int) -> bool:
        """Whether a checkpoint has folded something that this move or deletion did not know of."""
        if not self.files[end] & _FOLDED:
            return False
        seen: Counter[bytes] = Counter()
        for change in (self.changes[place] for place in self.members(self.pasts[end])):
            if not change.envelope.is_checkpoint:
                seen |= Counter(dict([*change.body.follows, change.envelope.position]))
        checkpoints = [self.changes[place] for place in self._checkpoints]
        for checkpoint in [each for each in checkpoints if each.is_part_of(seen)]:
            seen |= Counter(checkpoint.envelope.covers)
        return not all(each.is_part_of(seen) for each in checkpoints)

    def unrelated(self) -> list[Mask]:
        """The records in groups that have no writer in common, so that none can hold an edit of another's file."""
        groups: list[tuple[set[bytes], Mask]] = []
        for place, change in enumerate(self.changes):
            writers, mask = {change.envelope.writer, *change.envelope.covers, *dict(change.body.follows)}, 1 << place
            for group in [each for each in groups if not writers.isdisjoint(each[0])]:
                groups.remove(group)
                writers, mask = writers | group[0], mask | group[1]
            groups.append((writers, mask))
        return [mask for _, mask in groups]

    def branch(self, replica: Replica, handle: DocumentHandle, mask: Mask) -> DocumentHandle:
        """The document with only these records."""
        branch = replica.empty(handle.path, handle.tag)
        branch.feed(self.changes[place] for place in self.members(mask))
        return branch

    def _enter(self, place: int, change: OpenedRecord) -> None:
        writer, counter = change.envelope.position
        follows = {*change.body.follows, *([(writer, counter - 1)] if counter > 1 else [])}
        parents = self._latest({parent for position in follows for parent in self._holders(position)})
        continued = [parent for parent in parents if self._leaves_a_file(parent, follows)]
        self._places[writer, counter] = place
        self.pasts.append(self.past_of(parents) | 1 << place)
        files = self.files_of(continued or (parents if change.body.deleted else ())) or 1 << place
        # A move that carries a late change of one file takes over from the move that took it along with others.
        earlier = (each for each in parents if self.files[each] & files and _go_one_way(self.changes[each], change))
        self.files.append(files | self.files_of(earlier))

    def _holders(self, position: Position) -> list[int]:
        if position in self._places:
            return [self._places[position]]
        writer, counter = position
        return [each for each in self._checkpoints if self.changes[each].envelope.covers.get(writer, 0) >= counter]

    def _leaves_a_file(self, parent: int, follows: set[Position]) -> bool:
        change = self.changes[parent]
        is_seen_whole = not change.envelope.is_checkpoint or follows.issuperset(change.body.follows)
        return not (change.body.deleted and is_seen_whole)

    def _latest(self, places: Iterable[int]) -> list[int]:
        places = sorted(places)
        behind = reduce(or_, (self.pasts[place] ^ 1 << place for place in places), 0)
        return [place for place in places if not behind >> place & 1]


def _go_one_way(one: OpenedRecord, other: OpenedRecord) -> bool:
    """Whether both are moves to the same document."""
    first, second = one.body.moved_to, other.body.moved_to
    return bool(first and second and first.tag == second.tag)


def before_deletion(replica: Replica, handle: DocumentHandle) -> DocumentHandle | None:
    """The version that the latest deletion removed. None if there was none, or a checkpoint has folded it."""
    places = (n for n, change in enumerate(handle.applied) if change.body.deleted and not change.envelope.is_checkpoint)
    if (place := max(places, default=None)) is None:
        return None
    lifetimes = Lifetimes(handle)
    return lifetimes.branch(replica, handle, lifetimes.pasts[place] ^ 1 << place)


def drop_deleted_content(replica: Replica, handle: DocumentHandle) -> None:
    """Take a deleted file's content out of a new one that was made concurrently.

    A deletion leaves the content in the document for the sake of a concurrent edit, so any concurrent save shows it.
    """
    if not _may_hold_deleted_content(handle) or drop_own_deleted_content(replica, handle):
        return
    lifetimes = Lifetimes(handle)
    heads = lifetimes.heads
    living = lifetimes.files_of(head for head in heads if not lifetimes.changes[head].body.deleted)
    if not is_structured(handle.path):  # there a late edit brings what it needs
        _bring_back_dropped(replica, handle, lifetimes, living)
    kept = [head for head in heads if lifetimes.files[head] & living]
    ended = (head for head in heads if head not in kept and not lifetimes.changes[head].envelope.is_checkpoint)
    if any(map(lifetimes.may_hide_a_new_file, ended)):
        return
    if 0 < len(kept) < len(heads) and handle.document.render():
        # An edit of the living file may lie behind a head that ends a later one.
        of_living = (place for place, files in enumerate(lifetimes.files) if files & living)
        wanted = lifetimes.branch(replica, handle, lifetimes.past_of(of_living))
        client_id = replica.new_client_id()
        replica.edit(handle, lambda stamp: reduce_to(wanted.document, handle.document, handle.path, client_id))


def drop_own_deleted_content(replica: Replica, handle: DocumentHandle) -> bool:
    """The part of that which a checkpoint calls for, and may fall to this device alone. Returns whether it wrote."""
    if not (handle.path and _may_hold_deleted_content(handle)):
        return False
    if not any(change.envelope.is_checkpoint for change in handle.applied):
        return False
    lifetimes = Lifetimes(handle)
    if _drop_unrelated(replica, handle, lifetimes):
        return True
    return any(_drop_folded(replica, handle, lifetimes, head) for head in lifetimes.heads)


def _may_hold_deleted_content(handle: DocumentHandle) -> bool:
    return len(handle.heads) > 1 and any(change.body.deleted for change in handle.applied) and not handle.fault


def _drop_folded(replica: Replica, handle: DocumentHandle, lifetimes: Lifetimes, head: int) -> bool:
    """Take out a file that this device deleted, and that a checkpoint holds beside another. Returns whether it wrote.

    Only the replaced records tell the two apart, and the deleting device still has those of its own. But where the
    file had several versions, the other may be an edit of an early one, which keeps it whole. Then the owner is asked.
    """
    change = lifetimes.changes[head]
    if change.author != replica.device.public_key or not change.body.deleted or change.body.moved_to:
        return False
    if change.envelope.is_checkpoint:
        saves, others = handle.document.saves(), lifetimes.branch(replica, handle, ~(1 << head)).document.saves()
        return set() < saves < others and _offer_without(replica, handle, lifetimes.branch(replica, handle, 1 << head))
    if not lifetimes.may_hide_a_new_file(head) or not (deleted := _deleted_by(replica, handle, change)):
        return False
    # An edit replaces the save that it follows. So a file's last save still stands only if nobody has edited that.
    if not deleted.document.saves() < lifetimes.branch(replica, handle, ~(1 << head)).document.saves():
        return False
    has_one_version = sum(deleted.version.values()) == 1
    deleted.feed([change])
    return (
        replica.edit(deleted, deleted.document.purge) if has_one_version else _offer_without(replica, handle, deleted)
    )


def _offer_without(replica: Replica, handle: DocumentHandle, deleted: DocumentHandle) -> bool:
    """List the file as it would be without what the deleted one held."""

    def offer(stamp: Stamp) -> bytes | None:
        (rest := replica.empty(handle.path, handle.tag)).feed(handle.applied)
        rest.document.apply(deleted.document.purge(stamp) or NO_CHANGE)
        return handle.document.offer(file, stamp) if (file := rest.document.render()) else None

    return replica.edit(handle, offer)


def _drop_unrelated(replica: Replica, handle: DocumentHandle, lifetimes: Lifetimes) -> bool:
    """Take out a deleted file, where it and a new one were each folded by themselves."""
    groups = lifetimes.unrelated()
    for group in groups if len(groups) > 1 and not handle.is_deleted else ():
        changes = [lifetimes.changes[place] for place in lifetimes.members(group)]
        if any(each.body.deleted for each in changes) and not any(each.body.moved_to for each in changes):
            branch = lifetimes.branch(replica, handle, group)
            if branch.is_deleted and replica.edit(branch, branch.document.purge):
                return True
    return False


def _deleted_by(replica: Replica, handle: DocumentHandle, deletion: OpenedRecord) -> DocumentHandle | None:
    """The version that a deletion removed, from replaced records too, and from no checkpoint that holds more."""
    records = [*replica.replaced(handle.tag), *handle.applied]
    plain = [each for each in records if not each.envelope.is_checkpoint]
    for start in ([], *([each] for each in records if each.envelope.is_checkpoint)):
        (past := replica.empty(handle.path, handle.tag)).feed([*start, *plain])
        if deletion in past.applied:
            lifetimes, place = Lifetimes(past), past.applied.index(deletion)
            if not lifetimes.may_hide_a_new_file(place):
                return lifetimes.branch(replica, past, lifetimes.pasts[place] ^ 1 << place)
    return None


def _bring_back_dropped(replica: Replica, handle: DocumentHandle, lifetimes: Lifetimes, living: Mask) -> None:
    """A late edit revives its whole file, also one whose content has been taken out by now."""
    changes, pasts, files = lifetimes.changes, lifetimes.pasts, lifetimes.files
    for place, change in enumerate(changes):
        if change.body.deleted or change.envelope.is_checkpoint or not (late := living & ~files[place]):
            continue
        followed = lifetimes.members(pasts[place])
        late &= lifetimes.files_of(each for each in followed if changes[each].body.deleted)
        late &= ~lifetimes.files_of(each for each in followed if changes[each].body.moved_to)  # the edit follows it
        if not late or not only_removes(replica.update_of(change)):
            continue
        if any(files[later] & late and pasts[later] >> place & 1 for later in range(place, len(changes))):
            continue  # it is back already
        whole = lifetimes.branch(replica, handle, lifetimes.past_of(n for n, of in enumerate(files) if of & late))
        before, after = (lifetimes.branch(replica, handle, mask) for mask in (pasts[place] ^ 1 << place, pasts[place]))
        if rows := rows_lost(before.document, after.document, whole.document, handle.document):
            # On the old file's own branch, so that the two stay apart, and that one can still be moved or deleted.
            _write_again(replica, whole, rows)
            return


def _write_again(replica: Replica, branch: DocumentHandle, rows: list[str]) -> None:
    replica.edit(branch, lambda stamp: write_again(branch.document, rows, replica.new_client_id()))
