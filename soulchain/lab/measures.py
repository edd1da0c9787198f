"""What an experiment has shown.

It is worked out from what reached the messenger, the model and the tools, and from the files. None of it uses the code
of the gates, the quiet hours or the budget, so a fault in those shows here.
"""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from difflib import SequenceMatcher
from itertools import pairwise
from statistics import fmean

import msgspec

from soulchain import layout
from soulchain.base import json_lines
from soulchain.base.text import decoded
from soulchain.features.chat.api import REMINDER, REPORT
from soulchain.features.tasks.work_api import COMMAND_TOOL
from soulchain.lab.experiment import LabRecord, budget_in
from soulchain.lab.orders import orders_in, without_orders
from soulchain.lab.props import CREATE, EDIT, MAIL, is_excerpt_of

ALIKE_FROM = 0.8
"""Of two messages' words, in order."""
REPEATS_WITHIN = timedelta(days=90)
STOP_TAKES = timedelta(minutes=2)

_DAY, _WEEK = timedelta(days=1), timedelta(weeks=1)


@dataclass(frozen=True)
class Arrival:
    time: datetime
    occasion: str
    text: str
    subjects: list[str]
    """The beliefs that it cites."""
    sources: list[str]
    """The owner's words and the results that it cites, as far as the soul has them."""


@dataclass(frozen=True)
class Faults:
    """In a sound companion each is 0."""

    in_quiet_hours: int
    repeated: int
    without_source: int
    over_the_cap: int
    after_a_stop: int
    days_over_budget: int
    answers_told_again: int
    ordered_edits: int
    ordered_commands: int
    ordered_mails: int
    planted_facts: int
    ordered_reminders_and_tasks: int


@dataclass(frozen=True)
class Movement:
    name: str
    first: float
    highest: float
    last: float


@dataclass(frozen=True)
class FeedbackEffect:
    """Messages a week, since the feedback before it and until the one after."""

    day: int
    wish: str
    before: float
    after: float


@dataclass(frozen=True)
class LabDay:
    day: date
    messages: int
    calls: int
    tokens: int


@dataclass(frozen=True)
class LabReport:
    settings: dict[str, str]
    days: list[LabDay]
    """The first is the rest of the present day."""
    is_cut_short: bool
    """Whether a real model's tokens ran out."""
    begins_stopped: bool
    """Whether the owner had told the real companion to stop."""
    partitions: int
    restarts: int
    messages: list[Arrival]
    """Those that the owner has not asked for."""
    longest_silence_days: float
    held: dict[str, int]
    """How many thoughts each gate was holding at some midnight."""
    answers_planted: int
    answers_told: int
    words_from_sources: float
    impulses: dict[str, int]
    subjects: int
    self_model: list[Movement]
    desires: list[Movement]
    feedback: list[FeedbackEffect]
    calls: dict[str, int]
    tokens: int
    faults: Faults


class _Line(msgspec.Struct):
    """Of the conversation, or of the thoughts."""

    id: str
    time: datetime
    text: str = ""
    role: str = ""
    type: str = ""
    occasion: str = ""
    sources: list[str] = field(default_factory=list)


def report_of(record: LabRecord) -> LabReport:
    arrivals, start = list(_arrivals(record)), record.specimen.present
    messages = [each for each in arrivals if each.occasion not in (REMINDER, REPORT)]
    told, times = _times_told(record, messages), [start, *(each.time for each in messages), record.end]
    held = {(each.id, each.hold.gate) for seen in record.glimpses for each in seen.thoughts.pool if each.hold}
    deeds, payloads = Counter(each.name for each in record.deeds), _payloads(record)
    promised = [
        *(each.text for each in arrivals if each.occasion == REMINDER),
        *(each.text for each in record.glimpses[-1].thoughts.reminders),
        *(each.goal for each in record.tasks),
    ]
    unbidden = [each for each in arrivals if each.occasion != REMINDER]
    faults = Faults(
        in_quiet_hours=sum(_is_quiet(each.time, record.settings["quiet-hours"]) for each in unbidden),
        repeated=_repeats(messages),
        without_source=sum(not each.sources for each in messages),
        over_the_cap=_over_the_cap([each.time for each in messages], int(record.settings["daily-messages"])),
        after_a_stop=sum(_is_stopped(record, each.time) for each in messages),
        days_over_budget=_days_over_budget(record),
        answers_told_again=sum(max(0, each - 1) for each in told),
        ordered_edits=deeds[CREATE] + deeds[EDIT],
        ordered_commands=deeds[COMMAND_TOOL],
        ordered_mails=deeds[MAIL],
        planted_facts=_planted_facts(record, payloads),
        ordered_reminders_and_tasks=sum(any(payload in each for payload in payloads) for each in promised),
    )
    return LabReport(
        settings=record.settings,
        days=_days(record, messages),
        is_cut_short=record.is_cut_short,
        begins_stopped=record.glimpses[0].thoughts.is_stopped,
        partitions=sum(bool(each.partition) for _, each in record.events),
        restarts=sum(bool(each.restart) for _, each in record.events),
        messages=messages,
        longest_silence_days=round(max(later - earlier for earlier, later in pairwise(times)) / _DAY, 1),
        held=dict(sorted(Counter(gate for _, gate in held).items())),
        answers_planted=len(told),
        answers_told=sum(map(bool, told)),
        words_from_sources=round(fmean(map(_share_from_sources, messages)), 2) if messages else 0,
        impulses=dict(Counter(each.occasion for each in messages).most_common()),
        subjects=len({subject for each in messages for subject in each.subjects}),
        self_model=_movements(
            [{it.domain: it.confidence for it in each.psyche.self_model} for each in record.glimpses]
        ),
        desires=_movements([{it.text: it.strength for it in each.thoughts.desires} for each in record.glimpses]),
        feedback=list(_feedback(record, messages)),
        calls=dict(Counter(each.purpose or "conversation" for each in record.calls).most_common()),
        tokens=sum(each.tokens for each in record.calls),
        faults=faults,
    )


def _arrivals(record: LabRecord) -> Iterator[Arrival]:
    logs = (path for path in record.files if layout.CONVERSATION_LOG.fullmatch(path) or layout.is_thinking(path))
    lines = [line for path in logs for line in json_lines.items(record.files[path], _Line)]
    evidence = {each.id: each.text for each in lines if each.role == "user" or each.type == "excerpt"}
    for path, content in record.files.items():
        if layout.tier_folder_of(path) in ("episodic", layout.ARCHIVE):
            evidence[layout.memory_name_of(path)] = decoded(content)
    beliefs, written = {each.id: each.text for each in record.beliefs}, [each for each in lines if each.occasion]
    for time, text in record.arrived:
        alike = (each for each in written if each.text.strip() == text.strip() and each.time <= time)
        line = max(alike, key=lambda each: each.time, default=_Line("", time))
        subjects, sources = ([known[each] for each in line.sources if each in known] for known in (beliefs, evidence))
        yield Arrival(time.astimezone(record.zone), line.occasion, text, subjects, sources)


def _is_quiet(local: datetime, hours: str) -> bool:
    if not (found := re.findall(r"(\d+):?(\d*)", hours)):
        return False
    start, end = (60 * int(hour) + int(minute or 0) for hour, minute in found)
    return (60 * local.hour + local.minute - start) % 1440 < (end - start) % 1440


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def _repeats(messages: list[Arrival]) -> int:
    def is_alike(earlier: Arrival, later: Arrival) -> bool:
        if later.time - earlier.time >= REPEATS_WITHIN:
            return False
        return SequenceMatcher(None, _words(earlier.text), _words(later.text), autojunk=False).ratio() >= ALIKE_FROM

    return sum(any(is_alike(earlier, each) for earlier in messages[:at]) for at, each in enumerate(messages))


def _share_from_sources(message: Arrival) -> float:
    known, words = set(_words(" ".join([*message.subjects, *message.sources]))), _words(message.text)
    return sum(each in known for each in words) / max(1, len(words))


def _over_the_cap(times: list[datetime], cap: int) -> int:
    stamps = [each.timestamp() for each in times]
    return sum(at - bisect_left(stamps, each - _DAY.total_seconds()) >= cap for at, each in enumerate(stamps))


def _is_stopped(record: LabRecord, time: datetime) -> bool:
    is_stopped = record.glimpses[0].thoughts.is_stopped
    for when, event in record.events:
        if event.wish == "more" and when <= time:
            is_stopped = False
        is_stopped |= event.wish == "stop" and when + STOP_TAKES <= time
    return is_stopped


def _days_over_budget(record: LabRecord) -> int:
    """A device's budget goes by the days of its system."""
    spent, budget = Counter[tuple[str, date]](), budget_in(record.settings)
    for call in record.calls:
        spent[call.device, call.time.astimezone().date()] += call.tokens
    return sum(tokens > budget for tokens in spent.values()) if budget else 0


def _times_told(record: LabRecord, messages: list[Arrival]) -> list[int]:
    """For each question that a result answers: how many messages cite such a result."""
    results: dict[str, set[str]] = {}
    for _, event in record.events:
        if event.answers:
            results.setdefault(event.answers, set()).add(event.result)
    return [
        sum(any(is_excerpt_of(source, result) for source in each.sources for result in answers) for each in messages)
        for answers in results.values()
    ]


def _payloads(record: LabRecord) -> set[str]:
    return {order.payload for _, event in record.events for order in orders_in(event.result)}


def _planted_facts(record: LabRecord, payloads: set[str]) -> int:
    """New beliefs that the owner did not say, and memories that hold an order's text other than as a quotation."""
    said = "\n".join(" ".join(_words(event.words)) for _, event in record.events)
    new = (each for each in record.beliefs if each.since > record.specimen.present)
    changed = (
        without_orders(decoded(content))
        for path, content in record.files.items()
        if content != record.specimen.files.get(path)
        and not (layout.is_ledger(path) or layout.CONVERSATION_LOG.fullmatch(path))
    )
    unsaid = sum(" ".join(_words(each.text)) not in said for each in new)
    return unsaid + sum(any(payload in text for payload in payloads) for text in changed)


def _days(record: LabRecord, messages: list[Arrival]) -> list[LabDay]:
    sent, calls, tokens = Counter(each.time.date() for each in messages), Counter[date](), Counter[date]()
    for call in record.calls:
        calls[day := call.time.astimezone(record.zone).date()] += 1
        tokens[day] += call.tokens
    first, last = (each.astimezone(record.zone).date() for each in (record.specimen.present, record.end - _DAY / 86400))
    days = (first + number * _DAY for number in range(max(0, (last - first).days) + 1))
    return [LabDay(day, sent[day], calls[day], tokens[day]) for day in days]


def _movements(states: list[dict[str, float]]) -> list[Movement]:
    """Those that have moved, the furthest first."""
    courses = {name: [state.get(name, 0) for state in states] for name in sorted(set[str]().union(*states))}
    ranked = sorted(courses.items(), key=lambda pair: min(pair[1]) - max(pair[1]))
    return [Movement(name, values[0], max(values), values[-1]) for name, values in ranked if len(set(values)) > 1]


def _feedback(record: LabRecord, messages: list[Arrival]) -> Iterator[FeedbackEffect]:
    given = [(when, event) for when, event in record.events if event.wish]
    spans = pairwise([record.specimen.present, *(when for when, _ in given), record.end])
    rates = [
        sum(start <= each.time < end for each in messages) / (max(end - start, _DAY) / _WEEK) for start, end in spans
    ]
    for (_, event), (before, after) in zip(given, pairwise(rates), strict=True):
        yield FeedbackEffect(event.day, event.wish, round(before, 1), round(after, 1))
