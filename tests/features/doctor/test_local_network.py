"""macOS's Local Network privacy, from the errors that it is reported to cause."""

import errno
from datetime import UTC, datetime

import pytest

from soulchain import Soul
from soulchain.features.doctor.api import NodeReport
from soulchain.features.doctor.diagnosis import Facts, diagnose
from soulchain.features.status.api import GetSyncState
from soulchain.net.dial import describe
from soulchain.net.report import NetworkReport, PeerReport
from soulchain.net.settings import NetworkSettings


@pytest.mark.parametrize(
    ("is_mac", "host", "number", "is_named"),
    [
        (True, "192.168.1.7", errno.EHOSTUNREACH, True),
        (True, "192.168.1.7", errno.ECONNREFUSED, False),
        (True, "100.200.1.7", errno.EHOSTUNREACH, False),
        (False, "192.168.1.7", errno.EHOSTUNREACH, False),
    ],
)
def test_it_is_named_when_a_mac_has_no_route_to_a_neighbour(tmp_path, is_mac, host, number, is_named):
    address, settings = f"/ip4/{host}/tcp/4001", NetworkSettings()
    peer = PeerReport("peer", {"soul": (address,)}, "none", f"{address}: {describe(OSError(number, ''))}")
    observed = NodeReport(settings, NetworkReport(peers=(peer,)), [], {}, {})
    with Soul.init(tmp_path / "soul") as soul:
        facts = Facts(soul.status(), soul._ask(GetSyncState()), settings, observed, [], datetime.now(UTC), [], is_mac)
    assert ("local-network" in [each.check for each in diagnose(facts).faults]) == is_named
