"""Commands that use the network: `start` and `sync`."""

import time
from collections.abc import Callable
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import click

from soulchain.features.status.api import GetSyncState, ScanFolder
from soulchain.features.status.sync_wait import STEP_S, SyncWait
from soulchain.frontends.cli.options import json_option, name_option, named_folder, soul_name, soul_option
from soulchain.frontends.cli.output import progress_bar, say, say_json
from soulchain.node.config import discovery_methods, load_options, rate_bytes_per_s
from soulchain.rpc.client import Client
from soulchain.sync.home import Home


def _discovery(context: click.Context, parameter: click.Parameter, text: str | None) -> frozenset[str] | None:
    try:
        return None if text is None else discovery_methods(text)
    except ValueError as error:
        raise click.BadParameter(f"{text!r} {error}.") from None


def _rate(context: click.Context, parameter: click.Parameter, text: str | None) -> int | None:
    try:
        return None if text is None else rate_bytes_per_s(text)
    except ValueError as error:
        raise click.BadParameter(f"{text!r} {error}.") from None


discovery_option = click.option(
    "--discovery",
    metavar="none|lan|dht|lan,dht",
    envvar="SOULCHAIN_DISCOVERY",
    callback=_discovery,
    help="How to find the other devices. Default: lan,dht, which uses the public libp2p DHT.",
)


def network_options(command: Callable[..., None]) -> Callable[..., None]:
    """Each is named as in `Options`, and has no default here, so that the settings file can give one."""
    options: list[Any] = [
        click.option("--listen", metavar="ADDR", multiple=True, help="Listen here, such as /ip4/0.0.0.0/tcp/4001."),
        click.option("--peer", "peers", metavar="ADDR", multiple=True, help="Dial this: /ip4/HOST/tcp/PORT/p2p/ID."),
        discovery_option,
        click.option("--bootstrap", metavar="ADDR", multiple=True, help="Enter the DHT here, not at the public peers."),
        click.option("--upnp/--no-upnp", default=None, help="Ask the router to forward a port. Default: no."),
        click.option("--max-upload", metavar="RATE", callback=_rate, help="Send at most this a second, such as 500kB."),
        click.option("--max-download", metavar="RATE", callback=_rate, help="Receive at most this a second."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


@click.command()
@click.argument("folder", required=False)
@network_options
@name_option
@click.option(
    "--token-file",
    metavar="FILE",
    type=click.Path(readable=False, path_type=Path),
    envvar="SOULCHAIN_TOKEN_FILE",
    help="If there is no soul here, join with the token or keeper's credential in this file (- is standard input).",
)
@click.option(
    "--health-port",
    metavar="PORT",
    type=click.IntRange(0, 65535),
    envvar="SOULCHAIN_HEALTH_PORT",
    help="Serve /health and /metrics on this port of 127.0.0.1.",
)
@click.option("--token", hidden=True)  # as the older tool took it; other users can read a process's arguments
@click.option("--piped-passphrase", is_flag=True, hidden=True)  # for a node that is started in the background
@soul_option
def start(folder: str | None, name: str | None, token: str | None, piped_passphrase: bool, **chosen: Any) -> None:
    """Run the node until Ctrl-C. If this device has no soul, joins one with --token-file, or else creates one."""
    from soulchain.frontends.cli import node
    from soulchain.node import credentials

    home = Home.find(soul_name())
    passphrase = credentials.piped_passphrase() if piped_passphrase else None
    node.run(home, load_options(home, **chosen), named_folder(folder), name, token, passphrase)


@click.command()
@network_options
@click.option(
    "--timeout", metavar="SECONDS", type=click.FloatRange(0), default=30, help="Give up after this long with no device."
)
@soul_option
@json_option
def sync(timeout: float, as_json: bool, **chosen: Any) -> None:
    """Sync once with the devices that can be reached, and exit."""
    wait = sync_once(timeout, chosen, is_quiet=as_json)
    say_json({"synced_with": wait.outcome(), "is_stored": wait.is_stored}) if as_json else say(wait.summary())


def sync_once(timeout_s: float, chosen: dict[str, Any], *, is_quiet: bool) -> SyncWait:
    """`chosen` has the network options. `is_quiet` keeps standard output clear."""
    home = Home.find(soul_name())
    home.require_soul()
    options = load_options(home, **chosen)
    with progress_bar("Syncing") as progress:
        wait = SyncWait(timeout_s, progress)
        if isinstance(claimed := home.claim(), Client):
            _wait_for_running_node(claimed, wait)
        else:
            from soulchain.frontends.cli import node

            node.run_until_synced(home, claimed, options, wait, partial(click.echo, err=True) if is_quiet else say)
    return wait


def _wait_for_running_node(client: Client, wait: SyncWait) -> None:
    with closing(client):
        client.call(ScanFolder(), lambda remaining: None)
        while not wait.is_over(client.call(GetSyncState(), lambda remaining: None)):
            time.sleep(STEP_S)
