"""The conflicts of a tree (crdt/STRUCTURED.md, "Conflicts"). Every value in it either shows or is in some rival."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from msgspec import structs

from soulchain_crdt.tree.packs import Span
from soulchain_crdt.tree.rows import Form, Row
from soulchain_crdt.tree.view import Slot, Version, by_place

Trail = tuple[Slot, ...]  # from the root down


@dataclass(frozen=True)
class Side:
    row: Row
    text: str  # empty for a deletion


def disputes(trail: Trail) -> Iterator[tuple[Trail, list[Side]]]:
    """The disputed slots at and below the end of `trail`, each with its sides, oldest first."""
    slot = trail[-1]
    if not slot.conflicted:
        return
    sides = _sides(slot, with_those_below_what_shows=False)
    if len(sides) > 1:
        yield trail, sorted(sides, key=lambda side: side.row.stamp)
    if slot.versions and not slot.versions[0].row.whole:
        for child in _conflicted(slot.versions[0]):
            yield from disputes((*trail, child))


def hidden_sides(slot: Slot, *, with_those_below: bool) -> list[Side]:
    """What is listed as a conflict, but does not show."""
    return _sides(slot, with_those_below)[1:] if slot.conflicted else []


def source_with(trail: Trail, text: str) -> str:
    """The root's source if the last slot of `trail` showed `text`."""
    for inner, outer in pairwise(reversed(trail)):
        text = outer.versions[0].spell(inner, text)
    return trail[0].before + text


def is_deletion(row: Row) -> bool:
    """Whether a rival's row only says who deleted the slot, and when."""
    return row.form is Form.LEAF and not row.text


def _conflicted(version: Version) -> list[Slot]:
    present = [child for child in version.children if child.conflicted and isinstance(child, Slot)]
    return sorted([*present, *version.deleted], key=by_place)


def _loud(slot: Slot) -> list[Version]:
    rivals = [rival for rival in slot.rivals if not is_deletion(rival.row)]
    if not slot.versions:
        deletion = next((rival.row for rival in slot.rivals if is_deletion(rival.row)), slot.rivals[0].row)
        return [Version(structs.replace(deletion, whole=""), "", ""), *rivals]
    shown, *losers = slot.versions
    # Counters of different origins may agree, and then nothing is lost.
    return [shown, *(v for v in losers if not v.row.quiet and (v.count is None or v.count != shown.count)), *rivals]


def _sides(slot: Slot, with_those_below_what_shows: bool) -> list[Side]:
    """What shows comes first. A dispute inside a hidden version has no place of its own, so it adds sides here."""
    versions = _loud(slot)
    sides = [Side(version.row, version.spell()) for version in versions]
    wholes = "\n".join(version.row.whole for version in versions)
    searched = set[Form]()  # versions of one form share their children, and would multiply the sides at every depth
    for version in versions:
        if version.row.whole:
            if _all_within(version, wholes):
                continue
            survivors = replace(version, row=structs.replace(version.row, whole=""))
            sides.append(Side(version.row, survivors.spell()))
        elif with_those_below_what_shows or version is not versions[0]:
            survivors = version
        else:
            searched.add(version.row.form)  # those have places of their own
            continue
        if version.row.form not in searched and (version.children or version.deleted):
            searched.add(version.row.form)
            sides += _sides_below(survivors)
    return list({side.text: side for side in sides}.values())


def _sides_below(version: Version) -> Iterator[Side]:
    for child in _conflicted(version):
        for side in hidden_sides(child, with_those_below=True):
            yield Side(side.row, version.spell(child, side.text))


def _all_within(version: Version, text: str) -> bool:
    for child in (*version.children, *version.deleted):
        if isinstance(child, Span):
            if not all(row.text in text for row in child.rows()):
                return False
            continue
        versions = _loud(child)
        containers = {inner.row.form: inner for inner in versions if inner.children or inner.deleted}.values()
        if not all(inner.row.text in text for inner in versions) or not all(_all_within(c, text) for c in containers):
            return False
    return True
