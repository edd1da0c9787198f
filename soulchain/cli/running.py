"""Commands that use the network: `start` and `sync`."""

import os
import stat
import sys
import time
from collections.abc import Callable
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import msgspec

from soulchain.cli.joining import default_folder, name_option, named_folder, present_token
from soulchain.cli.output import json_option, progress_bar, say, say_json, soul_name, soul_option
from soulchain.node.control import Client
from soulchain.node.home import Home
from soulchain.node.once import STEP_S, SyncWait
from soulchain.reports import SyncState

if TYPE_CHECKING:
    from soulchain.net.settings import NetworkSettings
    from soulchain.node.owner import Owner

DEFAULT_DISCOVERY = "lan"


def _network_options(command: Callable[..., None]) -> Callable[..., None]:
    options: list[Any] = [
        click.option("--listen", metavar="ADDR", multiple=True, help="Listen here, such as /ip4/0.0.0.0/tcp/4001."),
        click.option("--peer", metavar="ADDR", multiple=True, help="Dial this: /ip4/HOST/tcp/PORT/p2p/PEER_ID."),
        click.option(
            "--discovery",
            metavar="none|lan",
            envvar="SOULCHAIN_DISCOVERY",
            default=DEFAULT_DISCOVERY,
            show_default=True,
            help="How to find the other devices.",
        ),
    ]
    for option in reversed(options):
        command = option(command)
    return command


@click.command()
@click.argument("folder", required=False)
@_network_options
@name_option
@click.option("--token", hidden=True)  # as the older tool took it; other users can read a process's arguments
@soul_option
def start(
    folder: str | None,
    listen: tuple[str, ...],
    peer: tuple[str, ...],
    discovery: str,
    name: str | None,
    token: str | None,
) -> None:
    """Run the node until Ctrl-C. Founds a soul first if this device has none."""
    from soulchain.cli.feed import Feed
    from soulchain.node.runtime import Node

    home, settings = Home.find(soul_name()), _settings(listen, peer, discovery)
    if home.has_soul:
        home.lock().release()  # a running node is the likelier cause of a busy port, so say that first
    settings.check()
    with _enrolled(home, named_folder(folder), name, token) as owner, progress_bar("Syncing") as progress:
        node = Node(owner, settings)
        node.run(Feed(node, progress).follow)


@click.command()
@_network_options
@click.option(
    "--timeout", metavar="SECONDS", type=click.FloatRange(0), default=30, help="Give up after this long with no device."
)
@soul_option
@json_option
def sync(listen: tuple[str, ...], peer: tuple[str, ...], discovery: str, timeout: float, as_json: bool) -> None:
    """Sync once with the devices that can be reached, and exit."""
    home, settings = Home.find(soul_name()), _settings(listen, peer, discovery)
    home.require_soul()
    with progress_bar("Syncing") as progress:
        if isinstance(claimed := home.claim(), Client):
            wait = _wait_for_running_node(claimed, SyncWait(timeout, progress))
        else:
            from soulchain.node.owner import Owner

            with Owner(home, claimed) as owner:
                wait = _run_until_synced(owner, settings, SyncWait(timeout, progress))
    names = wait.outcome()
    say_json({"synced_with": names}) if as_json else say(f"Up to date with {', '.join(names)}.")


def _wait_for_running_node(client: Client, wait: SyncWait) -> SyncWait:
    with closing(client):
        client.call("sync.scan", {})
        while not wait.is_over(msgspec.msgpack.decode(client.call("sync.sync_state", {}), type=SyncState)):
            time.sleep(STEP_S)
    return wait


def _run_until_synced(owner: "Owner", settings: "NetworkSettings", wait: SyncWait) -> SyncWait:
    import trio

    from soulchain.node.runtime import Node

    async def until_over() -> None:
        while not wait.is_over(owner.service.sync_state()):  # noqa: ASYNC110 (it watches several things, and a clock)
            await trio.sleep(STEP_S)

    Node(owner, settings).run(until_over)
    return wait


def _settings(listen: tuple[str, ...], peers: tuple[str, ...], discovery: str) -> "NetworkSettings":
    from soulchain.net.settings import DISCOVERY_METHODS, NetworkSettings

    methods = frozenset() if discovery == "none" else frozenset(discovery.split(","))
    if not methods <= DISCOVERY_METHODS:
        raise click.BadParameter(f"choose none or {', '.join(sorted(DISCOVERY_METHODS))}.", param_hint="--discovery")
    return NetworkSettings(listen, peers, methods)


def _enrolled(home: Home, folder: Path | None, name: str | None, words: str | None) -> "Owner":
    from soulchain.formats.soul_chain import old_words
    from soulchain.node import enrol

    if words is not None:
        folder = folder or (None if home.has_soul else default_folder())
        return enrol.join(home, enrol.token_from(words, folder), folder, name, None)
    if home.has_soul:
        return enrol.reopen(home, folder, name)
    folder = folder or default_folder()
    is_upgrade = old_words(folder) is not None
    owner = enrol.found(home, folder, name, None)
    if is_upgrade:
        say("Took over from soul-chain. Your other devices meet this one as soon as they run soulchain too.")
    elif _is_logged():
        say('Founded a soul. Run "soulchain token" to see its 16 words, which are kept out of logs.')
    else:
        say("Founded a soul.")
        present_token(owner.service.token())
        say()
    return owner


def _is_logged() -> bool:
    """Whether standard output is a file, or a socket such as the system journal's."""
    mode = os.fstat(sys.stdout.fileno()).st_mode
    return stat.S_ISREG(mode) or stat.S_ISSOCK(mode)


COMMANDS = (start, sync)
