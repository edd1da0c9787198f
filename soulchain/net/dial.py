"""Opens TCP connections, and says in a few words why one failed."""

import random
import socket

import trio

from soulchain.net.address import Address
from soulchain.system.ports import reason_for


async def connect(address: Address) -> trio.SocketStream:
    host = address.host
    if family := {"dns4": socket.AF_INET, "dns6": socket.AF_INET6}.get(address.scheme):
        answers = await trio.socket.getaddrinfo(host, address.port, family, socket.SOCK_STREAM)
        host = str(random.choice(answers)[4][0])  # later tries reach the others
    return await trio.open_tcp_stream(host, address.port)


async def connect_from(port: int, address: Address) -> trio.SocketStream:
    """Connect to an IP address from a local port (0 for any) that other calls may use at the same time."""
    sock = trio.socket.from_stdlib_socket(shared_socket(address.scheme, port))
    try:
        await sock.connect((address.host, address.port))
    except BaseException:
        sock.close()
        raise
    return trio.SocketStream(sock)


def shared_socket(scheme: str, port: int) -> socket.socket:
    sock = socket.socket(socket.AF_INET6 if scheme == "ip6" else socket.AF_INET)
    try:
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        if hasattr(socket, "SO_REUSEPORT"):
            sock.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEPORT, 1)
        sock.bind(("::" if scheme == "ip6" else "0.0.0.0", port))
    except OSError:
        sock.close()
        raise
    return sock


def local_end(stream: trio.SocketStream) -> Address:
    return Address.of_ip(*stream.socket.getsockname()[:2])


def describe(error: BaseException) -> str:
    if isinstance(error, BaseExceptionGroup):
        return describe(error.exceptions[0])
    if isinstance(error, trio.TooSlowError):
        return "no answer in time"
    if isinstance(error, socket.gaierror):
        return "the name cannot be looked up"
    if isinstance(error, OSError) and error.errno:
        return reason_for(error).lower()
    if isinstance(error.__cause__, OSError | ExceptionGroup):  # trio wraps what the system said
        return describe(error.__cause__)
    # The text may quote a stranger's bytes, and is bound for a terminal.
    return "".join(filter(str.isprintable, str(error)[:120])) or type(error).__name__
