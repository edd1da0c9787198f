"""The network between two simulated devices. Like TCP, a connection delivers its bytes in order or not at all.

Each device dials whenever it has no connection, so dials can cross, and a dead connection can outlast a new one.
"""

from collections.abc import Callable
from functools import partial
from itertools import pairwise
from random import Random

from soulchain.base.errors import StoreFullError
from soulchain.sync.peers import Connection, DuplicateError
from soulchain.testing.base_device import BaseDevice
from soulchain.testing.process import Process
from soulchain.testing.timeline import Alarm, Timeline
from soulchain_protocol.errors import PeerError

REDIAL_S = 1.0
CUTS_PER_SEND_MAX = 3

Tap = Callable[[BaseDevice, BaseDevice, bytes], None]
"""Told the sender, the receiver and the bytes of each delivery."""


class Link:
    """Made by `Simulation.connect`."""

    def __init__(self, a: BaseDevice, b: BaseDevice, timeline: Timeline, chance: Random) -> None:
        self.devices = a, b
        self.delay_s = 0.01
        """Bytes take between half of this and all of it."""
        self.splits = False
        """Whether bytes arrive in other pieces than they were sent in."""
        self.is_strict = False
        """Whether an error that ends a connection is also raised to whoever runs the simulation."""
        self.is_cut = False
        self.taps: list[Tap] = []
        self.timeline = timeline
        self.chance = chance
        self.ends: list[End] = []
        self.in_flight = 0
        self._dials = {device: Alarm(timeline, partial(self.dial, device)) for device in self.devices}
        for device in self.devices:
            device.on_start.append(self.dial_soon)
        self.dial_soon()

    def __repr__(self) -> str:
        return "-".join(device.name for device in self.devices)

    @property
    def is_usable(self) -> bool:
        return not self.is_cut and all(device.is_running for device in self.devices)

    @property
    def is_settled(self) -> bool:
        if not self.is_usable:
            return True
        return not self.in_flight and len(self.ends) == 2 and all(end.is_synced for end in self.ends)

    def cut(self, *, is_silent: bool = False) -> None:
        """Let nothing pass until `mend`. Of a silent cut the devices learn only by their timeouts."""
        self.is_cut = True
        self.drop(is_silent=is_silent)

    def mend(self) -> None:
        self.is_cut = False
        self.dial_soon()

    def drop(self, *, is_silent: bool = False) -> None:
        """Break the present connections, and lose what is on its way. The devices dial again."""
        for end in self.ends[:]:
            end.is_severed = end.far.is_severed = True
            if not is_silent:
                end.close("the connection broke")

    def dial_soon(self) -> None:
        for alarm in self._dials.values():
            alarm.set(self.timeline.now_s + self.chance.uniform(0.1, 1) * REDIAL_S)

    def dial(self, device: BaseDevice) -> None:
        """This device dials now, unless it has a connection."""
        if self.is_usable and not any(end.device is device for end in self.ends):
            near, far = End(self, device), End(self, self.devices[self.devices[0] is device])
            near.far, far.far = far, near
            near.open(is_initiator=True)


class End:
    """What `node.runtime` does for one connection."""

    far: "End"

    def __init__(self, link: Link, device: BaseDevice) -> None:
        assert device.process, "only running devices are dialled"
        self.device = device
        self.is_severed = False
        self._link = link
        self._timeline = link.timeline
        self._process: Process = device.process
        self._connection: Connection | None = None
        self._is_closed = self._is_woken = False
        self._last_arrival_s = 0.0
        self._tick = Alarm(link.timeline, lambda: self._serve(self._check_silence))

    @property
    def is_synced(self) -> bool:
        is_whole = not (self.is_severed or self.far._is_closed or self._is_woken)
        return is_whole and self._connection is not None and self._connection.session.is_synced

    def open(self, *, is_initiator: bool) -> None:
        self._connection = self._process.core.peers.connect(self._wake, is_initiator=is_initiator)
        self._link.ends.append(self)
        self._process.on_end.append(self._die)
        self._wake()

    def close(self, reason: str = "") -> None:
        if (connection := self._connection) and not self._is_closed:
            self._process.on_end.remove(self._die)
            self._die(has_power=True)
            self._process.run(lambda: self._process.core.peers.disconnect(connection, reason))

    def _die(self, has_power: bool) -> None:
        self._is_closed = True
        self._link.ends.remove(self)
        self._link.dial_soon()
        if has_power:
            self._transmit(None)

    def _wake(self) -> None:
        if not self._is_woken:
            self._is_woken = True
            self._timeline.at(self._timeline.now_s, lambda: self._serve(self._send))

    def _serve(self, action: Callable[[Connection], None]) -> None:
        if self._is_closed or (connection := self._connection) is None:
            return
        try:
            self._process.run(lambda: action(connection))
        except (PeerError, StoreFullError) as error:
            self.close(str(error))
            if self._link.is_strict and not isinstance(error, DuplicateError):
                raise
        else:
            self._tick.set(connection.session.next_tick_s)

    def _check_silence(self, connection: Connection) -> None:
        connection.session.tick(self._timeline.now_s)
        self._wake()

    def _send(self, connection: Connection) -> None:
        self._is_woken = False
        if connection.is_superseded:
            self.close()
            return
        chance = self._link.chance
        while data := connection.session.drain():
            cut_count = chance.randint(0, CUTS_PER_SEND_MAX) if self._link.splits else 0
            cuts = sorted({0, len(data), *(chance.randrange(len(data)) for _ in range(cut_count))})
            for start, end in pairwise(cuts):
                self._transmit(data[start:end])

    def _transmit(self, data: bytes | None) -> None:
        """None says that this end has closed."""
        link = self._link
        arrival_s = self._timeline.now_s + link.delay_s * link.chance.uniform(0.5, 1)
        self._last_arrival_s = max(self._last_arrival_s, arrival_s)
        link.in_flight += 1
        self._timeline.at(self._last_arrival_s, lambda: self.far._arrive(data))

    def _arrive(self, data: bytes | None) -> None:
        self._link.in_flight -= 1
        if self.is_severed or self._link.is_cut:
            self.is_severed = self.far.is_severed = True
        elif data is None:
            self.close()
        elif not self._process.is_alive:
            if self.device.is_running:
                self._transmit(None)  # the system has come back, and knows no such connection
        elif not self._is_closed:
            for tap in self._link.taps:
                tap(self.far.device, self.device, data)
            if self._connection is None:
                self.open(is_initiator=False)
            self._serve(lambda connection: self._process.core.peers.receive(connection, data))
