"""The web listener. A connection makes one request, and costs bounded memory and time until it proves the token.

One port speaks both TLS and plain HTTP, told apart by the first byte, since a phone must fetch the authority before it
can trust TLS.
"""

import socket
from collections.abc import Callable
from http import HTTPStatus
from math import inf

import h11
import trio
from wsproto import ConnectionType, WSConnection, events
from wsproto.utilities import RemoteProtocolError

from soulchain.base.errors import UserError
from soulchain.features.phone.authority import Authority
from soulchain.features.phone.pages import Page, Pages, path_of
from soulchain.features.phone.site import Site, Sockets
from soulchain.features.phone.tls import IssuedLeaf, OwnCertificate
from soulchain.features.phone.websocket import WebSocketLink
from soulchain.net.handshake_limiter import HandshakeLimiter
from soulchain.net.http import read_request
from soulchain.system.ports import reason_for

REQUEST_BYTES_MAX = 16 * 1024
REQUEST_TIMEOUT_S = 10.0
STRANGER_TIMEOUT_S = 60.0  # time to fetch the app over a poor link
ACCEPT_RETRY_S = 0.1

_TLS_HANDSHAKE = b"\x16"


def listen(site: Site) -> socket.socket:
    try:
        return socket.create_server((site.interface, site.port))
    except OSError as error:
        raise UserError(
            f"Cannot serve the phone app on port {site.port}: {reason_for(error)}. "
            'Stop the program that holds it, or run "soulchain pair --port PORT".'
        ) from None


def certificate_for(site: Site, authority: Authority | None) -> IssuedLeaf | OwnCertificate | None:
    if authority:
        return IssuedLeaf(authority, site.host)
    return OwnCertificate(site) if site.certificate_file else None


class WebServer:
    """Takes its port at once, so that whoever asked for it hears of a failure."""

    def __init__(
        self,
        site: Site,
        authority: Authority | None,
        sockets: Sockets,
        notify: Callable[[str], None],
        pages: Pages | None = None,
    ) -> None:
        self.site = site
        self._sockets = sockets
        self._notify = notify
        self._pages = pages or Pages(site, authority)
        self._certificate = certificate_for(site, authority)
        self._handshakes = HandshakeLimiter()
        self._listener = trio.socket.from_stdlib_socket(listen(site))

    @property
    def port(self) -> int:
        return int(self._listener.getsockname()[1])

    def close(self) -> None:
        self._listener.close()

    async def run(self) -> None:
        async with trio.open_nursery() as nursery:
            while True:
                try:
                    connection, (ip, port) = await self._listener.accept()
                except (OSError, trio.ClosedResourceError):  # out of descriptors, or about to be cancelled
                    await trio.sleep(ACCEPT_RETRY_S)
                else:
                    nursery.start_soon(self._attend, connection, ip, port)

    async def _attend(self, connection: trio.socket.SocketType, ip: str, port: int) -> None:
        with connection, trio.move_on_after(STRANGER_TIMEOUT_S) as scope:

            def on_trust() -> None:
                scope.deadline = inf
                self._handshakes.leave(scope)

            self._handshakes.enter(scope, ip)
            try:
                await self._converse(connection, f"/ip4/{ip}/tcp/{port}/ws", on_trust)
            except (OSError, EOFError, trio.BrokenResourceError, trio.TooSlowError):
                pass  # which is also how a phone that does not trust us yet leaves
            except Exception as error:  # noqa: BLE001 (the boundary of a connection)
                self._notify(f"A web request met a bug in soulchain ({type(error).__name__}); please report it.")
            finally:
                self._handshakes.leave(scope)

    async def _converse(self, connection: trio.socket.SocketType, address: str, on_trust: Callable[[], None]) -> None:
        http, request = h11.Connection(h11.SERVER, max_incomplete_event_size=REQUEST_BYTES_MAX), None
        stream: trio.abc.Stream = trio.SocketStream(connection)
        try:
            with trio.fail_after(REQUEST_TIMEOUT_S):
                if self._certificate and await connection.recv(1, socket.MSG_PEEK) == _TLS_HANDSHAKE:
                    stream = trio.SSLStream(
                        stream, self._certificate.context(), server_side=True, https_compatible=True
                    )
                request = await read_request(http, stream, REQUEST_BYTES_MAX)
            is_secure = isinstance(stream, trio.SSLStream) or bool(self.site.proxy_port)
            if (page := self._pages.answer(request, is_secure=is_secure)) is None:
                link = WebSocketLink(stream, await _upgrade(request, stream), address, on_trust)
                await self._sockets[path_of(request)](link)
                await link.say_goodbye()
                return
        except (h11.RemoteProtocolError, RemoteProtocolError):
            page = Page(HTTPStatus.BAD_REQUEST, b"That request is not well formed.\n")
        await stream.send_all(http.send(self._pages.head(page, request)))
        if not (request and request.method == b"HEAD"):
            await stream.send_all(page.body)


async def _upgrade(request: h11.Request, stream: trio.abc.Stream) -> WSConnection:
    websocket = WSConnection(ConnectionType.SERVER)
    try:
        websocket.initiate_upgrade_connection(list(request.headers), request.target)
    except (h11.LocalProtocolError, UnicodeError) as error:  # wsproto writes the request out, and reads it again
        raise RemoteProtocolError(str(error)) from None
    await stream.send_all(websocket.send(events.AcceptConnection()))
    return websocket
