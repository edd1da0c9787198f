"""`/health` and `/metrics` over HTTP, on 127.0.0.1 and nowhere else.

Every user of this machine can ask, so an answer holds only counts, and a request costs bounded memory and time.
"""

import socket
from contextlib import suppress
from http import HTTPStatus

import h11
import trio
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from soulchain.base.errors import UserError
from soulchain.net.http import read_request
from soulchain.node.metrics import Metrics
from soulchain.system.ports import reason_for

HOST = "127.0.0.1"
REQUEST_BYTES_MAX = 8192
REQUEST_TIMEOUT_S = 5.0
REQUESTS_AT_ONCE_MAX = 16
ACCEPT_RETRY_S = 0.1

_PLAIN = "text/plain; charset=utf-8"
_OWN_NAMES = (HOST.encode(), b"localhost")


class Endpoint:
    """Takes its port at once, so that a busy one is refused before anything is changed."""

    def __init__(self, port: int) -> None:
        try:
            self._listener = socket.create_server((HOST, port))
        except OSError as error:
            cause = reason_for(error)
            raise UserError(f"Cannot serve health on port {port}: {cause}. Give --health-port another.") from None
        self.url = f"http://{HOST}:{self._listener.getsockname()[1]}"

    def close(self) -> None:
        self._listener.close()

    async def serve(self, metrics: Metrics) -> None:
        with trio.socket.from_stdlib_socket(self._listener) as accepting:
            places = trio.Semaphore(REQUESTS_AT_ONCE_MAX)
            async with trio.open_nursery() as nursery:
                while True:
                    await places.acquire()  # the rest wait in the kernel's queue
                    try:
                        connection, _ = await accepting.accept()
                    except OSError:  # out of descriptors, or the client has already gone
                        places.release()
                        await trio.sleep(ACCEPT_RETRY_S)
                    else:
                        nursery.start_soon(_answer, trio.SocketStream(connection), metrics, places)


async def _answer(stream: trio.SocketStream, metrics: Metrics, places: trio.Semaphore) -> None:
    http, wants_body = h11.Connection(h11.SERVER, max_incomplete_event_size=REQUEST_BYTES_MAX), True
    with stream.socket, trio.move_on_after(REQUEST_TIMEOUT_S), suppress(trio.BrokenResourceError, EOFError):
        try:
            request = await read_request(http, stream, REQUEST_BYTES_MAX)
            status, kind, body = _respond(request, metrics)
            wants_body = request.method != b"HEAD"
        except h11.RemoteProtocolError as error:
            status, kind, body = HTTPStatus(error.error_status_hint), _PLAIN, b"bad request\n"
        headers = [("Content-Type", kind), ("Content-Length", str(len(body))), ("Connection", "close")]
        headers.append(("Allow", "GET, HEAD"))
        head = http.send(h11.Response(status_code=status, reason=status.phrase, headers=headers))
        await stream.send_all(head + body if wants_body else head)
    places.release()


def _respond(request: h11.Request, metrics: Metrics) -> tuple[HTTPStatus, str, bytes]:
    # A web page can point a name of its own at 127.0.0.1, and the browser would let it read the answer.
    if dict(request.headers).get(b"host", b"localhost").partition(b":")[0].lower() not in _OWN_NAMES:
        return HTTPStatus.MISDIRECTED_REQUEST, _PLAIN, b"ask for localhost\n"
    if request.method not in (b"GET", b"HEAD"):
        return HTTPStatus.METHOD_NOT_ALLOWED, _PLAIN, b"only GET and HEAD\n"
    try:
        match request.target.partition(b"?")[0]:
            case b"/metrics":
                return HTTPStatus.OK, CONTENT_TYPE_LATEST, generate_latest(metrics)
            case b"/health" if metrics.is_halted:
                return HTTPStatus.SERVICE_UNAVAILABLE, _PLAIN, b'halted: run "soulchain doctor"\n'
            case b"/health":
                return HTTPStatus.OK, _PLAIN, b"ok\n"
    except Exception as error:  # noqa: BLE001 (one request must not end the node)
        return HTTPStatus.INTERNAL_SERVER_ERROR, _PLAIN, f"{type(error).__name__}\n".encode()
    return HTTPStatus.NOT_FOUND, _PLAIN, b"try /health or /metrics\n"
