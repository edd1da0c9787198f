"""Reminders and reports: what the owner has asked to be told. Neither takes a model, or counts against any cap.

A report is sent only on the side of the device that made it, so never twice. A reminder must come even if that device
is off, so every side sends it, under one id, unless the messenger shows that the decisive side is alive.
"""

from collections.abc import Callable
from datetime import UTC, datetime, timedelta

from soulchain import layout
from soulchain.base.errors import UserError
from soulchain.base.hours import OwnerHours
from soulchain.base.jobs import Job, Sleep, finish
from soulchain.base.provenance import is_id
from soulchain.base.signals import Signal
from soulchain.features.chat.api import MESSAGE_LETTERS_MAX, REMINDER, REPORT, GetPresence, Tell
from soulchain.features.companion.api import GetReach, Reach
from soulchain.features.thoughts import api
from soulchain.features.thoughts.api import Reminder
from soulchain.features.thoughts.journal import Promise, Settled, ThoughtJournal
from soulchain.rpc.request import Requester
from soulchain.rpc.router import Route, route
from soulchain.sync.leases import Leases
from soulchain.sync.replica.replica import device_id
from soulchain.sync.replica.roster import Roster
from soulchain.sync.replica.settings import SETTINGS

REMINDERS_MAX = 200
REMINDER_LETTERS_MAX = 1000
AHEAD_MAX = timedelta(days=3653)
ON_TIME = timedelta(seconds=30)
MEETING = timedelta(minutes=1)  # for a device that was off or asleep to hear what the others have sent
CATCHING_UP = timedelta(seconds=2)
APART = timedelta(minutes=10)
DEFERS_FOR = timedelta(days=1)
LATE = timedelta(minutes=5)
TWINS = timedelta(minutes=2)
CLOCK_CHECK_S = 20.0  # a sleep stands still while a laptop is shut, and the clock does not


class PromiseService:
    def __init__(
        self,
        journal: ThoughtJournal,
        leases: Leases,
        changes: Signal[list[bytes]],
        ask: Requester,
        mask: Callable[[str], tuple[str, list[str]]],
    ) -> None:
        self._journal, self._replica, self._leases, self._ask, self._mask = journal, journal.replica, leases, ask, mask
        self._news, self._has_news = Signal[None](self._replica.world), False
        self._found_overdue: dict[str, datetime] = {}
        self._awaited: set[str] = set()  # devices out of reach, whose reports wait
        self._watched = {self._replica.keys.tag(path) for path in (layout.WISHES, SETTINGS)}
        changes.connect(self._follow)

    def routes(self) -> list[Route]:
        return [
            route(api.Report).to(self.report),
            route(api.Retract).to(self.retract),
            route(api.Remind).to(self.remind),
            route(api.ListReminders).to(self.reminders),
            route(api.CancelReminder).to(self.cancel),
            route(api.KeepPromises).to(self.keep),
            route(api.AwaitPromise).to(self.await_promise),
        ]

    def report(self, key: str, text: str, sources: list[str]) -> Job[None]:
        name, known = self._journal.name(REPORT, key), (yield from self._journal.read())
        if text.strip() and not (known.find(Promise, name) or known.find(Settled, name)):
            self._promise(name, REPORT, text[:MESSAGE_LETTERS_MAX], self._journal.now(), sources)

    def retract(self, key: str) -> Job[None]:
        if promise := (yield from self._journal.read()).find(Promise, self._journal.name(REPORT, key)):
            self._journal.close(promise)

    def remind(self, text: str, when: datetime, sources: list[str]) -> Job[Reminder]:
        open_ones, now, zone = (yield from self.reminders()), self._journal.now(), self._hours().tzinfo
        when = when if when.tzinfo else when.replace(tzinfo=zone)
        if not 0 < len(text.strip()) <= REMINDER_LETTERS_MAX:
            raise UserError(f"A reminder has 1 to {REMINDER_LETTERS_MAX:,} characters. Say what it is to tell.")
        if not now - LATE < when < now + AHEAD_MAX:
            raise UserError(f"It is {now.astimezone(zone):%Y-%m-%dT%H:%M}. Give a later time, within ten years.")
        if len(open_ones) >= REMINDERS_MAX:
            raise UserError(f'{REMINDERS_MAX} reminders wait already. Cancel one with "soulchain thoughts --cancel".')
        if twins := [each for each in open_ones if each.text == text.strip() and abs(each.due - when) < TWINS]:
            return twins[0]  # of an attempt at this answer that broke off
        name = self._journal.name(REMINDER, when.timestamp(), text, *sources)
        if (yield from self._journal.read()).find(Settled, name):
            name = self._journal.name(name, now)
        return _shown(self._promise(name, REMINDER, text, when, sources))

    def reminders(self) -> Job[list[Reminder]]:
        return [_shown(each) for each in (yield from self._open()) if each.occasion == REMINDER]

    def cancel(self, id: str) -> Job[Reminder]:
        found = [
            each for each in (yield from self._open()) if each.occasion == REMINDER and each.id == id.strip().lower()
        ]
        if not found:
            raise UserError(f'No reminder that waits has the id {id!r:.40}. "soulchain thoughts" lists them.')
        self._journal.close(found[0])
        return _shown(found[0])

    def keep(self) -> Job[datetime | None]:
        self._has_news, self._awaited, later = False, set(), []
        for promise in (yield from self._open()):
            if (due := self._due(promise, now := self._journal.now())) > now:
                later.append(due)
            else:
                self._send(promise, now)
        return min(later, default=None)

    def await_promise(self, due: datetime | None) -> Job[None]:
        while not (self._has_news or self._awaited & self._leases.in_reach or (due and due <= self._journal.now())):
            yield Sleep(CLOCK_CHECK_S if due else 3600, self._news)

    def _due(self, promise: Promise, now: datetime) -> datetime:
        if promise.due > now:
            return promise.due
        if self._leases.is_catching_up:
            return now + CATCHING_UP
        reach = finish(self._ask(GetReach()))
        if promise.occasion != REMINDER:
            if (free := self._hours().free_from(now)) > now:
                return free
            if promise.device in reach.absent:
                self._awaited.add(promise.device)
                return now + APART
        elif _is_sent_elsewhere(promise, reach) and now - promise.due < DEFERS_FOR:
            return now + MEETING
        if now - promise.due > ON_TIME and Roster(self._replica).others():
            return self._found_overdue.setdefault(promise.id, now) + MEETING
        return now

    def _send(self, promise: Promise, now: datetime) -> None:
        text, zone = promise.text, self._hours().tzinfo
        if promise.occasion == REMINDER:
            text = f"\N{ALARM CLOCK} {text}" + f" ({promise.due.astimezone(zone):%Y-%m-%d %H:%M})" * (
                now - promise.due > LATE
            )
        reason = f"You asked for it. It was noted on {promise.time.astimezone(zone):%Y-%m-%d at %H:%M}."
        day, sources = promise.due.astimezone(UTC).date(), [promise.id, *promise.sources]
        with self._replica.database.transaction():
            finish(self._ask(Tell(promise.id, day, promise.occasion, text, sources, [reason], cost=None)))
            self._journal.close(promise)
        self._found_overdue.pop(promise.id, None)

    def _open(self) -> Job[list[Promise]]:
        known = yield from self._journal.read()
        return sorted(
            (each for each in known.of(Promise) if not known.find(Settled, each.id)), key=lambda each: each.due
        )

    def _promise(self, name: str, occasion: str, text: str, due: datetime, sources: list[str]) -> Promise:
        device, text = device_id(self._replica.device.public_key), self._mask(text.strip())[0]
        promise = Promise(name, self._journal.now(), occasion, text, due, device, tuple(filter(is_id, sources)))
        self._journal.add(promise)
        return promise

    def _hours(self) -> OwnerHours:
        return finish(self._ask(GetPresence())).hours

    def _follow(self, tags: list[bytes]) -> None:
        if not self._watched.isdisjoint(tags):
            self._has_news = True
            self._news.send(None)


def _is_sent_elsewhere(reminder: Promise, reach: Reach) -> bool:
    is_known_there = reminder.device in reach.absent or reminder.time + MEETING < reach.decisive_until
    return is_known_there and reach.is_contested and not reach.is_decisive


def _shown(promise: Promise) -> Reminder:
    return Reminder(promise.id, promise.text, promise.due.astimezone(UTC))
