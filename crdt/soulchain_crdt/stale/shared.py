"""Lines that a save has in common with the changes that it seems to have missed.

Whether its writer saw them or wrote them too, they should stand once.
"""

import re
from collections import Counter

from soulchain_crdt.stale.parents import perhaps_written_twice, with_ancestors
from soulchain_crdt.stale.tokens import is_label, is_structured, tokens_of
from soulchain_crdt.text.diff import diff
from soulchain_crdt.text.outline import LONG_LINE

_SENTENCE_START = re.compile(r"(?<=[.!?])(?=\s+\S)|(?<=[。！？])(?=.)")


def with_shared_lines(path: str, older: str, current: str, saved: str) -> str:
    """`older`, with the lines that both others have gained, bar those under a line that only the save has."""
    if is_structured(path):
        return older
    return _with_shared_sentences(_with_whole_lines(path, older, current, saved), current, saved)


def is_doubling(path: str, versions: tuple[str, str, str], merged: str | None) -> bool:
    """Whether a line would stand more often than either writer has it.

    `versions` are the older one, the current one and the save. With no `merged` text, the two have no line in a common
    place, so each adds all that it has gained. An entry that only the save has may then read like another.
    """
    old, new, ours = (Counter(tokens_of(path, text)) for text in versions)
    result = new + ours - old if merged is None else Counter(tokens_of(path, merged))
    doubled = {token for token in result - (new | ours) if not is_label(token)}
    if not doubled or merged is not None:
        return bool(doubled)
    lines = versions[2].split("\n")
    known = {"", *versions[0].split("\n"), *versions[1].split("\n")}
    in_new_entries = {line.rstrip() for above, line in with_ancestors(lines) if not known.issuperset(above)}
    in_new_entries |= {line.rstrip() for label, line in _labelled(lines) if label not in known}
    in_new_entries |= {_SENTENCE_START.split(line)[0] for line in lines if len(line) > LONG_LINE}
    return not doubled <= in_new_entries


def _with_whole_lines(path: str, older: str, current: str, saved: str) -> str:
    old, new, ours = (text.split("\n") for text in (older, current, saved))
    labels = {"", *new}
    in_common_places = Counter(line for above, line in with_ancestors(ours) if labels.issuperset(above) or not line)
    gained = (in_common_places & Counter(new)) - Counter(old)
    telling = {line for label, line in _labelled(ours) if gained[line] and label in labels}
    apart = perhaps_written_twice(path, current, saved) if telling else set()
    telling = {line for line in telling if line.strip() not in apart}
    for _, j, k, m in reversed(diff(old, new)):
        if not telling.isdisjoint(new[k:m]):
            for line in reversed(new[k:m]):
                if gained[line]:
                    gained[line] -= 1
                    old.insert(j, line)
    return "\n".join(old)


def _with_shared_sentences(older: str, current: str, saved: str) -> str:
    """Only those that follow another, since a line that begins alike may be an entry of its own."""
    old, new, ours = map(_pieces, (older, current, saved))
    gained = {piece for piece in set(new).intersection(ours).difference(old) if piece[0] != "\n"}
    if not gained:
        return older
    for _, j, k, m in reversed(diff(old, new)):
        for n in reversed(range(k, m)):
            if new[n] in gained and j and all(piece[0] != "\n" for piece in new[k:n]):
                old.insert(j, new[n])
    return "".join(old)[1:]


def _pieces(text: str) -> list[str]:
    """Lines, and the sentences of long ones, each with what sets it off from the one before."""
    lines = ("\n" + line for line in text.split("\n"))
    return [piece for line in lines for piece in (_SENTENCE_START.split(line) if len(line) > LONG_LINE else [line])]


def _labelled(lines: list[str]) -> set[tuple[str, str]]:
    """Each line that is no label, with the nearest one above it."""
    found, label = set(), ""
    for line in filter(str.strip, lines):
        if is_label(line.strip()):
            label = line
        else:
            found.add((label, line))
    return found
