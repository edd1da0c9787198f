"""The owner's side of the evaluation."""

from collections import Counter
from collections.abc import Callable
from typing import Literal, get_args

from soulchain.base.errors import UserError
from soulchain.base.jobs import Job, Sleep
from soulchain.features.companion.api import GetThinking
from soulchain.features.drift import api
from soulchain.features.drift.alerts import CommandFor, alerts
from soulchain.features.drift.api import DriftAlert, EvalMethod, EvalRun, Evaluation
from soulchain.features.drift.desk import EvalOrder
from soulchain.features.drift.exam_service import NO_SUITE, ExamService
from soulchain.features.drift.ledger import DecisionLine, RunLine, parts_of
from soulchain.features.drift.rollback import Plan
from soulchain.features.drift.runs import Runs
from soulchain.features.drift.suite import PART_OF
from soulchain.features.history.api import Difference
from soulchain.layout import EVAL_RUNS, EVAL_SUITE
from soulchain.rpc.request import Requester
from soulchain.rpc.router import Route, route
from soulchain.sync.files import Files
from soulchain.sync.patches import patch
from soulchain.sync.replica.replica import Replica
from soulchain_crdt import File

THINKER_PATIENCE_S = 20.0
CHECK_S = 1.0

_OR_PLAIN = "or add --plain to do without a model."
_NO_NODE = f'No node is running here, so no model is in reach. Run "soulchain start", {_OR_PLAIN}'
_NO_THINKER = f"No device with a working model is in reach. Start one, {_OR_PLAIN}"
_GOES_ON = "The run keeps what it has, and goes on by itself when it can."
_OVERTAKEN = 'Another "soulchain eval" has taken the place of this one. Try again when that is over.'


class DriftService:
    def __init__(
        self,
        runs: Runs,
        exams: ExamService,
        replica: Replica,
        files: Files,
        ask: Requester,
        is_running: Callable[[], bool],
        command_for: CommandFor,
    ) -> None:
        self._command_for = command_for
        self._runs, self._ledger, self._desk, self._exams = runs, runs.ledger, runs.desk, exams
        self._replica, self._files, self._ask, self._is_running = replica, files, ask, is_running

    def routes(self) -> list[Route]:
        return [
            route(api.GetEvaluation).to(self.evaluation),
            route(api.DraftSuite).to(self.draft),
            route(api.RunSuite).to(self.run),
            route(api.RunPlainlyIfDue).to(self.run_plainly_if_due),
            route(api.AcceptBaseline).to(self.accept),
            route(api.RollBack).to(self.roll_back),
            *self._exams.routes(),
        ]

    def notices(self) -> list[str]:
        return [each.message for each in self._alerts()] + self._ledger.suite.problems[:1]

    def evaluation(self) -> Evaluation:
        suite = self._ledger.suite
        sizes = Counter(PART_OF[each.kind] for each in suite.questions.values() if each.kind != "character")
        return Evaluation(dict(sizes), list(self._ledger.runs()), self._alerts(), suite.problems)

    def keep_before(self, what: Literal["axioms", "personality", "rollback"]) -> Job[None]:
        """A snapshot with the latest scores: a model's, if there are any."""
        runs = sorted(self._ledger.runs(), key=lambda run: run.method != "plain")
        scores = {str(each.part): each.score for run in runs[-1:] for each in run.scores}
        why = "Before drift was rolled back." if what == "rollback" else f"Before a change of the {what}."
        yield from self._runs.snapshot(f"before-{what}", why, scores)

    def draft(self, is_plain: bool, may_replace: bool) -> Job[Evaluation]:
        self._files.check_writable(EVAL_SUITE)
        if (old := self._files.read(EVAL_SUITE)) and not may_replace:
            raise UserError(f"This soul has a suite. Edit {EVAL_SUITE}, or add --replace to draft it anew.")
        if is_plain or not (yield from self._has_model()):
            forgets = self._exams.forgets()
            yield from self._exams.write_suite((), lambda: forgets == self._exams.forgets())
            if self._files.read(EVAL_SUITE) == old:
                raise UserError("A forget came while the suite was being drafted. Try again.")
        else:
            yield from self._order("draft", lambda: self._files.read(EVAL_SUITE) != old)
        return self.evaluation()

    def run(self, is_plain: bool) -> Job[EvalRun]:
        method: EvalMethod = "plain" if is_plain or not (yield from self._has_model()) else "model"
        if problems := self._ledger.suite.problems:
            raise UserError(problems[0])
        self._files.open(EVAL_SUITE)  # which says so if this device skips it
        if not self._runs.parts(method, {}):
            has_suite = self._ledger.suite.questions
            raise UserError(
                f"{EVAL_SUITE} has no question that this run could grade. Add one." if has_suite else NO_SUITE
            )
        self._files.check_writable(EVAL_RUNS)
        last = self._ledger.track(method).last

        def is_done() -> bool:
            return isinstance(latest := self._ledger.track(method).last, RunLine) and latest != last

        yield from self._runs.run_plainly() if method == "plain" else self._order("run", is_done)
        return [each for each in self._ledger.runs() if each.method == method][-1]

    def run_plainly_if_due(self) -> Job[None]:
        """With a model, it only follows up a fall that a plain run has shown."""
        is_wanted = self._ledger.track("plain").fall or not (yield from self._has_model())
        if is_wanted and (due := (yield from self._runs.due("plain", ""))) and due <= self._runs.now:
            yield from self._runs.run_plainly()

    def accept(self) -> Job[None]:
        methods = [method for method in get_args(EvalMethod) if self._ledger.track(method).last]
        if not methods:
            raise UserError('There is no baseline yet. "soulchain eval run" makes the first.')
        yield from self._exams.renew_suite()
        yield from self._decide(methods, "accepted", {})

    def roll_back(self, is_preview: bool) -> Job[list[Difference]]:
        plan: Plan = {}
        if not (methods := [each.run.method for each in self._alerts()]):
            raise UserError('No drift is shown, so there is nothing to roll back. "soulchain eval run" looks for it.')
        if not is_preview:
            yield from self.roll_back(is_preview=True)  # so that no snapshot is taken for nothing
            self._files.check_thawed()
            yield from self.keep_before("rollback")
        forgets = self._exams.forgets()
        for track in map(self._ledger.track, methods):
            if last := track.fall:
                parts = parts_of(self._ledger.suite, track, last.grades, last.grades)
                plan |= yield from self._runs.rollback.plan(track, last.model, self._ledger.suite, parts)
        if not plan:
            raise UserError('No file explains the drift now. Look again with "soulchain eval run".')
        if forgets != self._exams.forgets():
            raise UserError("A forget came meanwhile, so nothing was rolled back. Try again.")
        differences = [self._difference(path, content) for path, content in sorted(plan.items())]
        if not is_preview:
            yield from self._decide(methods, "rolled back", plan)
        return differences

    def _alerts(self) -> list[DriftAlert]:
        return list(alerts(self._ledger, self._replica, self._command_for))

    def _decide(self, methods: list[EvalMethod], decision: Literal["accepted", "rolled back"], plan: Plan) -> Job[None]:
        """A new run follows: at once if it is plain, and else as soon as a model is free."""
        for path in plan:
            self._files.check_writable(path)
        handles = {path: self._files.open(path) for path in plan}
        with self._replica.database.transaction():
            for path, content in plan.items():
                # Past the guard: the owner asks for the axioms that they had approved before.
                file, parts = (None, {}) if content is None else self._replica.file_of(content, is_executable=False)
                self._replica.save(handles[path], file, parts)
            for method in methods:
                name = self._replica.world.entropy(8).hex()
                self._ledger.append(DecisionLine(name, self._runs.now, method, decision))
        if "plain" in methods and self._runs.parts("plain", {}):
            yield from self._runs.run_plainly()

    def _difference(self, path: str, content: bytes | None) -> Difference:
        before, after = (None if each is None else File(each) for each in (self._files.read(path), content))
        return Difference(
            path, "edited" if before and after else "created" if after else "deleted", patch(path, before, after)
        )

    def _has_model(self) -> Job[bool]:
        return bool((yield from self._ask(GetThinking())).models)

    def _order(self, work: Literal["draft", "run"], is_done: Callable[[], bool]) -> Job[None]:
        """The order is placed once a device thinks. It stands if the caller leaves, or that device does."""
        if not self._is_running():
            raise UserError(_NO_NODE)
        world, order = self._replica.world, None
        heard_s = world.steady_s()
        while not is_done():
            thinker = (yield from self._ask(GetThinking())).thinker
            if thinker and not order:
                self._desk.put_order(order := EvalOrder(world.entropy(4).hex(), work))
            placed = current if (current := self._desk.order) and order and current.work == work else None
            if placed and placed.failure:
                raise UserError(f"{placed.failure} {_GOES_ON}" if work == "run" else placed.failure)
            if thinker and placed:
                heard_s = world.steady_s()
            elif world.steady_s() - heard_s > THINKER_PATIENCE_S:
                raise UserError(_OVERTAKEN if thinker else _NO_THINKER)
            sitting = self._desk.sitting("model")
            yield self._runs.left("model", sitting.grades if sitting else {}) if work == "run" else 1
            yield Sleep(CHECK_S, self._exams.changes)
