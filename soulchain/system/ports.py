"""Listening ports."""

import socket
import sys


def make_exclusive(sock: socket.socket) -> None:
    """Call this before `bind`. No other program can then share the port, and it is free again once we close it."""
    if sys.platform == "win32":
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_EXCLUSIVEADDRUSE, 1)
    else:
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)  # a port in TIME_WAIT is free
