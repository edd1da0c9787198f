"""The companion's process. It keeps nothing that matters, so it may end at any time, and it ends when the node does."""

import gc
import os
import signal
import time
from collections.abc import Awaitable, Callable
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path

import trio

from soulchain.base.diagnostics import log_failure, logging_to
from soulchain.base.soul_paths import MAIN
from soulchain.base.tasks import Backoff
from soulchain.client.async_soul import cancellable
from soulchain.companion.body import TrioBody
from soulchain.companion.bus import Bus
from soulchain.companion.mind.events import MindEvent
from soulchain.companion.mind.reminding import keep_promises
from soulchain.companion.pulse import PulseFiles
from soulchain.features.companion.api import Announce, CompanionSetup, Complain, GetSetup, ModelSetup
from soulchain.features.folders.api import ListFolders
from soulchain.rpc.client import Client
from soulchain.sync.home import Home


def run(home: Home) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # a terminal sends it to the node too, which then ends us
    with logging_to(home.companion_log):
        try:
            if client := Client.connect(home.socket):
                with closing(client):
                    trio.run(_live, home, TrioBody(client))
        except Exception as error:
            log_failure("The companion", error)
            raise


async def _live(home: Home, body: TrioBody) -> None:
    await body.race(partial(_run_parts, home, body), _await_the_end)


async def _await_the_end() -> None:
    await cancellable(partial(os.read, 0, 1))  # until the node closes it


async def _run_parts(home: Home, body: TrioBody) -> None:
    setup, parts = await body.ask(GetSetup()), dict[str, Callable[[], Awaitable[None]]]()
    if setup.model:
        parts["Thinking"] = partial(_think, home, body, setup, setup.model)
    elif setup.channels:
        parts["Reminding"] = partial(keep_promises, body)
    for name, channel in setup.channels.items():
        from soulchain.companion.channels import run_channel

        parts[f"The channel {name}"] = partial(run_channel, name, channel, body, home.directory)
    async with trio.open_nursery() as nursery:
        for what, part in parts.items():
            nursery.start_soon(_supervise, body, home, what, part)
        await trio.sleep_forever()


async def _supervise(body: TrioBody, home: Home, what: str, part: Callable[[], Awaitable[None]]) -> None:
    backoff = Backoff()
    while True:
        try:
            await part()
        except* Exception as group:  # noqa: BLE001 (the boundary of a part)
            log_failure(what, group)
        await body.ask(Complain(what, f"{what} failed, and starts again. Please report it, with {home.companion_log}."))
        await trio.sleep(backoff.fail(time.monotonic()))
        await body.ask(Complain(what, ""))


async def _think(home: Home, body: TrioBody, setup: CompanionSetup, chosen: ModelSetup) -> None:
    from soulchain.companion.mind.ports import Faculties
    from soulchain.companion.mind.thinker import Thinker
    from soulchain.companion.models import open_model
    from soulchain.companion.speech import open_ears
    from soulchain.companion.tools import open_toolbox
    from soulchain.companion.tools.bench import LocalWorkshop

    # A prompt that is larger than a day's budget could never be paid for.
    chosen = replace(chosen, context_tokens=min(chosen.context_tokens, chosen.daily_tokens or chosen.context_tokens))
    async with (
        open_model(chosen) as model,
        open_toolbox(setup.tool_servers, body) as toolbox,
        trio.open_nursery() as nursery,
    ):
        bus = Bus(nursery)
        bus.subscribe(lambda event: body.ask(Announce(event.kind)))
        for folder in await body.ask(ListFolders()):
            if folder.name == MAIN and folder.path:
                files = PulseFiles(Path(folder.path))
                for write in (files.write_pulse, files.write_mood, files.write_event):
                    bus.subscribe(partial(trio.to_thread.run_sync, write))
        gc.freeze()  # or a search of the SDKs for garbage would now and then hold up a message
        bus.publish(MindEvent("session.started"))
        ears, workshop = open_ears(setup.speech_model), LocalWorkshop(body, home.root)
        await Thinker(Faculties(body, model, toolbox, ears, bus.publish, workshop)).run()
