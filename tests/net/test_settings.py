import os
import socket
import subprocess
import sys

import pytest
from libp2p.crypto import ed25519
from libp2p.peer.id import ID

from soulchain.base.errors import UserError
from soulchain.net.settings import NetworkSettings, peer_id
from soulchain.net.wan.bootstrap import PUBLIC_BOOTSTRAP

PEER = peer_id(bytes(32))


def test_peer_id_is_the_one_that_libp2p_derives():
    key = ed25519.create_new_key_pair(bytes(range(32))).public_key
    assert peer_id(key.to_bytes()) == ID.from_pubkey(key).to_base58()


@pytest.mark.parametrize("host", ["ip4/10.0.0.1", "ip6/fd00::1", "dns/a.example", "dns4/nas", "dns6/nas.example."])
def test_every_kind_of_peer_address_is_accepted(host):
    settings = NetworkSettings(peers=(f"/{host}/tcp/4001/p2p/{PEER}",))
    assert [str(address) for address in settings.peer_addresses()[PEER]] == [f"/{host}/tcp/4001"]


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"peers": ("10.0.0.1:4001",)}, "not a TCP multiaddr"),
        ({"peers": ("/ip4/10.0.0.1/tcp/4001",)}, "does not end in /p2p/"),
        ({"peers": (f"/ip4/10.0.0.1/tcp/4001/p2p/{PEER[:-1]}",)}, "not a peer id"),
        ({"peers": (f"/ip4/10.0.0.256/tcp/4001/p2p/{PEER}",)}, "not an IPv4 address"),
        ({"peers": (f"/ip4/10.0.0.1/tcp/65536/p2p/{PEER}",)}, "above 65535"),
        ({"peers": (f"/ip4/0.0.0.0/tcp/4001/p2p/{PEER}",)}, "no particular host"),
        ({"peers": (f"/dns/a..b/tcp/4001/p2p/{PEER}",)}, "not a host name"),
        ({"listen": ("/ip4/127.0.0.1/udp/4001\n",)}, "not a TCP multiaddr"),
        ({"listen": ("/dns/localhost/tcp/4001",)}, "a name where an IP address belongs"),
        ({"listen": ("/ip4/203.0.113.77/tcp/4001",)}, "not an address of this machine"),
        ({"listen": ("/ip4/127.0.0.1/tcp/4001", "/ip4/0.0.0.0/tcp/4001")}, "already covers"),
        ({"bootstrap": ("/ip4/10.0.0.1/tcp/4001",)}, "--bootstrap .* does not end in /p2p/"),
        ({"bootstrap": ("/dnsaddr/a.example/p2p/nobody",)}, "--bootstrap .* not a TCP multiaddr"),
        ({"discovery": frozenset({"wan"})}, "no discovery method 'wan'"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_setting_gets_one_line_with_its_cause(settings, cause):
    with pytest.raises(UserError, match=cause) as refusal:
        NetworkSettings(**settings).check()
    assert "\n" not in str(refusal.value)


def test_the_public_bootstrap_peers_are_well_formed():
    NetworkSettings(bootstrap=PUBLIC_BOOTSTRAP).check()


def test_a_port_is_busy_while_listened_on_and_free_in_time_wait():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        settings = NetworkSettings(listen=(f"/ip4/127.0.0.1/tcp/{listener.getsockname()[1]}",))
        with pytest.raises(UserError, match="already in use"):
            settings.check()
        with socket.create_connection(listener.getsockname()) as client:
            listener.accept()[0].close()
            assert client.recv(1) == b""
    settings.check()


def test_checking_never_listens(monkeypatch):
    monkeypatch.setattr(socket.socket, "listen", lambda *_: pytest.fail("a script would take the node for ready"))
    NetworkSettings(listen=("/ip4/127.0.0.1/tcp/0",)).check()


def test_settings_and_links_import_no_slow_library():
    script = "import sys, soulchain.net.settings, soulchain.net.link; print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"libp2p", "zeroconf", "multiaddr", "trio"} & set(modules)


@pytest.mark.slow
def test_a_network_imports_no_discovery_that_is_off():
    script = """
import sys, trio
from soulchain.net.network import NetworkSettings, open_network

async def main():
    async with open_network(NetworkSettings(listen=("/ip4/127.0.0.1/tcp/0",)), bytes(32), b"", None, print):
        print(*sys.modules)

trio.run(main)
"""
    modules = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "soulchain.net.network" in modules
    assert not {"soulchain.net.wan", "soulchain.net.lan", "soulchain.net.upnp"} & set(modules)


@pytest.mark.slow
def test_deferred_facades_keep_the_rest_of_libp2p_out_until_it_is_asked_for():
    script = """
import sys
from soulchain.net.facades import FACADES, defer_facades

defer_facades()
import soulchain.net.network, soulchain.net.wan.wan
print(*sys.modules)

from libp2p import new_host
from libp2p.kad_dht import KadDHT
from libp2p.relay import CircuitV2Protocol
from libp2p.transport import TCP
from libp2p.transport.quic.stream import QUICStream
from libp2p.utils import get_agent_version
print(type(new_host()).__name__, QUICStream.__name__, any(hasattr(sys.modules[name], "nothing") for name in FACADES))
"""
    modules, host = subprocess.check_output([sys.executable, "-c", script], text=True).splitlines()
    unused = {"libp2p.host.basic_host", "libp2p.bitswap", "aioquic", "OpenSSL", "httpx", "psutil", "requests", "rich"}
    assert not unused & set(modules.split())
    assert host == "BasicHost QUICStream False"


@pytest.mark.slow
def test_importing_the_network_prints_nothing_and_writes_no_file(tmp_path):
    env = {key: value for key, value in os.environ.items() if not key.startswith("XDG_")}
    env |= {"HOME": str(tmp_path), "TMPDIR": str(tmp_path)}
    command = [sys.executable, "-c", "import soulchain.net.network, soulchain.net.mdns, soulchain.net.wan.wan"]
    assert subprocess.check_output(command, cwd=tmp_path, env=env, stderr=subprocess.STDOUT) == b""
    assert list(tmp_path.iterdir()) == []
