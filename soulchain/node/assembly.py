"""Putting a device together: its core, and each feature with the parts that it uses.

The daemon, a single command, the simulator and the tests all begin here. What `status` reports on and what a forget
must reach is made at once. Each other feature has a method that imports and makes it, which the router calls at its
first request. So a command pays only for what it uses, and a node holds only that in memory.
"""

from functools import cached_property, partial
from typing import TYPE_CHECKING, TypeVar

from soulchain.base.errors import UserError
from soulchain.base.jobs import Job
from soulchain.base.tasks import Errand
from soulchain.base.world import World
from soulchain.features.approvals.api import ProposalSource
from soulchain.features.approvals.service import ApprovalService
from soulchain.features.approvals.sources import AxiomChanges, ProposedFiles
from soulchain.features.companion.service import CompanionService
from soulchain.features.devices.other_words import OtherWords
from soulchain.features.devices.service import DeviceService, KeeperDeviceService
from soulchain.features.files.service import FileService
from soulchain.features.folders.service import FolderService
from soulchain.features.forget.preview import Preview
from soulchain.features.forget.service import ForgetService
from soulchain.features.graph.notices import GraphNotices
from soulchain.features.memory.waiting_turns import WaitingTurns
from soulchain.features.status.api import Reporter
from soulchain.features.status.service import StatusService, StatusSources
from soulchain.features.viewing.drafts import KeptDrafts
from soulchain.node.mind_assembly import MindAssembly
from soulchain.rpc.request import Request, name_of
from soulchain.rpc.router import Route, Router
from soulchain.rpc.wire import OTHER_RELEASE
from soulchain.sync import store_switch
from soulchain.sync.core import SyncCore
from soulchain.sync.interface import Core
from soulchain.sync.keeper import KeeperCore
from soulchain.sync.replica.handle import DocumentHandle
from soulchain.sync.store.database import Database
from soulchain.sync.store.secrets import ONLY_A_KEEPER, KeeperSecrets, Secrets

if TYPE_CHECKING:
    from soulchain.features.doctor.observer import Observer
    from soulchain.features.memory.indexer import Indexer
    from soulchain.features.phone.host import WebHost

T = TypeVar("T")

TURNS_AFTER_REQUEST = 4


def assemble(database: Database, secrets: Secrets | KeeperSecrets, world: World, soul_name: str) -> "Assembly":
    """A device, or with a keeper's secrets a keeper. The caller then gives a device its folder."""
    if isinstance(secrets, KeeperSecrets):
        return KeeperAssembly(KeeperCore(database, secrets, world), soul_name)
    return DeviceAssembly(SyncCore(database, secrets, world), soul_name)


class Assembly:
    reporter: Reporter
    other_words: OtherWords

    def __init__(self, core: Core, member: SyncCore | None, refusal: str) -> None:
        self.core = core
        self.member = member
        """The same core, if it holds the token."""
        self.router = Router(refusal)
        self.is_running = False
        self.observer: Observer | None = None
        self.companion: CompanionService | None = None
        self.web_host: WebHost | None = None
        self.router.add("soulchain.features.doctor.api", self._doctor)

    def require_member(self) -> SyncCore:
        if self.member is None:
            raise UserError(ONLY_A_KEEPER)
        return self.member

    def start_running(self) -> None:
        """From now on a node drives the core, and not a single command."""
        self.is_running = True

    def answer(self, request: Request[T]) -> Job[T]:
        if self.core.has_unsent:
            self.core.work()  # so that every part has heard of what was written before
        result = yield from self.router.answer(request)
        # What the request changed is first in line, so a few turns put it into the folder before we answer.
        for _ in range(TURNS_AFTER_REQUEST if self.core.has_unsent else 0):
            self.core.work()
            yield None
        return result

    def _doctor(self) -> list[Route]:
        from soulchain.features.doctor.service import DoctorService

        return DoctorService(lambda: self.observer).routes()


class KeeperAssembly(Assembly):
    def __init__(self, core: KeeperCore, soul_name: str) -> None:
        from soulchain.features.leaving.service import KeeperLeavingService
        from soulchain.features.status.keeper_service import KeeperStatusService

        super().__init__(core, None, ONLY_A_KEEPER)
        self.other_words = OtherWords(core, core.store, core.roster.members, is_keeper=True)
        status_service = KeeperStatusService(core, soul_name, lambda: self.is_running, self.other_words.problems)
        self.reporter = status_service
        self.router.add("soulchain.features.leaving.api", KeeperLeavingService(core).routes)
        self.router.add("soulchain.features.status.api", status_service.routes)
        self.router.add("soulchain.features.devices.api", KeeperDeviceService(core).routes)


class DeviceAssembly(Assembly):
    def __init__(self, core: SyncCore, soul_name: str) -> None:
        super().__init__(core, core, OTHER_RELEASE)
        self._core = core
        replica, add = core.replica, self.router.add
        file_service = FileService(
            replica, core.files, core.catalog, core.mounts, core.tracker, core.saves.guesses, core.catch_up
        )
        folder_service = FolderService(core)
        device_service = DeviceService(replica, core.peers, core.token, core.local_state)
        preview = Preview(replica, core.guard, core.mounts, core.selection, core.local_state)
        forget_service = ForgetService(replica, core.forgetting, preview, core.catalog, core.catch_up)
        self._mind = mind = MindAssembly(core, self.router, lambda: self.is_running)
        self.companion = mind.companion
        sources: list[ProposalSource] = [
            AxiomChanges(replica, core.guard),
            ProposedFiles(replica, core.files, core.tracker),
            forget_service,
            mind.personality_proposals,
        ]
        self._waiting_turns = WaitingTurns(core.local_state)
        core.tasks.add(self._waiting_turns)
        core.forgetting.local_erasers.append(self._waiting_turns.erase)
        self._drafts = KeptDrafts(core.local_state)
        core.forgetting.local_erasers.append(self._drafts.erase)
        blockers = [core.peers.problems]
        local_sources: list[ProposalSource] = []
        if predecessor := store_switch.predecessor_of(core.local_state):
            from soulchain.features.rotation.migration import Migration

            core.tasks.add(migration := Migration(core, predecessor))
            local_sources.append(migration)
            blockers.append(migration.blockers)
        self._approval_service = ApprovalService(
            sources, local_sources, core.settings, core.catch_up, mind.keep_snapshot_before
        )
        self.other_words = OtherWords(core, core.store, core.roster.others, is_keeper=False)
        core.tracker.remark, graph_notices = _remark_on_date, GraphNotices(replica)
        contributions = StatusSources(
            is_running=lambda: self.is_running,
            devices=device_service.devices,
            folders=folder_service.folders,
            conflicts=file_service.conflicts,
            proposals=self._approval_service.proposals,
            blockers=lambda: [text for ask in blockers for text in ask()],
            refusals=lambda: core.peers.compatibility.refusals() + self.other_words.problems(),
            problems=lambda: device_service.problems() + mind.problems(),
            notices=lambda: self.other_words.notices() + mind.notices(),
            file_notices=lambda: [*graph_notices.all(), *core.tracker.remarks()],
        )
        self.reporter = status_service = StatusService(core, soul_name, contributions)

        add("soulchain.features.status.api", status_service.routes)
        add("soulchain.features.files.api", file_service.routes)
        add("soulchain.features.folders.api", folder_service.routes)
        add("soulchain.features.devices.api", device_service.routes)
        add("soulchain.features.leaving.api", self._leaving)
        add("soulchain.features.forget.api", forget_service.routes)
        add("soulchain.features.approvals.api", self._approvals)
        add("soulchain.features.ignored.api", self._ignored)
        add("soulchain.features.graph.api", self._graph)
        add("soulchain.features.bundles.api", self._bundles)
        add("soulchain.features.pinning.api", self._pinning)
        add("soulchain.features.skipping.api", self._skipping)
        add("soulchain.features.history.api", self._history)
        add("soulchain.features.memory.api", self._memory)
        add("soulchain.features.archives.api", self._archives)
        add("soulchain.features.verify.api", self._verify)
        add("soulchain.features.viewing.api", self._viewing)
        add("soulchain.features.phone.api", self._phone)

    def start_running(self) -> None:
        from soulchain.features.chat.owner import Whereabouts
        from soulchain.features.heartbeat.task import Heartbeat

        super().start_running()
        core = self._core
        heartbeat = Heartbeat(
            core.replica,
            core.files,
            core.settings,
            self.reporter.status,
            self._mind.is_upkeep_on,
            lambda: Whereabouts(core.replica).hours,
            self.router.answer,
        )
        core.tasks.add(Errand(heartbeat.run, core.world))
        self._mind.start_running()
        if core.derived.head():
            self._keep_index_ready()

    def _keep_index_ready(self) -> None:
        """On a device that has been asked before. Later, loading would take turns with the scan."""
        from soulchain.features.memory.api import PrepareRecall

        core = self._core
        self.router.find(name_of(PrepareRecall))
        try:
            self._indexer.load()
        except Exception as error:  # noqa: BLE001 (a node syncs without its index)
            core.world.on_bug("Loading the search index", error)
        core.tasks.add(Errand(lambda: self.router.answer(PrepareRecall()), core.world))

    def _leaving(self) -> list[Route]:
        from soulchain.features.leaving.service import LeavingService

        return LeavingService(self._core).routes()

    def _approvals(self) -> list[Route]:
        from soulchain.features.approvals.guarding import GuardingService

        core = self._core
        return self._approval_service.routes() + GuardingService(core.replica, core.files, core.catalog).routes()

    def _ignored(self) -> list[Route]:
        from soulchain.features.ignored.service import IgnoredService

        return IgnoredService(self._core.ignoring).routes()

    def _graph(self) -> list[Route]:
        from soulchain.features.graph.service import GraphService

        return GraphService(self._core.files).routes()

    def _bundles(self) -> list[Route]:
        from soulchain.features.bundles.service import BundleService

        core = self._core
        return BundleService(core.replica, core.peers, core.selection, core.count_as_sync).routes()

    def _pinning(self) -> list[Route]:
        from soulchain.features.pinning.service import PinningService

        return PinningService(self._core.local_state).routes()

    def _skipping(self) -> list[Route]:
        from soulchain.features.skipping.service import SkippingService

        return SkippingService(self._core, lambda: self.is_running).routes()

    def _history(self) -> list[Route]:
        from soulchain.features.history.lineage import LineageService
        from soulchain.features.history.past import Past
        from soulchain.features.history.service import HistoryService
        from soulchain.features.history.snapshot_service import SnapshotService

        core = self._core
        past = Past(core.replica, core.files, core.catalog)
        return [
            *HistoryService(core.replica, core.files, core.bulk, past).routes(),
            *SnapshotService(core.replica, core.catalog, past, core.selection, core.catch_up).routes(),
            *LineageService(core.replica, core.files, core.catalog, past, core.local_state).routes(),
        ]

    @cached_property
    def _indexer(self) -> "Indexer":
        from soulchain.features.memory.indexer import Indexer

        core = self._core
        return Indexer(core.replica, core.files, core.ignoring, core.changes, core.derived)

    def _memory(self) -> list[Route]:
        from soulchain.features.learning.api import ListSuccessors
        from soulchain.features.memory.activation import Activation
        from soulchain.features.memory.service import MemoryService
        from soulchain.features.memory.turns import TurnService

        core = self._core
        indexer = self._indexer
        activation = Activation(core.replica, core.changes, indexer)
        service = MemoryService(
            core.replica, core.files, core.bulk, indexer, activation, core.tasks, core.local_state,
            self._mind.psyche_store, partial(self.router.answer, ListSuccessors()),
        )  # fmt: skip
        return service.routes() + TurnService(self._waiting_turns, service.observe).routes()

    def _archives(self) -> list[Route]:
        from soulchain.features.archives.service import ArchiveService

        core = self._core
        return ArchiveService(core.replica, core.files, core.catalog, core.bulk, self.router.answer).routes()

    def _verify(self) -> list[Route]:
        from soulchain.features.verify.service import VerifyService

        return VerifyService(self._core, lambda: self.is_running).routes()

    def _viewing(self) -> list[Route]:
        from soulchain.features.viewing.service import ViewingService

        return ViewingService(self._core, self._drafts).routes()

    def _phone(self) -> list[Route]:
        from soulchain.features.phone.saved import Saved
        from soulchain.features.phone.service import PhoneService

        return PhoneService(Saved(self._core.local_state, self._core.roster), lambda: self.web_host).routes()


def _remark_on_date(handle: DocumentHandle) -> str:
    from soulchain.features.memory.notices import remark_on_date

    return remark_on_date(handle)
