"""The sockets on which a node listens.

A random port that never changed would name a laptop as well as an id does. So unless the user has chosen one, there is
a port for each network. It lasts, so an address that was written down on that network stays good.
"""

import socket
from collections.abc import Callable
from contextlib import suppress

import trio

from soulchain.base.errors import UserError
from soulchain.net import sockets
from soulchain.net.address import Address
from soulchain.net.memory import NetworkMemory
from soulchain.net.roaming import CHECK_S
from soulchain.net.settings import NetworkSettings
from soulchain.net.wire import Wire

ACCEPT_RETRY_S = 0.1


class Listeners:
    def __init__(self, settings: NetworkSettings, memory: NetworkMemory) -> None:
        self.bound: list[Address] = []
        self.is_chosen = bool(settings.listen)
        self._memory = memory
        self._sockets: list[socket.socket] = []
        self._accepting = trio.CancelScope()
        self._has_no_route = False
        if self.is_chosen:
            self._take(sockets.listen_on(settings.listen_addresses()))
        else:
            if settings.preferred_port and not memory.kept.ports:
                memory.note_port("", settings.preferred_port)
            self._listen_at(self._network())

    @property
    def port(self) -> int:
        return self.bound[0].port

    def dialable(self) -> list[Address]:
        return sockets.dialable(self.bound)

    def follow_move(self) -> None:
        if not self.is_chosen:
            with suppress(OSError, UserError):  # out of descriptors, so the old port must do
                if (ip := self._network()) and self._port_at(ip) == self.port:
                    self._memory.note_port(ip, self.port)
                elif ip:
                    self._listen_at(ip)

    async def run(self, adopt: Callable[[Wire], None]) -> None:
        while True:
            listeners, self._accepting = self._sockets, trio.CancelScope()
            try:
                with self._accepting:
                    async with trio.open_nursery() as nursery:
                        for listener in listeners:
                            nursery.start_soon(_accept_all, listener, adopt)
                        while not self.is_chosen:
                            await trio.sleep(CHECK_S)
                            if self._has_no_route:  # a route can come some time after its address
                                self.follow_move()
            finally:
                for listener in listeners:
                    listener.close()

    def close(self) -> None:
        for listener in self._sockets:
            listener.close()

    def _network(self) -> str:
        """This machine's address on the network that decides the port. A VPN that comes up at home changes nothing."""
        present = sockets.interface_ips()
        ip = next((ip for ip in self._memory.kept.ports if ip in present), "") or sockets.outward_ip(socket.AF_INET)
        self._has_no_route = not ip
        return ip

    def _port_at(self, ip: str) -> int:
        return self._memory.kept.ports.get(ip) or self._memory.kept.ports.get("", 0)

    def _listen_at(self, ip: str) -> None:
        self._take(sockets.listen_everywhere(self._port_at(ip)))
        self._memory.note_port(ip, self.port)

    def _take(self, listeners: list[socket.socket]) -> None:
        self._sockets, self.bound = listeners, [Address.of_ip(*each.getsockname()[:2]) for each in listeners]
        self._accepting.cancel()


async def _accept_all(listener: socket.socket, adopt: Callable[[Wire], None]) -> None:
    accepting = trio.socket.from_stdlib_socket(listener)
    while True:
        try:
            sock, remote = await accepting.accept()
        except OSError:  # out of descriptors, or the peer has already gone
            await trio.sleep(ACCEPT_RETRY_S)
        else:
            adopt(Wire(trio.SocketStream(sock), Address.of_ip(*remote[:2]), is_initiator=False))
