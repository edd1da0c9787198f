"""Work that may take minutes, such as a download. It runs on a thread of its own, and any tab can watch it."""

import threading
import time
from collections.abc import Callable
from dataclasses import replace

from soulchain.base.diagnostics import log_failure
from soulchain.base.errors import UserError
from soulchain.companion import extras
from soulchain.frontends.app.settings import api
from soulchain.frontends.app.settings.api import WorkName, WorkState
from soulchain.rpc.cancellation import Cancellation, check_cancelled
from soulchain.rpc.router import Route, route


class Undertaking:
    """One run. After a cancel, its thread ends at its next report or request, and so changes nothing more."""

    def __init__(self) -> None:
        self.state = WorkState(is_running=True)
        self.since_s = time.monotonic()
        self.cancellation = Cancellation()

    def begin(self, stage: str) -> None:
        check_cancelled()
        self.state.stage, self.state.total_bytes, self.since_s = stage, 0, time.monotonic()

    def count(self, done_bytes: int, total_bytes: int) -> None:
        check_cancelled()
        self.state.done_bytes, self.state.total_bytes = done_bytes, total_bytes

    def require(self, extra: str) -> None:
        if not extras.is_installed(extra):
            self.begin(f'Installing the packages of the extra "{extra}", once. That can take a few minutes.')
            extras.require(extra)


class Undertakings:
    def __init__(self) -> None:
        self._latest: dict[WorkName, Undertaking] = {}
        self._lock = threading.Lock()

    def routes(self) -> list[Route]:
        return [route(api.WatchWork).to(self.watch), route(api.CancelWork).to(self.cancel)]

    def start(self, name: WorkName, work: Callable[[Undertaking], None]) -> None:
        with self._lock:
            if self.watch(name).is_running:
                raise UserError("That is under way already. Wait for it, or cancel it.")
            self._latest[name] = undertaking = Undertaking()
        threading.Thread(target=_run, args=[work, undertaking], daemon=True).start()

    def watch(self, name: WorkName) -> WorkState:
        if (latest := self._latest.get(name)) is None:
            return WorkState()
        return replace(latest.state, seconds=int(time.monotonic() - latest.since_s))

    def cancel(self, name: WorkName) -> None:
        if latest := self._latest.pop(name, None):
            latest.cancellation.cancel()


def _run(work: Callable[[Undertaking], None], undertaking: Undertaking) -> None:
    try:
        with undertaking.cancellation.applied():
            work(undertaking)
    except UserError as error:
        undertaking.state.failure = str(error)
    except Exception as error:  # noqa: BLE001 (the boundary of a thread)
        log_failure("The app's work", error)
        undertaking.state.failure = f"That met a bug in soulchain ({type(error).__name__}). Please report it."
    finally:
        undertaking.state.code, undertaking.state.is_running = [], False
