"""Which paragraph a rewritten one used to be, judged by the sentences that they share."""

from collections import Counter, deque
from collections.abc import Iterable

from soulchain_crdt.text.view import View


class Kin:
    def __init__(self, view: View, paragraphs: Iterable[str]) -> None:
        owners: dict[str, dict[str, None]] = {}
        for line in paragraphs:
            for part in view.layout.sentences[line]:
                owners.setdefault(view.texts[part], {})[line] = None
        self._sole = {sentence: next(iter(lines)) for sentence, lines in owners.items() if len(lines) == 1}
        self._shared = {sentence: deque(lines) for sentence, lines in owners.items() if len(lines) > 1}
        self._taken = set[str]()

    def __contains__(self, sentence: str) -> bool:
        return sentence in self._sole or sentence in self._shared

    def of(self, sentences: list[str]) -> str | None:
        """Ask in the order of the file. A sentence that several paragraphs have only breaks a tie."""
        if votes := Counter(self._sole[sentence] for sentence in sentences if sentence in self._sole):
            line = votes.most_common(1)[0][0]
        elif lines := next(filter(None, map(self._shared.get, sentences)), None):
            while len(lines) > 1 and lines[0] in self._taken:
                lines.popleft()
            line = lines[0]
        else:
            return None
        self._taken.add(line)
        return line
