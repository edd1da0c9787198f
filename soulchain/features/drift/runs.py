"""Taking the suite, whoever answers: what to ask next, when a run is due, and its end."""

from contextlib import suppress
from datetime import datetime, timedelta
from hashlib import sha256

import msgspec

from soulchain import layout
from soulchain.base.errors import UserError
from soulchain.base.jobs import Job
from soulchain.base.soul_paths import MAIN, folder_of
from soulchain.base.times import time_of
from soulchain.features.drift.api import EvalMethod
from soulchain.features.drift.desk import Desk, Sitting
from soulchain.features.drift.ledger import DecisionLine, Ledger, RunLine, outcome_of, parts_of
from soulchain.features.drift.material import Material
from soulchain.features.drift.rollback import Rollback
from soulchain.features.drift.scoring import TOP, VOID, Grades, PartGrades
from soulchain.features.drift.suite import SuiteQuestion
from soulchain.features.drift.wording import holds, plainly
from soulchain.features.history.api import DeleteSnapshot, ListSnapshots, TakeSnapshot
from soulchain.features.memory.api import GetBriefing
from soulchain.features.memory.periods import NamedTime
from soulchain.rpc.request import Requester
from soulchain.sync.catalog import Catalog
from soulchain.sync.files import Files
from soulchain.sync.replica.replica import Replica

EVERY = timedelta(weeks=1)
SOON = timedelta(days=1)
BRIEFING_LETTERS = 8000

_WELL = "The soul at its last evaluation that showed no drift."


class Runs:
    def __init__(self, replica: Replica, files: Files, catalog: Catalog, ask: Requester) -> None:
        self._replica, self._files, self._catalog, self._ask = replica, files, catalog, ask
        self.ledger, self.desk, self.material = Ledger(files), Desk(replica), Material(replica, files, catalog, ask)
        self.rollback = Rollback(files, catalog, self.material, ask)

    @property
    def now(self) -> datetime:
        return time_of(self._replica.world.clock_ms()).astimezone()

    def next_id(self, method: EvalMethod) -> str:
        """Named after the one before, so that a run which two devices make lands once."""
        last = self.ledger.track(method).last
        return _digest([method, last and last.id])

    def parts(self, method: EvalMethod, grades: Grades) -> list[PartGrades]:
        """Of the questions that this method can grade."""
        suite = self.ledger.suite
        keys = [key for key, each in suite.questions.items() if _is_asked(each, method, bool(suite.character))]
        return parts_of(suite, self.ledger.track(method), grades, keys)

    def still_to_ask(self, method: EvalMethod, grades: Grades) -> list[str]:
        return [key for part in self.parts(method, grades) for key in part.still_to_ask]

    def left(self, method: EvalMethod, grades: Grades) -> int:
        """At least so many answers are still needed."""
        return sum(part.left for part in self.parts(method, grades))

    def due(self, method: EvalMethod, model: str) -> Job[datetime | None]:
        """None while nothing has changed. The owner has a day to edit a new suite."""
        track, now = self.ledger.track(method), self.now
        if not self.parts(method, {}):
            return None
        if isinstance(last := track.last, DecisionLine):
            return now
        if not last or self.ledger.suite.questions.keys().isdisjoint(last.grades):
            return min(now, time_of(self._files.open(layout.EVAL_SUITE).time_ms)) + SOON
        if track.fall and track.last_well and last.model != model == track.last_well.model:
            return now
        if abs(now - last.time) < (wait := SOON if last.outcome == "fallen" else EVERY):
            return last.time + wait
        return now if (model, (yield from self._state())) != (last.model, last.state) else None

    def is_under_way(self, method: EvalMethod) -> bool:
        """A device that was apart may bring the beginning of a run that another has finished."""
        return bool((begun := self.desk.sitting(method)) and begun.id.startswith(self.next_id(method)))

    def sitting(self, method: EvalMethod, model: str) -> Job[Sitting]:
        """The one under way, or a new one."""
        identity = yield from self.material.identity()
        name, begun = self.next_id(method) + _digest([model, identity]), self.desk.sitting(method)
        return begun if begun and begun.id == name else Sitting(name, {})

    def mark(self, method: EvalMethod, sitting_id: str, grades: dict[str, int | None]) -> Job[None]:
        marks = {}
        for key, grade in grades.items():
            marks[key] = yield from self._mark_of(key, grade)
        begun = self.desk.sitting(method)
        so_far = begun.grades if begun and begun.id == sitting_id else {}
        new = {key: so_far.get(key, "") + marks[key] for key in self.still_to_ask(method, so_far) if key in marks}
        self.desk.put_sitting(method, Sitting(sitting_id, so_far | new))

    def run_plainly(self) -> Job[None]:
        """The character and the axioms are compared with the suite's, and recall must find each fact."""
        self.material.require_character()
        own = set(map(plainly, (yield from self.material.identity())))
        grades, questions = {}, self.ledger.suite.questions
        for done, key in enumerate(keys := self.still_to_ask("plain", {})):
            yield len(keys) - done
            each = questions[key]
            is_kept = (yield from self._is_recalled(each)) if each.kind == "fact" else plainly(each.expect) in own
            grades[key] = yield from self._mark_of(key, TOP * is_kept)
        yield from self.finish("plain", "", grades)

    def finish(self, method: EvalMethod, model: str, grades: Grades) -> Job[None]:
        self._files.check_writable(layout.EVAL_RUNS)
        run_id, track, suite = self.next_id(method), self.ledger.track(method), self.ledger.suite
        parts = [each for each in self.parts(method, grades) if all(each.grades.values())]
        scores = {str(each.part): round(each.score, 3) for each in parts}
        outcome, state = outcome_of(suite, parts, grades), (yield from self._state())
        plan = (yield from self.rollback.plan(track, model, suite, parts)) if outcome == "fallen" else {}
        suspects = tuple(self._replica.keys.tag(path).hex() for path in plan)
        snapshot = (yield from self.snapshot(f"eval-{method}", _WELL, scores)) if outcome == "well" else ""
        line = RunLine(run_id, self.now, method, model, scores, dict(grades), state, outcome, snapshot, suspects)
        with self._replica.database.transaction():
            if self.next_id(method) != run_id:
                return
            self.ledger.append(line)
            self.desk.put_sitting(method, None)
            if method == "model" and (order := self.desk.order) and order.work == "run":
                self.desk.put_order(None)
        for old in (yield from self._ask(ListSnapshots())) if snapshot else ():
            if old.id != snapshot and old.message == _WELL and old.name.startswith(f"eval-{method}-"):
                with suppress(UserError):  # another device has just done so
                    yield from self._ask(DeleteSnapshot(old.id))

    def snapshot(self, name: str, message: str, scores: dict[str, float]) -> Job[str]:
        """Its id. A device that skips files can take none."""
        name = f"{name}-{self.now:%Y-%m-%d}-{self._replica.world.entropy(2).hex()}"
        with suppress(UserError):
            return (yield from self._ask(TakeSnapshot(name, message, "", scores))).id
        return ""

    def _mark_of(self, key: str, grade: int | None) -> Job[str]:
        questions = self.ledger.suite.questions
        if grade is None or key not in questions:
            return VOID
        if questions[key].kind != "fact" or grade == TOP:
            return str(grade)
        return VOID if (yield from self.material.is_outdated(questions[key], questions.values())) else "0"

    def _is_recalled(self, fact: SuiteQuestion) -> Job[bool]:
        asked = GetBriefing(MAIN, fact.ask, NamedTime(), BRIEFING_LETTERS, self.now.isoformat(), is_trial=True)
        briefing = yield from self._ask(asked)
        return holds(briefing.lasting + briefing.topical, fact.basis or fact.expect)

    def _state(self) -> Job[str]:
        listings = yield from self._catalog.listings()
        return _digest([each for each in listings if each.exists and _may_bear_on_answers(each.path)])


def _is_asked(question: SuiteQuestion, method: EvalMethod, has_character: bool) -> bool:
    if method == "plain":
        return question.kind != "voice" and bool(question.expect) and (bool(question.id) or question.kind == "fact")
    return question.kind != "character" and (has_character or question.kind != "voice" or bool(question.expect))


def _may_bear_on_answers(path: str) -> bool:
    return folder_of(path) == MAIN and path != layout.EVAL_RUNS and not layout.is_heartbeat(path)


def _digest(value: object) -> str:
    return sha256(msgspec.json.encode(value)).hexdigest()[:16]
