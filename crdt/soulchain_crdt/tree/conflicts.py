"""The conflicts of a tree (crdt/STRUCTURED.md, "Conflicts"). Every value in it either shows or is in some rival."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from msgspec import structs

from soulchain_crdt.tree.rows import Row
from soulchain_crdt.tree.view import Slot, Version

Trail = tuple[Slot, ...]  # from the root down


@dataclass(frozen=True)
class Side:
    row: Row
    text: str


def disputes(trail: Trail) -> Iterator[tuple[Trail, list[Side]]]:
    """The disputed slots at and below the end of `trail`, each with its sides, oldest first."""
    slot = trail[-1]
    if not slot.conflicted:
        return
    shown = slot.versions[0]
    sides = _sides(slot, with_those_below_what_shows=False)
    if len(sides) > 1:
        yield trail, sorted(sides, key=lambda side: side.row.stamp)
    for child in () if shown.row.whole else shown.children:
        if child.conflicted:
            yield from disputes((*trail, child))


def source_with(trail: Trail, text: str) -> str:
    """The root's source if the last slot of `trail` showed `text`."""
    for inner, outer in pairwise(reversed(trail)):
        text = _swap(outer.versions[0], inner, text)
    return trail[0].before + text


def _swap(version: Version, child: Slot, text: str) -> str:
    return version.spell([child.before + text if other is child else other.source for other in version.children])


def _loud(slot: Slot) -> list[Version]:
    shown, *losers = slot.versions
    # Counters of different origins may agree, and then nothing is lost.
    return [shown, *(v for v in losers if not v.row.quiet and (v.count is None or v.count != shown.count))]


def _sides(slot: Slot, with_those_below_what_shows: bool) -> list[Side]:
    """What shows comes first. A dispute inside a hidden version has no place of its own, so it adds sides here."""
    versions = _loud(slot)
    sides = [Side(version.row, version.spell()) for version in versions]
    wholes = "\n".join(version.row.whole for version in versions)
    for version in versions:
        if version.row.whole and not _all_within(version, wholes):
            survivors = replace(version, row=structs.replace(version.row, whole=""))
            sides += [Side(version.row, survivors.spell()), *_sides_below(survivors)]
        elif not version.row.whole and (with_those_below_what_shows or version is not versions[0]):
            sides += _sides_below(version)
    return list({side.text: side for side in sides}.values())


def _sides_below(version: Version) -> Iterator[Side]:
    for child in version.children:
        for side in _sides(child, with_those_below_what_shows=True)[1:] if child.conflicted else ():
            yield Side(side.row, _swap(version, child, side.text))


def _all_within(version: Version, text: str) -> bool:
    below = (inner for child in version.children for inner in _loud(child))
    return all(inner.row.text in text and _all_within(inner, text) for inner in below)
