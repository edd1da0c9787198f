from soulchain.features.doctor.ways import ways
from soulchain.net.report import NetworkReport, PeerReport


def own_relay(address, link="none"):
    keeper = PeerReport("id", {"memory": (address,)}, link, "")
    (found,) = (each for each in ways(NetworkReport(peers=(keeper,)), {"id": "attic"}) if each.way == "own-relay")
    return found.state, found.detail


def test_a_relay_of_ones_own_that_has_gone_silent_is_named():
    assert own_relay("/ip4/11.0.0.1/tcp/4001") == ("failing", "no answer from attic")
    assert own_relay("/ip4/192.168.1.2/tcp/4001")[0] == "unused"
