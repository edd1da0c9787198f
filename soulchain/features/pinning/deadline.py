"""A limit on the whole of an HTTP request. httpx limits only each silence, which a server can end with one byte."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from threading import Event, Timer
from typing import Any
from weakref import WeakSet

import httpx2


class Watchdog:
    """For one client, which makes one request at a time. Each must have `trace` as its extension of that name."""

    def __init__(self) -> None:
        self._sockets: WeakSet[socket.socket] = WeakSet()

    def trace(self, event: str, details: dict[str, Any]) -> None:
        if event.endswith((".connect_tcp.complete", ".start_tls.complete")):
            self._sockets.add(details["return_value"].get_extra_info("socket"))

    @contextmanager
    def within(self, timeout_s: float) -> Iterator[None]:
        """An answer that was cut off may look whole, so one that ends late is always a timeout."""
        is_late = Event()

        def cut_off() -> None:
            is_late.set()
            for each in list(self._sockets):
                with suppress(OSError):
                    socket.socket.shutdown(each, socket.SHUT_RDWR)  # SSLSocket's own would first turn TLS off

        timer = Timer(timeout_s, cut_off)
        timer.start()
        try:
            yield
        except httpx2.TransportError:
            if not is_late.is_set():
                raise
        finally:
            timer.cancel()
            timer.join()
        if is_late.is_set():
            raise httpx2.TimeoutException("The deadline has passed.")
