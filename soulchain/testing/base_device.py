"""What all devices of a simulation have in common, wherever they keep their files: a node that starts and stops."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeVar

from soulchain.base.errors import UserError
from soulchain.base.events import Event
from soulchain.base.jobs import Paused, Progress, finish
from soulchain.client.soul import Soul
from soulchain.rpc.request import Request
from soulchain.testing.process import Killed, Process
from soulchain.testing.timeline import Timeline

T = TypeVar("T")


class BaseDevice(ABC):
    def __init__(self, name: str, timeline: Timeline) -> None:
        self.name = name
        self.clock_offset_s = 0.0
        """How far its clock is ahead."""
        self.events: list[Event] = []
        self.process: Process | None = None
        self.on_start: list[Callable[[], None]] = []
        self.timeline = timeline

    def __repr__(self) -> str:
        return f"<device {self.name}>"

    @property
    def soul(self) -> Soul:
        """The API, as a program on this device has it while the node runs."""
        return Soul(_Backend(self))

    @property
    def is_running(self) -> bool:
        return self.process is not None

    @property
    @abstractmethod
    def is_settled(self) -> bool: ...

    def start(self) -> None:
        if self.process:
            return
        self.timeline.note(self.name, "starts")
        self.process = process = self._new_process()
        process.core.events.connect(self._record)
        process.mirror_folders()
        for tell in self.on_start:
            tell()

    def stop(self) -> None:
        """Stop the node cleanly."""
        if process := self.process:
            process.run(process.core.close)
            self._end("stops", has_power=True)

    def crash(self) -> None:
        """Kill the node. What it has handed to the system stays."""
        self._end("crashes", has_power=True)

    def call(self, request: Request[T]) -> T:
        """Send the node a request, as the control socket would."""
        if (process := self.process) is None:
            raise UserError(f"The node of {self.name} is not running. Start it first.")
        answers: list[T] = []
        try:
            process.run(lambda: answers.append(finish(process.assembly.answer(request), partial(self._wait, process))))
        finally:
            process.wake()  # a call that failed may have left work too
        if not answers:
            raise UserError("The node stopped before it answered. Try again.")
        return answers[0]

    @abstractmethod
    def _new_process(self) -> Process: ...

    @abstractmethod
    def _release_store(self, process: Process) -> None:
        """Do what the system does to the store when a process ends."""

    def _wait(self, process: Process, pause: Paused) -> None:
        """A request that waits for news, such as an answer, lets time pass."""
        if pause.or_until:
            news: list[None] = []
            process.wake()
            self.timeline.at(self.timeline.now_s + pause.sleep_s, lambda: news.append(None))
            with pause.or_until.connected(news.append):
                while process.is_alive and not news:
                    self.timeline.step()
            if not process.is_alive:
                raise Killed

    def _end(self, how: str, *, has_power: bool) -> None:
        if process := self.process:
            self.timeline.note(self.name, how)
            self.process = None
            process.end(has_power=has_power)
            self._release_store(process)

    def _record(self, event: Event) -> None:
        self.events.append(event)
        self.timeline.note(self.name, " ".join(filter(None, [f"[{event.kind}]", event.path, event.detail])))


class _Backend:
    """Stands in for the control socket."""

    def __init__(self, device: BaseDevice) -> None:
        self._device = device

    def call(self, request: Request[T], progress: Progress) -> T:
        return self._device.call(request)

    def events(self, timeout_s: float | None) -> Iterator[Event]:
        raise UserError("Nothing happens while a simulated device waits. Read its `events` after a `run` instead.")

    def close(self) -> None:
        """There is no socket to close."""
