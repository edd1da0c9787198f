"""`Soul` for programs that use asyncio or trio (docs/reference/api.md, "Async")."""

from collections.abc import AsyncIterator, Awaitable, Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import asynccontextmanager
from functools import partial, wraps
from typing import Concatenate, ParamSpec, Self, TypeVar

import anyio
from anyio import to_thread

from soulchain.base.events import Event
from soulchain.base.jobs import Progress
from soulchain.base.paths import Location
from soulchain.client.soul import Soul
from soulchain.features.chat.api import ReplyState
from soulchain.rpc.cancellation import Cancellation

P = ParamSpec("P")
T = TypeVar("T")


async def cancellable(call: Callable[[], T]) -> T:
    """Waits on a thread. Cancelling the task also stops the node's work on the call."""
    cancellation = Cancellation()
    try:
        with cancellation.applied():
            return await to_thread.run_sync(call, abandon_on_cancel=True, limiter=anyio.CapacityLimiter(1))
    except anyio.get_cancelled_exc_class():
        cancellation.cancel()
        raise


async def _opened(open_soul: Callable[[], Soul]) -> Soul:
    """Opening cannot be interrupted. If the task is cancelled, the soul is closed, or its store would stay locked."""
    executor = ThreadPoolExecutor(1)
    opening = executor.submit(open_soul)
    try:
        return await cancellable(opening.result)
    except anyio.get_cancelled_exc_class():
        executor.submit(_close_unwanted, opening)
        raise
    finally:
        executor.shutdown(wait=False)


def _close_unwanted(opening: Future[Soul]) -> None:
    if opening.exception() is None:
        opening.result().close()


def _awaitable(method: Callable[Concatenate[Soul, P], T]) -> Callable[Concatenate["AsyncSoul", P], Awaitable[T]]:
    async def call(self: "AsyncSoul", /, *args: P.args, **kwargs: P.kwargs) -> T:
        return await cancellable(partial(method, self._soul, *args, **kwargs))

    wraps(method)(call)
    return call


class AsyncSoul:
    """Each method is that of `Soul`, to be awaited. Where a node is running, calls run side by side."""

    def __init__(self, soul: Soul) -> None:
        """Takes over an open `Soul`, such as one from `Soul.init`."""
        self._soul = soul

    @classmethod
    @asynccontextmanager
    async def open(
        cls,
        name: str | None = None,
        *,
        home: Location | None = None,
        progress: Progress | None = None,
        hurry: bool = False,
        folder: str | None = None,
    ) -> AsyncIterator[Self]:
        """Use it with `async with`. `progress` is called on another thread."""
        soul = await _opened(partial(Soul.open, name, home=home, progress=progress, hurry=hurry, folder=folder))
        async with cls(soul) as opened:
            yield opened

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.close()

    async def close(self) -> None:
        with anyio.CancelScope(shield=True):
            await to_thread.run_sync(self._soul.close)

    async def events(self, timeout_s: float | None = None) -> AsyncIterator[Event]:
        """What the running node does, from the start of the loop until it has been quiet for `timeout_s`."""
        events = await cancellable(partial(self._soul.events, timeout_s))
        while event := await cancellable(lambda: next(events, None)):
            yield event

    async def follow_reply(self, message: str, timeout_s: float | None = None) -> AsyncIterator[ReplyState]:
        states = self._soul.follow_reply(message, timeout_s)
        while state := await cancellable(lambda: next(states, None)):
            yield state

    async def fork(
        self,
        name: str,
        folder: Location,
        *,
        snapshot: str | None = None,
        tiers: Sequence[str] | None = None,
        home: Location | None = None,
    ) -> Self:
        fork = partial(self._soul.fork, name, folder, snapshot=snapshot, tiers=tiers, home=home)
        return type(self)(await _opened(fork))

    async def pull(self, parent: "AsyncSoul") -> list[str]:
        return await cancellable(partial(self._soul.pull, parent._soul))

    token = _awaitable(Soul.token)
    status = _awaitable(Soul.status)

    files = _awaitable(Soul.files)
    read = _awaitable(Soul.read)
    read_versioned = _awaitable(Soul.read_versioned)
    write = _awaitable(Soul.write)
    delete = _awaitable(Soul.delete)
    undo = _awaitable(Soul.undo)
    conflicts = _awaitable(Soul.conflicts)
    conflict_version = _awaitable(Soul.conflict_version)
    resolve = _awaitable(Soul.resolve)
    held_deletions = _awaitable(Soul.held_deletions)
    confirm_deletions = _awaitable(Soul.confirm_deletions)
    restore_deletions = _awaitable(Soul.restore_deletions)

    devices = _awaitable(Soul.devices)
    invitation = _awaitable(Soul.invitation)
    keeper_credential = _awaitable(Soul.keeper_credential)
    keepers = _awaitable(Soul.keepers)
    usage = _awaitable(Soul.usage)
    set_quota = _awaitable(Soul.set_quota)
    rename_device = _awaitable(Soul.rename_device)
    retire_device = _awaitable(Soul.retire_device)
    retired_devices = _awaitable(Soul.retired_devices)

    folders = _awaitable(Soul.folders)
    add_folder = _awaitable(Soul.add_folder)
    attach_folder = _awaitable(Soul.attach_folder)
    detach_folder = _awaitable(Soul.detach_folder)
    remove_folder = _awaitable(Soul.remove_folder)
    use_folder = _awaitable(Soul.use_folder)
    ignored = _awaitable(Soul.ignored)
    health = _awaitable(Soul.health)
    psyche = _awaitable(Soul.psyche)
    set_personality = _awaitable(Soul.set_personality)
    propose_personality = _awaitable(Soul.propose_personality)
    channels = _awaitable(Soul.channels)
    pair_channel = _awaitable(Soul.pair_channel)
    remove_channel = _awaitable(Soul.remove_channel)
    skip = _awaitable(Soul.skip)
    unskip = _awaitable(Soul.unskip)
    skipped = _awaitable(Soul.skipped)
    fetch = _awaitable(Soul.fetch)
    fetch_snapshot = _awaitable(Soul.fetch_snapshot)
    give_up_fetching = _awaitable(Soul.give_up_fetching)

    log = _awaitable(Soul.log)
    blame = _awaitable(Soul.blame)
    diff = _awaitable(Soul.diff)
    read_at = _awaitable(Soul.read_at)
    restore = _awaitable(Soul.restore)
    snapshot = _awaitable(Soul.snapshot)
    snapshots = _awaitable(Soul.snapshots)
    delete_snapshot = _awaitable(Soul.delete_snapshot)
    lineage = _awaitable(Soul.lineage)

    forget = _awaitable(Soul.forget)
    propose_forget = _awaitable(Soul.propose_forget)
    audit = _awaitable(Soul.audit)

    proposals = _awaitable(Soul.proposals)
    proposal_diff = _awaitable(Soul.proposal_diff)
    approve = _awaitable(Soul.approve)
    reject = _awaitable(Soul.reject)
    guarded = _awaitable(Soul.guarded)
    guard = _awaitable(Soul.guard)
    unguard = _awaitable(Soul.unguard)
    settings = _awaitable(Soul.settings)
    configure = _awaitable(Soul.configure)
    freeze = _awaitable(Soul.freeze)
    thaw = _awaitable(Soul.thaw)

    remember = _awaitable(Soul.remember)
    observe = _awaitable(Soul.observe)
    recall = _awaitable(Soul.recall)
    about = _awaitable(Soul.about)
    learn = _awaitable(Soul.learn)
    correct_belief = _awaitable(Soul.correct_belief)
    withdraw_belief = _awaitable(Soul.withdraw_belief)
    context = _awaitable(Soul.context)
    consolidate = _awaitable(Soul.consolidate)
    seed_material = _awaitable(Soul.seed_material)
    rewrite_seed = _awaitable(Soul.rewrite_seed)
    embeddings = _awaitable(Soul.embeddings)
    enable_embeddings = _awaitable(Soul.enable_embeddings)
    disable_embeddings = _awaitable(Soul.disable_embeddings)

    say = _awaitable(Soul.say)
    chat = _awaitable(Soul.chat)
    conversation = _awaitable(Soul.conversation)
    explain = _awaitable(Soul.explain)
    stop_answer = _awaitable(Soul.stop_answer)
    decide_tool = _awaitable(Soul.decide_tool)

    activity = _awaitable(Soul.activity)
    thoughts = _awaitable(Soul.thoughts)
    give_feedback = _awaitable(Soul.give_feedback)
    remind = _awaitable(Soul.remind)
    cancel_reminder = _awaitable(Soul.cancel_reminder)

    use_model = _awaitable(Soul.use_model)
    drop_model = _awaitable(Soul.drop_model)
    model_setup = _awaitable(Soul.model_setup)
    thinking = _awaitable(Soul.thinking)
    prefer_device = _awaitable(Soul.prefer_device)

    graph = _awaitable(Soul.graph)
    namesakes = _awaitable(Soul.namesakes)
    add_entities = _awaitable(Soul.add_entities)
    add_relations = _awaitable(Soul.add_relations)
    add_observations = _awaitable(Soul.add_observations)
    delete_entities = _awaitable(Soul.delete_entities)
    delete_relations = _awaitable(Soul.delete_relations)
    delete_observations = _awaitable(Soul.delete_observations)

    start_task = _awaitable(Soul.start_task)
    tasks = _awaitable(Soul.tasks)
    task = _awaitable(Soul.task)
    cancel_task = _awaitable(Soul.cancel_task)
    decide_step = _awaitable(Soul.decide_step)
    task_folders = _awaitable(Soul.task_folders)
    allow_task_folder = _awaitable(Soul.allow_task_folder)
    revoke_task_folder = _awaitable(Soul.revoke_task_folder)
    tool_servers = _awaitable(Soul.tool_servers)
    set_tool_server = _awaitable(Soul.set_tool_server)
    speech_model = _awaitable(Soul.speech_model)
    set_speech_model = _awaitable(Soul.set_speech_model)

    evaluation = _awaitable(Soul.evaluation)
    draft_suite = _awaitable(Soul.draft_suite)
    run_suite = _awaitable(Soul.run_suite)
    accept_baseline = _awaitable(Soul.accept_baseline)
    roll_back_drift = _awaitable(Soul.roll_back_drift)
    exam_questions = _awaitable(Soul.exam_questions)
    exam_answers = _awaitable(Soul.exam_answers)
    exam_grades = _awaitable(Soul.exam_grades)
    check_draft = _awaitable(Soul.check_draft)

    import_archive = _awaitable(Soul.import_archive)
    export_archive = _awaitable(Soul.export_archive)

    create_bundle = _awaitable(Soul.create_bundle)
    apply_bundle = _awaitable(Soul.apply_bundle)
    set_pinning = _awaitable(Soul.set_pinning)
    pin_bundle = _awaitable(Soul.pin_bundle)
    pinned_bundles = _awaitable(Soul.pinned_bundles)
    unpin_bundle = _awaitable(Soul.unpin_bundle)

    verify = _awaitable(Soul.verify)
