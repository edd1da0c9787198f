"""The requests about the conversation, and their answers."""

from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Literal

from soulchain.base.hours import OwnerHours
from soulchain.rpc.request import Request

MESSAGE_LETTERS_MAX = 100_000
ATTACHMENT_BYTES_MAX = 20 << 20
ATTACHMENTS_MAX = 10
EXTENSIONS = {
    "image/jpeg": "jpg", "image/png": "png", "image/webp": "webp", "image/gif": "gif",
    "audio/ogg": "ogg", "audio/mpeg": "mp3", "audio/mp4": "m4a", "audio/wav": "wav", "audio/webm": "webm",
    "audio/flac": "flac",
}  # fmt: skip
"""What a message can carry, by media type."""

REMINDER, REPORT = "reminder", "report"
"""The occasions that the owner has asked for. Any other is an impulse of the companion's."""

Role = Literal["user", "companion", "notice", "approval"]


@dataclass(frozen=True)
class Attachment:
    media_type: str
    data: bytes = field(repr=False)


@dataclass(frozen=True)
class Cost:
    model: str
    input_tokens: int
    output_tokens: int


@dataclass(frozen=True)
class ChatMessage:
    id: str
    role: Role
    """A notice is soulchain's own word, such as why there is no answer yet. An approval asks whether a tool may run."""
    text: str
    time: datetime
    """By the clock of the device that wrote it."""
    device: str
    channel: str = ""
    """Empty unless it came through a messenger."""
    reply_to: str = ""
    media: list[str] = field(default_factory=list)
    """The paths of its pictures and voice notes."""
    is_cut: bool = False
    """Whether the answer was stopped, or ran into the limit of its length."""
    cost: Cost | None = None
    occasion: str = ""
    """Why the companion wrote without being asked: "reminder", "report" or a kind of impulse."""


@dataclass(frozen=True)
class Sent:
    id: str
    masked: list[str] = field(default_factory=list)
    """The kinds of secret that were replaced by "[secret]"."""
    reply_to: str = ""
    """Set if this was the owner's yes or no to a tool: the message whose answer now goes on."""


@dataclass(frozen=True)
class ReplyState:
    """How far the answer to one message has come."""

    draft: str = ""
    """All of the text so far. It starts again if the call does."""
    answer: ChatMessage | None = None
    notices: list[ChatMessage] = field(default_factory=list)
    approval: ChatMessage | None = None
    """What waits for the owner's yes or no."""
    thinker: str | None = None
    """The device that is to answer. None while no device with a working model is in reach."""
    failure: str | None = None
    """Why no answer is to be expected for now. The message is kept."""
    version: str = ""


@dataclass(frozen=True)
class Flaw:
    """What a second look found in the first draft of an answer."""

    kind: Literal["contradiction", "flattery", "hollow depth"]
    quote: str
    """The draft's words."""
    memory: str = ""
    """The file that says otherwise, unless it was forgotten since."""
    is_mended: bool = False


@dataclass(frozen=True)
class Explanation:
    """What the model was given for one answer, beside the seed and the core memories."""

    answer: ChatMessage
    memories: list[str]
    """The files of which recall showed it lines, but for those that were forgotten since."""
    turns: int
    """How many earlier exchanges."""
    has_summary: bool
    mood: str
    tools: list[str]
    """Those that it called."""
    reasons: list[str] = field(default_factory=list)
    """For a message that answers none: what it rests on."""
    flaws: list[Flaw] = field(default_factory=list)


@dataclass(frozen=True)
class Presence:
    hours: OwnerHours
    is_backed_up: bool
    """Whether an impulse has yet to reach the owner's messenger."""
    late_delivery: datetime | None
    """When one last reached it long after it was written."""


@dataclass(frozen=True)
class Outgoing:
    key: str
    message: ChatMessage


class Say(Request[Sent]):
    text: str
    attachments: list[Attachment]
    channel: str
    origin: str
    """What identifies it in its channel. With the same `sent_at` too, it is stored once, whichever devices hear it.

    With no channel it comes from an app's outbox, and is the id that the message is to have.
    """
    sent_at: datetime | None
    is_forwarded: bool
    """Whether these are another's words. They are then kept as a quotation, approve nothing, and are not observed."""
    zone: str = ""
    """That of the keyboard, if there was one."""
    written_on: str = ""
    """The id of the device with that keyboard, if it is not this one."""
    seen_approval: str = ""
    """The one that the app showed as this was written. A yes from an outbox may be old, and counts for no other."""


class GetConversation(Request[list[ChatMessage]]):
    limit: int


class AwaitReply(Request[ReplyState]):
    """Answered once the state is another than `version`, or else after `timeout_s`."""

    id: str
    version: str
    timeout_s: float


class AwaitWaiting(Request[list[str]]):
    """The ids of the messages that are still to be answered, oldest first, once they are others than `known`."""

    known: list[str]
    timeout_s: float


class Explain(Request[Explanation]):
    answer: str | None
    path: str = ""
    """The file that holds it. Without that, only recent answers are found."""


class StopAnswer(Request[None]):
    id: str


class Decide(Request[None]):
    approval: str
    is_approved: bool


class NextOutgoing(Request[Outgoing]):
    """Waits for the oldest answer, approval or failure that this channel has yet to deliver."""

    channel: str


class MarkDelivered(Request[None]):
    key: str


class Tell(Request[None]):
    """Write to the owner unasked, in the log and on their messenger. It never pauses, so a transaction can hold it."""

    key: str
    day: date
    """With the same `key` and `day` it is shown once, whichever devices write it."""
    occasion: str
    text: str
    sources: list[str]
    reasons: list[str]
    cost: Cost | None


class Withdraw(Request[None]):
    """No impulse that has yet to reach the messenger is sent there."""


class GetPresence(Request[Presence]):
    pass
