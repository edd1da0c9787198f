"""All that the mind has of the world. A real process and the simulator each provide these."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Protocol, TypeVar

from soulchain.companion.mind.events import Publish
from soulchain.companion.mind.model import Model, ToolCall, ToolSpec
from soulchain.features.tasks.api import TaskFolder
from soulchain.rpc.request import Request

T = TypeVar("T")


class Body(Protocol):
    async def ask(self, request: Request[T]) -> T:
        """Send this device's node a request. Cancelling it ends the node's work on it."""

    async def sleep(self, seconds: float) -> None: ...

    async def race(self, *rivals: Callable[[], Awaitable[T]]) -> T:
        """Run these side by side. The first to return or raise decides, and the others are cancelled."""

    def now(self) -> datetime:
        """By this device's clock, in its zone."""


@dataclass(frozen=True)
class Tool:
    spec: ToolSpec
    changes_outside: bool
    """Whether it may change anything outside the soul, or carry its arguments out into the world."""
    is_allowed: bool = False
    """Whether this device lets it do so without asking, in a call that no outside text can have shaped."""
    is_read_only: bool = False
    is_own: bool = False
    """Whether it works in the soul. Any other's result is outside text."""


class Toolbox(Protocol):
    async def tools(self) -> Sequence[Tool]:
        """Those that can be used now. It waits only just after the start, and briefly, for servers to connect."""

    async def call(self, call: ToolCall) -> str:
        """The result as text, within a bounded time. A failure is a result too, for the model to read."""


class Bench(Toolbox, Protocol):
    """The tools for one folder of this device."""

    async def flaw_in(self, call: ToolCall) -> str:
        """Why this call has no clear target, if it has none. It changes nothing."""


class Workshop(Protocol):
    async def bench(self, folder: TaskFolder) -> Bench:
        """Raises `UserError` if no task can work there."""


class Ears(Protocol):
    async def transcribe(self, audio: bytes) -> str:
        """Raises `UserError` if it cannot."""


@dataclass(frozen=True)
class Faculties:
    body: Body
    model: Model
    toolbox: Toolbox
    ears: Ears
    publish: Publish
    workshop: Workshop
