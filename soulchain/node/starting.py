"""Starting a node in the background, for a program that needs one."""

import os
import sys
import tempfile
import time
from collections.abc import Callable, Sequence

from filelock import FileLock, Timeout

from soulchain.base.errors import UserError
from soulchain.node.stopping import is_running
from soulchain.sync.home import Home
from soulchain.system.processes import start_detached

START_PATIENCE_S = 30.0
POLL_S = 0.05

_SILENT = "It has not answered yet."


class NodeStartError(UserError):
    """Its message is what the node said."""


def start_node(home: Home, options: Sequence[str], passphrase: str, on_start: Callable[[int], object]) -> None:
    """Returns once a node runs. `on_start` gets its process id, unless another program was quicker."""
    home.require_soul()
    try:
        # Programs often start together. One of them starts the node, and the others wait for it.
        with FileLock(home.start_lock, timeout=START_PATIENCE_S):
            home.require_soul()  # it may have been removed meanwhile, and "start" would create one
            if not is_running(home):
                _start(home, options, passphrase, on_start)
    except Timeout:
        if not is_running(home):
            raise NodeStartError(_SILENT) from None


def _start(home: Home, options: Sequence[str], passphrase: str, on_start: Callable[[int], object]) -> None:
    """The node outlives this process. Its feed names files, so that is kept in no log."""
    command = [sys.executable, "-m", "soulchain", "start", "--soul", home.name, *options]
    if passphrase:
        command.append("--piped-passphrase")
    environment = {**os.environ, "SOULCHAIN_HOME": str(home.root)}
    environment.pop("SOUL_PATH", None)  # other MCP servers use this name, and "start" would take it for a folder
    with tempfile.TemporaryFile() as complaints:
        node = start_detached(
            command, environment=environment, folder=home.directory, errors=complaints, stdin=os.fsencode(passphrase)
        )
        on_start(node.pid)
        deadline_s = time.monotonic() + START_PATIENCE_S
        while node.returncode is None and not is_running(home) and time.monotonic() < deadline_s:
            time.sleep(POLL_S)
        if not is_running(home):
            complaints.seek(0)
            raise NodeStartError(complaints.read().decode(errors="replace").strip() or _SILENT)
