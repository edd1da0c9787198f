"""The server's way to its soul.

Nothing stays open between calls, so nodes may come and go, and other programs never wait for an idle server. Where no
node can be started, each call opens the store itself.
"""

import logging
import os
import sys
import tempfile
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from math import inf

from filelock import FileLock, Timeout

from soulchain.base.errors import UserError
from soulchain.base.hints import DEFAULT_SOUL, for_soul
from soulchain.base.secret_variables import PASSPHRASE_VARIABLE
from soulchain.client.soul import Soul
from soulchain.node.stopping import is_running
from soulchain.sync.home import Home
from soulchain.system.processes import start_detached

START_PATIENCE_S = 30.0
START_RETRY_S = 60.0
POLL_S = 0.05

_log = logging.getLogger(__name__)


class SoulOpener:
    def __init__(self, home: Home, start_options: Sequence[str], choose_folder: Callable[[Soul], str | None]) -> None:
        self._home = home
        self._choose_folder = choose_folder
        self._start_options = start_options
        self._one_at_a_time = threading.Lock()
        self._retry_s = -inf

    @contextmanager
    def soul(self) -> Iterator[Soul]:
        try:
            self.ensure_node()
            with self._one_at_a_time, Soul.open(self._home.name, home=self._home.root) as soul:
                soul.use_folder(self._choose_folder(soul))
                yield soul
        except UserError as error:
            # The agent hands the message on to the user, whose shell knows nothing of this server's soul.
            raise UserError(for_soul(str(error), self.hinted_soul)) from None

    @property
    def hinted_soul(self) -> str | None:
        return None if self._home.name == DEFAULT_SOUL else self._home.name

    def ensure_node(self) -> None:
        with self._one_at_a_time:
            if time.monotonic() < self._retry_s or is_running(self._home):
                return
            self._home.require_soul()
            # Servers often start together. One of them starts the node, and the others wait for it.
            with suppress(Timeout), FileLock(self._home.start_lock, timeout=START_PATIENCE_S):
                self._home.require_soul()  # it may have been removed meanwhile, and "start" would create one
                if not is_running(self._home):
                    self._start()
            if not is_running(self._home):
                self._retry_s = time.monotonic() + START_RETRY_S

    def _start(self) -> None:
        """The node outlives this server. Its feed names files, so that is kept in no log."""
        command = [sys.executable, "-m", "soulchain", "start", "--soul", self._home.name, *self._start_options]
        if passphrase := os.fsencode(os.environ.get(PASSPHRASE_VARIABLE, "")):
            command.append("--piped-passphrase")
        environment = {**os.environ, "SOULCHAIN_HOME": str(self._home.root)}
        environment.pop("SOUL_PATH", None)  # other MCP servers use this name, and "start" would take it for a folder
        with tempfile.TemporaryFile() as complaints:
            node = start_detached(
                command, environment=environment, folder=self._home.directory, errors=complaints, stdin=passphrase
            )
            _log.info("Starting a node as process %d.", node.pid)
            deadline_s = time.monotonic() + START_PATIENCE_S
            while node.returncode is None and not is_running(self._home) and time.monotonic() < deadline_s:
                time.sleep(POLL_S)
            if not is_running(self._home):
                complaints.seek(0)
                cause = complaints.read().decode(errors="replace").strip() or "It has not answered yet."
                _log.warning("No node runs, so changes stay on this device for now. %s", cause)
