"""The side of those who answer: the device that thinks, and an agent."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from soulchain.base import json_lines
from soulchain.base.errors import UserError
from soulchain.base.jobs import Job, wait_for
from soulchain.base.signals import Signal
from soulchain.features.drift import api, exam_api
from soulchain.features.drift.api import ExamRound
from soulchain.features.drift.desk import DESK
from soulchain.features.drift.drafting import additions, checksum, drafted_suite
from soulchain.features.drift.exam_api import DraftedQuestion, EvalWork, ExamTask, SuiteMaterial
from soulchain.features.drift.grading import criterion_of, is_plainly_right
from soulchain.features.drift.material import AXIOMS_MAX, CHARACTER_LINES_MAX, SourceLine
from soulchain.features.drift.runs import Runs
from soulchain.features.drift.scoring import TOP, Grades
from soulchain.features.drift.suite import QUESTIONS_MAX, Suite, SuiteQuestion, without
from soulchain.layout import EVAL_RUNS, EVAL_SUITE, NAME_HASH_BYTES
from soulchain.rpc.router import Route, route
from soulchain.sync.files import Files
from soulchain.sync.replica.replica import Replica

MODEL_LETTERS_MAX = 100
ANSWER_LETTERS_MAX = 20_000

NO_SUITE = 'This soul has no suite yet. Run "soulchain eval init".'
NOTHING_TO_ASK = (
    "This soul has no character, axioms or facts to ask about yet. Talk with it, or run "
    '"soulchain found", and try again.'
)


class ExamService:
    def __init__(
        self, runs: Runs, replica: Replica, files: Files, changes: Signal[list[bytes]], forgets: Callable[[], int]
    ) -> None:
        self._runs, self._desk, self._ledger = runs, runs.desk, runs.ledger
        self._replica, self._files, self.forgets = replica, files, forgets
        self.changes = Signal[None](replica.world)
        """Of the suite, its runs and the work under way."""
        changes.connect(self._follow)

    def routes(self) -> list[Route]:
        return [
            route(exam_api.NextEvalWork).to(self.next_work),
            route(exam_api.SaveDraft).to(self.save_draft),
            route(exam_api.Mark).to(self.mark),
            route(exam_api.ReportEvalFailure).to(self.report_failure),
            route(exam_api.AwaitEvalOrder).to(self.await_order),
            route(api.BeginExam).to(self.begin),
            route(api.HandInAnswers).to(self.take_answers),
            route(api.HandInGrades).to(self.take_grades),
        ]

    def next_work(self, model: str) -> Job[EvalWork]:
        runs, order = self._runs, self._desk.order
        if order and order.work == "draft" and not order.failure:
            forgets, material = self.forgets(), (yield from self._material())
            character, axioms, facts = ([each.text for each in passages] for passages in material)
            return EvalWork(material=SuiteMaterial(character, axioms, facts, forgets))
        if not runs.parts("model", {}):
            return EvalWork()
        if not ((order and order.work == "run") or runs.is_under_way("model")):
            due = yield from runs.due("model", model)
            if not due or due > runs.now:
                return EvalWork(due=due)
        self._files.check_writable(EVAL_RUNS)  # so that no run is paid for that could not be kept
        self._files.open(EVAL_RUNS)
        sitting = yield from runs.sitting("model", model)
        if keys := runs.still_to_ask("model", sitting.grades):
            question = (suite := self._ledger.suite).questions[keys[0]]
            return EvalWork(task=ExamTask(sitting.id, keys[0], question, criterion_of(question, suite.character)))
        yield from runs.finish("model", model, sitting.grades)
        return EvalWork(due=runs.now)

    def save_draft(self, questions: list[DraftedQuestion], forgets: int) -> Job[None]:
        order = self._desk.order
        if order and order.work == "draft":
            yield from self.write_suite(questions, lambda: self._desk.order == order and forgets == self.forgets())

    def write_suite(self, proposed: Sequence[DraftedQuestion], is_wanted: Callable[[], bool]) -> Job[None]:
        character, axioms, facts = yield from self._material()
        suite = drafted_suite(character, axioms, facts, proposed, self._runs.material.language, self._new_id)
        seen = {checksum(each) for each in (yield from self._runs.material.identity())}
        if not suite:
            raise UserError(NOTHING_TO_ASK)
        if is_wanted():
            self._files.open(EVAL_SUITE)  # an unread save is recorded now, so that history has it
            with self._replica.database.transaction():
                self._files.write(EVAL_SUITE, json_lines.appended(b"", suite))
                self._desk.put_seen(seen)
                self._desk.put_order(None)
                self._desk.put_sitting("model", None)
                self._desk.put_sitting("agent", None)

    def renew_suite(self) -> Job[None]:
        """It follows what has changed in the soul, or an accepted voice would be graded against the old one for good.

        What the owner has written, edited or deleted in the suite stays so.
        """
        material = self._runs.material
        material.require_character()
        character, axioms = (yield from material.character()), material.axioms()
        present = {checksum(each.text) for each in (*character, *axioms)}
        if problems := (suite := self._ledger.suite).problems:
            raise UserError(problems[0])
        listed = {checksum(each.expect) for each in suite.questions.values()}
        seen = listed if self._desk.seen is None else self._desk.seen

        def is_gone(each: SuiteQuestion) -> bool:
            return not material.is_in_place(each) if each.kind == "fact" else checksum(each.expect) in seen - present

        def new_in(lines: list[SourceLine]) -> list[SourceLine]:
            return [each for each in lines if checksum(each.text) not in seen | listed]

        gone = [key for key, each in suite.questions.items() if each.id and each.expect and is_gone(each)]
        lines, axioms = new_in(character[:CHARACTER_LINES_MAX]), new_in(axioms)[:AXIOMS_MAX]
        room = QUESTIONS_MAX - len(suite.questions) + len(gone)
        new = additions(lines, axioms, material.language, self._new_id)[:room]
        if suite.questions and (gone or new):
            self._files.edit(EVAL_SUITE, lambda old: json_lines.appended(without(old, gone), new))
        self._desk.put_seen(present)

    def mark(self, sitting: str, key: str, grade: int | None) -> Job[None]:
        return self._runs.mark("model", sitting, {key: grade})

    def report_failure(self, text: str) -> None:
        if (order := self._desk.order) and not order.failure:
            self._desk.put_order(replace(order, failure=text))

    def await_order(self, after: str) -> Job[str]:
        return wait_for(lambda: order.id if (order := self._desk.order) and order.id != after else None, self.changes)

    def begin(self, model: str) -> Job[ExamRound]:
        sitting = yield from self._runs.sitting("agent", model := self._checked(model))
        if keys := self._runs.still_to_ask("agent", sitting.grades):
            return ExamRound({key: self._ledger.suite.questions[key].ask for key in keys}, None)
        yield from self._runs.finish("agent", model, sitting.grades)
        return ExamRound({}, [each for each in self._ledger.runs() if each.method == "agent"][-1])

    def take_answers(self, model: str, answers: dict[str, str]) -> Job[dict[str, str]]:
        sitting = yield from self._runs.sitting("agent", self._checked(model))
        suite = self._require_asked(list(answers), sitting.grades)
        asked = {key: suite.questions[key] for key in answers}
        right = [key for key, each in asked.items() if is_plainly_right(each, answers[key][:ANSWER_LETTERS_MAX])]
        yield from self._runs.mark("agent", sitting.id, dict.fromkeys(right, TOP))
        return {key: criterion_of(each, suite.character) for key, each in asked.items() if key not in right}

    def take_grades(self, model: str, grades: dict[str, int]) -> Job[ExamRound]:
        if not all(0 <= grade <= TOP for grade in grades.values()):
            raise UserError("A grade is 0, 1 or 2. Correct it.")
        sitting = yield from self._runs.sitting("agent", self._checked(model))
        self._require_asked(list(grades), sitting.grades)
        yield from self._runs.mark("agent", sitting.id, dict(grades))
        return (yield from self.begin(model))

    def _checked(self, model: str) -> str:
        if not (0 < len(model := model.strip()) <= MODEL_LETTERS_MAX and model.isprintable()):
            raise UserError(f"A model's name has 1 to {MODEL_LETTERS_MAX} printable characters. Give yours.")
        if not self._runs.parts("agent", {}):
            raise UserError(NO_SUITE)
        return model

    def _require_asked(self, keys: list[str], grades: Grades) -> Suite:
        if unknown := set(keys) - set(self._runs.still_to_ask("agent", grades)):
            raise UserError(f"The question {min(unknown)!r:.40} is not open. Ask for the questions again.")
        return self._ledger.suite

    def _material(self) -> Job[tuple[list[SourceLine], list[SourceLine], list[SourceLine]]]:
        material = self._runs.material
        character, facts = (yield from material.character()), (yield from material.facts())
        return character[:CHARACTER_LINES_MAX], material.axioms()[:AXIOMS_MAX], facts

    def _new_id(self) -> str:
        return self._replica.world.entropy(NAME_HASH_BYTES).hex()

    def _follow(self, tags: list[bytes]) -> None:
        if any(self._replica.keys.tag(path) in tags for path in (DESK, EVAL_SUITE, EVAL_RUNS)):
            self.changes.send(None)
