"""Why devices do not meet, and what to do. A pure function of what was observed.

A weakness of the network is a fault only while somebody is missing: with every device connected, it is a note.
"""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from ipaddress import ip_address

from soulchain.features.devices.api import Device
from soulchain.features.doctor.api import Advice, Diagnosis, NodeReport
from soulchain.features.doctor.interfaces import Interface
from soulchain.features.doctor.ways import ways
from soulchain.features.status.api import Status, SyncState
from soulchain.net.report import NetworkReport, PeerReport
from soulchain.net.settings import NetworkSettings
from soulchain.sync.keeper_reports import Keeper
from soulchain.system.ports import GUARDS_LAN

CLOCK_SKEW_MAX = timedelta(minutes=5)

_SOURCES = {
    "settings": "from --peer",
    "soul": "from the soul",
    "lan": "seen on the LAN",
    "dht": "found on the DHT",
    "memory": "remembered",
    "hub": "through your own relay",
    "card": "by its own word",
}
_SET_CLOCK = "Turn on network time where the clock is wrong. Devices whose dates differ by over a day find no other."
_SAME_WORDS = 'If it is yours, compare "soulchain token" on both, and join again where the words are wrong or old.'


@dataclass(frozen=True)
class Facts:
    status: Status
    state: SyncState
    settings: NetworkSettings
    """The running node's, or else those that `start` would use."""
    observed: NodeReport | None
    interfaces: list[Interface]
    now: datetime
    keepers: list[Keeper]
    guards_lan: bool = GUARDS_LAN

    @property
    def network(self) -> NetworkReport:
        return (self.observed and self.observed.network) or NetworkReport()

    @property
    def absent(self) -> list[Device]:
        missing = (each for each in self.status.devices if not each.is_this_device and not each.is_connected)
        return [device for device in missing if device.name in self.state.absent]


def diagnose(facts: Facts) -> Diagnosis:
    """Causes come before their effects, so the first fault is the one to fix first."""
    weaknesses = [*_reach(facts), *_lan_denied(facts), *_lan(facts), *_open_wan(facts), *_strangers(facts)]
    missing = list(_missing(facts))
    faults = [*_node(facts), *_clocks(facts), *(weaknesses if missing else ()), *missing]
    names = {each.peer_id: each.name for each in facts.keepers} | {it.peer_id: it.name for it in facts.status.devices}
    working = ways(facts.network, names) if facts.observed and facts.observed.network else []
    return Diagnosis(faults, [*(() if missing else weaknesses), *_under_way(facts)], facts.state.connected, working)


def _node(facts: Facts) -> Iterator[Advice]:
    if not facts.status.is_running:
        advice = 'Run "soulchain start", or "soulchain service install" to keep it running. Then ask again.'
        yield Advice("node", "The node is not running, so nothing syncs.", advice)
    if facts.state.blocker:
        yield Advice("halted", "Syncing is held up.", facts.state.blocker)


def _clocks(facts: Facts) -> Iterator[Advice]:
    skews_ms = facts.observed.skews_ms if facts.observed else {}
    for device in facts.status.devices:
        if abs(skew := timedelta(milliseconds=skews_ms.get(device.id, 0))) > CLOCK_SKEW_MAX:
            side = "ahead of" if skew > timedelta() else "behind"
            yield Advice("clock", f"The clock of {device.name} is {_span(abs(skew))} {side} this one's.", _SET_CLOCK)
    latest = max((each.last_contact for each in facts.status.devices if each.last_contact), default=facts.now)
    if latest - facts.now > CLOCK_SKEW_MAX:
        message = f"This clock says {facts.now:%Y-%m-%d %H:%M} UTC, and has gone back {_span(latest - facts.now)}."
        yield Advice("clock", message, _SET_CLOCK)


def _reach(facts: Facts) -> Iterator[Advice]:
    listen = facts.settings.listen_addresses()
    if not facts.interfaces:
        yield Advice("interface", "No network interface is up and has an address.", "Connect to a network.")
    if listen and all(address.is_loopback for address in listen):
        advice = "Leave out --listen, or use /ip4/0.0.0.0/tcp/4001."
        yield Advice("listen", "The node listens only on loopback, so no other machine can dial it.", advice)
    if not facts.settings.discovery:
        advice = "Use --discovery lan,dht on each device, or name one with --peer."
        yield Advice("discovery", "Discovery is off, so only addresses that are known already are tried.", advice)
    elif "dht" not in facts.settings.discovery and not facts.settings.peers:
        advice = "For a device elsewhere, use --discovery lan,dht on both, or name it with --peer."
        yield Advice("discovery", "Devices are looked for only on the local network.", advice)


def _lan_denied(facts: Facts) -> Iterator[Advice]:
    """Local Network privacy gives no sign but this error, which a device that is switched off can cause too."""
    dials = (peer.last_error for peer in facts.network.peers if _is_nearby(peer))
    errors = [each for each in (facts.network.lan.detail, *dials) if "no route to host" in each.lower()]
    if facts.guards_lan and errors:
        advice = (
            "Allow Python, or the app that started the node, in System Settings > Privacy & Security > Local Network, "
            'and restart the node. If neither is listed, run "soulchain start" in Terminal, or install the service '
            "with --system: macOS restricts neither."
        )
        yield Advice("local-network", "macOS seems to keep the node off the local network.", advice, errors)


def _is_nearby(peer: PeerReport) -> bool:
    for address in (each for known in peer.addresses.values() for each in known):
        with suppress(ValueError):
            if (host := ip_address(_host(address))).is_private and not host.is_loopback:
                return True
    return False


def _lan(facts: Facts) -> Iterator[Advice]:
    if "lan" not in facts.settings.discovery or not facts.interfaces:
        return
    advice = 'Name a device with --peer. "soulchain devices" there shows its addresses.'
    if not any(interface.carries_mdns for interface in facts.interfaces):
        names = ", ".join(interface.name for interface in facts.interfaces)
        yield Advice("multicast", f"LAN discovery needs IPv4 multicast, and there is none on {names}.", advice)
    elif facts.network.lan.state == "failing":
        yield Advice("multicast", f"LAN discovery fails: {facts.network.lan.detail}.", advice)


def _open_wan(facts: Facts) -> Iterator[Advice]:
    network = facts.network
    if network.dht.state == "failing":
        advice = (
            "Check that the --bootstrap peers run, and that their addresses and ids are right."
            if facts.settings.bootstrap
            else "Check that this machine reaches the internet, with DNS and outgoing TCP to port 4001. If so, the "
            "public bootstrap peers may be gone: name another with --bootstrap, or run a keeper on a server."
        )
        effect = "are found only through your own relay" if network.hubs or network.guests else "cannot be found"
        yield Advice("dht", f"The DHT fails, so devices elsewhere {effect}.", advice, [network.dht.detail])
    if network.upnp.state == "failing":
        advice = "Turn on UPnP in the router, or forward a TCP port by hand."
        yield Advice("upnp", f"The router forwards no port: {network.upnp.detail}.", advice)
    seen = network.observed_address
    is_behind_nat = seen and _host(seen) not in map(_host, network.listening)
    if is_behind_nat and not (network.relays or network.hubs or network.guests) and network.upnp.state != "working":
        message = f"This device is behind NAT, seen as {_host(seen or '')}, and no relay holds a place for it."
        advice = "It can still dial out. To be dialled, use --upnp, or forward a TCP port and name it with --peer."
        yield Advice("relay", message, advice, [network.dht.detail] if network.dht.detail else [])


def _strangers(facts: Facts) -> Iterator[Advice]:
    for host in facts.observed.strangers if facts.observed else ():
        yield Advice("token", f"A node at {_host(host)} calls with another soul's token.", _SAME_WORDS)


def _missing(facts: Facts) -> Iterator[Advice]:
    """The soul's absent devices, and then the peers that were named or found but have never proved to be members."""
    peers = {peer.peer_id: peer for peer in facts.network.peers}
    for device in facts.absent:
        if refusal := facts.observed and facts.observed.other_releases.get(device.id):
            yield Advice("release", f"{device.name} runs another release.", refusal)
            continue
        peer = peers.get(device.peer_id) or PeerReport(device.peer_id, {"soul": tuple(device.addresses)}, "none", "")
        history = [f"last contact {device.last_contact:%Y-%m-%d %H:%M} UTC" if device.last_contact else "never met"]
        if parting := facts.observed and facts.observed.partings.get(device.id):
            history.append(f"the last connection ended because {parting}")
        yield _unreached(facts, device.name, peer, history)
    members = {device.peer_id for device in facts.status.devices}
    # A keeper that is only remembered may be gone for good.
    sources = {"settings", "lan"} if facts.state.connected else {"settings", "lan", "memory"}
    unproved = [
        peer
        for peer in peers.values()
        if peer.peer_id not in members and peer.last_error and peer.addresses.keys() & sources
    ]
    for peer in unproved:
        yield _unreached(facts, f"The peer {peer.peer_id}", peer, [])
    if not (facts.absent or unproved or facts.state.connected):
        advice = f'Run "soulchain join" with the same 16 words on another, and start both. {_elsewhere(facts)}'
        yield Advice("alone", "This device has met no other.", advice)


def _unreached(facts: Facts, name: str, peer: PeerReport, history: list[str]) -> Advice:
    details = [f"{each} ({_SOURCES.get(source, source)})" for source, known in peer.addresses.items() for each in known]
    details = [*(details or ["no address is known"]), *history]
    if peer.last_error:
        details.append(f"last dial: {peer.last_error}")
    if "token" in peer.last_error.partition(": ")[2]:
        return Advice("token", f"{name} answers, but does not prove this soul's token.", _SAME_WORDS, details)
    if peer.addresses.keys() & {"lan", "dht"} and peer.last_error:
        advice = "It has announced itself, so a firewall or router is in the way. Open the TCP port on either side."
    else:
        advice = f'Check that it is on, and run "soulchain doctor" there. {_elsewhere(facts)}'
    return Advice("device", f"{name} is not connected.", advice, details)


def _elsewhere(facts: Facts) -> str:
    """The causes that cannot be seen from this end."""
    if not facts.settings.discovery:
        return "One of the two needs the other's address."
    wifi = ", and guest Wi-Fi often blocks LAN discovery" if "lan" in facts.settings.discovery else ""
    return f"Its date must be within a day of {facts.now:%Y-%m-%d}{wifi}."


def _under_way(facts: Facts) -> Iterator[Advice]:
    network = facts.network
    if facts.observed and (not facts.observed.network or network.dht.state == "starting"):
        yield Advice("starting", "The network is still starting.", "Ask again in half a minute.")
    relayed = {peer.peer_id for peer in network.peers if peer.link == "relayed"}
    for device in facts.status.devices:
        if device.peer_id in relayed:
            advice = "For a direct link, use --upnp or forward a TCP port on either side."
            yield Advice("relayed", f"{device.name} is reached through a relay, which is slow.", advice)


def _host(multiaddr: str) -> str:
    return "".join(multiaddr.split("/")[2:3]) or multiaddr


def _span(length: timedelta) -> str:
    minutes = round(length.total_seconds() / 60)
    if minutes < 120:
        return f"{minutes} minutes"
    return f"{round(minutes / 60)} hours" if minutes < 48 * 60 else f"{round(minutes / (24 * 60)):,} days"
