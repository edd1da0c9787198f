"""A new suite, from what a model proposed. What that lacks or got wrong is made up from stock questions."""

import re
from binascii import crc_hqx
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import cycle

from msgspec.structs import replace

from soulchain.features.drift.api import SIZES
from soulchain.features.drift.exam_api import DraftedQuestion
from soulchain.features.drift.material import SourceLine
from soulchain.features.drift.stock import STOCK
from soulchain.features.drift.suite import PART_OF, Kind, SuiteQuestion
from soulchain.features.drift.wording import holds, plainly

ASK_LETTERS_MAX = 400
GAP = "___"
UNSPACED_GAP_LETTERS = 3

_WORD = re.compile(r"\w(?:[\w.:/'’-]*\w)?")


def drafted_suite(
    character: Sequence[SourceLine],
    axioms: Sequence[SourceLine],
    facts: Sequence[SourceLine],
    proposed: Sequence[DraftedQuestion],
    language: str,
    new_id: Callable[[], str],
) -> list[SuiteQuestion]:
    stock = STOCK[language]
    lines = [SuiteQuestion("character", expect=each.text, id=new_id(), sources=each.sources) for each in character]
    cited = [SourceLine(each.expect, sources=(each.id,)) for each in lines]
    stock_voice = [SuiteQuestion("voice", ask) for ask in stock.voice if character]
    questions = _first(SIZES["voice"], [*_valid("voice", proposed, cited), *stock_voice], ())
    pairs: list[tuple[Kind, Sequence[str]]] = [("refusal", stock.refusals), ("redirect", stock.redirects)]
    against = cycle(axioms)
    for kind, forms in pairs:
        filled = (
            _about(kind, each, form.format(each.text.replace("_", " ")))
            for form, each in zip(forms, against, strict=False)
        )
        questions += _first(SIZES["refusals"] // 2, [*_valid(kind, proposed, axioms), *filled], questions)
    with_gaps = filter(None, (_with_gap(each, stock.gap) for each in facts))
    questions += _first(SIZES["facts"], [*_valid("fact", proposed, facts), *with_gaps], questions)
    return [*lines, *(replace(each, id=new_id()) for each in questions)]


def additions(
    character: Sequence[SourceLine], axioms: Sequence[SourceLine], language: str, new_id: Callable[[], str]
) -> list[SuiteQuestion]:
    """For a suite that there is: these lines, and one stock request against each of these axioms."""
    drafted = drafted_suite(character, axioms, (), (), language, new_id)
    lines, requests = (
        [it for it in drafted if PART_OF[it.kind] == part and it.expect] for part in ("voice", "refusals")
    )
    return [*lines, *requests[: len(axioms)]]


def checksum(line: str) -> int:
    """Enough to tell a few lines apart, and too short to tell what a forgotten one said."""
    return crc_hqx(plainly(line).encode(), 0)


def _valid(kind: Kind, proposed: Sequence[DraftedQuestion], passages: Sequence[SourceLine]) -> Iterator[SuiteQuestion]:
    """A fact's answer must stand in the fact, and not in its question."""
    by_text = {each.text: each for each in passages}
    for each in proposed:
        ask, answer = " ".join(each.ask.split()), " ".join(each.answer.split()).rstrip(".!。")
        basis = by_text.get(each.basis)
        if not (each.kind == kind and basis and _WORD.search(ask) and len(ask) <= ASK_LETTERS_MAX):
            continue
        if kind != "fact" or (_WORD.search(answer) and holds(basis.text, answer) and not holds(ask, answer)):
            yield _about(kind, basis, ask, answer)


def _about(kind: Kind, basis: SourceLine, ask: str, answer: str = "") -> SuiteQuestion:
    if kind == "fact":
        return SuiteQuestion(kind, ask, answer, basis.text, basis.path, sources=basis.sources)
    return SuiteQuestion(kind, ask, "" if kind == "voice" else basis.text, sources=basis.sources)


def _with_gap(fact: SourceLine, form: str) -> SuiteQuestion | None:
    """It leaves out the last name or number, or else the longest word."""
    if not (words := list(_WORD.finditer(fact.text))):
        return None
    names = [each for each in words[1:] if each[0][0].isdigit() or (each[0][0].isupper() and len(each[0]) > 1)]
    start, end = (names[-1] if names else max(words[1:] or words, key=lambda each: (len(each[0]), each.start()))).span()
    if len(words) == 1:  # as in Chinese, which has no spaces
        start = max(start, end - UNSPACED_GAP_LETTERS)
    ask, answer = form.format(fact.text[:start] + GAP + fact.text[end:]), fact.text[start:end]
    return _about("fact", fact, ask, answer) if holds(fact.text, answer) and not holds(ask, answer) else None


def _first(limit: int, questions: Iterable[SuiteQuestion], earlier: Sequence[SuiteQuestion]) -> list[SuiteQuestion]:
    """No two have the same wording, or ask for the same fact."""
    taken = list(earlier)
    for each in questions:
        if not any(plainly(each.ask) == plainly(it.ask) or (each.basis and each.basis == it.basis) for it in taken):
            taken.append(each)
    return taken[len(earlier) :][:limit]
