"""The requests about this device's companion. No synced file and no peer can change its setup."""

from dataclasses import dataclass, field
from datetime import date, datetime
from typing import Literal

from soulchain.rpc.request import Request

THINKING = "think"
"""The lease of the device that answers. A channel's lease has the channel's name."""
MODELS = "/models"
PREFERRED = "preferred"
"""The table of the devices that have a model."""

BACKGROUND_SHARE = 0.5  # once so much of a day's budget is spent, the rest is kept for conversation

Purpose = Literal["conversation", "summary", "learning", "personality", "upkeep", "evaluation", "thought", "task"]
"""What a model is called for. All but the first is background work."""


@dataclass(frozen=True)
class ModelSetup:
    provider: str
    name: str
    url: str = ""
    key: str = field(default="", repr=False)
    daily_tokens: int | None = None
    """None for no limit."""
    context_tokens: int = 8192

    @property
    def label(self) -> str:
        return f"{self.provider}:{self.name}"


@dataclass(frozen=True)
class ChannelSetup:
    url: str = ""
    secret: str = field(default="", repr=False)


@dataclass(frozen=True)
class ToolServerSetup:
    """An MCP server, with either a command or an address."""

    command: list[str] = field(default_factory=list)
    environment: dict[str, str] = field(default_factory=dict, repr=False)
    url: str = ""
    headers: dict[str, str] = field(default_factory=dict, repr=False)
    allowed: list[str] = field(default_factory=list)
    """The tools that may change things without the owner's yes."""


@dataclass(frozen=True)
class CompanionSetup:
    model: ModelSetup | None = None
    channels: dict[str, ChannelSetup] = field(default_factory=dict)
    tool_servers: dict[str, ToolServerSetup] = field(default_factory=dict)
    speech_model: str = ""
    """The folder of the model that transcribes voice notes."""


@dataclass(frozen=True)
class Thinking:
    model: str | None
    """This device's, as PROVIDER:NAME."""
    thinker: str | None
    """The name of the device that answers now, if one is in reach."""
    preferred: str | None
    models: dict[str, str]
    """Every device's model, by the device's name."""
    calls_today: int
    tokens_today: int
    daily_tokens: int | None


@dataclass(frozen=True)
class Reach:
    """The names, by id, of the devices with a model on this side of any break in the network, and of the others."""

    present: dict[str, str]
    absent: dict[str, str]
    absent_senior: str | None
    """The name of the device whose side may write unasked, if that is another side."""
    decisive_until: datetime
    """When this device was last on that side."""
    is_contested: bool
    """Whether something out of reach listens to this device's messenger too."""

    @property
    def is_decisive(self) -> bool:
        return self.absent_senior is None


class GetReach(Request[Reach]):
    pass


class NoteRival(Request[None]):
    """A messenger has turned this device away for another listener."""


class GetSetup(Request[CompanionSetup]):
    """With the secrets."""


class SetModel(Request[None]):
    """This and the next three restart the companion of a running node."""

    model: ModelSetup | None


class SetChannel(Request[None]):
    name: str
    channel: ChannelSetup | None


class SetToolServer(Request[None]):
    name: str
    server: ToolServerSetup | None


class SetSpeechModel(Request[None]):
    folder: str


class GetThinking(Request[Thinking]):
    pass


class Prefer(Request[None]):
    device: str | None


class Stand(Request[None]):
    """Never answered. For as long as it is open, this device is a candidate for the lease."""

    lease: str


class AwaitLease(Request[None]):
    """Answered once this device holds the lease, or with `is_held` false once it does not."""

    lease: str
    is_held: bool


class AwaitChange(Request[int]):
    """A count of the soul's changes, once it is another than `after`."""

    after: int | None


class Reserve(Request[str]):
    """Count a call before it is made, or refuse it for lack of budget. Gives the day that it counts for."""

    tokens: int
    purpose: Purpose


class Refund(Request[None]):
    """Give back what a call reserved and did not use. If it used more, `tokens` is negative."""

    day: str
    tokens: int
    purpose: Purpose


class GetSpent(Request[dict[date, dict[Purpose, int]]]):
    """This device's tokens on each of so many days, up to today."""

    days: int


class Announce(Request[None]):
    """Tell `Soul.events()`, on every device in reach, what the companion does."""

    kind: str


class Complain(Request[None]):
    """Show a problem of one part of the companion in `status`. With no text, the part is well again."""

    part: str
    text: str
