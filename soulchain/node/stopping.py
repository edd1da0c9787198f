"""Stopping a node from another process. No request does it, so that it works on a node of any release."""

import time
from contextlib import closing
from typing import TYPE_CHECKING

from soulchain.base.errors import UserError
from soulchain.rpc.client import Client
from soulchain.sync.home import Home
from soulchain.system import ipc
from soulchain.system.stop_requests import KILL_COMMAND, ask_to_stop

if TYPE_CHECKING:
    from filelock import BaseFileLock

STOP_PATIENCE_S = 30.0
POLL_S = 0.05


def is_running(home: Home) -> bool:
    if client := Client.connect(home.socket):
        client.close()
    return client is not None


def stop_node(home: Home) -> tuple["BaseFileLock", bool]:
    """Returns the soul's lock, and whether a node was running."""
    signalled, deadline_s = set[int](), time.monotonic() + STOP_PATIENCE_S
    while isinstance(claimed := home.claim(), Client):
        claimed.close()
        if time.monotonic() > deadline_s:
            pids = " ".join(map(str, sorted(signalled)))
            raise UserError(
                f'The node has not stopped within {STOP_PATIENCE_S:g} s. End it with "{KILL_COMMAND} {pids}": no saved '
                "edit is lost that way."
            )
        if connection := ipc.connect(home.socket, STOP_PATIENCE_S):
            with closing(connection):
                if (pid := ipc.listener_pid(connection)) not in signalled:
                    signalled.add(pid)
                    ask_to_stop(pid, home.directory)
        time.sleep(POLL_S)
    return claimed, bool(signalled)
