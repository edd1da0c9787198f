"""What the network knows about itself, as plain data for `doctor`. Importing this is quick."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Health:
    """The state of one optional part of the network."""

    state: str = "off"
    """One of "off", "starting", "working" and "failing"."""
    detail: str = ""
    """Why it fails, or what it has achieved, as a phrase for the user."""


@dataclass(frozen=True)
class PeerReport:
    peer_id: str
    addresses: dict[str, tuple[str, ...]]
    """Multiaddrs by their source: "settings", "soul", "memory", "lan", "dht", "hub" or "card"."""
    link: str
    """One of "direct", "relayed" and "none"."""
    last_error: str
    """Why the latest dial failed, with its address. Empty if none has failed since the peer was last trusted."""


@dataclass(frozen=True)
class NetworkReport:
    listening: tuple[str, ...] = ()
    lan: Health = Health()
    dht: Health = Health()
    dht_peers: int = 0
    """How many DHT servers answered in the latest lookup."""
    relays: tuple[str, ...] = ()
    """The multiaddrs of the relays that hold a reservation for this node."""
    observed_address: str | None = None
    """This node's multiaddr as DHT servers or hubs see it. Behind a NAT that is the router's."""
    upnp: Health = Health()
    peers: tuple[PeerReport, ...] = ()
    direct_links: tuple[str, ...] = ()
    """The peer ids of the members that are linked with no relay."""
    known_servers: int = 0
    """How many DHT servers are remembered, for when the bootstrap peers are gone."""
    hubs: tuple[str, ...] = ()
    """The peer ids of the devices and keepers that relay for this node."""
    guests: tuple[str, ...] = ()
    """Those for which this node relays."""
    punching: Health = Health()
    """How the latest try at punching a hole went."""
