"""The servers at which a DHT lookup begins."""

from collections.abc import Iterable
from contextlib import suppress

import dns.asyncresolver
import dns.exception
import trio

from soulchain.net.address import Address, is_dnsaddr, parse
from soulchain.net.wan.server import ServerContact

PUBLIC_BOOTSTRAP = (
    "/dnsaddr/bootstrap.libp2p.io/p2p/QmNnooDu7bfjPFoTZYxMNLWUQJyrVwtbZg5gBMjTezGAJN",
    "/dnsaddr/bootstrap.libp2p.io/p2p/QmQCU2EcMqAqQPR2i9bChDtGNJchTbq5TbXJJ16u19uLTa",
    "/dnsaddr/bootstrap.libp2p.io/p2p/QmbLHAnMoJPWSCR5Zhtx6BHJX9KiKNN6tpvbUcqanj75Nb",
    "/dnsaddr/bootstrap.libp2p.io/p2p/QmcZf59bWwK5XFi76CZX8cbJ4BhTzzA3gU1ZjYZcYW3dwt",
    "/dnsaddr/va1.bootstrap.libp2p.io/p2p/12D3KooWKnDdG3iXw9eTFijk3EWSunZcFi54Zka4wmtqtt6rPxc8",
    "/ip4/104.131.131.82/tcp/4001/p2p/QmaCpDMGvV2BGHeYERUEnRQAwe3N8SzbUtfsmvsqQLuvuJ",
)
"""The peers with which kubo 0.40 joins the public DHT."""

RESOLVE_TIMEOUT_S = 4.0
NAMES_MAX = 32


async def resolve(multiaddrs: Iterable[str], resolver: dns.asyncresolver.Resolver | None = None) -> list[ServerContact]:
    """Expand each /dnsaddr/ name into the multiaddrs in its TXT records. What fails to resolve is left out."""
    found: dict[str, list[Address]] = {}
    followed: set[str] = set()

    async def follow(text: str) -> None:
        if not is_dnsaddr(text):
            with suppress(ValueError):
                address, peer = parse(text)
                if peer:
                    found.setdefault(peer, []).append(address)
        elif text not in followed and len(followed) < NAMES_MAX:
            followed.add(text)
            _, _, name, _, peer = text.split("/")
            with suppress(dns.exception.DNSException, OSError):
                # A new resolver reads the system's settings again, and those change with the network.
                for record in await (resolver or dns.asyncresolver.Resolver()).resolve(f"_dnsaddr.{name}", "TXT"):
                    key, _, value = b"".join(record.strings).decode(errors="replace").partition("=")
                    if key == "dnsaddr" and value.endswith(f"/p2p/{peer}"):
                        nursery.start_soon(follow, value)

    with trio.move_on_after(RESOLVE_TIMEOUT_S):
        async with trio.open_nursery() as nursery:
            for text in multiaddrs:
                nursery.start_soon(follow, text)
    return [ServerContact(peer, tuple(addresses)) for peer, addresses in found.items()]
