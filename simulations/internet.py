"""A small internet inside a `Lab`: routers that translate addresses, and a private kubo as DHT server and relay.

    with Lab() as lab:
        internet = Internet(lab)
        kubo = internet.kubo(folder)
        laptop = internet.household(Nat.SYMMETRIC).host()
        laptop.start("soulchain", "start", "--bootstrap", kubo.address)

libp2p ignores private and documentation addresses, so this internet uses ones that look public. They exist only in the
lab's namespaces, none of which has a route out, and kubo's public bootstrap and outside services are off besides.
"""

import itertools
import json
import os
import re
import shutil
import subprocess
import sys
from base64 import b64encode
from enum import Enum
from hashlib import sha256
from pathlib import Path
from typing import Any

import base58
from cryptography.hazmat.primitives.asymmetric import ec
from cryptography.hazmat.primitives.serialization import Encoding, NoEncryption, PrivateFormat, PublicFormat

from simulations import lab as namespaces
from simulations.lab import Host, Lab, LabError
from simulations.processes import wait_until

CIRCUIT_BYTES = 100_000
KUBO_PORT = 4001
KUBO_API_PORT = 5001

_PROVIDER = 4  # among the types of event in a lookup

_RULES = """
table inet router {{
    chain input {{
        type filter hook input priority filter
        iifname {outside} ct state new drop
    }}
    chain forward {{
        type filter hook forward priority filter
        iifname {outside} ct state new jump unasked
    }}
    chain unasked {{
        ct status dnat accept
        drop
    }}
    chain prerouting {{
        type nat hook prerouting priority dstnat
        jump prerouting_miniupnpd
    }}
    chain postrouting {{
        type nat hook postrouting priority srcnat
        meta nfproto ipv4 oifname {outside} {translation}
    }}
    chain miniupnpd {{
    }}
    chain prerouting_miniupnpd {{
    }}
    chain postrouting_miniupnpd {{
    }}
}}
"""

_UPNP_SETTINGS = """
ext_ifname={outside}
listening_ip={inside}
ipv6_disable=yes
enable_natpmp=no
secure_mode=yes
upnp_table_name=router
upnp_nat_table_name=router
uuid=00000000-0000-4000-8000-000000000001
"""


def kubo_program() -> str | None:
    return shutil.which(os.environ.get("KUBO") or "ipfs")


def available() -> str | None:
    """The reason why no internet can be built here, or None if one can."""
    if reason := namespaces.available():
        return reason
    if not shutil.which("nft"):
        return "the lab's routers need nftables"
    if not kubo_program():
        return "the lab's DHT needs kubo: put ipfs on PATH, or its path in KUBO"
    return None


class Nat(Enum):
    """How a router picks outside ports. Either kind drops whatever arrives unasked."""

    CONE = "masquerade"
    """It keeps a port's number for every destination, so a hole can be punched."""
    SYMMETRIC = "masquerade fully-random"
    """It picks a new one for each, so none can."""


class Internet:
    def __init__(self, lab: Lab) -> None:
        self._lab = lab
        self._backbone = lab.switch()
        self._numbers = itertools.count(1)
        self._ipv6_routes: list[tuple[Host, str, str]] = []  # each router, its LAN's prefix and its outer address

    def plug(self, host: Host) -> tuple[str, str]:
        """Give a host a public address. Returns the interface and the address."""
        ip = f"11.{next(self._numbers)}.0.1"  # a DHT server wants its neighbours on different networks
        return host.plug(self._backbone, f"{ip}/8"), ip

    def household(self, nat: Nat) -> "Household":
        return Household(self._lab, self, nat, f"192.168.{next(self._numbers)}")

    def offer_ipv6(self, household: "Household") -> None:
        """Give the hosts that come later public addresses. The router translates none, and still drops the unasked."""
        number, router = next(self._numbers), household.router
        household.ipv6_prefix, outer = f"2a01:{number}::", f"2a00::{number}"
        router.run("sh", "-c", "echo 1 > /proc/sys/net/ipv6/conf/all/forwarding")
        router.run("ip", "address", "add", f"{outer}/64", "dev", household.outside, "nodad")
        router.run("ip", "address", "add", f"{household.ipv6_prefix}1/64", "dev", household.inside, "nodad")
        for other, prefix, via in self._ipv6_routes:
            router.run("ip", "route", "add", f"{prefix}/64", "via", via)
            other.run("ip", "route", "add", f"{household.ipv6_prefix}/64", "via", outer)
        self._ipv6_routes.append((router, household.ipv6_prefix, outer))

    def kubo(self, folder: Path, *neighbours: "Kubo", key: str = "ed25519", **relay: object) -> "Kubo":
        """Start a server. `relay` holds settings for its Swarm.RelayService."""
        host = self._lab.host()
        return Kubo(host, self.plug(host)[1], folder, [each.address for each in neighbours], key, relay)


class Household:
    """A LAN behind a router."""

    def __init__(self, lab: Lab, internet: Internet, nat: Nat, network: str) -> None:
        self.router, self.lan = lab.host(), lab.switch()
        self.outside, self.public_ip = internet.plug(self.router)
        self.inside = self.router.plug(self.lan, f"{network}.1/24")
        self._lab = lab
        self._network = network
        self.ipv6_prefix = ""
        self._numbers = itertools.count(2)
        self.router.run("sh", "-c", "echo 1 > /proc/sys/net/ipv4/ip_forward")
        self.router.run("nft", "-f", "-", stdin=_RULES.format(outside=self.outside, translation=nat.value))

    def host(self) -> Host:
        self.plug(host := self._lab.host())
        return host

    def offer_upnp(self, folder: Path) -> None:
        """Run miniupnpd on the router, as many real ones do."""
        settings = folder / "miniupnpd.conf"
        settings.write_text(_UPNP_SETTINGS.format(outside=self.outside, inside=self.inside))
        command = "miniupnpd", "-d", "-f", str(settings), "-P", str(folder / "miniupnpd.pid")
        with (folder / "miniupnpd.log").open("w") as log:
            self.router.start(*command, stdout=log, stderr=log)
        wait_until(lambda: self.router.run("ss", "-Hlun", "sport", "1900"), "the router answers UPnP")

    def plug(self, host: Host) -> str:
        """Put a host on this LAN, and return its interface."""
        interface = host.plug(self.lan, f"{self._network}.{(number := next(self._numbers))}/24")
        host.run("ip", "route", "replace", "default", "via", f"{self._network}.1")
        if prefix := self.ipv6_prefix:
            host.run("ip", "address", "add", f"{prefix}{number}/64", "dev", interface, "nodad")
            host.run("ip", "-6", "route", "replace", "default", "via", f"{prefix}1")
        return interface


class Kubo:
    def __init__(
        self, host: Host, ip: str, folder: Path, bootstrap: list[str], key: str, relay: dict[str, object]
    ) -> None:
        program = kubo_program() or "ipfs"
        command = ["env", f"IPFS_PATH={folder}", "IPFS_TELEMETRY=off", program]
        host.run(
            *command,
            "init",
            "--empty-repo",
            "--profile=test",
            "--algorithm=rsa" if key == "rsa" else "--algorithm=ed25519",
        )
        settings = json.loads((folder / "config").read_text())
        if key in ("secp256k1", "ecdsa"):
            settings["Identity"] = _identity(key)
        (folder / "config").write_text(json.dumps(_private(settings, ip, bootstrap, relay)))
        self.host = host
        self.peer_id: str = settings["Identity"]["PeerID"]
        self.address = f"/ip4/{ip}/tcp/{KUBO_PORT}/p2p/{self.peer_id}"
        with (folder / "log").open("w") as log:
            self.process = host.start(*command, "daemon", stdout=subprocess.PIPE, stderr=log, text=True)
        assert self.process.stdout
        if "Daemon is ready\n" not in self.process.stdout:
            raise LabError(f"kubo did not start: {(folder / 'log').read_text()}")

    def count(self, metric: str) -> int:
        """The value of one of kubo's own counters, written as Prometheus does, with its labels."""
        line = re.search(f"^{re.escape(metric)} (.*)$", self._ask("GET", "/debug/metrics/prometheus"), re.MULTILINE)
        return int(float(line[1])) if line else 0

    def peers(self) -> list[tuple[str, str]]:
        """The IP address and the peer id of each connection, as its operator sees them."""
        listed = json.loads(self._ask("POST", "/api/v0/swarm/peers"))["Peers"] or []
        return [(each["Addr"].split("/")[2], each["Peer"]) for each in listed]

    def providers(self, key: bytes) -> set[str]:
        found = self._ask("POST", f"/api/v0/routing/findprovs?arg={base58.b58encode(key).decode()}").split("\n")
        events = (json.loads(line) for line in found if line)
        return {each["ID"] for event in events if event["Type"] == _PROVIDER for each in event["Responses"]}

    def drop(self, peer_id: str) -> None:
        """Close the connections to a peer, as a busy server does."""
        self._ask("POST", f"/api/v0/swarm/disconnect?arg=/p2p/{peer_id}")

    def _ask(self, method: str, path: str) -> str:
        fetch = f"""
from http.client import HTTPConnection
api = HTTPConnection("127.0.0.1", {KUBO_API_PORT})
api.request({method!r}, {path!r})
print(api.getresponse().read().decode())
"""
        return self.host.run(sys.executable, "-Sc", fetch)


def _identity(key: str) -> dict[str, str]:
    """kubo runs with these types of key, but does not make them."""
    if key == "ecdsa":
        secret = ec.generate_private_key(ec.SECP256R1())
        number, private = 3, secret.private_bytes(Encoding.DER, PrivateFormat.TraditionalOpenSSL, NoEncryption())
        public = secret.public_key().public_bytes(Encoding.DER, PublicFormat.SubjectPublicKeyInfo)
    else:
        secret = ec.generate_private_key(ec.SECP256K1())
        number, private = 2, secret.private_numbers().private_value.to_bytes(32)
        public = secret.public_key().public_bytes(Encoding.X962, PublicFormat.CompressedPoint)
    private, public = (bytes([8, number, 18, len(data)]) + data for data in (private, public))  # libp2p's protobuf
    multihash = b"\x12\x20" + sha256(public).digest() if key == "ecdsa" else bytes([0, len(public)]) + public
    return {"PeerID": base58.b58encode(multihash).decode(), "PrivKey": b64encode(private).decode()}


def _private(settings: dict[str, Any], ip: str, bootstrap: list[str], relay: dict[str, object]) -> dict[str, Any]:
    """The test profile has already turned off the public bootstrap, mDNS, port mapping, AutoTLS and AutoConf."""
    api = f"/ip4/127.0.0.1/tcp/{KUBO_API_PORT}"
    settings["Addresses"] |= {"Swarm": [f"/ip4/{ip}/tcp/{KUBO_PORT}"], "API": api, "Gateway": []}
    settings["Swarm"]["RelayService"] = {"Enabled": True, "ConnectionDataLimit": CIRCUIT_BYTES} | relay
    return settings | {
        "Bootstrap": bootstrap,
        "Routing": {"Type": "dhtserver", "DelegatedRouters": []},
        "Provide": {"Enabled": False},
        "HTTPRetrieval": {"Enabled": False},
        "Internal": {"Libp2pForceReachability": "public"},
    }
