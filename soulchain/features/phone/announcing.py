"""Answers for the site's `.local` name by mDNS, so that its origin outlives any change of address.

Each interface has a responder that names only its own address. Otherwise a phone would also try a container bridge's.
"""

from collections.abc import Callable
from ipaddress import ip_address

import trio
from zeroconf import Error, IPVersion, ServiceInfo, Zeroconf

from soulchain.features.phone.site import Site
from soulchain.net.sockets import interface_ips

RECHECK_S = 3.0
INTERFACES_MAX = 16

_SERVICE_TYPE = "_https._tcp.local."


async def announce(site: Site, notify: Callable[[str], None]) -> None:
    """Until cancelled. zeroconf's calls block, so they are made on a thread."""
    responders: dict[str, Zeroconf] = {}
    has_reported = False
    try:
        while True:
            failure = await trio.to_thread.run_sync(_follow, site, responders, _own_ips())
            if failure and not has_reported:
                has_reported = True
                notify(f'Cannot announce {site.host} on {failure}. See "soulchain pair --help" for other ways.')
            await trio.sleep(RECHECK_S)
    finally:
        with trio.CancelScope(shield=True):
            await trio.to_thread.run_sync(_follow, site, responders, [])


def _own_ips() -> list[str]:
    ips = map(ip_address, interface_ips())
    return [str(ip) for ip in ips if ip.version == 4 and not ip.is_loopback][:INTERFACES_MAX]


def _follow(site: Site, responders: dict[str, Zeroconf], ips: list[str]) -> str:
    """Leave one responder for each of these addresses. Returns the last failure, if there was one."""
    failure = ""
    for ip in responders.keys() ^ set(ips):
        try:
            if ip in responders:
                responders.pop(ip).close()
            else:
                responders[ip] = _responder(site, ip)
        except (OSError, RuntimeError, Error) as error:
            failure = f"{ip}: {error}"
    return failure


def _responder(site: Site, ip: str) -> Zeroconf:
    name = f"{site.host.partition('.')[0]}.{_SERVICE_TYPE}"
    service = ServiceInfo(_SERVICE_TYPE, name, site.port, server=f"{site.host}.", parsed_addresses=[ip])
    responder = Zeroconf([ip], ip_version=IPVersion.V4Only)
    try:
        if loop := responder.loop:  # asyncio would print whatever a malformed packet raises
            loop.call_soon_threadsafe(loop.set_exception_handler, lambda loop, context: None)
        responder.register_service(service, cooperating_responders=True)
    except BaseException:
        responder.close()
        raise
    return responder
