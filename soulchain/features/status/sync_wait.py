"""Deciding when a single sync is done."""

import time
from collections.abc import Callable

from soulchain.base.errors import UserError
from soulchain.features.status.api import SyncState
from soulchain.sync.keeper_reports import A_KEEPER

LATECOMERS_S = 2.0
STEP_S = 0.05


class SyncWait:
    """Done when all connected devices are in sync, and known ones that are absent have had a moment to turn up."""

    def __init__(self, timeout_s: float, progress: Callable[[int], None]) -> None:
        self._timeout_s = timeout_s
        self._progress = progress
        self._hopeful_s: float | None = None
        self._first_in_sync_s: float | None = None
        self._synced: set[str] = set()
        self._refusals: list[str] = []
        self._caveats: list[str] = []
        self._first_refusal_s: float | None = None
        self._failure = "Stopped before the sync was complete. Run it again."

    def is_over(self, state: SyncState) -> bool:
        now_s = time.monotonic()
        self._progress(state.pending)
        self._refusals, self._caveats = state.refusals, state.caveats if state.connected else self._caveats
        if state.refusals and self._first_refusal_s is None:
            self._first_refusal_s = now_s
        if state.blocker:
            self._failure = state.blocker
            return True
        if state.connected or self._hopeful_s is None:
            self._hopeful_s = now_s
        if state.connected:
            if not state.is_in_sync:
                self._first_in_sync_s, self._synced = None, self._synced - set(state.connected)
                return False
            self._synced |= set(state.connected)
            self._first_in_sync_s = self._first_in_sync_s or now_s
        # Even with nobody absent it takes a second look, since a task may have waited for this very moment.
        if self._first_in_sync_s and now_s - self._first_in_sync_s >= (LATECOMERS_S if state.absent else STEP_S / 2):
            self._failure = ""
            return True
        if not self._first_in_sync_s and now_s > self._giving_up_s(state, self._hopeful_s):
            silence = f"No other device answered within {self._timeout_s:g} s. Start one, or name it with --peer."
            self._failure = " ".join(state.refusals) or silence
            return True
        return False

    def outcome(self) -> list[str]:
        """The names of the devices that this one is in sync with."""
        if self._failure:
            raise UserError(self._failure)
        return sorted(self._synced - {A_KEEPER})

    @property
    def is_stored(self) -> bool:
        """Whether a keeper has said that it stores everything."""
        return A_KEEPER in self._synced

    def summary(self) -> str:
        devices = [f"Up to date with {', '.join(names)}."] if (names := self.outcome()) else []
        return " ".join(devices + [f"Stored with {A_KEEPER}."] * self.is_stored + self._caveats + self._refusals)

    def _giving_up_s(self, state: SyncState, hopeful_s: float) -> float:
        if self._first_refusal_s is not None and len(state.refusals) >= len(state.absent):
            return max(self._first_refusal_s, hopeful_s) + LATECOMERS_S  # no device is left that could sync
        return hopeful_s + self._timeout_s
