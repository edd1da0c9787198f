"""What each token stands under. The same words under Mira and under Jonas are two facts."""

import re
from collections.abc import Iterator

from soulchain_crdt.stale.tokens import is_structured, tokens_of, words_of

CHANCE_MOVES_MAX = 2
CHANCE_WORDS_MAX = 6

_DONE = re.compile(r"\b(?:done|completed?|finished|archived?|erledigt)\b", re.IGNORECASE)
_HEADING = re.compile(r"#{1,6}(?= )")
_HEADING_LEVELS = 7


def with_ancestors(lines: list[str]) -> Iterator[tuple[list[str], str]]:
    """Each line, with the headings and the less indented lines that it is under, from the top down."""
    above: list[tuple[int, str]] = []
    for line in lines:
        heading = _HEADING.match(line)
        depth = len(heading[0]) if heading else _HEADING_LEVELS + len(line) - len(line.lstrip())
        while line.strip() and above and above[-1][0] >= depth:
            above.pop()
        yield [each for _, each in above], line
        if line.strip():
            above.append((depth, line))


def perhaps_written_twice(path: str, current: str, saved: str) -> set[str]:
    """Tokens that the save has under another parent, and that its writer may have thought of alone."""
    moved = _new_parents(path, current, saved)
    if is_structured(path):
        return set(moved)
    is_tidying = len(moved) > CHANCE_MOVES_MAX or any(map(_DONE.search, moved.values()))
    return set() if is_tidying else {line for line in moved if len(words_of(line)) <= CHANCE_WORDS_MAX}


def has_strays(path: str, older: str, copy: str, merged: str) -> bool:
    """Whether an indented line that only the copy had has come to stand under another line."""
    if is_structured(path):
        return False
    news = {line.strip() for line in set(copy.split("\n")).difference(older.split("\n")) if line[:1] in " \t"} - {""}
    return bool(news) and any(line in news for _, line in _placed(path, merged) - _placed(path, copy))


def _new_parents(path: str, older: str, newer: str) -> dict[str, str]:
    """The tokens that have left one parent for another, where both versions have both parents."""
    old, new = _placed(path, older), _placed(path, newer)
    lasting = {token for _, token in old} & {token for _, token in new}
    left = {token for parent, token in old - new if parent in lasting}
    return {token: parent for parent, token in sorted(new - old) if token in left and parent in lasting}


def _placed(path: str, text: str) -> set[tuple[str, str]]:
    if not is_structured(path):
        return {(above[-1].strip() if above else "", line.strip()) for above, line in with_ancestors(text.split("\n"))}
    placed, parent = set(), ""
    for token in tokens_of(path, text):
        if token.startswith(("{", "@")) or token.endswith(":"):  # an entity, a block, or the name of a container
            placed.add(("", parent := token))
        elif not token[0].isdigit():
            placed.add((parent, token))
    return placed
