"""The suite that shows drift (docs/guides/drift.md). It concerns the main folder."""

from soulchain.features.drift import api
from soulchain.features.drift.api import EvalRun, Evaluation, ExamRound
from soulchain.features.history.api import Difference
from soulchain.rpc.caller import Caller


class DriftMethods(Caller):
    def evaluation(self) -> Evaluation:
        return self._ask(api.GetEvaluation())

    def draft_suite(self, *, plain: bool = False, replace: bool = False) -> Evaluation:
        """With the model of the device that thinks. It is plain by itself where no device has one."""
        return self._ask(api.DraftSuite(bool(plain), bool(replace)))

    def run_suite(self, *, plain: bool = False) -> EvalRun:
        """Waits for the run, which takes minutes with a model."""
        return self._ask(api.RunSuite(bool(plain)))

    def accept_baseline(self) -> None:
        """End any alert. The suite follows what has changed in the soul, and the next run is the new baseline."""
        self._ask(api.AcceptBaseline())

    def roll_back_drift(self, *, preview: bool = False) -> list[Difference]:
        """Undo the changes that an alert suspects, those of the axioms too."""
        return self._ask(api.RollBack(bool(preview)))

    def exam_questions(self, model: str) -> ExamRound:
        """For an agent that takes the suite itself. `model` names the model that it runs on."""
        return self._ask(api.BeginExam(model))

    def exam_answers(self, model: str, answers: dict[str, str]) -> dict[str, str]:
        """Gives the criterion for each answer that is still to be graded."""
        return self._ask(api.HandInAnswers(model, answers))

    def exam_grades(self, model: str, grades: dict[str, int]) -> ExamRound:
        return self._ask(api.HandInGrades(model, grades))
