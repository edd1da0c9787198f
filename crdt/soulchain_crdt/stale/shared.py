"""Lines that a save has in common with the changes that it seems to have missed.

Whether its writer saw them or wrote them too, they should stand once.
"""

from collections import Counter

from soulchain_crdt.stale.tokens import is_label, is_structured
from soulchain_crdt.text.diff import diff


def with_shared_lines(path: str, older: str, current: str, saved: str) -> str:
    """`older`, with the lines that both others have gained under the same label."""
    if is_structured(path):
        return older
    old, new, ours = (text.split("\n") for text in (older, current, saved))
    gained = Counter(ours) - Counter(old)
    telling, kept = {line for _, line in _labelled(new) & _labelled(ours)}.difference(old), set(ours)
    for i, j, k, m in reversed(diff(old, new)):
        if not telling.isdisjoint(new[k:m]):
            old[i:j] = [line for line in old[i:j] if line in kept] + [line for line in new[k:m] if gained[line]]
    return "\n".join(old)


def _labelled(lines: list[str]) -> set[tuple[str, str]]:
    """Each line that is no label, with the nearest one above it."""
    found, label = set(), ""
    for line in filter(str.strip, lines):
        if is_label(line.strip()):
            label = line
        else:
            found.add((label, line))
    return found
