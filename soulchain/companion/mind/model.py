"""A language model, as the mind sees it, whoever provides it."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from enum import Enum, auto
from typing import Any, Literal, Protocol

JsonSchema = Mapping[str, Any]
OnText = Callable[[str], Awaitable[None]]


@dataclass(frozen=True)
class Image:
    media_type: str
    data: bytes


@dataclass(frozen=True)
class ToolSpec:
    name: str
    description: str
    parameters: JsonSchema


@dataclass(frozen=True)
class ToolCall:
    id: str
    name: str
    arguments: str
    """JSON, as the model wrote it. It may be malformed."""
    cause: str = ""
    """The id of the owner's message that it serves, for what it stores to cite. The mind sets it, not the model."""


@dataclass(frozen=True)
class Utterance:
    role: Literal["user", "assistant", "tool"]
    text: str
    images: tuple[Image, ...] = ()
    calls: tuple[ToolCall, ...] = ()
    call_id: str = ""
    """The call of which a tool's utterance is the result."""


@dataclass(frozen=True)
class Prompt:
    system: str
    utterances: tuple[Utterance, ...]
    output_tokens: int
    tools: tuple[ToolSpec, ...] = ()
    schema: JsonSchema | None = None
    """If it is set, the completion's text is to be JSON of this shape."""


@dataclass(frozen=True)
class Completion:
    text: str
    calls: tuple[ToolCall, ...] = ()
    input_tokens: int | None = None
    """With the cached ones. None if the provider did not say, as for the output."""
    output_tokens: int | None = None
    is_cut: bool = False
    """Whether it ran into the limit of output tokens."""


class ModelFault(Enum):
    PASSING = auto()
    """Worth trying again: a rate limit, a server's error, a timeout, no connection or a stream that broke off."""
    SETUP = auto()
    """The owner must act: a wrong key, a missing model, no credit or no budget."""
    TOO_LONG = auto()
    NO_IMAGES = auto()
    NO_TOOLS = auto()
    REFUSED = auto()
    """The provider will not take this prompt, however often it is asked."""


class ModelError(Exception):
    """Its message names the cause and the next step. It goes into the conversation, so it holds no key or address."""

    def __init__(self, fault: ModelFault, message: str, retry_after_s: float | None = None) -> None:
        super().__init__(message)
        self.fault = fault
        self.retry_after_s = retry_after_s

    @property
    def is_about_the_prompt(self) -> bool:
        """Whether the model works, and asking it the same again would be of little use."""
        return self.fault not in (ModelFault.PASSING, ModelFault.SETUP)


class Model(Protocol):
    @property
    def name(self) -> str:
        """As PROVIDER:NAME."""

    @property
    def context_tokens(self) -> int: ...

    async def complete(self, prompt: Prompt, on_text: OnText) -> Completion:
        """One call within a bounded time, and no retry. `on_text` gets each piece. It fails only with `ModelError`."""
