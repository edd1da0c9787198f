"""What a tree remembers of what is gone, so that an old copy does not bring it back. It holds digests and no content.

A value's row lists the values that it replaced. A container lists what was deleted in it, and hands that list to its
parent when it goes itself. Both lists are bounded, and only writers read them.
"""

from collections.abc import Iterable, Iterator

from soulchain_crdt.kind import Change
from soulchain_crdt.tree.pieces import digest
from soulchain_crdt.tree.rows import Role, Tombstones, write_row
from soulchain_crdt.tree.view import Slot, Tree

TOMBSTONES_MAX = 16_384  # for each container; the oldest go first
ANY = "*"  # in place of a fingerprint: the slot held more values, or lost more children, than are remembered

_FINGERPRINT_LENGTH = 6
_FIRST_VALUES, _LATEST_VALUES = 4, 12  # of those that a slot has held
_SMALL_ROW_CHARACTERS_MAX = 2048
_SMALL_ROWS_MAX = 16  # more are joined into one


def fingerprint(form: str, sense: str) -> str:
    return digest(form + sense)[:_FINGERPRINT_LENGTH]


def tombstone(address: str, value: str) -> str:
    """`address` is a slot's parent and id, and `value` a fingerprint or `ANY`."""
    return digest(f"{address} {value}")


def values_of(slot: Slot) -> list[str]:
    """The fingerprints of the values that a slot is known to have held, the oldest first."""
    rows = sorted((row for row in slot.rows.values() if row.role is not Role.STYLE), key=lambda row: row.stamp)
    former = [
        row.former[n : n + _FINGERPRINT_LENGTH] for row in rows for n in range(0, len(row.former), _FINGERPRINT_LENGTH)
    ]
    return list(dict.fromkeys(former + [fingerprint(row.form, row.sense) for row in rows]))


def as_former(values: list[str]) -> str:
    return "".join(values[:_FIRST_VALUES] + values[_FIRST_VALUES:][-_LATEST_VALUES:])


def tombstones_for(slot: Slot, address: str) -> Iterator[str]:
    """For the slot itself, and not for its children."""
    values = values_of(slot)
    has_no_record = any(version.row.quiet or version.count is not None for version in slot.versions) or slot.members
    for value in [ANY] if has_no_record or len(values) > _FIRST_VALUES + _LATEST_VALUES else values:
        yield tombstone(address, value)


def digests_in(rows: Iterable[Tombstones]) -> list[str]:
    return [each for row in rows for each in row.digests.split()]


def record(tree: Tree, container: str, digests: list[str], stamp: str, change: Change) -> None:
    """Add to a container's tombstones."""
    held = dict(sorted(tree.tombstones.get(container, {}).items(), key=lambda item: item[1].stamp))
    known = set(digests_in(held.values()))
    if not (new := [each for each in dict.fromkeys(digests) if each not in known]):
        return
    small = [line for line in held if len(line) < _SMALL_ROW_CHARACTERS_MAX]
    if len(small) >= _SMALL_ROWS_MAX:
        new = digests_in([held.pop(line) for line in small]) + new
        change.removed += small
    if (excess := len(digests_in(held.values())) + len(new) - TOMBSTONES_MAX) > 0:
        new = [*new[-TOMBSTONES_MAX:], tombstone(container, ANY)]
    for line, row in held.items():
        if excess > 0:
            change.removed.append(line)
            excess -= len(row.digests.split())
    change.added.append(write_row(Tombstones(container, stamp, " ".join(dict.fromkeys(new)))))
