"""A link with a long round trip between two hosts of a lab. It delays IP packets itself, as not every kernel can."""

import fcntl
import os
import select
import struct
import subprocess
import sys
import time
from collections import deque
from pathlib import Path

from simulations.lab import Host, Lab

ROUND_TRIP_S = 0.1
ADDRESSES = "10.9.0.1", "10.9.0.2"

_NAMES = "near", "far"
_TUNSETIFF, _BARE_IP = 0x400454CA, 0x1001


def join_far_apart(lab: Lab) -> list[Host]:
    """Two new hosts, at `ADDRESSES`."""
    middle, hosts = lab.host(), [lab.host(), lab.host()]
    carrier = middle.start(sys.executable, "-m", __name__, stdout=subprocess.PIPE, cwd=Path(__file__).parents[2])
    assert carrier.stdout and carrier.stdout.readline(), "it speaks once its interfaces exist"
    for name, host, address in zip(_NAMES, hosts, ADDRESSES, strict=True):
        middle.run("ip", "link", "set", name, "netns", str(host.pid))
        host.run("ip", "address", "add", f"{address}/24", "dev", name)
        host.run("ip", "link", "set", name, "up")
    return hosts


def _carry() -> None:
    near, far = ends = [os.open("/dev/net/tun", os.O_RDWR) for _ in _NAMES]
    for end, name in zip(ends, _NAMES, strict=True):
        fcntl.ioctl(end, _TUNSETIFF, struct.pack("16sH22x", name.encode(), _BARE_IP))
    print(flush=True)
    on_the_way: deque[tuple[float, int, bytes]] = deque()
    while True:
        timeout_s = max(0, on_the_way[0][0] - time.monotonic()) if on_the_way else None
        for end in select.select(ends, [], [], timeout_s)[0]:
            on_the_way.append((time.monotonic() + ROUND_TRIP_S / 2, far if end == near else near, os.read(end, 65536)))
        while on_the_way and on_the_way[0][0] <= time.monotonic():
            _, end, packet = on_the_way.popleft()
            try:
                os.write(end, packet)
            except OSError:
                continue  # that end is not up yet


if __name__ == "__main__":
    _carry()
