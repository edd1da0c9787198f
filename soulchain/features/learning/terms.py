"""The search terms of a belief. They are asked for again with each lesson, and so are kept until the next forget."""

from functools import lru_cache

from soulchain.features.memory.topics import topics_for
from soulchain.features.memory.words import Analyzer

TEXTS_CACHED_MAX = 1 << 14

_analyzer = Analyzer("en")


@lru_cache(TEXTS_CACHED_MAX)
def terms_of(text: str) -> frozenset[str]:
    return _analyzer.content_terms(text)


def cues_of(text: str) -> frozenset[str]:
    """The terms of each topic that it touches, such as "move" for "I live in Bonn"."""
    return frozenset[str]().union(*(each for each in topics_for("en") if each & terms_of(text)))


def clear() -> None:
    terms_of.cache_clear()
    _analyzer.clear()
