"""Which lines the seed gets. They follow from the soul's files alone, so all devices choose the same."""

from bisect import bisect
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime, timedelta
from itertools import accumulate, islice
from math import log2

from soulchain.features.learning.api import TOPICS, Belief
from soulchain.features.memory.speech import is_bound_to_its_day
from soulchain.features.memory.words import is_english_or_german
from soulchain.features.upkeep import seed_text
from soulchain.features.upkeep.cores import CoreMemory
from soulchain.features.upkeep.deep_pass import Rewrite
from soulchain.features.upkeep.seed_text import SeedText

BYTES_AIMED_AT = 4096
BYTES_MAX = 5000
BYTES_ASSURED = 768  # for our lines, where handwritten ones leave less
LINES_PER_BLOCK_MAX = 64
SHARES = {"STATE": 0.4, "BONDS": 0.4, "MEM": 0.3, "INTERESTS": 0.12, "OPEN": 0.12}

OPEN_FOR = timedelta(days=60)
DAYS_PER_DOUBLED_MENTIONS = 90
DAYS_AHEAD_FOR_THE_OWNER = 365
DAYS_AHEAD_FOR_A_TOPIC = 3650  # such as a home, which is seldom said again
REWRITE_CONFIDENCE = 0.7

_OWNER = {"en": "owner", "de": "Mensch"}


def renewed(seed: SeedText, candidates: dict[str, list[str]], now: datetime) -> bytes | None:
    """With as many lines as fit, each block's in its order and to its share. None if it has just those already."""
    bare = len(seed.handwritten().encode())
    limit = min(max(BYTES_AIMED_AT, bare + BYTES_ASSURED), BYTES_MAX)
    turns: list[tuple[float, str, str]] = []
    for block, lines in candidates.items():
        lines = [line for line in lines if not seed.has_by_hand(line)]
        used = accumulate(len(line.encode()) / SHARES[block] for line in lines)
        turns += ((turn, block, line) for turn, line in zip(used, lines, strict=True))
    turns.sort()

    def first(count: int) -> dict[str, list[str]]:
        return {block: [line for _, its, line in turns[:count] if its == block] for block in candidates}

    chosen = first(bisect(range(1, len(turns) + 1), limit, key=lambda n: len(seed.with_lines(first(n), now))))
    return None if seed.with_lines(chosen) == seed.content else seed.with_lines(chosen, now)


def has_room(seed: SeedText) -> bool:
    return len(seed.with_lines({})) + 2 * seed_text.TEXT_BYTES_MAX < BYTES_MAX


def candidates(
    language: str, beliefs: Sequence[Belief], cores: Sequence[CoreMemory], rewrite: Rewrite | None
) -> dict[str, list[str]]:
    """By block, the weightiest first. A core memory that the deep pass has not reworded gets a line of its own."""
    ranked, owner = sorted(beliefs, key=_weight, reverse=True), _OWNER[language]
    latest = sorted(beliefs, key=lambda each: (each.last_mentioned, each.id), reverse=True)
    recent = (each for each in latest if latest[0].last_mentioned - each.last_mentioned < OPEN_FOR)
    blocks: dict[str, Iterable[str]] = {
        "STATE": [seed_text.item(each.topic, each.text, rewrite.id) for each in rewrite.state] if rewrite else [],
        "BONDS": _items(ranked, ("fact",), owner),
        "INTERESTS": _items(ranked, ("interest",), owner),
        "OPEN": _items(recent, ("question", "problem"), owner),
        "MEM": _memories(language, cores, rewrite),
    }
    return {block: list(islice(lines, LINES_PER_BLOCK_MAX)) for block, lines in blocks.items()}


def _items(beliefs: Iterable[Belief], kinds: tuple[str, ...], owner: str) -> Iterator[str]:
    return (seed_text.item(x.about or owner, _dated(x), x.id) for x in beliefs if x.kind in kinds)


def _dated(belief: Belief) -> str:
    """Undated, "I fly tomorrow" would say so for good. In other languages, any sentence without a topic may be such."""
    may_pass = is_bound_to_its_day(belief.text) or not (belief.topic or is_english_or_german(belief.text))
    day = f"{belief.last_mentioned.date()} " * (may_pass or belief.topic == "age")
    return day + seed_text.quoted(belief.text, reserved_bytes=len(day))


def _memories(language: str, cores: Sequence[CoreMemory], rewrite: Rewrite | None) -> Iterator[str]:
    reworded = {source for line in rewrite.memories for source in line.rests_on} if rewrite else set()
    if rewrite:
        for line in rewrite.memories:
            yield seed_text.memory(language, REWRITE_CONFIDENCE, line.day, line.topic, line.text, rewrite.id)
    for core in cores:
        if core.id not in reworded and not core.text.startswith("#SEED"):  # which an import keeps as its persona
            text = seed_text.quoted(core.text) if core.memory.source == "user" else core.text
            yield seed_text.memory(language, core.memory.confidence, core.day, core.memory.source, text, core.id)


def _weight(belief: Belief) -> tuple[float, str]:
    days = DAYS_PER_DOUBLED_MENTIONS * log2(max(1, belief.mentions)) + DAYS_AHEAD_FOR_THE_OWNER * (not belief.about)
    days += DAYS_AHEAD_FOR_A_TOPIC * (belief.topic in TOPICS)
    return belief.last_mentioned.timestamp() + timedelta(days=days).total_seconds(), belief.id
