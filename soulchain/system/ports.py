"""Listening ports, and who may reach them."""

import os
import socket
import sys

GUARDS_LAN = sys.platform == "darwin"
"""Whether the system may deny a program the local network. Its dials then fail with "no route to host"."""

_FIRST_WINSOCK_ERROR = 10000


def make_exclusive(sock: socket.socket) -> None:
    """Call this before `bind`. No other program can then share the port, and it is free again once we close it."""
    if sys.platform == "win32":
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_EXCLUSIVEADDRUSE, 1)
    else:
        sock.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)  # a port in TIME_WAIT is free


def reason_for(error: OSError) -> str:
    """The system's words for a socket's error, without what a library has added to them."""
    number = error.errno or 0
    if sys.platform == "win32" and number >= _FIRST_WINSOCK_ERROR:  # to os.strerror, each is an "Unknown error"
        import ctypes

        return ctypes.FormatError(number).rstrip(". ")
    return os.strerror(number)
