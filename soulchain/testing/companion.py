"""The real mind on a simulated device, with a scripted model (docs/internals/simulator.md, "The companion")."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import ExitStack
from datetime import datetime
from functools import partial
from typing import TypeVar

from soulchain.base.errors import UserError
from soulchain.base.jobs import Done, Job, Paused, take_turn
from soulchain.base.times import time_of
from soulchain.companion.mind.events import MindEvent
from soulchain.companion.mind.model import Completion, ModelError, OnText, Prompt, ToolCall
from soulchain.companion.mind.ports import Bench, Body, Ears, Faculties, Tool, Toolbox, Workshop
from soulchain.companion.mind.routine import ROUTINE
from soulchain.companion.mind.thinker import Thinker
from soulchain.companion.tools.own import OwnTools
from soulchain.features.companion.api import ModelSetup, SetModel
from soulchain.features.tasks.api import TaskFolder
from soulchain.rpc.request import Request, checked
from soulchain.testing import coroutines
from soulchain.testing.base_device import BaseDevice
from soulchain.testing.coroutines import Fiber, Wake
from soulchain.testing.process import Process
from soulchain.testing.timeline import Timeline

T = TypeVar("T")

REQUEST_S = 0.0005
RESTART_S = 1.0

Script = Callable[[Prompt], str | Completion | ModelError]


class ScriptedModel:
    """A `Model` that says what its script gives, a word at a time."""

    def __init__(self, timeline: Timeline, script: Script, context_tokens: int = 8192) -> None:
        self.name, self.context_tokens, self.script = "scripted:model", context_tokens, script
        self.prompts: list[Prompt] = []
        self.word_s = 0.05
        self._timeline = timeline

    async def complete(self, prompt: Prompt, on_text: OnText) -> Completion:
        self.prompts.append(prompt)
        await coroutines.sleep(self._timeline, self.word_s)
        if isinstance(said := self.script(prompt), ModelError):
            raise said
        done = Completion(said) if isinstance(said, str) else said
        for number, word in enumerate(done.text.split(" ")):
            await on_text(f" {word}" if number else word)
            await coroutines.sleep(self._timeline, self.word_s)
        return done


class SimulatedCompanion:
    """What the node's child process is on a real device. It starts with the node, and ends with it."""

    def __init__(
        self, device: BaseDevice, script: Script, *, context_tokens: int = 8192, daily_tokens: int | None = None
    ) -> None:
        self.device = device
        self.model = ScriptedModel(device.timeline, script, context_tokens)
        self.toolbox: Toolbox = _NoTools()
        """What stands for its MCP servers."""
        self.has_own_tools = True
        self.workshop: Workshop = _NoWorkshop()
        self.ears: Ears = _NoEars()
        self.events: list[MindEvent] = []
        self.routine = dict(ROUTINE)
        """Its chores by name, from its next start on."""
        self.parts: list[Callable[[Body], Awaitable[object]]] = [self._think]
        """What it runs, from its next start on."""
        self.on_step: Callable[[], None] = lambda: None
        """Called before each request to the node, and after it. It may kill the companion or the node."""
        self._fibers: list[Fiber] = []
        device.call(SetModel(ModelSetup("scripted", "model", daily_tokens=daily_tokens)))
        device.on_start.append(self._start_with_node)
        self._start_with_node()

    def crash(self) -> None:
        """Kill it alone. The node starts it again."""
        if self._fibers and (process := self.device.process):
            self.device.timeline.note(self.device.name, "loses its companion")
            self._end()
            self._start_soon(process)

    def _start_with_node(self) -> None:
        if process := self.device.process:
            process.on_end.append(lambda has_power: self._end())
            self._start_soon(process)

    def _start_soon(self, process: Process) -> None:
        def start() -> None:
            if process.is_alive:
                body = _SimulatedBody(timeline, process, lambda: self.on_step())
                self._fibers = [Fiber(timeline, partial(part, body)) for part in self.parts]

        timeline = self.device.timeline
        timeline.at(timeline.now_s + RESTART_S, start)

    def _end(self) -> None:
        fibers, self._fibers = self._fibers, []
        for fiber in fibers:
            fiber.cancel()

    async def _think(self, body: Body) -> None:
        toolbox = OwnTools(body, self.toolbox) if self.has_own_tools else self.toolbox
        faculties = Faculties(body, self.model, toolbox, self.ears, self.events.append, self.workshop)
        await Thinker(faculties, self.routine).run()


class _SimulatedBody:
    def __init__(self, timeline: Timeline, process: Process, on_step: Callable[[], None]) -> None:
        self._timeline, self._process, self._on_step = timeline, process, on_step

    async def ask(self, request: Request[T]) -> T:
        await self._step()
        job = self._process.assembly.answer(checked(request))
        try:
            while isinstance(turn := await self._turn_of(job), Paused):
                await self._wait(turn)
        finally:
            job.close()
            self._process.wake()
        await self._step()
        return turn.result

    async def sleep(self, seconds: float) -> None:
        await coroutines.sleep(self._timeline, seconds)

    async def race(self, *rivals: Callable[[], Awaitable[T]]) -> T:
        return await coroutines.race(self._timeline, *rivals)

    def now(self) -> datetime:
        return time_of(self._process.assembly.require_member().world.clock_ms()).astimezone()

    async def _step(self) -> None:
        self._on_step()
        await self.sleep(REQUEST_S)

    async def _turn_of(self, job: Job[T]) -> Paused | Done[T]:
        turns: list[Paused | Done[T]] = []
        self._process.run(lambda: turns.append(take_turn(job, lambda: self._timeline.now_s)))
        if not turns:  # the node was killed, and so are we
            await coroutines.pause(lambda wake: None)
        return turns[0]

    async def _wait(self, turn: Paused) -> None:
        def arrange(wake: Wake) -> None:
            self._timeline.at(self._timeline.now_s + max(turn.sleep_s, REQUEST_S), wake)
            if turn.or_until:
                listening.enter_context(turn.or_until.connected(lambda _: wake()))

        with ExitStack() as listening:
            await coroutines.pause(arrange)


class _NoTools:
    async def tools(self) -> Sequence[Tool]:
        return ()

    async def call(self, call: ToolCall) -> str:
        raise AssertionError("the mind calls only the tools that it was offered")


class _NoWorkshop:
    async def bench(self, folder: TaskFolder) -> Bench:
        raise UserError("This simulated device has no disk for tasks. Give its companion a `workshop`.")


class _NoEars:
    async def transcribe(self, audio: bytes) -> str:
        raise UserError("This simulated device cannot hear. Give its companion `ears`.")
