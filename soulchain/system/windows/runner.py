"""What Task Scheduler does not do for a service: set its variables, keep its output, and start it again if it fails.

pythonw -m soulchain.system.windows.runner LOG [NAME=VALUE ...] -- COMMAND ...
"""

import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

assert sys.platform == "win32"

from soulchain.system.processes import WITHOUT_WINDOW
from soulchain.system.services.unit import RESTART_AFTER_S
from soulchain.system.tether import take_descendants_along


def keep_running(log: Path, variables: Sequence[str], command: Sequence[str]) -> None:
    """Until it succeeds, as a node does when it is asked to stop."""
    environment = os.environ | dict(each.split("=", 1) for each in variables)
    while True:
        with log.open("ab") as output:
            status = subprocess.call(
                command,
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                creationflags=WITHOUT_WINDOW,
            )
        if status == 0:
            return
        time.sleep(RESTART_AFTER_S)


if __name__ == "__main__":
    take_descendants_along()
    end = sys.argv.index("--")
    keep_running(Path(sys.argv[1]), sys.argv[2:end], sys.argv[end + 1 :])
