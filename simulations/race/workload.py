"""Made-up notes that compress about as well as real ones, because their words follow Zipf's law."""

from itertools import accumulate
from random import Random

NOTE_BYTES = 2000
NOTES_PER_FOLDER = 250
VOCABULARY = 8000

_LETTERS = "etaoinshrdlcumwfgypbvk"


class Writer:
    def __init__(self, seed: int) -> None:
        self._chance = chance = Random(seed)
        weights = [1 / (rank + 4) for rank in range(len(_LETTERS))]
        self._words = ["".join(chance.choices(_LETTERS, weights, k=chance.randint(2, 9))) for _ in range(VOCABULARY)]
        self._frequencies = list(accumulate(1 / (rank + 1) for rank in range(VOCABULARY)))

    def line(self) -> str:
        words = self._chance.choices(self._words, cum_weights=self._frequencies, k=self._chance.randint(5, 14))
        return f"- {' '.join(words)}\n"

    def text(self, size: int) -> str:
        lines = []
        while size > 0:
            lines.append(self.line())
            size -= len(lines[-1])
        return "".join(lines)

    def notes(self, count: int) -> dict[str, str]:
        return {
            f"memories/{n // NOTES_PER_FOLDER}/{n}.md": f"# Note {n}\n\n{self.text(NOTE_BYTES)}" for n in range(count)
        }
