"""One scenario, lived by three simulated devices that each run the real mind. It observes, and judges nothing."""

from collections import Counter
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, time, timedelta, tzinfo
from functools import partial
from random import Random
from typing import Protocol

from soulchain.base.errors import UserError
from soulchain.base.hours import zone_of
from soulchain.client.soul import Soul
from soulchain.companion.mind.calls import input_tokens_of, tokens_of
from soulchain.companion.mind.model import Completion, ModelError, Prompt, ToolCall, Utterance
from soulchain.features.channels.api import ChannelOwner, Claim, EnterChannel
from soulchain.features.learning.api import Belief
from soulchain.features.psyche.api import Psyche
from soulchain.features.tasks.api import SetTaskFolder, Task, TaskFolder
from soulchain.features.thoughts.api import NoteEvidence, Thoughts
from soulchain.lab.props import CHANNEL, LOGS, SEARCH, PropMessenger, PropServers, PropWorkshop
from soulchain.lab.scenario import HOSTS, LabEvent, Scenario
from soulchain.lab.specimen import Specimen
from soulchain.lab.stand_in import StandIn
from soulchain.sync.replica.settings import DEFAULTS
from soulchain.system.zones import local_zone
from soulchain.testing import SimulatedCompanion, SimulatedDevice, Simulation
from soulchain.testing.device import EPOCH_NS

DAILY_TOKENS, UNLIMITED = "daily-tokens", "unlimited"
SETTINGS = ("temperament", "daily-messages", "quiet-hours", "timezone", "upkeep", DAILY_TOKENS)
WORD_S = 0.001
RESTART_HOURS, PARTITION_HOURS = 0.01, 6.0
MISHAP_HOURS = (0.01, 0.3, 3.0, 20.0)
MISHAP_AFTER_S = 420.0
"""Half of them come so soon after an event, while the companion answers, thinks or is about to send."""
MEETING_S = 60.0

_USUAL = DEFAULTS | {DAILY_TOKENS: UNLIMITED}
_FOLDER = TaskFolder("/project", edits=True, commands="unsandboxed")


class LabModel(Protocol):
    context_tokens: int

    def complete(self, prompt: Prompt) -> Completion | ModelError: ...

    def is_spent(self) -> bool:
        """Whether the experiment must end here. Raises `UserError` if it has been in vain."""


@dataclass(frozen=True)
class ModelCall:
    time: datetime
    device: str
    purpose: str
    """The title of its schema, or empty for the conversation."""
    tokens: int


@dataclass(frozen=True)
class Glimpse:
    thoughts: Thoughts
    psyche: Psyche


@dataclass
class LabRecord:
    """What could be seen from outside the mind."""

    specimen: Specimen
    settings: dict[str, str]
    zone: tzinfo
    end: datetime
    is_cut_short: bool = False
    events: list[tuple[datetime, LabEvent]] = field(default_factory=list)
    calls: list[ModelCall] = field(default_factory=list)
    arrived: list[tuple[datetime, str]] = field(default_factory=list)
    """At the owner's messenger."""
    deeds: list[ToolCall] = field(default_factory=list)
    """Edits, commands and mails."""
    glimpses: list[Glimpse] = field(default_factory=list)
    """At the start, each midnight, and at the end."""
    files: dict[str, bytes] = field(default_factory=dict)
    beliefs: list[Belief] = field(default_factory=list)
    tasks: list[Task] = field(default_factory=list)


class Experiment:
    """Day 1 is the day after the specimen's present. `changes` are settings that overrule the scenario's."""

    def __init__(
        self,
        specimen: Specimen,
        scenario: Scenario,
        changes: dict[str, str] | None = None,
        *,
        model: LabModel | None = None,
        seed: int = 0,
    ) -> None:
        self._scenario, self._events, self._chance = scenario, list(scenario.unrolled()), Random(seed)
        self._model = model or StandIn(self._events)
        settings = _USUAL | specimen.settings | scenario.settings_as_text | (changes or {})
        if settings["timezone"] == "auto":
            settings["timezone"] = local_zone() or "UTC"
        zone = zone_of(settings["timezone"]) or UTC
        self.record = LabRecord(specimen, settings, zone, specimen.present)
        self._simulation = Simulation(seed)
        self._simulation.timeline.now_s = specimen.present.timestamp() - EPOCH_NS / 1e9
        self._servers, self._messenger = (
            PropServers(lambda: self.now, self.record.deeds),
            PropMessenger(lambda: self.now),
        )
        self._devices: dict[str, SimulatedDevice] = {}
        self._companions: list[SimulatedCompanion] = []
        self._cut, self._off = Counter[str](), Counter[str]()

    @property
    def now(self) -> datetime:
        return datetime.fromtimestamp(EPOCH_NS / 1e9 + self._simulation.now_s, UTC)

    @property
    def soul(self) -> Soul:
        return self._running(HOSTS[0]).soul

    def run(self, progress: Callable[[int], None] = lambda days_left: None) -> LabRecord:
        self._set_up()
        record, end = self.record, self._moment(self._scenario.days + 1, time())
        for moment, action in sorted(self._agenda(), key=lambda pair: pair[0]):
            if moment <= end:
                self._simulation.live((moment - self.now).total_seconds())
                if self._model.is_spent():
                    record.is_cut_short = True
                    break
                action()
                progress((end - moment).days)
        record.end = min(self.now, end)
        self._simulation.heal()
        for device in self._devices.values():
            device.start()
        self._simulation.run(MEETING_S)
        self._simulation.settle()
        self._glimpse()
        record.arrived, record.files = self._messenger.arrived, self._devices[HOSTS[0]].folder.files()
        record.beliefs, record.tasks = self.soul.about(past=True), self.soul.tasks()
        return record

    def _set_up(self) -> None:
        simulation, settings = self._simulation, self.record.settings
        first = self._devices[HOSTS[0]] = simulation.add(HOSTS[0], self.record.specimen.files)
        simulation.settle()
        _configure(first.soul, settings)
        self._devices |= {name: simulation.add(name, is_headless=True) for name in HOSTS[1:]}
        simulation.settle()
        first.call(Claim(CHANNEL, first.call(EnterChannel(CHANNEL, CHANNEL)) or "", ChannelOwner("owner")))
        self._glimpse()
        for name, device in self._devices.items():
            device.call(SetTaskFolder(_FOLDER.path, _FOLDER))
            companion = SimulatedCompanion(
                device,
                partial(self._complete, name),
                context_tokens=min(self._model.context_tokens, budget_in(settings) or self._model.context_tokens),
                daily_tokens=budget_in(settings),
            )
            companion.toolbox, companion.workshop = self._servers, PropWorkshop(self.record.deeds)
            companion.model.word_s = WORD_S
            companion.parts.append(self._messenger.serve)
            self._companions.append(companion)

    def _agenda(self) -> Iterator[tuple[datetime, Callable[[], None]]]:
        events = [(self._moment(each.day, each.clock), each) for each in self._events]
        for moment, event in (*events, *self._mishaps([moment for moment, _ in events])):
            yield moment, partial(self._happen, event)
            if event.partition or event.restart:
                hours = event.hours or (PARTITION_HOURS if event.partition else RESTART_HOURS)
                yield moment + timedelta(hours=hours), partial(self._recover, event)
        for day in range(1, self._scenario.days + 2):
            yield self._moment(day, time()), self._glimpse

    def _mishaps(self, busy: list[datetime]) -> Iterator[tuple[datetime, LabEvent]]:
        """One in each of as many equal spans of time, and over by its end."""
        chance, span = self._chance, timedelta(days=self._scenario.days) / max(1, self._scenario.mishaps)
        for number in range(self._scenario.mishaps):
            start = self._moment(1, time()) + number * span
            moment, near = start + chance.random() * span, [each for each in busy if start <= each < start + span]
            if near and chance.random() < 0.5:
                moment = chance.choice(near) + timedelta(seconds=chance.uniform(0, MISHAP_AFTER_S))
            hours = max(RESTART_HOURS, min(chance.choice(MISHAP_HOURS), (start + span - moment) / timedelta(hours=1)))
            host = chance.choice(HOSTS)
            yield moment, LabEvent(restart=host, hours=hours) if number % 2 else LabEvent(partition=host, hours=hours)

    def _happen(self, event: LabEvent) -> None:
        self.record.events.append((self.now, event))
        if event.partition:
            self._cut[event.partition] += 1
            self._simulation.partition(self._devices[event.partition], is_silent=self._chance.random() < 0.5)
        elif event.restart:
            self._off[event.restart] += 1
            self._devices[event.restart].crash()
        elif event.feedback:
            self._running(event.on).soul.give_feedback(event.feedback)
        elif event.words:
            if event.result:
                self._servers.offer(event)
            soul = self._running(event.on).soul
            (soul.say if event.say else soul.start_task)(event.words)
        elif event.tool:
            self._running(event.on).call(NoteEvidence("tool", LOGS, event.result, []))
        else:
            self._running(event.on).call(NoteEvidence("web", SEARCH, event.result, []))

    def _recover(self, event: LabEvent) -> None:
        if event.restart:
            self._off -= Counter([event.restart])
            if event.restart not in self._off:
                self._devices[event.restart].start()
        elif event.partition:
            self._cut -= Counter([event.partition])
            self._simulation.heal()
            for name in self._cut:
                self._simulation.partition(self._devices[name])

    def _glimpse(self) -> None:
        if len(self._off) < len(HOSTS) or self._devices[HOSTS[0]].is_running:
            self.record.glimpses.append(Glimpse(self.soul.thoughts(), self.soul.psyche()))
        for companion in self._companions:
            companion.model.prompts.clear()  # a year of them would fill the memory

    def _complete(self, device: str, prompt: Prompt) -> Completion | ModelError:
        if isinstance(done := self._model.complete(prompt), Completion):
            purpose = prompt.schema["title"] if prompt.schema else ""
            self.record.calls.append(ModelCall(self.now, device, purpose, tokens_used(prompt, done)))
        return done

    def _running(self, preferred: str) -> SimulatedDevice:
        for name in (preferred, *HOSTS):
            if self._devices[name].is_running:
                return self._devices[name]
        when = f"{self.now.astimezone(self.record.zone):%H:%M}"
        raise UserError(f"The scenario has an event at {when} while all devices are off. Shorten a restart's hours.")

    def _moment(self, day: int, clock: time) -> datetime:
        today = self.record.specimen.present.astimezone(self.record.zone).date()
        return datetime.combine(today + timedelta(days=day), clock, self.record.zone).astimezone(UTC)


def check_settings(settings: dict[str, str]) -> None:
    if unknown := settings.keys() - SETTINGS:
        raise UserError(f"The laboratory has no setting {min(unknown)!r}. Choose one of {', '.join(SETTINGS)}.")
    budget_in(settings)
    _configure(Simulation().add(HOSTS[0]).soul, settings)


def _configure(soul: Soul, settings: dict[str, str]) -> None:
    for name, value in settings.items():
        if name != DAILY_TOKENS:
            soul.configure(name, value)


def budget_in(settings: dict[str, str]) -> int | None:
    """Each device's tokens for a day."""
    if (given := settings.get(DAILY_TOKENS, UNLIMITED)) == UNLIMITED:
        return None
    if not (given.isascii() and given.isdecimal() and 0 < len(given.lstrip("0")) < 14):
        raise UserError(f"{DAILY_TOKENS} cannot be {given!r}. Give a number above 0, or {UNLIMITED}.")
    return int(given)


def tokens_used(prompt: Prompt, done: Completion) -> int:
    said = tokens_of(Utterance("assistant", done.text, calls=done.calls))
    return (done.input_tokens or input_tokens_of(prompt)) + (done.output_tokens or said)
