"""The part of a device's assembly that serves the companion: its conversation, and all that it learns, thinks and does.

Most of it is imported only when it is first asked, so that a node without a model stays small.
"""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, Literal

from soulchain.base.jobs import Job, finish
from soulchain.base.tasks import Errand
from soulchain.features.chat.owner import Whereabouts
from soulchain.features.companion.service import CompanionService
from soulchain.features.drift import watching
from soulchain.features.psyche.proposals import PersonalityProposals
from soulchain.features.psyche.store import PsycheStore
from soulchain.features.upkeep import switch
from soulchain.rpc.router import Route, Router
from soulchain.sync.core import SyncCore

if TYPE_CHECKING:
    from soulchain.features.activity.service import ActivityService
    from soulchain.features.chat.conversation import Conversation
    from soulchain.features.drift.service import DriftService
    from soulchain.features.tasks.book import TaskBook


class MindAssembly:
    def __init__(self, core: SyncCore, router: Router, is_running: Callable[[], bool]) -> None:
        self._core, self._ask, self._is_running = core, router.answer, is_running
        replica, add = core.replica, router.add
        self.psyche_store = PsycheStore(replica, core.files, core.guard, core.peers)
        self.personality_proposals = PersonalityProposals(replica, self.psyche_store, self._ask)
        self.companion = CompanionService(
            replica, core.local_state, core.leases, core.broadcasts, core.changes, core.emit, self._with_messenger
        )
        add("soulchain.features.activity.api", lambda: self._activity.routes())
        add("soulchain.features.companion.api", self.companion.routes)
        add("soulchain.features.spending.api", self._spending)
        add("soulchain.features.chat.api", self._chat)
        add("soulchain.features.chat.turn_api", self._turns)
        add("soulchain.features.thoughts.api", lambda: self._thought_routes)
        add("soulchain.features.thoughts.cycle_api", lambda: self._thought_routes)
        add("soulchain.features.drift.api", lambda: self._drift.routes())
        add("soulchain.features.drift.exam_api", lambda: self._drift.routes())
        add("soulchain.features.correction.api", self._correction)
        add("soulchain.features.learning.api", self._learning)
        add("soulchain.features.psyche.api", self._psyche)
        add("soulchain.features.health.api", self._health)
        add("soulchain.features.founding.api", self._founding)
        add("soulchain.features.channels.api", self._channels)
        add("soulchain.features.upkeep.api", self._upkeep)
        add("soulchain.features.tasks.api", self._tasks)
        add("soulchain.features.tasks.work_api", self._task_work)

    def start_running(self) -> None:
        core = self._core
        self._activity.follow(core.events)
        core.tasks.add(Errand(self.companion.seniority.run, core.world))
        core.tasks.add(Errand(Whereabouts(core.replica).offer_zone, core.world))
        core.tasks.add(Errand(lambda: watching.watch(core.replica, self._ask), core.world))

    def problems(self) -> list[str]:
        return self.companion.problems() + self.psyche_store.problems()

    def notices(self) -> list[str]:
        return self._drift.notices() if watching.has_had_suite(self._core.replica) else []

    def is_upkeep_on(self) -> bool:
        return switch.is_on(self._core.settings, self.companion.thinking())

    def keep_snapshot_before(self, change: Literal["axioms", "personality"]) -> Job[None]:
        return self._drift.keep_before(change)

    @cached_property
    def _activity(self) -> "ActivityService":
        from soulchain.features.activity.service import ActivityService

        core = self._core
        return ActivityService(core.world, core.roster, core.broadcasts.sender.device, core.forgetting.book)

    @cached_property
    def _conversation(self) -> "Conversation":
        from soulchain.features.chat.conversation import Conversation
        from soulchain.features.chat.log import ConversationLog

        core = self._core
        log = ConversationLog(core.replica, core.files, core.catalog)
        return Conversation(core.replica, log, core.leases, core.broadcasts, core.changes, self._ask)

    def _with_messenger(self) -> set[str]:
        from soulchain.features.channels.api import ListChannels

        return {name for each in finish(self._ask(ListChannels())) for name in each.accounts}

    def _spending(self) -> list[Route]:
        from soulchain.features.spending.service import SpendingService

        core, device = self._core, self._core.broadcasts.sender.device
        return SpendingService(core.files, core.catalog, core.roster, device, self._ask).routes()

    def _chat(self) -> list[Route]:
        from soulchain.features.chat.outbox import OutboxService
        from soulchain.features.chat.service import ChatService
        from soulchain.features.memory.masking import mask

        core, conversation = self._core, self._conversation
        service = ChatService(
            conversation, core.files, core.roster, core.leases, core.forgetting, mask, self._is_running
        )
        return service.routes() + OutboxService(conversation, core.leases, self._ask).routes()

    def _turns(self) -> list[Route]:
        from soulchain.features.chat.turns import ThinkerService
        from soulchain.features.memory.masking import mask

        core = self._core
        return ThinkerService(self._conversation, core.files, core.leases, core.forgetting, mask).routes()

    @cached_property
    def _drift(self) -> "DriftService":
        from soulchain.features.drift.exam_service import ExamService
        from soulchain.features.drift.runs import Runs
        from soulchain.features.drift.service import DriftService

        core, ask = self._core, self._ask
        runs = Runs(core.replica, core.files, core.catalog, ask)
        exams = ExamService(runs, core.replica, core.files, core.changes, lambda: len(core.forgetting.book.rules))
        return DriftService(runs, exams, core.replica, core.files, ask, self._is_running, self.companion.command_for)

    def _correction(self) -> list[Route]:
        from soulchain.features.correction.service import CorrectionService

        return CorrectionService(self._core.files, self._ask).routes()

    @cached_property
    def _thought_routes(self) -> list[Route]:
        from soulchain.features.memory.masking import mask
        from soulchain.features.memory.words import Analyzer
        from soulchain.features.thoughts.cycle import CycleService
        from soulchain.features.thoughts.evidence import EvidenceService
        from soulchain.features.thoughts.feedback import FeedbackService
        from soulchain.features.thoughts.journal import ThoughtJournal
        from soulchain.features.thoughts.outlook import Lookout
        from soulchain.features.thoughts.promises import PromiseService
        from soulchain.features.thoughts.service import ThoughtService

        core, ask = self._core, self._ask
        journal = ThoughtJournal(core.replica, core.files, core.catalog)
        lookout = Lookout(journal, core.leases, core.forgetting, ask, lambda: Analyzer("en").content_terms)
        return [
            *ThoughtService(lookout, ask).routes(),
            *CycleService(lookout, journal, ask, mask).routes(),
            *FeedbackService(journal, ask).routes(),
            *EvidenceService(lookout, journal, mask).routes(),
            *PromiseService(journal, core.leases, core.changes, ask, mask).routes(),
        ]

    def _learning(self) -> list[Route]:
        from soulchain.features.learning.notebook import Notebook
        from soulchain.features.learning.service import LearningService

        core = self._core
        return LearningService(Notebook(core.replica, core.files, core.catalog, core.forgetting, core.leases)).routes()

    def _psyche(self) -> list[Route]:
        from soulchain.features.psyche.service import PsycheService

        return PsycheService(self.psyche_store, self.personality_proposals, self._ask).routes()

    def _health(self) -> list[Route]:
        from soulchain.features.health.service import HealthService

        return HealthService(self._core.world, self._ask).routes()

    def _founding(self) -> list[Route]:
        from soulchain.features.founding.service import FoundingService
        from soulchain.node.starter_seed import is_starter_seed

        return FoundingService(self._core, is_starter_seed).routes()

    def _channels(self) -> list[Route]:
        from soulchain.features.channels.service import ChannelService

        return ChannelService(self._core.replica, self._core.roster, self._core.local_state).routes()

    @cached_property
    def _task_book(self) -> "TaskBook":
        from soulchain.features.tasks.book import TaskBook

        return TaskBook(self._core.replica, self._core.files, self._core.catalog, self._core.changes)

    def _tasks(self) -> list[Route]:
        from soulchain.features.memory.masking import mask
        from soulchain.features.tasks.service import TaskService

        core, device = self._core, self._core.broadcasts.sender.device
        return TaskService(
            self._task_book, core.local_state, core.leases, device, mask, self._is_running, self._ask
        ).routes()

    def _task_work(self) -> list[Route]:
        from soulchain.features.memory.masking import mask
        from soulchain.features.tasks.work import WorkService

        core, device = self._core, self._core.broadcasts.sender.device
        return WorkService(self._task_book, core.local_state, core.forgetting, device, mask, self._ask).routes()

    def _upkeep(self) -> list[Route]:
        from soulchain.features.upkeep.service import UpkeepService

        core, owner = self._core, Whereabouts(self._core.replica)
        parts = core.replica, core.files, core.catalog, core.settings, core.forgetting
        return UpkeepService(*parts, self.companion.thinking, lambda: owner.hours.tzinfo, self._ask).routes()
