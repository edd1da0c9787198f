"""Driving a core by hand, where no node runs."""

import time

from soulchain.base.jobs import Progress
from soulchain.sync.interface import Core

PATIENCE_S = 6.0
HURRIED_FILES_MAX = 1000  # about a second's reading


def settle(core: Core, progress: Progress | None = None, *, is_hurried: bool = False) -> None:
    """Work until the folder and the soul agree. A file that is still being written is waited for only briefly."""
    waited_s = 0.0
    while not core.is_settled and waited_s < PATIENCE_S:
        if is_hurried and not core.mounts.is_scanning and core.mounts.unread > HURRIED_FILES_MAX:
            return
        if (delay_s := min(core.next_due_s - time.monotonic(), 0.1)) > 0:
            time.sleep(delay_s)
            waited_s += delay_s
        core.work()
        if progress:
            progress(core.pending)
