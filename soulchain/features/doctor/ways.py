"""Which ways of meeting work now. A pure function of the network's report."""

from collections.abc import Iterable, Mapping

from soulchain.base.formatting import count
from soulchain.features.doctor.api import Way
from soulchain.net.address import parse_route
from soulchain.net.report import Health, NetworkReport, PeerReport

TITLES = {
    "direct": "Direct links",
    "lan": "LAN discovery",
    "dht": "The DHT",
    "public-relay": "Public relays",
    "own-relay": "Your own relays",
    "hole-punching": "Hole punching",
    "upnp": "UPnP",
}


def ways(network: NetworkReport, names: Mapping[str, str]) -> list[Way]:
    """`names` has those of the devices and keepers, by peer id."""
    direct = [peer for peer in network.direct_links if peer in names]
    found = {
        "direct": Health("working", f"to {_named(direct, names)}") if direct else Health("unused"),
        "lan": network.lan,
        "dht": _dht(network),
        "public-relay": _public_relay(network),
        "own-relay": _own_relay(network, names),
        "hole-punching": Health("unused") if network.punching.state == "off" else network.punching,
        "upnp": network.upnp,
    }
    return [Way(way, health.state, health.detail) for way, health in found.items()]


def _named(peers: Iterable[str], names: Mapping[str, str]) -> str:
    return ", ".join(sorted(names.get(peer, peer) for peer in peers))


def _own_relay(network: NetworkReport, names: Mapping[str, str]) -> Health:
    hubs = [f"through {_named(network.hubs, names)}"] if network.hubs else []
    guests = [f"this node relays for {_named(network.guests, names)}"] if network.guests else []
    if hubs or guests:
        return Health("working", "; ".join(hubs + guests))
    if silent := [peer.peer_id for peer in network.peers if peer.link == "none" and _has_answered_afar(peer)]:
        return Health("failing", f"no answer from {_named(silent, names)}")
    return Health("unused", "no device or keeper has answered at a public address")


def _has_answered_afar(peer: PeerReport) -> bool:
    return any(parse_route(each).is_public for each in peer.addresses.get("memory", ()))


def _dht(network: NetworkReport) -> Health:
    if network.dht.state != "working":
        return network.dht
    answered = count(network.dht_peers, "server")
    return Health("working", f"{answered} answered; {network.known_servers} remembered for the next start")


def _public_relay(network: NetworkReport) -> Health:
    if network.relays:
        return Health("working", count(len(network.relays), "reservation"))
    if network.dht.state in ("off", "starting"):
        return Health(network.dht.state)
    return Health(
        "failing", network.dht.detail if network.dht.state == "working" else "they cannot be found without the DHT"
    )
