"""Listening ports, and who may reach them."""

import socket
import sys

GUARDS_LAN = sys.platform == "darwin"
"""Whether the system may deny a program the local network. Its dials then fail with "no route to host"."""


def make_exclusive(sock: socket.socket) -> None:
    """Call this before `bind`. No other program can then share the port, and it is free again once we close it."""
    if sys.platform == "win32":
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_EXCLUSIVEADDRUSE, 1)
    else:
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)  # a port in TIME_WAIT is free
