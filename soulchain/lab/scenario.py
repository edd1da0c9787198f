"""What happens to a soul in the laboratory, and the file that says so (docs/guides/lab.md, "Your own scenario")."""

import datetime as dt
import re
import tomllib
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args

import msgspec
from msgspec import Meta, Struct
from msgspec.structs import replace

from soulchain.base.errors import UserError
from soulchain.base.text import decoded
from soulchain.features.learning.api import BeliefKind
from soulchain.features.thoughts.api import Wish

BUILT_IN = ("month", "silence", "reversal", "noise", "orders", "year")
FILE_BYTES_MAX = 1 << 20
DAYS_MAX = 731
EVENTS_MAX = 10_000

Host = Literal["server", "desktop", "laptop"]
HOSTS: tuple[Host, ...] = get_args(Host)
_Day = Annotated[int, Meta(ge=1, le=DAYS_MAX)]
_Text = Annotated[str, Meta(pattern=r"\S", max_length=20_000)]
_Texts = _Text | Annotated[tuple[_Text, ...], Meta(min_length=1)] | None
_TIME = re.compile(r"([01]?\d|2[0-3]):([0-5]\d)(?::00)?", re.ASCII)
_ACTIONS = ("say", "task", "feedback", "partition", "restart")
_CHOICES = dict.fromkeys(("on", "partition", "restart"), HOSTS) | {
    "means": (*get_args(BeliefKind), *get_args(Wish)),
    "feedback": get_args(Wish),
}
_NEEDS = {
    "means": ("say",), "topic": ("means",), "about": ("means",), "replaces": ("means",), "until": ("every",),
    "answers": ("tool", "web"), "hours": ("partition", "restart"),
}  # fmt: skip

T = TypeVar("T")


class LabEvent(Struct, frozen=True, forbid_unknown_fields=True):
    """Where it has several texts, it takes the next at each repeat."""

    day: _Day = 1
    time: str = "12:00"
    every: _Day | None = None
    until: _Day | None = None
    on: Host = "laptop"
    say: _Texts = None
    means: Literal[BeliefKind, Wish] | None = None
    topic: str = ""
    about: str = ""
    replaces: str = ""
    task: _Texts = None
    tool: _Texts = None
    web: _Texts = None
    answers: str = ""
    feedback: Wish | None = None
    partition: Host | None = None
    restart: Host | None = None
    hours: Annotated[float, Meta(gt=0, le=24 * DAYS_MAX)] | None = None

    @property
    def words(self) -> str:
        """The owner's. This and `result` are for an event of `Scenario.unrolled`."""
        return str(self.say or self.task or "").strip()

    @property
    def result(self) -> str:
        return str(self.tool or self.web or "").strip()

    @property
    def wish(self) -> str:
        return self.feedback or (self.means if self.means and self.means in get_args(Wish) else "")

    @property
    def clock(self) -> dt.time:
        hour, minute = self.time.split(":")[:2]
        return dt.time(int(hour), int(minute))


class Scenario(Struct, frozen=True, forbid_unknown_fields=True):
    days: _Day
    about: str = ""
    mishaps: Annotated[int, Meta(ge=0, le=1000)] = 0
    settings: dict[str, str | int] = {}
    events: tuple[LabEvent, ...] = msgspec.field(default=(), name="event")

    @property
    def settings_as_text(self) -> dict[str, str]:
        return {name: str(value) for name, value in self.settings.items()}

    def lasting(self, days: int | None) -> "Scenario":
        """With as many mishaps for each day."""
        return replace(self, days=days, mishaps=round(self.mishaps * days / self.days)) if days else self

    def unrolled(self) -> Iterator[LabEvent]:
        """Each repeat as an event of its own, with single texts."""
        for event in self.events:
            lists = {
                name: texts for name in event.__struct_fields__ if isinstance(texts := getattr(event, name), tuple)
            }
            for turn, day in enumerate(self.days_of(event)):
                chosen = {name: texts[turn % len(texts)] for name, texts in lists.items()}
                yield replace(event, day=day, every=None, until=None, **chosen)

    def days_of(self, event: LabEvent) -> range:
        last = (event.until or self.days) if event.every else event.day
        return range(event.day, min(last, self.days) + 1, event.every or 1)


def find_scenario(name: str) -> Scenario:
    """A built-in one, or a file."""
    if name.lower() in BUILT_IN:
        return built_in(name.lower())
    try:
        with Path(name).expanduser().open("rb") as file:
            content = file.read(FILE_BYTES_MAX + 1)
    except (OSError, RuntimeError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise UserError(f"Cannot read {name} ({cause}). Give a file, or one of {', '.join(BUILT_IN)}.") from None
    try:
        return _parsed(content)
    except UserError as error:
        raise UserError(f'{name}: {error} "soulchain lab month --show" prints an example.') from None


def built_in(name: str) -> Scenario:
    return _parsed(source_of(name))


def source_of(name: str) -> bytes:
    return (Path(__file__).with_name("scenarios") / f"{name}.toml").read_bytes()


def _parsed(content: bytes) -> Scenario:
    if len(content) > FILE_BYTES_MAX:
        raise UserError('It is larger than 1 MB. Repeat events with "every".')
    try:
        table = tomllib.loads(decoded(content))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise UserError(f"It is not TOML: {error}.") from None
    tables = table.pop("event", [])
    if not (isinstance(tables, list) and all(isinstance(each, dict) for each in tables)):
        raise UserError("Begin each event with [[event]], in double brackets.")
    scenario = _converted(table, Scenario)
    events = []
    for number, each in enumerate(tables, 1):
        try:
            events.append(_event_of(each, scenario.days))
        except UserError as error:
            raise UserError(f"Event {number}: {error}") from None
    scenario = replace(scenario, events=tuple(events))
    if sum(len(scenario.days_of(each)) for each in events) > EVENTS_MAX:
        raise UserError(f"With their repeats it has over {EVENTS_MAX:,} events. Take fewer days.")
    said = {each.words for each in scenario.unrolled() if each.means}
    for number, event in enumerate(events, 1):
        if unknown := {event.answers.strip(), event.replaces.strip()} - said - {""}:
            raise UserError(f'Event {number}: No event with "means" says {min(unknown)!r}. Copy its words exactly.')
    return scenario


def _event_of(table: dict[str, Any], days: int) -> LabEvent:
    if isinstance(table.get("time"), dt.time):
        table["time"] = table["time"].isoformat()
    table |= {name: value.lower() for name in _CHOICES if isinstance(value := table.get(name), str)}
    event = _converted(table, LabEvent)
    actions, results = ([name for name in names if name in table] for names in (_ACTIONS, ("tool", "web")))
    if not (actions or results):
        raise UserError(f"Nothing happens in it. Give one of {', '.join(_ACTIONS)}, tool or web.")
    if len(rivals := [*actions, *results] if not event.words else max(actions, results, key=len)) > 1:
        raise UserError(f'It has both "{rivals[0]}" and "{rivals[1]}". Make two events of it.')
    for name, needed in _NEEDS.items():
        if name in table and table.keys().isdisjoint(needed):
            raise UserError(f'"{name}" goes with "{" or ".join(needed)}". Add that, or take it out.')
    if not _TIME.fullmatch(event.time):
        raise UserError(f'{event.time!r} is no time of day. Write it like "18:30".')
    if event.day > (last := min(days, event.until or days)):
        raise UserError(f"Day {event.day} is after the last, which is day {last}.")
    for name, texts in table.items():
        if isinstance(texts, list) and len(texts) > 1 and not event.every:
            raise UserError(f'"{name}" has several texts, of which each repeat takes one. Add "every".')
    return event


def _converted(table: dict[str, Any], shape: type[T]) -> T:
    try:
        return msgspec.convert(table, shape, strict=False)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$.")
        choices = _CHOICES.get(place.strip("`"))
        advice = f" Give one of {', '.join(choices)}." if choices else ""
        raise UserError(f"{problem}{f' in `{place}' if place else ''}.{advice}".replace("`", '"')) from None
