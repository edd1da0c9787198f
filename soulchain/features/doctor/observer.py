"""What only a running node knows about itself, for `doctor` and the metrics."""

import time
from collections import Counter
from collections.abc import Callable, Mapping

from soulchain.base.events import Event
from soulchain.features.doctor.api import NodeReport
from soulchain.net.report import NetworkReport
from soulchain.net.settings import NetworkSettings
from soulchain.sync.peers import Peers

STRANGER_RECENT_S = 120.0  # one that keeps trying dials every 30 s


class Observer:
    def __init__(
        self,
        settings: NetworkSettings,
        peers: Peers,
        network: Callable[[], NetworkReport | None],
        strangers: Mapping[str, float],
    ) -> None:
        """`strangers` are hosts that came with another soul's token, each with when it last did."""
        self.network = network
        self.events: Counter[str] = Counter()
        self._settings = settings
        self._peers = peers
        self._strangers = strangers
        self._partings: dict[str, str] = {}

    def note(self, event: Event) -> None:
        self.events[event.kind] += 1
        if event.kind == "disconnected":
            self._partings[event.device] = event.detail

    def report(self) -> NodeReport:
        since_s = time.monotonic() - STRANGER_RECENT_S
        return NodeReport(
            settings=self._settings,
            network=self.network(),
            strangers=[host for host, refused_s in self._strangers.items() if refused_s > since_s],
            skews_ms={each.device: each.skew_ms for each in self._peers.open.values()},
            partings=dict(self._partings),
            other_releases=self._peers.compatibility.refusals_by_device(),
        )
