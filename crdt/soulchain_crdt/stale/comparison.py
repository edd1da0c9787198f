"""What a save did to each token of the file as it last stood, and what that says about its writer."""

from collections import Counter
from enum import Enum, auto
from functools import cached_property

from rapidfuzz.distance import Levenshtein

from soulchain_crdt.stale.parents import perhaps_written_twice
from soulchain_crdt.stale.steps import fingerprint
from soulchain_crdt.stale.tokens import (
    entry_key,
    has_common_value,
    is_label,
    is_structured,
    key_of,
    tokens_of,
    words_of,
)
from soulchain_crdt.text.diff import Hunk, diff

HEIRS_SEARCHED_MAX = 32
SURE_WORDS_MIN = 4
SHARED_WORDS_MIN = 3
TYPO_WORD_MIN = 5

_FLAGS = '":true', '":false', '":null'


class Fate(Enum):
    KEPT = auto()
    EXTENDED = auto()  # a line of the save has all its words, in their order
    REWORDED = auto()  # a line of the save has most of its rare words
    REPLACED = auto()  # something else stands in its place
    REMOVED = auto()


class Comparison:
    def __init__(self, path: str, current: str, saved: str, known: frozenset[bytes]) -> None:
        self._known = known
        self.old, self.new = tokens_of(path, current), tokens_of(path, saved)
        self._path, self._texts = path, (current, saved)
        self._is_structured = is_structured(path)
        hunks = diff(self.old, self.new)
        self.removed: dict[int, Hunk] = {n: hunk for hunk in hunks for n in range(hunk.i, hunk.j)}
        """Places in `old`."""
        self.added = [n for hunk in hunks for n in range(hunk.k, hunk.m)]
        """Places in `new`."""

    def fate(self, n: int) -> Fate:
        if self.is_unique(n) and self._new_counts[self.old[n]] and self.old[n].strip() in self._perhaps_written_twice:
            return Fate.REMOVED if self._is_structured else Fate.REWORDED
        if self._is_moved(n):
            return Fate.KEPT
        if (hunk := self.removed.get(n)) is None:
            return Fate.KEPT
        if hunk.k == hunk.m:
            return Fate.REMOVED
        if self._is_structured or not (words := _without_tick(words_of(self.old[n]))):
            return Fate.REPLACED
        start = max(hunk.k, min(hunk.k + n - hunk.i, hunk.m) - HEIRS_SEARCHED_MAX // 2)
        near, key = self.new[start : min(hunk.m, start + HEIRS_SEARCHED_MAX)], entry_key(self._path, self.old[n])
        heirs = [_without_tick(words_of(each)) for each in near if not key or entry_key(self._path, each) in ("", key)]
        if any(_extends(heir, words) for heir in heirs):
            return Fate.EXTENDED
        rare = {word for word in words if self._word_counts[word] == words.count(word)}
        needed = max(SHARED_WORDS_MIN, 2 * len(rare) / 3)
        return Fate.REWORDED if any(len(rare.intersection(heir)) >= needed for heir in heirs) else Fate.REPLACED

    def _is_moved(self, n: int) -> bool:
        """Whether the save has this line as often as before. A common value means something else in another place."""
        token = self.old[n]
        if self._is_structured and (not self.is_unique(n) or has_common_value(token)):
            return False
        return self._new_counts[token] >= self._counts[token]

    def is_unique(self, n: int) -> bool:
        return self._counts[self.old[n]] == 1

    def is_known(self, n: int) -> bool:
        """Whether the writer may have this token from a save that was made beside the steps."""
        return fingerprint(self.old[n]) in self._known

    def is_telling(self, n: int, *, is_rewrite: bool) -> bool:
        """Whether a writer who had not seen this token would hardly have written it too."""
        token = self.old[n]
        if not self.is_unique(n) or is_label(token):
            return False
        if token.endswith(_FLAGS) and self._key_counts[key_of(token)] > 1:
            return False  # a field that every entry has
        return not (is_rewrite and has_common_value(token))  # its key was there before

    def is_rare(self, m: int, *, is_moved: bool) -> bool:
        """Whether two writers would hardly both write this token, which the file lacks or has once elsewhere."""
        token = self.new[m]
        is_common = is_label(token) or (has_common_value(token) and key_of(token) in self._key_counts)
        return not (self._counts[token] > is_moved or is_common or fingerprint(token) in self._known)

    def is_commonplace(self, m: int) -> bool:
        """Whether this token of the save gives a key of the file a value that two writers may well both give it."""
        return has_common_value(self.new[m]) and self._key_counts[key_of(self.new[m])] == 1

    def is_reset(self, n: int) -> bool:
        """Whether this token of the file is such a value, and the save gives its key another."""
        key = key_of(token := self.old[n])
        return self._key_counts[key] == 1 and key in self._new_keys and has_common_value(token)

    @cached_property
    def is_replacement(self) -> bool:
        """Whether the save keeps no line, and most have no heir, so that one which seems reworded may be chance."""
        lines = [n for n, token in enumerate(self.old) if not is_label(token)]
        if not all(n in self.removed for n in lines):
            return False
        fates = Counter(map(self.fate, lines))
        return not fates[Fate.KEPT] and 2 * (fates[Fate.REMOVED] + fates[Fate.REPLACED]) > len(lines)

    @cached_property
    def removed_apart(self) -> set[int]:
        """The removed tokens, without those that tell nothing and stood beside one that does."""
        telling = {n for n in self.removed if self.is_telling(n, is_rewrite=False) and not self.is_known(n)}
        hunks = {self.removed[n] for n in telling}
        return telling | {n for n, hunk in self.removed.items() if hunk not in hunks}

    @cached_property
    def _perhaps_written_twice(self) -> set[str]:
        has_moves = not {self.old[n] for n in self.removed}.isdisjoint(self.new[n] for n in self.added)
        return perhaps_written_twice(self._path, *self._texts) if has_moves else set()

    @cached_property
    def _counts(self) -> Counter[str]:
        return Counter(self.old)

    @cached_property
    def _key_counts(self) -> Counter[str]:
        return Counter(key_of(token) for token in self.old if ":" in token)

    @cached_property
    def _new_keys(self) -> set[str]:
        return {key_of(self.new[m]) for m in self.added}

    @cached_property
    def _word_counts(self) -> Counter[str]:
        return Counter(words_of(" ".join(self.old)))

    @cached_property
    def _new_counts(self) -> Counter[str]:
        return Counter(self.new)


def _without_tick(words: list[str]) -> list[str]:
    return words[1:] if words[:1] == ["x"] else words


def _extends(heir: list[str], words: list[str]) -> bool:
    """A few words can turn up in another line by chance, so they must also be the ones that it starts with."""
    rest = iter(heir)
    if len(words) >= SURE_WORDS_MIN and all(word in rest for word in words):
        return True
    return len(heir) >= len(words) and all(map(_is_respelt, words, heir))


def _is_respelt(word: str, other: str) -> bool:
    is_long = len(word) >= TYPO_WORD_MIN and (word + other).isalpha()
    return word == other or (is_long and Levenshtein.distance(word, other, score_cutoff=1) <= 1)
