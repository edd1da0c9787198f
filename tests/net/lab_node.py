"""A node for the lab tests: `lab_node.py SECRET SEED DAYS_AHEAD`, with default addresses and LAN discovery.

It prints one JSON object for each event, and reads a new DAYS_AHEAD from each line of input.
"""

import json
import sys
import time

import trio

from soulchain.net.network import open_network
from soulchain.net.settings import NetworkSettings

NOON_S = 1_800_014_400
PREFERRED_PORT = 4700


def say(**event):
    print(json.dumps(event), flush=True)


def set_clock(days_ahead):
    time.time = lambda: NOON_S + int(days_ahead) * 86400


async def serve(link):
    link.trust()
    say(linked=link.peer_id)
    while True:
        await link.receive()


async def main(secret, seed):
    settings = NetworkSettings(discovery=frozenset({"lan"}), preferred_port=PREFERRED_PORT)
    async with open_network(settings, bytes.fromhex(seed), secret.encode(), serve, lambda n: say(notice=n)) as network:
        say(port=network.port, addresses=network.addresses())
        async for line in trio.wrap_file(sys.stdin):
            set_clock(line)


if __name__ == "__main__":
    set_clock(sys.argv[3])
    trio.run(main, *sys.argv[1:3])
