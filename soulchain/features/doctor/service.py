"""The "doctor" area of `node.operations`. It only observes: `diagnosis` judges, in the process that asked."""

from typing import TYPE_CHECKING

from soulchain.features.doctor.api import NodeReport
from soulchain.features.doctor.observer import Observer

if TYPE_CHECKING:
    from soulchain.sync.core import SyncCore


class DoctorService:
    def __init__(self, core: "SyncCore") -> None:
        self._core = core

    def observe(self) -> list[NodeReport]:
        """The running node's, or none."""
        return [each.observation() for each in self._core.subscribers if isinstance(each, Observer)]
