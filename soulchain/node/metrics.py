"""A running node as Prometheus metrics. They are counts, and no label names a file, a device or an address."""

from collections.abc import Iterator
from typing import get_args

from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector

from soulchain.base.events import EventKind
from soulchain.features.doctor.observer import Observer
from soulchain.features.status.api import Reporter


class Metrics(Collector):
    def __init__(self, reporter: Reporter, observer: Observer) -> None:
        self._reporter = reporter
        self._observer = observer

    @property
    def is_halted(self) -> bool:
        return bool(self._reporter.sync_state().blocker)

    def collect(self) -> Iterator[Metric]:
        status, state, network = self._reporter.status(), self._reporter.sync_state(), self._observer.network()
        others = [device for device in status.devices if not device.is_this_device]
        gauges: list[tuple[str, str, float]] = [
            (
                "halted",
                "1 while a full disk, a full keeper or a missing folder holds up syncing.",
                bool(state.blocker),
            ),
            ("connected_peers", "Members that are connected.", len(state.connected)),
            ("absent_devices", "Known devices that are not connected.", len(state.absent)),
            ("unsynced_devices", "Devices that may lack a change.", sum(each.lacks > 0 for each in others)),
            ("pending_changes", "Changes yet to be sent, received, read or written.", state.pending),
            ("files", "Files in the folder.", status.files),
            ("conflicts", "Open conflicts.", len(status.conflicts)),
            ("problems", "Problems that status lists.", len(status.problems)),
            ("dht_peers", "DHT servers that answered the latest lookup.", network.dht_peers if network else 0),
            ("relays", "Relays that hold a reservation.", len(network.relays) if network else 0),
        ]
        if contacts := [each.last_contact.timestamp() for each in others if each.last_contact]:
            gauges.append(("last_contact_timestamp_seconds", "When any device was last heard from.", max(contacts)))
        for name, meaning, value in gauges:
            yield GaugeMetricFamily(f"soulchain_{name}", meaning, value)
        events = CounterMetricFamily("soulchain_events", "Events since the node started.", labels=["kind"])
        for kind in get_args(EventKind):
            events.add_metric([kind], self._observer.events[kind])
        yield events
