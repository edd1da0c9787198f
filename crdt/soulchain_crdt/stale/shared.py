"""Lines that a save has in common with the changes that it seems to have missed.

Whether its writer saw them or wrote them too, they should stand once.
"""

from collections import Counter
from collections.abc import Container, Iterator

from soulchain_crdt.stale.tokens import is_label, is_structured
from soulchain_crdt.text.diff import diff


def with_shared_lines(path: str, older: str, current: str, saved: str) -> str:
    """`older`, with the lines that both others have gained, bar those under a line that only the save has."""
    if is_structured(path):
        return older
    old, new, ours = (text.split("\n") for text in (older, current, saved))
    labels = {"", *new}
    gained = (Counter(_under(ours, labels)) & Counter(new)) - Counter(old)
    telling = {line for label, line in _labelled(ours) if gained[line] and label in labels}
    for _, j, k, m in reversed(diff(old, new)):
        if not telling.isdisjoint(new[k:m]):
            for line in reversed(new[k:m]):
                if gained[line]:
                    gained[line] -= 1
                    old.insert(j, line)
    return "\n".join(old)


def _under(lines: list[str], parents: Container[str]) -> Iterator[str]:
    """The lines that are not indented below any line but `parents`."""
    depth = None  # of the line that others are left out below
    for line in lines:
        indent = len(line) - len(line.lstrip())
        if not line.strip():
            yield line
        elif depth is None or indent <= depth:
            depth = None if line in parents else indent
            yield line


def _labelled(lines: list[str]) -> set[tuple[str, str]]:
    """Each line that is no label, with the nearest one above it."""
    found, label = set(), ""
    for line in filter(str.strip, lines):
        if is_label(line.strip()):
            label = line
        else:
            found.add((label, line))
    return found
