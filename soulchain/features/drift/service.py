"""The owner's side of the evaluation."""

from collections import Counter
from contextlib import suppress

from soulchain.base.errors import UserError
from soulchain.base.jobs import Job
from soulchain.base.times import time_of
from soulchain.features.drift import api
from soulchain.features.drift.api import Evaluation
from soulchain.features.drift.ledger import Ledger
from soulchain.features.drift.suite import PART_OF
from soulchain.features.history.api import TakeSnapshot
from soulchain.rpc.request import Requester
from soulchain.rpc.router import Route, route
from soulchain.sync.files import Files
from soulchain.sync.replica.replica import Replica


class DriftService:
    def __init__(self, replica: Replica, files: Files, ask: Requester) -> None:
        self._world, self._ledger, self._ask = replica.world, Ledger(files), ask

    def routes(self) -> list[Route]:
        return [route(api.GetEvaluation).to(self.evaluation), route(api.KeepBeforeChange).to(self.keep_before)]

    def evaluation(self) -> Evaluation:
        suite = self._ledger.suite
        sizes = Counter(PART_OF[each.kind] for each in suite.questions.values() if each.ask)
        return Evaluation(dict(sizes), list(self._ledger.runs()), [], suite.problems)

    def keep_before(self, what: str) -> Job[None]:
        runs, now = list(self._ledger.runs()), time_of(self._world.clock_ms()).astimezone()
        scores = {str(each.part): each.score for run in runs[-1:] for each in run.scores}
        with suppress(UserError):  # this device skips files
            name = f"before-{what}-{now:%Y-%m-%d}-{self._world.entropy(2).hex()}"
            yield from self._ask(TakeSnapshot(name, f"Before a change of {what}.", "", scores))
