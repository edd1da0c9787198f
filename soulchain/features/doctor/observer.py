"""What only a running node knows about itself, for `doctor` and the metrics."""

import time
from collections import Counter
from typing import TYPE_CHECKING

from soulchain.base.events import Event
from soulchain.features.doctor.api import NodeReport
from soulchain.net.report import NetworkReport
from soulchain.net.settings import NetworkSettings

if TYPE_CHECKING:
    from soulchain.node.runtime import Node

STRANGER_RECENT_S = 120.0  # one that keeps trying dials every 30 s


class Observer:
    """A subscriber of the node's engine, which is where `DoctorService` finds it."""

    def __init__(self, node: "Node", settings: NetworkSettings) -> None:
        self.node = node
        self.events: Counter[str] = Counter()
        self._settings = settings
        self._partings: dict[str, str] = {}
        node.core.subscribers.append(self)

    def __call__(self, event: Event) -> None:
        self.events[event.kind] += 1
        if event.kind == "disconnected":
            self._partings[event.device] = event.detail

    def network(self) -> NetworkReport | None:
        return self.node.network.report() if self.node.network else None

    def observation(self) -> NodeReport:
        since_s = time.monotonic() - STRANGER_RECENT_S
        return NodeReport(
            settings=self._settings,
            network=self.network(),
            strangers=[host for host, refused_s in self.node.strangers.items() if refused_s > since_s],
            skews_ms={each.device: each.skew_ms for each in self.node.core.peers.open.values()},
            partings=dict(self._partings),
        )
