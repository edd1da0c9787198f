"""What `doctor` asks of a node. It only observes: `diagnosis` judges, in the process that asked."""

from collections.abc import Callable

from soulchain.features.doctor.api import GetNodeReport, NodeReport
from soulchain.features.doctor.observer import Observer
from soulchain.rpc.router import Route, route


class DoctorService:
    def __init__(self, observer: Callable[[], Observer | None]) -> None:
        self._observer = observer

    def routes(self) -> list[Route]:
        return [route(GetNodeReport).to(self.report)]

    def report(self) -> NodeReport | None:
        return observer.report() if (observer := self._observer()) else None
