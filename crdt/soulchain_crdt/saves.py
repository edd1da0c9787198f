"""Judgements about a file that was found on disk, made before it is saved into its document."""

from collections import Counter
from collections.abc import Hashable

from soulchain_crdt.encoding import decode
from soulchain_crdt.kind import UnparsableError
from soulchain_crdt.kinds import kind_for


def came_from_older(path: str, older: bytes, newer: bytes, saved: bytes) -> bool:
    """Whether `saved` was edited from `older`: it lacks the change to `newer`, and has edits of its own.

    A save that only undoes the change, or keeps any of what the change brought, was made by someone who saw it.
    """
    try:
        before, after, now = (_count_units(path, content) for content in (older, newer, saved))
    except UnparsableError:
        return False
    added, removed = (after - before).keys(), (before - after).keys()
    # Both writers may add one more of a line that the file already had, so new units are better evidence.
    telling = added - before.keys() or added
    # They may also both open the same heading, entity or list, so what is inside is better still.
    kind = kind_for(path)
    telling = {unit for unit in telling if not kind.is_container(unit)} or telling
    if any(now[unit] > before[unit] for unit in telling):
        return False
    still_there = [now[unit] >= before[unit] for unit in removed]
    if removed and not (any(still_there) if added else all(still_there)):
        return False
    own_edits = ((now - before) + (before - now)).keys() - removed
    return bool(added or removed) and bool(own_edits)


def looks_cut_short(path: str, content: bytes) -> bool:
    """Whether this is probably a half-written file."""
    decoded = decode(content)
    return decoded is not None and kind_for(path).looks_cut_short(decoded[0])


def _count_units(path: str, content: bytes) -> Counter[Hashable]:
    decoded = decode(content)
    if decoded is None:
        raise UnparsableError("not text")
    return Counter(kind_for(path).units(decoded[0]))
