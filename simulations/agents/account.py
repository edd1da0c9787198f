"""What became of the agents' words, judged from the folders and the commands' output alone."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator

from simulations.agents.edits import WORD, Mind

ONLY_LISTED = "only in a listed conflict"


def fates(minds: Collection[Mind], texts: Iterable[str], listed: str) -> dict[str, list[str]]:
    """The words by what became of them, bar those that are as their agents left them."""
    texts = list(texts)
    found, in_conflicts = Counter(WORD.findall("\n".join(texts))), set(WORD.findall(listed))
    removed = {word for mind in minds for word in mind.removed}
    missing = [word for mind in minds for word in mind.written if word not in found and word not in removed]
    parents = {word: parent for mind in minds for word, parent in mind.parents.items()}
    nested = (pair for text in texts for pair in _nested(text))
    return {
        "lost": [word for word in missing if word not in in_conflicts],
        ONLY_LISTED: [word for word in missing if word in in_conflicts],
        "doubled": [word for word, times in found.items() if times > 1],
        "back after their removal": sorted(removed & found.keys()),
        "under another parent": [word for word, parent in nested if parents.get(word, parent) != parent],
    }


def _nested(text: str) -> Iterator[tuple[str, str]]:
    parent = ""
    for line in text.splitlines():
        if line.startswith(" "):
            yield from ((word, parent) for word in WORD.findall(line))
        elif line:
            parent = line
