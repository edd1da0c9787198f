"""The requests of the device that thinks. Once a turn is revoked, those that name it change nothing."""

from dataclasses import dataclass
from datetime import datetime

from soulchain.features.chat.api import ChatMessage, Cost, Flaw
from soulchain.rpc.request import Request


@dataclass(frozen=True)
class Ticket:
    message: str
    forgets: int
    """How many there had been. After another, the answer might bring back what was forgotten."""


@dataclass(frozen=True)
class PastExchange:
    id: str
    user: str
    companion: str
    time: datetime
    order: int
    media: list[str]
    occasion: str = ""
    """If the companion wrote unasked. `user` is then empty."""
    is_exposed: bool = False
    """Whether outside text may have shaped it: a tool's result, a page, a picture or another person's words."""
    is_forwarded: bool = False


@dataclass(frozen=True)
class Background:
    summary: str
    summarised_to: int
    """The order of the last exchange that the summary covers."""
    exchanges: list[PastExchange]
    """The latest, oldest first. Some may be in the summary."""
    forgets: int
    zone: str = ""
    """The owner's, if it is known."""


@dataclass(frozen=True)
class Turn:
    ticket: Ticket
    message: ChatMessage
    is_transcribed: bool
    actions: list[str]
    """What an earlier attempt at this answer has begun to do outside the soul."""
    background: Background
    is_forwarded: bool = False


@dataclass(frozen=True)
class Grounds:
    """What went into a prompt. It holds none of that text, so a forget need not find it."""

    memories: list[str]
    turns: int
    has_summary: bool
    mood: str
    tools: list[str]
    recalled: tuple[str, ...] = ()
    """The ids of what bore most on the message. The answer may repeat them, and so is forgotten with them."""
    is_exposed: bool = False
    """Whether the prompt held outside text."""
    flaws: tuple[Flaw, ...] = ()


class NextTurn(Request[Turn]):
    """Waits for a message to answer, and gives the oldest."""


class AwaitRevocation(Request[None]):
    """Answered once the message has an answer, or something was forgotten."""

    ticket: Ticket


class AwaitNewMessage(Request[None]):
    """Answered once no device thinks, and a message waits that this one could answer and has not failed to."""


class WriteDraft(Request[None]):
    ticket: Ticket
    offset: int
    text: str


class StoreAnswer(Request[None]):
    ticket: Ticket
    text: str
    cost: Cost
    grounds: Grounds
    is_cut: bool


class Fail(Request[None]):
    """Say why there is no answer. Unless that is for good, it holds for every message that waits.

    A channel is then sent it once.
    """

    ticket: Ticket
    text: str
    is_for_good: bool


class AddNotice(Request[None]):
    ticket: Ticket
    text: str


class BeginAction(Request[bool]):
    """Log that a tool is about to change something. False if it must not."""

    ticket: Ticket
    text: str


class AskApproval(Request[bool | None]):
    """None if the owner has not decided in time."""

    ticket: Ticket
    text: str
    timeout_s: float


class AddTranscript(Request[str]):
    """Gives it back with its secrets masked."""

    ticket: Ticket
    text: str


class GetBackground(Request[Background]):
    pass


class SaveSummary(Request[None]):
    text: str
    summarised_to: int
    forgets: int
