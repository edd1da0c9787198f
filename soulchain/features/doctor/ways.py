"""Which ways of meeting work now. A pure function of the network's report."""

from collections.abc import Mapping

from soulchain.base.formatting import count
from soulchain.features.doctor.api import Way
from soulchain.net.report import Health, NetworkReport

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

    def named(peers: list[str] | tuple[str, ...]) -> str:
        return ", ".join(sorted(names.get(peer, peer) for peer in peers))

    direct = [peer for peer in network.direct_links if peer in names]
    hubs = [f"through {named(network.hubs)}"] if network.hubs else []
    guests = [f"this node relays for {named(network.guests)}"] if network.guests else []
    found = {
        "direct": Health("working", f"to {named(direct)}") if direct else Health("unused"),
        "lan": network.lan,
        "dht": _dht(network),
        "public-relay": _public_relay(network),
        "own-relay": Health("working", "; ".join(hubs + guests))
        if hubs or guests
        else Health("unused", "no device or keeper has answered at a public address"),
        "hole-punching": Health("unused") if network.punching.state == "off" else network.punching,
        "upnp": network.upnp,
    }
    return [Way(way, health.state, health.detail) for way, health in found.items()]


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
    return Health("failing", network.dht.detail if network.dht.state == "working" else "they are found on the DHT")
