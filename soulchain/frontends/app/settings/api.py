"""The requests about this device's settings, and their answers. No answer has a field for a secret."""

from dataclasses import dataclass, field
from typing import Literal

from soulchain.features.companion.api import Thinking
from soulchain.features.companion.choosing import DailyTokens
from soulchain.rpc.request import Request

Code = list[list[int]]
"""A QR code's modules."""


@dataclass
class WorkState:
    """Of something that may take minutes, and goes on through a reload."""

    is_running: bool = False
    stage: str = ""
    seconds: int = 0
    """Since the stage began."""
    done_bytes: int = 0
    total_bytes: int = 0
    """0 where nobody knows how far it is."""
    code: Code = field(default_factory=list)
    failure: str = ""
    may_insist: bool = False
    """Whether only the test has failed."""
    notes: list[str] = field(default_factory=list)


WorkName = Literal["model", "whatsapp"]


class WatchWork(Request[WorkState]):
    name: WorkName


class CancelWork(Request[None]):
    name: WorkName


@dataclass(frozen=True)
class ProviderOffer:
    name: str
    title: str
    is_hosted: bool
    url: str
    suggestion: str
    key_variable: str
    """Set if that variable holds a key for the provider's own address."""


@dataclass(frozen=True)
class ShownModel:
    provider: str
    name: str
    url: str
    has_key: bool
    daily_tokens: int | None
    context_tokens: int
    summary: str


@dataclass(frozen=True)
class ModelSettings:
    present: ShownModel | None
    thinking: Thinking
    providers: list[ProviderOffer]
    download: str
    """What the default local model is."""


class GetModelSettings(Request[ModelSettings]):
    pass


class FindOllama(Request[list[str]]):
    pass


class ChooseModel(Request[None]):
    """Begins the work "model". With no key, one is used only if it was meant for this very address."""

    provider: str
    name: str
    url: str
    key: str
    daily_tokens: DailyTokens
    context_tokens: int | None
    insists: bool
    """Keep it even if its test fails."""


class DropModel(Request[None]):
    pass


@dataclass(frozen=True)
class ChannelCode:
    code: str
    link: str
    picture: Code


class AddTelegram(Request[ChannelCode | None]):
    """Gives nothing if the channel has its owner."""

    token: str
    url: str
    deletes_webhook: bool


class AboutWhatsApp(Request[str]):
    pass


class LinkWhatsApp(Request[None]):
    """Begins the work "whatsapp"."""


class PairChannel(Request[ChannelCode]):
    name: str


class RemoveChannel(Request[None]):
    name: str


@dataclass(frozen=True)
class ShownTool:
    name: str
    description: str
    asks: bool
    is_allowed: bool


@dataclass(frozen=True)
class ShownToolServer:
    name: str
    place: str
    """The program's name or the host. Arguments, a path or a query may hold a secret."""
    works: bool
    tools: list[ShownTool]


class SurveyToolServers(Request[list[ShownToolServer]]):
    pass


class PermitTool(Request[None]):
    server: str
    tool: str
    is_allowed: bool


class RemoveToolServer(Request[None]):
    name: str


class PermitFolder(Request[None]):
    """Commands can be kept or taken back, and never given."""

    path: str
    edits: bool
    keeps_commands: bool


class RevokeFolder(Request[None]):
    path: str


@dataclass(frozen=True)
class PhoneOffer:
    url: str
    code: Code
    setup_url: str
    setup_code: Code
    fingerprint: str
    is_loopback: bool
    caveat: str


class GetPhoneOffer(Request[PhoneOffer | None]):
    pass


class OfferPhone(Request[PhoneOffer | None]):
    reach: Literal["as before", "lan", "local", "off"]


class GetLauncher(Request[str | None]):
    """Its path, if there is one."""


class SetLauncher(Request[str | None]):
    is_wanted: bool


SwitchName = Literal["heartbeat", "frozen"]


class SwitchSetting(Request[None]):
    name: SwitchName
    is_on: bool
