"""The "doctor" area of `node.operations`. It only observes: `diagnosis` judges, in the process that asked."""

from typing import TYPE_CHECKING

from soulchain.serving.observer import Observer
from soulchain.serving.report import Observation

if TYPE_CHECKING:
    from soulchain.node.engine import Engine


class DoctorService:
    def __init__(self, engine: "Engine") -> None:
        self._engine = engine

    def observe(self) -> list[Observation]:
        """The running node's, or none."""
        return [each.observation() for each in self._engine.subscribers if isinstance(each, Observer)]
