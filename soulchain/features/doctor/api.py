"""What `doctor` is told by a node, and what it tells the user. `--json` prints a `Diagnosis`."""

from dataclasses import dataclass, field

from soulchain.net.report import NetworkReport
from soulchain.net.settings import NetworkSettings
from soulchain.rpc.request import Request


@dataclass(frozen=True)
class NodeReport:
    settings: NetworkSettings
    """Those that the node runs with, which may not be those in the file."""
    network: NetworkReport | None
    """None while the network starts."""
    strangers: list[str]
    """Hosts that have lately failed to prove the token."""
    skews_ms: dict[str, int]
    """How far each connected device's clock is ahead of ours, by its id."""
    partings: dict[str, str]
    """Why each device's latest connection ended, by its id. Empty if it just closed."""
    other_releases: dict[str, str] = field(default_factory=dict)
    """Which end to upgrade, by the id of each device that was turned away for its release."""


@dataclass(frozen=True)
class Advice:
    check: str
    """A fixed name for scripts, such as "node" or "multicast"."""
    message: str
    advice: str = ""
    details: list[str] = field(default_factory=list)


@dataclass(frozen=True)
class Way:
    way: str
    """A fixed name for scripts, such as "lan" or "own-relay"."""
    state: str
    """One of "working", "failing", "starting", "unused" and "off"."""
    detail: str = ""


@dataclass(frozen=True)
class Diagnosis:
    faults: list[Advice]
    notes: list[Advice]
    """What could keep devices apart, but does not now."""
    connected: list[str]
    ways: list[Way] = field(default_factory=list)
    """How devices can meet. Empty unless a node runs."""


class GetNodeReport(Request[NodeReport | None]):
    """Gives None where no node runs."""
