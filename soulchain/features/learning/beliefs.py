"""From all that was told to what is believed.

It is replayed in the order in which it was said, not learned. So devices that hold the same lines believe the same.
"""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from soulchain.features.learning.api import Ending
from soulchain.features.learning.journal import Closure, Told

FEELING_LASTS = timedelta(days=14)

Matter = str | tuple[str, str]
"""A succession's root, or a person and a topic."""


@dataclass(eq=False)
class Tenet:
    """A belief, with each time that it was told."""

    mentions: list[Told]
    matters: set[Matter] = field(default_factory=set)
    beside: set[str] = field(default_factory=set)
    end: Closure | None = None
    replaces: "Tenet | None" = None
    successor: "Tenet | None" = None

    @property
    def first(self) -> Told:
        return self.mentions[0]

    @property
    def roots(self) -> tuple[str, ...]:
        return tuple(sorted({root for each in self.mentions for root in each.roots})) or (self.first.id,)

    @property
    def relation_end(self) -> Closure | None:
        """Ana is still my sister when "My sister Ana lives in Rome" has given way to "Ana moved to Oslo"."""
        relation, held = self.first.relation.casefold(), self
        while held.successor:
            told = held.successor.first
            bears_on_it = told.relation or told.topic == "partner" or relation in told.text.casefold()
            if bears_on_it and (told.relation.casefold(), told.about) != (relation, self.first.about):
                return held.end
            held = held.successor
        return held.end if held is self and held.end and held.end.ending == "withdrawn" else None

    def contradicts(self, other: "Tenet") -> bool:
        """Of two on the same matter. What was said in one breath holds together."""
        is_one_breath = not set(self.mentions[-1].sources).isdisjoint(other.mentions[-1].sources)
        return not (is_one_breath or self._is_beside(other) or other._is_beside(self))

    def _is_beside(self, other: "Tenet") -> bool:
        return any(each.id in self.beside for each in other.mentions)


def matters_of(told: Told) -> set[Matter]:
    topic = [(told.about.casefold(), told.topic.casefold())] if told.topic and told.kind == "fact" else []
    return {told.id, *told.roots, *topic}


def ended(held: Tenet, time: datetime, order: int, ending: Ending) -> Closure:
    return Closure(held.first.id, (held.first.id,), time, order, ending)


def lapse_of(feeling: Tenet) -> Closure:
    """The same on every device, whenever it notices."""
    last = feeling.mentions[-1]
    return ended(feeling, last.time + FEELING_LASTS, last.order + FEELING_LASTS // timedelta(milliseconds=1), "lapsed")


def replay(told: Iterable[Told], ends: Iterable[Closure]) -> list[Tenet]:
    """Oldest first."""
    beliefs, by_id, by_wording = list[Tenet](), dict[str, Tenet](), dict[str, Tenet]()
    current: dict[Matter, list[Tenet]] = {}
    events: list[tuple[int, bool, str, Told | Closure]] = [(each.order, False, each.id, each) for each in told]
    events += [(each.order, True, each.ending, each) for each in ends]
    for *_, event in sorted(events, key=lambda each: each[:3]):
        if isinstance(event, Closure):
            if (over := by_id.get(event.belief)) and not over.end and (event.sources or over.first.id == event.belief):
                over.end = event
            continue
        if (held := by_wording.get(event.wording)) is None or held.end:
            # What holds again, as after moving back, contradicts the same things as it did before.
            beliefs.append(held := Tenet([], set(held.matters), set(held.beside)) if held else Tenet([]))
        held.mentions.append(event)
        held.matters |= matters_of(event)
        held.beside.update(event.beside)
        by_id[event.id] = by_wording[event.wording] = held
        _prevail(held, current)
    return beliefs


def _prevail(held: Tenet, current: dict[Matter, list[Tenet]]) -> None:
    latest, losers = held.mentions[-1], list[Tenet]()
    for matter in held.matters:
        others = [each for each in current.get(matter, []) if each is not held and not each.end]
        losers += filter(held.contradicts, others)
        current[matter] = [*others, held]
    for loser in losers:
        is_answered = loser.first.kind in ("question", "problem") and held.first.kind != loser.first.kind
        loser.end = ended(loser, latest.time, latest.order, "resolved" if is_answered else "replaced")
        loser.successor = held
    if losers and not held.replaces:
        held.replaces = max(losers, key=lambda each: (each.mentions[-1].order, each.first.id))
