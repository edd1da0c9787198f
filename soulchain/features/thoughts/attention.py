"""What is thought about, and when. Premises activate and fade with no model, and only something new wakes one."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import NamedTuple

from soulchain.features.learning.api import Belief, BeliefKind
from soulchain.features.thoughts import drives, pool
from soulchain.features.thoughts.api import Need
from soulchain.features.thoughts.cycle_api import Cue
from soulchain.features.thoughts.journal import Excerpt, Inquiry, ThoughtRound
from soulchain.features.thoughts.outlook import Outlook

ACTIVE_FROM = 0.5
CLOSE_FROM = 0.5
TERMS_ENOUGH = 4
HALF_LIFE = timedelta(days=1)
EVIDENCE_HALF_LIFE = timedelta(days=30)
PAUSE = timedelta(minutes=5)
AFTER_FAILURE = timedelta(hours=6)
ROUNDS_PER_DAY = 4
ROUNDS_PER_SILENCE = 3
ROUNDS_FOR_ANSWERS = 3
"""More in a day, so that idle thoughts never crowd out the answer to a question."""
GAPS_FOR_ANSWERS = tuple(timedelta(hours=hours) for hours in (0.1, 0.1, 0.1, 1, 6, 48, 168, 336))
"""Before each round of one silence. They widen, so that a few rounds last for a month of noise."""
INQUIRIES_APART = timedelta(days=7)

_DAY = timedelta(days=1)


class _Temperament(NamedTuple):
    association_min: float
    cues_max: int


TEMPERAMENTS = {"focused": _Temperament(0.75, 2), "balanced": _Temperament(0.5, 3), "expansive": _Temperament(0.25, 3)}
_KINDS: dict[BeliefKind, tuple[float, Need]] = {
    "question": (0.5, "growth"),
    "problem": (0.5, "security"),
    "interest": (0.3, "growth"),
    "feeling": (0.25, "connection"),
    "fact": (0.1, "meaning"),
}


@dataclass(frozen=True)
class Focus:
    premise: Belief
    cues: list[Cue]
    activation: float

    @property
    def has_outside_text(self) -> bool:
        return any(cue.source != "user" for cue in self.cues)

    @property
    def may_be_answered(self) -> bool:
        return self.has_outside_text and self.premise.kind in ("question", "problem")


def association(a: frozenset[str], b: frozenset[str]) -> float:
    return min(1, len(a & b) / max(2, min(len(a), len(b), TERMS_ENOUGH)))


def focus_of(outlook: Outlook) -> Focus | None:
    """The most active of the premises that have a cue on which no model has been asked."""
    seen, rounds = defaultdict[str, set[str]](set), defaultdict[str, list[datetime]](list)
    for each in outlook.known.of(ThoughtRound):
        seen[each.premise].update(each.cues)
        rounds[each.premise].append(each.time)
    answered = {key for key, idea in pool.living(outlook).items() if idea.is_answer}
    met, desired = (
        drives.needs(outlook),
        {each.id: each.strength for each in drives.desires(outlook) if not each.is_dormant},
    )
    active = []
    for premise in outlook.premises.values():
        if premise.id in answered or not (cues := _cues_for(outlook, premise, seen[premise.id])):
            continue
        strength, need = _KINDS[premise.kind]
        activation = strength * (1.5 - met[need] / 2) * outlook.fade(premise.last_mentioned, HALF_LIFE)
        activation += 0.3 * desired.get(premise.id, 0) + sum(pull for pull, _ in cues)
        if activation >= ACTIVE_FROM:
            fatigue = sum(0.3 * outlook.fade(time, HALF_LIFE) for time in rounds[premise.id])
            active.append(Focus(premise, [cue for _, cue in cues], activation - fatigue))
    return max(active, key=lambda each: (each.may_be_answered, each.activation, each.premise.id), default=None)


def aside_for(outlook: Outlook, focus: Focus) -> Belief | None:
    """Ids are random, so the next one after a cue's is as good as a draw."""
    others = sorted(outlook.premises.keys() - {focus.premise.id})
    if outlook.temperament != "expansive" or focus.has_outside_text or not others:
        return None
    return outlook.premises[next((each for each in others if each > focus.cues[0].id), others[0])]


def free_from(outlook: Outlook, focus: Focus) -> datetime | None:
    """When the pace allows a round. None until the owner speaks again."""
    rounds = [each for each in outlook.known.of(ThoughtRound) if each.premise and each.time < outlook.now + _DAY]
    in_silence = sum(each.time > outlook.last_word for each in rounds)
    if focus.may_be_answered:
        gaps, allowed = GAPS_FOR_ANSWERS, ROUNDS_PER_DAY + ROUNDS_FOR_ANSWERS
    else:
        engaged = drives.engagement(outlook)
        gaps = (timedelta(minutes=20 if engaged > 0.6 else 60 if engaged > 0.3 else 180),) * ROUNDS_PER_SILENCE
        allowed = ROUNDS_PER_DAY
    if in_silence >= len(gaps):
        return None
    waits = [outlook.last_message + PAUSE, *(each.time + gaps[in_silence] for each in rounds[-1:])]
    if in_silence and not rounds[-1].cost:
        waits.append(rounds[-1].time + AFTER_FAILURE)
    if len(rounds) >= allowed:
        waits.append(rounds[-allowed].time + _DAY)
    return max(waits)


def may_inquire(outlook: Outlook, focus: Focus) -> bool:
    """Never on a tool's word, and never in a silence."""
    known = outlook.known
    if focus.premise.kind != "question" or focus.has_outside_text or known.find(Inquiry, focus.premise.id):
        return False
    is_rested = not outlook.latest([each.time for each in known.of(Inquiry)], INQUIRIES_APART)
    return is_rested and outlook.now - outlook.last_word < _DAY / 4


def is_loose(outlook: Outlook, premise: Belief, cue: Cue) -> bool:
    """Whether it is a result with so little in common that it counts only if it is the answer."""
    if not (excerpt := outlook.known.find(Excerpt, cue.id)) or premise.id in excerpt.sources:
        return False
    link = association(outlook.subject(premise), outlook.terms(excerpt.text))
    return link < min(CLOSE_FROM, TEMPERAMENTS[outlook.temperament].association_min)


def _cues_for(outlook: Outlook, premise: Belief, seen: set[str]) -> list[tuple[float, Cue]]:
    """With how strongly each activates it, the strongest first."""
    terms, (association_min, cues_max) = outlook.subject(premise), TEMPERAMENTS[outlook.temperament]
    mentions = {*premise.sources, *(each.id for each in outlook.remarks if each.time == premise.last_mentioned)}
    found = []
    for remark in outlook.remarks:
        if remark.id not in seen and remark.time >= premise.since:
            link = 1 if remark.id in mentions else association(terms, outlook.terms(remark.text))
            if link >= association_min:
                pull = 0.15 * link * outlook.fade(remark.time, HALF_LIFE)
                found.append((pull, Cue(remark.id, "user", "", remark.text, remark.time)))
    for each in outlook.known.of(Excerpt) if premise.kind not in ("fact", "feeling") else ():
        # What a tool found for the very message that raised it was told in the answer.
        if each.id not in seen and each.time >= premise.since and mentions.isdisjoint(each.sources):
            link = 1 if premise.id in each.sources else association(terms, outlook.terms(each.text))
            if 2 * link >= association_min:  # a machine has other words than people do
                pull = (ACTIVE_FROM + link) * outlook.fade(each.time, EVIDENCE_HALF_LIFE)
                found.append((pull, Cue(each.id, each.source, each.origin, each.text, each.time)))
    return sorted(found, key=lambda pair: (-pair[0], pair[1].id))[:cues_max]
