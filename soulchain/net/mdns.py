"""Announces this node by mDNS and browses for the soul's others, under one random name.

Every node of every soul announces the same service, host address and port. All that differs is in its card.

zeroconf needs asyncio, so everything here runs on the thread that `lan` starts. libp2p's own mDNS is not used: it shows
the peer id, blocks trio, and contacts a public DNS address to learn its own.
"""

import asyncio
import secrets
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress

from zeroconf import DNSQuestionType, Error, IPVersion, ServiceStateChange, Zeroconf
from zeroconf.asyncio import AsyncServiceBrowser, AsyncServiceInfo, AsyncZeroconf

from soulchain.net import sockets
from soulchain.net.address import Address
from soulchain.net.card import CARD_BYTES, Cards

RESOLVING_MAX = 64
RESOLVE_TIMEOUT_MS = 3000
SERVICE_TYPE = "_soulchain._tcp.local."
CARD_KEYS = (b"a", b"b")  # one TXT value holds at most 255 bytes
# Ask for multicast answers: a unicast one reaches only one of the processes that share port 5353 on a machine.
QUESTION_TYPE = DNSQuestionType.QM

OnFound = Callable[[str, str, list[Address]], None]
OnLost = Callable[[str], None]


@asynccontextmanager
async def announce_and_browse(
    cards: Cards, addresses: list[Address], on_found: OnFound, on_lost: OnLost
) -> AsyncIterator[None]:
    """Call `on_found(instance, peer id, addresses)` and `on_lost(instance)` while the block runs."""
    own = _announcement(cards, addresses)
    resolving: dict[str, asyncio.Task[None]] = {}

    async def resolve(zeroconf: Zeroconf, service_type: str, name: str) -> None:
        try:
            with suppress(Error):  # a name that is not well formed
                info = AsyncServiceInfo(service_type, name)
                await info.async_request(zeroconf, RESOLVE_TIMEOUT_MS, QUESTION_TYPE)
                if card := cards.read(name.encode(), b"".join(info.properties.get(key) or b"" for key in CARD_KEYS)):
                    on_found(name, card.peer_id, list(card.addresses))
        finally:
            del resolving[name]

    def on_change(zeroconf: Zeroconf, service_type: str, name: str, state_change: ServiceStateChange) -> None:
        if state_change is ServiceStateChange.Removed:
            on_lost(name)
        elif name != own.name and name not in resolving and len(resolving) < RESOLVING_MAX:
            resolving[name] = asyncio.create_task(resolve(zeroconf, service_type, name))

    interfaces = {address.host for address in addresses if address.scheme == "ip4"}
    interfaces |= {"127.0.0.1"} & set(sockets.interface_ips())  # for a node on this machine that listens only there
    async with AsyncZeroconf(interfaces=sorted(interfaces), ip_version=IPVersion.V4Only) as responder:
        zeroconf = responder.zeroconf
        # The name is random, so we skip the second that it takes to probe for a rival.
        announcing = asyncio.ensure_future(await responder.async_register_service(own, cooperating_responders=True))
        try:
            async with AsyncServiceBrowser(zeroconf, SERVICE_TYPE, handlers=[on_change], question_type=QUESTION_TYPE):
                yield
        finally:
            for task in (announcing, *resolving.values()):
                task.cancel()
            # One goodbye. Left to itself, zeroconf would hold up the shutdown to send three.
            if goodbye := zeroconf.generate_unregister_all_services():
                zeroconf.async_send(goodbye)


def _announcement(cards: Cards, addresses: list[Address]) -> AsyncServiceInfo:
    name = f"{secrets.token_hex(8)}.{SERVICE_TYPE}"
    card = cards.write(name.encode(), addresses)
    return AsyncServiceInfo(
        SERVICE_TYPE,
        name,
        port=0,
        server=f"{secrets.token_hex(8)}.local.",
        parsed_addresses=["0.0.0.0"],  # a service must have one
        properties=dict(zip(CARD_KEYS, (card[: CARD_BYTES // 2], card[CARD_BYTES // 2 :]), strict=True)),
    )
