"""Running the companion's process beside the node. Its crash or its slow model never stops syncing."""

import sys
import time

import trio

from soulchain.base.tasks import Backoff
from soulchain.base.wakeup import Wakeup
from soulchain.features.companion.service import CompanionService
from soulchain.sync.home import Home
from soulchain.system.processes import run_child


async def run_companion(service: CompanionService, home: Home) -> None:
    """For as long as the setup has a model or a channel. It starts again when that changes, or when it ends."""
    changed = Wakeup()
    with service.setup_changes.connected(lambda _: changed.set()):
        while True:
            service.complaints.clear()
            async with trio.open_nursery() as nursery:
                if (setup := service.setup()).model or setup.channels:
                    nursery.start_soon(_keep_running, service, home)
                await changed.wait()
                nursery.cancel_scope.cancel()


async def _keep_running(service: CompanionService, home: Home) -> None:
    backoff = Backoff()
    while True:
        status = await run_child([sys.executable, "-P", "-m", "soulchain.companion", home.name, str(home.root)])
        service.complain(
            "process", f"The companion ended with status {status}, and starts again. See {home.companion_log}."
        )
        await trio.sleep(backoff.fail(time.monotonic()))
        service.complaints.clear()
