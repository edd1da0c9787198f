"""Taking the measurements. Each is of a bounded sample, and is asked of the feature that it concerns."""

from soulchain.base.jobs import Job
from soulchain.base.soul_paths import MAIN
from soulchain.base.times import time_of
from soulchain.base.world import World
from soulchain.features.archives.api import TryExport
from soulchain.features.devices.api import ListDevices, ListKeepers
from soulchain.features.drift.api import GetEvaluation
from soulchain.features.health import api, scoring
from soulchain.features.health.api import SoulHealth
from soulchain.features.health.ways import IN_A_TERMINAL, IN_THE_APP
from soulchain.features.history.api import ListSnapshots
from soulchain.features.learning.api import ListRemarks
from soulchain.features.memory.api import ProbeRecall
from soulchain.features.psyche.api import GetPsyche
from soulchain.rpc.request import Requester
from soulchain.rpc.router import Route, route

LINES_ASKED = 40
REMARKS_READ = 200
FELT_ASKED = 20
FELT_FROM = 0.3
MEMORIES_EXPORTED = 200


class HealthService:
    def __init__(self, world: World, ask: Requester) -> None:
        self._world, self._ask = world, ask

    def routes(self) -> list[Route]:
        return [route(api.GetHealth).to(self.health)]

    def health(self, folder: str, is_for_the_app: bool) -> Job[SoulHealth]:
        ask, now = self._ask, time_of(self._world.clock_ms())
        ways = IN_THE_APP if is_for_the_app else IN_A_TERMINAL
        psyche = yield from ask(GetPsyche(folder))
        evaluation = (yield from ask(GetEvaluation())) if folder == MAIN else None
        remarks = (yield from ask(ListRemarks(REMARKS_READ))) if folder == MAIN else []
        felt = [each.text for each in reversed(remarks) if abs(each.valence) >= FELT_FROM]
        devices, keepers = (yield from ask(ListDevices())), (yield from ask(ListKeepers()))
        dimensions = [
            scoring.memory((yield from ask(ProbeRecall(folder, LINES_ASKED, texts=None))), ways),
            scoring.emotion((yield from ask(ProbeRecall(folder, FELT_ASKED, felt))), len(remarks), ways),
            scoring.personality(psyche, evaluation, now, ways),
            scoring.bond(psyche, ways),
            scoring.self_model(psyche, ways),
            scoring.continuity(devices, keepers, (yield from ask(ListSnapshots())), evaluation, now, ways),
            scoring.portability((yield from ask(TryExport(folder, MEMORIES_EXPORTED))), ways),
        ]
        return SoulHealth(scoring.total_of(dimensions), dimensions)
