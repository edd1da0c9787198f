"""Judgements about a file that was found on disk, made before it is saved into its document."""

from collections import Counter
from collections.abc import Hashable

from soulchain_crdt.encoding import decode
from soulchain_crdt.kind import UnparsableError
from soulchain_crdt.kinds import kind_for
from soulchain_crdt.text.diff import diff


def came_from_older(path: str, older: bytes, newer: bytes, saved: bytes) -> bool:
    """Whether `saved` was edited from `older`: it lacks the change to `newer`, and has edits of its own.

    A save that only undoes the change, or keeps any of what the change brought, was made by someone who saw it.
    """
    try:
        units = [_units(path, content) for content in (older, newer, saved)]
    except UnparsableError:
        return False
    before, after, now = map(Counter, units)
    added, removed = (after - before).keys(), (before - after).keys()
    # Both writers may add one more of a line that the file already had, so new units are better evidence.
    telling = added - before.keys() or added
    # They may also both open the same heading, entity or list, so what is inside is better still.
    kind = kind_for(path)
    telling = {unit for unit in telling if not kind.is_container(unit)} or telling
    if any(now[unit] > before[unit] for unit in telling):
        return False
    still_there = [now[unit] >= before[unit] for unit in removed]
    # Both may have rewritten the same line, as they do a seed's header. Then what else the change brought must tell.
    if removed and not (any(still_there) if added else all(still_there)) and not _adds_more(*units[:2]):
        return False
    own_edits = ((now - before) + (before - now)).keys() - removed
    return bool(added or removed) and bool(own_edits)


def looks_cut_short(path: str, content: bytes) -> bool:
    """Whether this is probably a half-written file."""
    decoded = decode(content)
    return decoded is not None and kind_for(path).looks_cut_short(decoded[0])


def _adds_more(older: list[Hashable], newer: list[Hashable]) -> bool:
    """Whether anything is new, beyond what stands in the place of something old."""
    old = set(older)
    hunks = diff(list(map(repr, older)), list(map(repr, newer)))
    return any(sum(unit not in old for unit in newer[k:m]) > j - i for i, j, k, m in hunks)


def _units(path: str, content: bytes) -> list[Hashable]:
    decoded = decode(content)
    if decoded is None:
        raise UnparsableError("not text")
    return list(kind_for(path).units(decoded[0]))
