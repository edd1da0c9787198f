"""Which sentences of a draft may contradict a memory: those that speak of the same, and differ in a detail.

It compares terms, and knows no meanings. So it works in any language that the draft shares with the memory.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from soulchain.base.soul_paths import inner_of
from soulchain.features.correction.api import Doubt
from soulchain.features.memory.api import Hit
from soulchain.features.memory.passages import sentences
from soulchain.features.memory.speech import is_to_the_listener, names_its_speaker, tells_of_change
from soulchain.features.memory.words import Analyzer, words
from soulchain.layout import CONVERSATION_LOG

SENTENCES_MAX = 60
DOUBTS_MAX = 5
MEMORIES_PER_DOUBT_MAX = 3
STEM_LETTERS_MIN = 3
COMMON_WORDS_SHARE = 0.25
IDEOGRAPHS_FROM = "\u2e80"

_SPEAKER = re.compile(r"^\W*User:\s*|\b(?:[Tt]he [Uu]ser|User)(?:['’]s)?\b")
_ADDRESSED = re.compile(r", [A-Z]\w+(?=[.!?]*$)")
_NAMING = re.compile(r"\bis (?:called|named)\b")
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
    facts = [(hit, _read(text, analyzer)) for hit in hits for text in _facts_in(hit, analyzer)]
    asked = [text for text in _sentences(message) if _asks(text)][-1:]
    question = "".join(text for text in asked if names_its_speaker(text) or not _is_familiar(message, analyzer))
    names = frozenset[str]().union(*(fact.details for _, fact in facts))
    is_familiar, found = _is_familiar(draft, analyzer), []
    for number, text in enumerate(_sentences(draft)):
        subject = _read("" if number else question, analyzer).terms  # a bare reply has its question's
        claim = _read(text, analyzer)
        if is_familiar and not (subject or is_to_the_listener(text) or claim.terms & names):
            continue
        latest = max((hit for hit, fact in facts if _backs(fact, claim, subject)), key=_age, default=None)
        newer = ((hit, fact) for hit, fact in facts if not latest or _age(hit) > _age(latest))
        is_personal = is_to_the_listener(text) and not _asks(text)
        rivals = [
            hit
            for hit, fact in newer
            if _differs(fact, claim, subject, said, told) or (is_personal and _affirms(fact, claim, told))
        ]
        rivals += [each for each in (latest.later if latest else ()) if _outdates(each, said, analyzer)]
        if distinct := list({each.text: each for each in rivals}.values()):
            found.append(Doubt(text, distinct[:MEMORIES_PER_DOUBT_MAX]))
    return found[:DOUBTS_MAX]


def _is_familiar(text: str, analyzer: Analyzer) -> bool:
    """Whether it is in a language whose words for "I" and "you" are known. They tell a claim from small talk."""
    found = words(text)
    return sum(not analyzer.content_terms(word) for word in found) > COMMON_WORDS_SHARE * len(found)


def _facts_in(hit: Hit, analyzer: Analyzer) -> Iterator[str]:
    """Of what was merely said, only what the user told of themselves."""
    is_talk = hit.tier == "episodic" or bool(CONVERSATION_LOG.fullmatch(inner_of(hit.path)))
    must_be_personal = is_talk and _is_familiar(hit.text, analyzer)
    for text in _sentences(hit.text):
        if not _asks(text) and (not must_be_personal or (names_its_speaker(text) and not is_to_the_listener(text))):
            yield text


def _backs(memory: _Sentence, claim: _Sentence, subject: frozenset[str]) -> bool:
    new = _without(claim.terms, subject)
    is_whole = bool(new) and len(claim.terms | subject) > 1
    return is_whole and not _without(new, memory.terms) and claim.denies == memory.denies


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


def _affirms(memory: _Sentence, claim: _Sentence, told: frozenset[str]) -> bool:
    """Whether it takes for granted what a short memory denies, in whatever other words."""
    shared = _without(memory.terms, _without(memory.terms, claim.terms) | told)
    return memory.denies and not claim.denies and bool(shared) and 2 * len(shared) >= len(memory.terms)


def _outdates(later: Hit, said: frozenset[str], analyzer: Analyzer) -> bool:
    news = _read(later.text, analyzer)
    return (
        later.source in ("user", None)
        and tells_of_change(later.text)
        and bool(_without(news.details or news.terms, said))
    )


def _read(text: str, analyzer: Analyzer) -> _Sentence:
    text = _ADDRESSED.sub("", _SPEAKER.sub("", text))
    candidates = text.split() if len(text.split()) <= 2 else _DETAIL.findall(text)
    details = analyzer.content_terms(" ".join(each for each in candidates if each[0].isupper() or each[0].isdigit()))
    terms = frozenset(filter(_is_telling, analyzer.content_terms(_DENIAL.sub(" ", _NAMING.sub(" ", text)))))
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
