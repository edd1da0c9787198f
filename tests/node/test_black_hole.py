"""A link that swallows every packet, so that neither end is told anything."""

import shutil
import sys
from functools import partial

import pytest

from simulations.lab import Lab, LabError, available
from simulations.processes import wait_until
from soulchain import Soul

BLOCKER = available() or (None if shutil.which("nft") else "dropping packets needs nftables")
pytestmark = [pytest.mark.slow, pytest.mark.skipif(BLOCKER is not None, reason=str(BLOCKER))]

BLACK_HOLE = """
table inet hole {
    chain inward { type filter hook input priority 0; policy drop; }
}
"""

# The shipped node, except that it gives up on silence in 4 s rather than 25.
IMPATIENT = """
from soulchain.frontends.cli import main
from soulchain_protocol import session
session.PING_AFTER_S, session.SILENCE_TIMEOUT_S = 1, 4
main()
"""


def test_nodes_notice_a_black_hole_and_merge_once_it_closes(house, process):
    for device in house.pair({"plan.md": "- dig\n"}):
        device.stop()
    with Lab() as lab:
        lan, hosts = lab.switch(), [lab.host(), lab.host()]
        for number, host in enumerate(hosts, 1):
            host.plug(lan, f"10.0.0.{number}/24")
        try:
            hosts[0].run("nft", "--check", "-f", "-", stdin=BLACK_HOLE)
        except LabError as error:
            pytest.skip(f"nftables does not work here: {error}")
        laptop, server = process("laptop", hosts[0]), process("server", hosts[1])
        for device in (laptop, server):
            device.command = partial(impatient, device.host)
        server.start(options=["--discovery", "none", "--listen", "/ip4/10.0.0.2/tcp/4001"])
        laptop.start(server, options=["--discovery", "none", "--listen", "/ip4/10.0.0.1/tcp/4001"])
        wait_until(lambda: server_as_seen_by(laptop).is_connected, "the two are connected")

        for host in hosts:
            host.run("nft", "-f", "-", stdin=BLACK_HOLE)
        laptop.append("plan.md", "- sow\n")
        server.write("plan.md", "- buy seeds\n- dig\n")
        wait_until(lambda: not server_as_seen_by(laptop).is_connected, "the laptop gives the link up")
        wait_until(lambda: not server_as_seen_by(laptop).is_synced, "the laptop knows that the server is behind")
        assert server.read("plan.md") == "- buy seeds\n- dig\n"

        for host in hosts:
            host.run("nft", "delete", "table", "inet", "hole")
        merged = "- buy seeds\n- dig\n- sow\n"
        wait_until(lambda: laptop.read("plan.md") == server.read("plan.md") == merged, "both have both edits")
        assert laptop.stop() == server.stop() == 0
    assert "Traceback" not in laptop.log.read_text() + server.log.read_text()


def impatient(host, *arguments):
    return host.command(sys.executable, "-c", IMPATIENT, *arguments)


def server_as_seen_by(laptop):
    with Soul.open(home=laptop.home) as soul:
        return next(device for device in soul.devices() if device.name == "server")
