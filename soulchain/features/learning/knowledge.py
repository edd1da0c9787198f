"""The journal and the memories that show it, as of the last `catch_up`.

A belief's memory is an ordinary file. Whoever edits it rewords the belief, and whoever deletes or archives it ends it.
"""

from collections.abc import Callable, Sequence
from datetime import datetime
from functools import cached_property
from typing import NamedTuple

import msgspec

from soulchain import layout
from soulchain.base.times import time_of
from soulchain.features.learning.api import Belief
from soulchain.features.learning.beliefs import Tenet, lapse_of, replay
from soulchain.features.learning.journal import Closure, Line, Merged, Told
from soulchain.features.learning.terms import plain_wording
from soulchain.features.memory import entry


class Filed(NamedTuple):
    path: str
    text: str | None
    """None once it is deleted. Empty in the archive, which is not read."""
    time_ms: int

    @property
    def is_current(self) -> bool:
        return self.text is not None and layout.tier_folder_of(self.path) != layout.ARCHIVE


def may_be_a_belief(path: str) -> bool:
    return layout.tier_folder_of(path) not in ("", "episodic") and bool(layout.memory_name_of(path))


def filed(path: str, content: bytes | None, time_ms: int) -> Filed:
    is_read = content and layout.tier_folder_of(path) != layout.ARCHIVE
    return Filed(path, None if content is None else entry.parse(content).text if is_read else "", time_ms)


class Knowledge:
    def __init__(self, lines: Sequence[Line], memories: list[Filed]) -> None:
        told = sorted((each for each in lines if isinstance(each, Told)), key=lambda each: each.id)
        self.told: dict[str, Told] = {}
        for each in told:
            self.told[each.id] = max(each, rival, key=_weight) if (rival := self.told.get(each.id)) else each
        ends = [each for each in lines if isinstance(each, Closure)]
        self.ended = {each.belief for each in ends}
        self.merged = {each.belief for each in lines if isinstance(each, Merged)}
        self.memories: dict[str, Filed] = {}
        for memory in sorted(memories, key=lambda each: (each.is_current, each.text is not None, each.path)):
            if (name := layout.memory_name_of(memory.path)) in self.told:
                self.memories[name] = memory
        removals = [
            Closure(name, (), time_of(memory.time_ms), max(memory.time_ms, self.told[name].order), "withdrawn")
            for name, memory in self.memories.items()
            if not memory.is_current and name not in self.ended and name not in self.merged
        ]
        self.held = replay(self.told.values(), [*ends, *removals])
        self.current = [each for each in self.held if not each.end]

    @cached_property
    def beliefs(self) -> list[Belief]:
        return [self.belief(each) for each in self.held]

    @cached_property
    def lapses(self) -> list[Closure]:
        """How each current feeling will end, unless it is told again."""
        return [lapse_of(each) for each in self.current if each.first.kind == "feeling"]

    @cached_property
    def mended(self) -> dict[str, list[str]]:
        """By remark, the words that the owner has withdrawn or corrected."""
        found: dict[str, list[str]] = {}
        for held in self.held:
            if held.end and (held.end.ending == "withdrawn" or (held.successor and not held.successor.first.sources)):
                for told in held.mentions:
                    found.setdefault("".join(told.sources), []).append(told.text)
        return found

    @cached_property
    def successors(self) -> list[tuple[str, str]]:
        latest, found = {each: each for each in self.current}, dict[tuple[str, str], None]()
        past = (each for each in self.held if each.end and each.successor)
        for held in sorted(past, key=lambda each: each.end.order if each.end else 0, reverse=True):
            if held.successor in latest and (memory := self.memories.get(latest[held.successor].first.id)):
                latest[held] = latest[held.successor]
                found |= dict.fromkeys((told.text, memory.path) for told in held.mentions)
        return list(found)

    def belief(self, held: Tenet) -> Belief:
        first, memory, old = held.first, self.memories.get(held.first.id), held.replaces
        return Belief(
            id=first.id,
            kind=first.kind,
            about=first.about,
            topic=first.topic,
            text=self.text_of(held),
            quote=first.quote or first.text,
            sources=list(first.sources),
            path=memory.path if memory and memory.text is not None else "",
            since=first.time,
            until=held.end.time if held.end else None,
            replaces=old.first.id if old else "",
            mentions=len(held.mentions),
            last_mentioned=held.mentions[-1].time,
            relation=first.relation,
            ending=held.end.ending if held.end else None,
            replaced_text=self.text_of(old) if old else "",
        )

    def wording_of(self, text: str, time: datetime, name: Callable[[str], str]) -> str:
        """The one that these words have had before, since `name` gives another in a fork or after a rotation."""
        plain = plain_wording(text, time.date())
        return self._wordings.get(plain) or name(plain)

    @cached_property
    def _wordings(self) -> dict[str, str]:
        return {plain_wording(each.text, each.time.date()): each.wording for each in self.told.values()}

    def text_of(self, held: Tenet) -> str:
        memory = self.memories.get(held.first.id)
        return (memory and memory.text) or held.first.text


def _weight(told: Told) -> tuple[tuple[int, int], bytes]:
    """Of two readings of one sentence, all devices take the one that found out more."""
    return told.insight, msgspec.json.encode(told)
