"""Whether a model's words keep to what it was given, and whether words still hold. It compares words, not meanings."""

import re
from collections.abc import Sequence
from datetime import date

from soulchain.features.learning.api import Belief
from soulchain.features.memory.words import Analyzer, words

_INSIDE_A_SENTENCE = re.compile(r"(?<=[^.!?:\s])\s+\W*(\w[\w'’-]+)")
_NUMBER = re.compile(r"\d+")
_BLOCK_HEAD = re.compile(r"@\w+\s*\{|@KERN\b", re.IGNORECASE)
_THE_PERSON = "person user owner they their Person Nutzer Mensch"


class Grounding:
    def __init__(self, language: str) -> None:
        self._analyzer = Analyzer(language)

    def fault_of(self, text: str, sources: Sequence[str], share_min: float) -> str:
        """What is wrong, if anything. A name or a number must be in the sources, and `share_min` of the other words."""
        given, terms = " ".join(sources), self._analyzer.terms
        known = set(terms(f"{given} {_THE_PERSON}"))
        if not (own := self._analyzer.content_terms(text) - set(terms(_THE_PERSON))):
            return "says nothing"
        if any(head not in given for head in _BLOCK_HEAD.findall(text)):
            return "tries to write a block of the seed"
        for word in (*_names_in(text), *_NUMBER.findall(text)):
            if (stems := self._analyzer.content_terms(word)) and stems.isdisjoint(known):
                return f"has {word!r}, which its sources lack"
        return "says what its sources do not" if len(own & known) < share_min * len(own) else ""


class Outdated:
    """The facts and interests that no longer hold. Each is known by its sentence, and by the words of its old value."""

    def __init__(self, language: str, beliefs: Sequence[Belief]) -> None:
        self.ids = {each.id for each in beliefs if each.until and each.kind in ("fact", "interest")}
        self._terms = terms = Analyzer(language).content_terms
        self._facts: list[tuple[date, frozenset[str], str]] = []
        successors = {each.replaces: each for each in beliefs if each.replaces}
        current = {_spaced(each.text) for each in beliefs if not each.until}
        for old in beliefs:
            if old.until and old.id in self.ids and _spaced(old.text) not in current:
                new = successors.get(old.id) if old.kind == "fact" else None
                value = terms(old.text) - terms(new.text if new else "")
                names = value & terms(" ".join(_names_in(old.text))) if new else None
                self._facts.append((old.until.date(), names or value or terms(old.text), _spaced(old.text)))
            if old.text not in old.quote and not is_quoted_in(old, old.quote):  # the owner has reworded its memory
                self._facts.append((date.max, frozenset(), _spaced(old.quote)))

    def is_in(self, text: str, day: date) -> bool:
        """`day` is when the text was said. What came after a fact's end speaks of something else."""
        said, spaced = self._terms(text), _spaced(text)
        ended_since = ((value, old) for end, value, old in self._facts if (day - end).days <= 1)
        return any((value and value <= said) or old in spaced for value, old in ended_since)


def is_quoted_in(belief: Belief, text: str) -> bool:
    return bool(words(belief.text)) and _spaced(belief.text) in _spaced(text)


def _names_in(text: str) -> list[str]:
    return [word for word in _INSIDE_A_SENTENCE.findall(text) if word[0].isupper()]


def _spaced(text: str) -> str:
    return f" {' '.join(words(text))} "
