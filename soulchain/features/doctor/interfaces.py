"""This machine's network interfaces, as the system lists them. Nothing is sent."""

import socket
from dataclasses import dataclass
from ipaddress import ip_address

import psutil  # type: ignore[import-untyped]


@dataclass(frozen=True)
class Interface:
    name: str
    carries_mdns: bool
    """Whether it has multicast and an IPv4 address."""


def usable_interfaces() -> list[Interface]:
    """Those that are up, and have an address at which another machine could reach this one."""
    states, found = psutil.net_if_stats(), []
    for name, entries in psutil.net_if_addrs().items():
        ips = [ip_address(each.address) for each in entries if each.family in (socket.AF_INET, socket.AF_INET6)]
        ips = [ip for ip in ips if not ip.is_loopback and not (ip.version == 6 and ip.is_link_local)]
        if ips and (state := states.get(name.partition(":")[0])) and state.isup:  # eth0:1 is an alias of eth0
            has_multicast = not state.flags or "multicast" in state.flags.split(",")  # Windows lists no flags
            found.append(Interface(name, has_multicast and any(ip.version == 4 for ip in ips)))
    return found
