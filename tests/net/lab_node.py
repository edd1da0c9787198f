"""A node for the lab tests: `lab_node.py SECRET SEED DAYS_AHEAD SETTINGS`, with `NetworkSettings` as JSON.

It prints one JSON object for each event. Each line of input is "report", or a new DAYS_AHEAD.
"""

import json
import sys
import time
from dataclasses import asdict

import trio

from soulchain.net.facades import defer_facades
from soulchain.net.settings import NetworkSettings

NOON_S = 1_800_014_400
PREFERRED_PORT = 4700


def say(**event):
    print(json.dumps(event), flush=True)


def set_clock(days_ahead):
    time.time = lambda: NOON_S + float(days_ahead) * 86400


async def serve(link):
    link.trust()
    say(linked=link.peer_id, at=link.remote_address)
    while True:
        await link.receive()


async def main(secret, seed, settings):
    defer_facades()  # as a real node does
    from soulchain.net.network import open_network

    async with open_network(settings, bytes.fromhex(seed), secret.encode(), serve, lambda n: say(notice=n)) as network:
        say(port=network.port, addresses=network.addresses())
        async for line in trio.wrap_file(sys.stdin):
            say(report=asdict(network.report())) if line == "report\n" else set_clock(line)


if __name__ == "__main__":
    set_clock(sys.argv[3])
    chosen = json.loads(sys.argv[4])
    chosen |= {"discovery": frozenset(chosen["discovery"]), "bootstrap": tuple(chosen.get("bootstrap", ()))}
    trio.run(main, *sys.argv[1:3], NetworkSettings(preferred_port=PREFERRED_PORT, **chosen))
