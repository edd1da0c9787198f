"""Running a node in this process, for `start`, `sync` and `leave`. No other command pays for these imports."""

import os
import stat
import sys
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import ExitStack, closing
from pathlib import Path
from typing import TypeVar

import trio
from filelock import BaseFileLock

from soulchain.base.errors import UserError
from soulchain.features.ignored.cli import describe_folder
from soulchain.features.legacy.soul_chain import old_words
from soulchain.features.status.sync_wait import STEP_S, SyncWait
from soulchain.frontends.cli.dht_notice import explain_dht_once
from soulchain.frontends.cli.feed import Feed, log
from soulchain.frontends.cli.options import default_folder
from soulchain.frontends.cli.output import present_token, progress_bar, say
from soulchain.net.facades import defer_facades
from soulchain.node import credentials, enrol
from soulchain.node.config import Options
from soulchain.node.daemon import serve
from soulchain.node.open_store import OpenStore
from soulchain.node.runtime import Node
from soulchain.rpc.client import Client
from soulchain.sync.home import Home
from soulchain.system.services import systemd

T = TypeVar("T")


def run(
    home: Home, options: Options, folder: Path | None, name: str | None, words: str | None, passphrase: str | None
) -> None:
    """Until a signal comes."""
    defer_facades()
    if home.has_soul:
        home.lock().release()  # a running node is the likelier cause of a busy port, so say that first
    options.network.check()
    with ExitStack() as held:
        endpoint = None
        if options.health_port is not None:
            from soulchain.node.health import Endpoint

            endpoint = held.enter_context(closing(Endpoint(options.health_port)))
        is_new = not home.has_soul
        open_store = held.enter_context(_enrolled(home, options, folder, name, words, passphrase))
        for line in describe_folder(open_store) if is_new else ():
            log(line)
        explain_dht_once(home, options, log)
        if endpoint:
            log(f"Serving {endpoint.url}/health and /metrics")
        node = Node(open_store, options.network)
        feed = Feed(node, held.enter_context(progress_bar("Syncing")))
        serve(node, endpoint, feed.follow, may_announce="lan" in options.discovery)


def run_until_synced(
    home: Home, lock: BaseFileLock, options: Options, wait: SyncWait, tell: Callable[[str], None]
) -> None:
    async def until_over() -> None:
        while not wait.is_over(open_store.assembly.reporter.sync_state()):  # noqa: ASYNC110 (it watches several things, and a clock)
            await trio.sleep(STEP_S)

    defer_facades()
    with OpenStore(home, lock) as open_store:
        explain_dht_once(home, options, tell)
        Node(open_store, options.network).run(until_over)


def run_during(
    open_store: OpenStore, options: Options, work: Callable[[Client], T], tell: Callable[[str], None]
) -> T | None:
    """Run a node for as long as `work`, which talks to it as to any other. None if a signal came first."""
    outcome: Future[T] = Future()
    is_done = False

    def on_thread() -> None:
        try:
            if client := Client.connect(open_store.home.socket):
                with closing(client):
                    outcome.set_result(work(client))
        except UserError as error:  # no failure of the node's, so it is raised after that has ended
            outcome.set_exception(error)

    async def until_done() -> None:
        nonlocal is_done
        await trio.to_thread.run_sync(on_thread)  # a signal closes the control socket, which ends the work
        await trio.lowlevel.checkpoint()
        is_done = outcome.done()

    defer_facades()
    explain_dht_once(open_store.home, options, tell)
    Node(open_store, options.network).run(until_done)
    return outcome.result() if is_done else None


def _enrolled(
    home: Home, options: Options, folder: Path | None, name: str | None, words: str | None, passphrase: str | None
) -> OpenStore:
    """The token file, and the folder and name in the settings, count only while there is no soul here."""
    passphrase = passphrase or credentials.systemd_passphrase()
    if not home.has_soul:
        folder, name = folder or options.folder, options.name if name is None else name
    if words is not None:
        folder = folder or (None if home.has_soul else default_folder())
        return enrol.join(home, enrol.token_from(words, folder), folder, name, None, current_passphrase=passphrase)
    if home.has_soul:
        return enrol.reopen(home, folder, name, passphrase)
    if source := options.token_file or systemd.credential(credentials.TOKEN_CREDENTIAL):
        return _joined(home, source, folder, name, passphrase)
    return _created(home, folder or default_folder(), name, passphrase)


def _joined(home: Home, source: Path, folder: Path | None, name: str | None, passphrase: str | None) -> OpenStore:
    words, place = credentials.read_secret(source, "token"), credentials.place_of(source)
    try:
        token = enrol.token_from(words, folder)
    except UserError:
        # The cause names some of the words, and this may be a log.
        raise UserError(
            f'What is in {place} is not a token. Give it to "soulchain join" to see which word is wrong.'
        ) from None
    open_store = enrol.join(home, token, folder, name, passphrase)
    log(f"Joined the soul with the token from {place}, which is no longer needed")
    return open_store


def _created(home: Home, folder: Path, name: str | None, passphrase: str | None) -> OpenStore:
    is_upgrade = old_words(folder) is not None
    open_store = enrol.create(home, folder, name, passphrase)
    if is_upgrade:
        say("Took over from soul-chain. Your other devices meet this one as soon as they run soulchain too.")
    elif _is_logged():
        say('Created a soul. Run "soulchain token" to see its 16 words, which are kept out of logs.')
    else:
        say("Created a soul.")
        present_token(open_store.member.token.words)
        say()
    return open_store


def _is_logged() -> bool:
    """Whether standard output is a file, or a socket such as the system journal's."""
    mode = os.fstat(sys.stdout.fileno()).st_mode
    return stat.S_ISREG(mode) or stat.S_ISSOCK(mode)
