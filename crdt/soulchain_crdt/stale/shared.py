"""Lines that a save has in common with the changes that it seems to have missed.

Whether its writer saw them or wrote them too, they should stand once.
"""

from collections import Counter

from soulchain_crdt.stale.parents import perhaps_written_twice, with_ancestors
from soulchain_crdt.stale.tokens import is_label, is_structured
from soulchain_crdt.text.diff import diff


def with_shared_lines(path: str, older: str, current: str, saved: str) -> str:
    """`older`, with the lines that both others have gained, bar those under a line that only the save has."""
    if is_structured(path):
        return older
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


def _labelled(lines: list[str]) -> set[tuple[str, str]]:
    """Each line that is no label, with the nearest one above it."""
    found, label = set(), ""
    for line in filter(str.strip, lines):
        if is_label(line.strip()):
            label = line
        else:
            found.add((label, line))
    return found
