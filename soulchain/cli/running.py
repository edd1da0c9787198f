"""Commands that use the network: `start` and `sync`."""

import os
import stat
import sys
import time
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click
import msgspec

from soulchain.cli.joining import default_folder, name_option, named_folder, present_token
from soulchain.cli.output import json_option, progress_bar, say, say_json, soul_name, soul_option
from soulchain.errors import UserError
from soulchain.node.control import Client
from soulchain.node.home import Home
from soulchain.node.once import STEP_S, SyncWait
from soulchain.reports import SyncState

if TYPE_CHECKING:
    from soulchain.cli.feed import Feed
    from soulchain.net.settings import NetworkSettings
    from soulchain.node.owner import Owner
    from soulchain.serving.endpoint import Endpoint
    from soulchain.serving.observer import Observer
    from soulchain.serving.options import Options
    from soulchain.web.host import WebHost

_ABOUT_THE_DHT = """\
To find your devices away from this network, soulchain uses the public libp2p DHT, and its relays.
Their operators see this machine's IP addresses and peer id, and which devices look for each other.
They cannot read your files, or their names.
To stay on the local network, use --discovery lan, or put discovery = "lan" in {settings}"""


def _discovery(context: click.Context, parameter: click.Parameter, text: str | None) -> frozenset[str] | None:
    from soulchain.serving.options import discovery_methods

    try:
        return None if text is None else discovery_methods(text)
    except ValueError as error:
        raise click.BadParameter(f"{text!r} {error}.") from None


def _network_options(command: Callable[..., None]) -> Callable[..., None]:
    """Each is named as in `Options`, and has no default here, so that the settings file can give one."""
    options: list[Any] = [
        click.option("--listen", metavar="ADDR", multiple=True, help="Listen here, such as /ip4/0.0.0.0/tcp/4001."),
        click.option("--peer", "peers", metavar="ADDR", multiple=True, help="Dial this: /ip4/HOST/tcp/PORT/p2p/ID."),
        click.option(
            "--discovery",
            metavar="none|lan|dht|lan,dht",
            envvar="SOULCHAIN_DISCOVERY",
            callback=_discovery,
            help="How to find the other devices. Default: lan,dht, which uses the public libp2p DHT.",
        ),
        click.option("--bootstrap", metavar="ADDR", multiple=True, help="Enter the DHT here, not at the public peers."),
        click.option("--upnp/--no-upnp", default=None, help="Ask the router to forward a port. Default: no."),
    ]
    for option in reversed(options):
        command = option(command)
    return command


@click.command()
@click.argument("folder", required=False)
@_network_options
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
@soul_option
def start(folder: str | None, name: str | None, token: str | None, **chosen: Any) -> None:
    """Run the node until Ctrl-C. If this device has no soul, joins one with --token-file, or else founds one."""
    from soulchain.cli.feed import Feed, log
    from soulchain.memory.heartbeat import Heartbeat
    from soulchain.node.engine import Engine
    from soulchain.node.runtime import Node
    from soulchain.serving.observer import Observer
    from soulchain.serving.options import load_options
    from soulchain.web.host import WebHost

    home = Home.find(soul_name())
    options = load_options(home, **chosen)
    if home.has_soul:
        home.lock().release()  # a running node is the likelier cause of a busy port, so say that first
    options.network.check()
    with ExitStack() as held:
        endpoint = None
        if options.health_port is not None:
            from soulchain.serving.endpoint import Endpoint

            endpoint = held.enter_context(closing(Endpoint(options.health_port)))
        owner = held.enter_context(_enrolled(home, options, named_folder(folder), name, token))
        _explain_dht_once(home, options, log)
        node, web = Node(owner, options.network), None
        if isinstance(owner.engine, Engine):
            owner.engine.chores.append(Heartbeat(owner.engine, home.name))
            web = WebHost(node, may_announce="lan" in options.discovery)
        feed, observer = Feed(node, held.enter_context(progress_bar("Syncing"))), Observer(node, options.network)
        node.run(partial(_attend, feed, observer, endpoint, web))


async def _attend(feed: "Feed", observer: "Observer", endpoint: "Endpoint | None", web: "WebHost | None") -> None:
    import trio

    from soulchain.cli.feed import log

    async with trio.open_nursery() as nursery:
        if endpoint:
            log(f"Serving {endpoint.url}/health and /metrics")
            nursery.start_soon(endpoint.serve, observer)
        if web:
            nursery.start_soon(web.run)
        await feed.follow()


@click.command()
@_network_options
@click.option(
    "--timeout", metavar="SECONDS", type=click.FloatRange(0), default=30, help="Give up after this long with no device."
)
@soul_option
@json_option
def sync(timeout: float, as_json: bool, **chosen: Any) -> None:
    """Sync once with the devices that can be reached, and exit."""
    from soulchain.serving.options import load_options

    home = Home.find(soul_name())
    home.require_soul()
    options = load_options(home, **chosen)
    with progress_bar("Syncing") as progress:
        if isinstance(claimed := home.claim(), Client):
            wait = _wait_for_running_node(claimed, SyncWait(timeout, progress))
        else:
            from soulchain.node.owner import Owner

            with Owner(home, claimed) as owner:
                _explain_dht_once(home, options, partial(click.echo, err=True) if as_json else say)
                wait = _run_until_synced(owner, options.network, SyncWait(timeout, progress))
    say_json({"synced_with": wait.outcome(), "is_stored": wait.is_stored}) if as_json else say(wait.summary())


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


def _explain_dht_once(home: Home, options: "Options", tell: Callable[[str], None]) -> None:
    from soulchain.serving.options import settings_path

    told = home.directory / "dht-explained"
    if "dht" in options.discovery and not options.bootstrap and not told.exists():
        for line in _ABOUT_THE_DHT.format(settings=settings_path(home)).splitlines():
            tell(line)
        with suppress(OSError):  # then it is said again
            told.touch()


def _enrolled(home: Home, options: "Options", folder: Path | None, name: str | None, words: str | None) -> "Owner":
    """The token file, and the folder and name in the settings, count only while there is no soul here."""
    from soulchain.node import enrol
    from soulchain.serving import credentials

    passphrase = credentials.adopt_passphrase()
    if not home.has_soul:
        folder, name = folder or options.folder, options.name if name is None else name
    if words is not None:
        folder = folder or (None if home.has_soul else default_folder())
        return enrol.join(home, enrol.token_from(words, folder), folder, name, None)
    if home.has_soul:
        return enrol.reopen(home, folder, name)
    if source := options.token_file or credentials.systemd_credential(credentials.TOKEN_CREDENTIAL):
        return _joined(home, source, folder, name, passphrase)
    return _founded(home, folder or default_folder(), name, passphrase)


def _joined(home: Home, source: Path, folder: Path | None, name: str | None, passphrase: str | None) -> "Owner":
    from soulchain.cli.feed import log
    from soulchain.node import enrol
    from soulchain.serving.credentials import place_of, read_secret

    words = read_secret(source, "token")
    try:
        token = enrol.token_from(words, folder)
    except UserError:
        # The cause names some of the words, and this may be a log.
        raise UserError(
            f'What is in {place_of(source)} is not a token. Give it to "soulchain join" to see which word is wrong.'
        ) from None
    owner = enrol.join(home, token, folder, name, passphrase)
    log(f"Joined the soul with the token from {place_of(source)}, which is no longer needed")
    return owner


def _founded(home: Home, folder: Path, name: str | None, passphrase: str | None) -> "Owner":
    from soulchain.formats.soul_chain import old_words
    from soulchain.node import enrol

    is_upgrade = old_words(folder) is not None
    owner = enrol.found(home, folder, name, passphrase)
    if is_upgrade:
        say("Took over from soul-chain. Your other devices meet this one as soon as they run soulchain too.")
    elif _is_logged():
        say('Founded a soul. Run "soulchain token" to see its 16 words, which are kept out of logs.')
    else:
        say("Founded a soul.")
        present_token(owner.member.token.words)
        say()
    return owner


def _is_logged() -> bool:
    """Whether standard output is a file, or a socket such as the system journal's."""
    mode = os.fstat(sys.stdout.fileno()).st_mode
    return stat.S_ISREG(mode) or stat.S_ISSOCK(mode)


COMMANDS = (start, sync)
