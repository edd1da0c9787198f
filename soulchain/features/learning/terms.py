"""The search terms of a belief. They are asked for again with each lesson, and so are kept until the next forget."""

from datetime import date
from functools import lru_cache

from soulchain.features.memory.speech import is_bound_to_its_day
from soulchain.features.memory.statements import wording
from soulchain.features.memory.topics import topics_for
from soulchain.features.memory.words import Analyzer

TEXTS_CACHED_MAX = 1 << 14

_analyzer = Analyzer("en")


@lru_cache(TEXTS_CACHED_MAX)
def terms_of(text: str) -> frozenset[str]:
    return _analyzer.content_terms(text)


@lru_cache(TEXTS_CACHED_MAX)
def plain_wording(text: str, day: date) -> str:
    """With its day, if it says something else on another, as "I fly tomorrow" does."""
    return " ".join([*wording(text), *[str(day)] * is_bound_to_its_day(text)])


def cues_of(text: str) -> frozenset[str]:
    """The terms of each topic that it touches, such as "move" for "I live in Bonn"."""
    return frozenset[str]().union(*(each for each in topics_for("en") if each & terms_of(text)))


def clear() -> None:
    terms_of.cache_clear()
    plain_wording.cache_clear()
    _analyzer.clear()
