"""Making one document hold what another does, as when a file moves.

Where both are of one kind the rows themselves are copied, so lines keep their names and conflicts stay open.
"""

from soulchain_crdt.document import Document
from soulchain_crdt.header import MARK, Header, hidden_row, version_row
from soulchain_crdt.kind import Change
from soulchain_crdt.kinds import kind_of
from soulchain_crdt.rows import Rows, merged
from soulchain_crdt.values import Blob, Stamp

NO_CHANGE = b"\0\0"


def have_one_kind(path: str, other: str) -> bool:
    return kind_of(path) is kind_of(other)


def copy_rows(source: Document, target: Document, client_id: int, *, renews: bool = False) -> bytes | None:
    """Give `target` exactly the rows of `source`, and return the update. None if it has them already.

    If it `renews`, rows that `target` has are written again too, which shields them from concurrent removals.
    """
    wanted, rows = set(_rows_of(source, client_id)), _rows_of(target, client_id)
    kept = set() if renews else wanted.intersection(rows)
    if kept != wanted:  # an edit must outlive a concurrent deletion, even if it shares its stamp with an earlier one
        kept.difference_update(each.row for each in Header(row for row in wanted if row.startswith(MARK)).versions)
    return _change_to(wanted, kept, target, rows)


def reduce_to(source: Document, target: Document, path: str, client_id: int) -> bytes | None:
    """The same, but what `target` lists and no writer has seen stays listed."""
    wanted, rows = set(_rows_of(source, client_id)), _rows_of(target, client_id)
    header, shown = Header(row for row in rows if row.startswith(MARK)), target.render()
    wanted.update(header.overwrites)
    for version in header.hidden:
        if version.raw is not None:
            wanted.add(version.row)
        elif version.row not in wanted:  # the rows of its conflicts go
            others = _alternatives(target, path, client_id, version.stamp)
            wanted.update(hidden_row(each, version.stamp) for each in others if not shown or each != shown.content)
    return _change_to(wanted, wanted.intersection(rows), target, rows)


def only_removes(update: bytes) -> bool:
    return update[:1] == b"\0"


def rows_lost(before: Document, after: Document, wanted: Document, current: Document) -> list[str]:
    """The kind's rows that went between `before` and `after`, and that `wanted` has and `current` lacks."""
    old, new, kept, rows = (_rows_of(each, 0) for each in (before, after, wanted, current))
    return sorted(row for row in set(old).intersection(kept).difference(new, rows) if not row.startswith(MARK))


def write_again(target: Document, rows: list[str], client_id: int) -> bytes:
    return _write(target, _rows_of(target, client_id), Change(rows))


def copy_content(source: Document, path: str, target: Document, client_id: int, stamp: Stamp) -> bytes | None:
    """Save the file that `source` holds at `path` into a document of another kind.

    That kind cannot list the same conflicts, so the file as their other sides would make it becomes a rival version.
    """
    file = source.render()
    update = target.save(file, stamp)
    others = [each for each in _alternatives(source, path, client_id, stamp) if file and each != file.content]
    if not others:
        return update
    # Rivals are told apart by their stamps.
    stamps = (Stamp(max(stamp.time_ms - n, 0), stamp.device) for n in range(1, len(others) + 1))
    change = Change([version_row(other, at, yields=True) for other, at in zip(others, stamps, strict=True)])
    return merged(update or NO_CHANGE, _write(target, _rows_of(target, client_id), change))


def _alternatives(source: Document, path: str, client_id: int, stamp: Stamp) -> list[bytes | Blob]:
    """The file with the first side of every conflict, with the second, and so on."""
    found, conflicts = [], source.conflicts()
    for side in range(max((len(conflict.rivals) for conflict in conflicts), default=0)):
        scratch = Document(path, client_id)
        scratch.apply(source.state())
        for conflict in reversed(conflicts):  # a choice of the whole file stands first, and overrides the rest
            if conflict.id in {each.id for each in scratch.conflicts()}:
                scratch.resolve(conflict.id, min(side, len(conflict.rivals) - 1), stamp)
        if file := scratch.render():
            found.append(file.content)
    return list(dict.fromkeys(found))


def _rows_of(document: Document, client_id: int) -> Rows:
    rows = Rows(client_id)
    rows.apply(document.state())
    return rows


def _change_to(wanted: set[str], kept: set[str], target: Document, rows: Rows) -> bytes | None:
    change = Change(added=sorted(wanted - kept), removed=[row for row in rows if row not in kept])
    return _write(target, rows, change) if change else None


def _write(target: Document, rows: Rows, change: Change) -> bytes:
    target.apply(update := rows.write(change))
    return update
