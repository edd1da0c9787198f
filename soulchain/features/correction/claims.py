"""Which sentences of a draft may contradict a memory: those that speak of the same, and differ in a detail.

It compares terms, and knows no meanings. So it works in any language that the draft shares with the memory.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from soulchain.features.correction.api import Doubt
from soulchain.features.memory.api import Hit
from soulchain.features.memory.passages import sentences
from soulchain.features.memory.speech import tells_of_change
from soulchain.features.memory.words import Analyzer

SENTENCES_MAX = 60
DOUBTS_MAX = 5
MEMORIES_PER_DOUBT_MAX = 3
STEM_LETTERS_MIN = 3
IDEOGRAPHS_FROM = "\u2e80"

_SPEAKER = re.compile(r"^\W*User:\s*|\b(?:[Tt]he [Uu]ser|User)(?:['’]s)?\b")
_DETAIL = re.compile(r"(?<=[\w,:] )\w+|\d+")
_DENIAL = re.compile(
    r"\b(?:not?|never|cannot|nicht|nie|kein\w*|nunca|pas|jamais|non|mai|não|niet|geen|inte|ikke|не|нет|नहीं)\b"
    r"|n['’]t\b|[不没]|ない|ません",
    re.IGNORECASE,
)


@dataclass(frozen=True)
class _Sentence:
    terms: frozenset[str]
    details: frozenset[str]
    """The terms of its names and numbers."""
    denies: bool


def doubts_in(draft: str, message: str, hits: Sequence[Hit], analyzer: Analyzer) -> list[Doubt]:
    said, told = _read(draft, analyzer).terms, _read(message, analyzer).terms
    known = [(hit, _read(text, analyzer)) for hit in hits for text in _sentences(hit.text) if not _asks(text)]
    found = []
    for number, text in enumerate(_sentences(draft)):
        claim = _read(text, analyzer)
        subject = (
            told if number == 0 and _asks(message.strip()) else frozenset[str]()
        )  # a bare reply has the question's
        backing = [hit for hit, memory in known if _backs(memory, claim, subject)]
        latest = max(backing, key=_age, default=None)
        rivals = [
            hit
            for hit, memory in known
            if (not latest or _age(hit) > _age(latest)) and _differs(memory, claim, subject, said, told)
        ]
        rivals += [each for each in (latest.later if latest else ()) if _outdates(each, said, analyzer)]
        if distinct := list({each.text: each for each in rivals}.values()):
            found.append(Doubt(text, distinct[:MEMORIES_PER_DOUBT_MAX]))
    return found[:DOUBTS_MAX]


def _backs(memory: _Sentence, claim: _Sentence, subject: frozenset[str]) -> bool:
    new = _without(claim.terms, subject)
    return bool(new) and not _without(new, memory.terms) and claim.denies == memory.denies


def _differs(
    memory: _Sentence, claim: _Sentence, subject: frozenset[str], said: frozenset[str], told: frozenset[str]
) -> bool:
    if not (shared := memory.terms - _without(memory.terms, claim.terms | subject)):
        return False
    missing, new = _without(memory.terms, said | told), _without(claim.terms, memory.terms | told)
    is_close = 2 * len(shared) >= len(memory.terms) and len(new) <= len(shared) + 1
    if not (missing and new):
        return is_close and claim.denies != memory.denies and bool(claim.terms)
    if not shared - memory.details and memory.details:
        return is_close and len(shared) > 1  # to name the same place or person is no claim about them
    swaps_a_detail = any(
        any(each.isdigit() == is_number for each in memory.details & missing)
        and any(each.isdigit() == is_number for each in claim.details & new)
        for is_number in (True, False)
    )
    is_of_another = len(shared) == 1 and missing - memory.details and new - claim.details
    return is_close or (swaps_a_detail and 3 * len(shared) >= len(memory.terms) and not is_of_another)


def _outdates(later: Hit, said: frozenset[str], analyzer: Analyzer) -> bool:
    news = _read(later.text, analyzer)
    return (
        later.source in ("user", None)
        and tells_of_change(later.text)
        and bool(_without(news.details or news.terms, said))
    )


def _read(text: str, analyzer: Analyzer) -> _Sentence:
    text = _SPEAKER.sub("", text)
    candidates = text.split() if len(text.split()) <= 2 else _DETAIL.findall(text)
    details = analyzer.content_terms(" ".join(each for each in candidates if each[0].isupper() or each[0].isdigit()))
    terms = frozenset(filter(_is_telling, analyzer.content_terms(_DENIAL.sub(" ", text))))
    return _Sentence(terms, details & terms, bool(_DENIAL.search(text)))


def _is_telling(term: str) -> bool:
    """In a language whose commonest words are not listed, most of them are short."""
    return term[0].isdigit() or (len(term) == 1 if term >= IDEOGRAPHS_FROM else len(term) >= STEM_LETTERS_MIN)


def _without(terms: frozenset[str], others: Iterable[str]) -> frozenset[str]:
    """Two terms are one if only their last letters differ, as in "vivo" and "vives"."""
    forms = {form for each in others for form in _forms(each)}
    return frozenset(each for each in terms if forms.isdisjoint(_forms(each)))


def _forms(term: str) -> set[str]:
    return {term} if term[0].isdigit() or len(term) <= STEM_LETTERS_MIN else {term, term[:-1]}


def _sentences(text: str) -> Iterator[str]:
    found = (each.strip() for line in text.splitlines() for each in sentences(line))
    return (each for each, _ in zip(filter(None, found), range(SENTENCES_MAX), strict=False))


def _asks(text: str) -> bool:
    return text.endswith(("?", "？", "؟"))


def _age(hit: Hit) -> tuple[int, float, int]:
    return hit.day.toordinal() if hit.day else 0, hit.time.timestamp() if hit.time else 0, hit.line
