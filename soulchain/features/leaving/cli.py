"""`leave`. Nothing is removed until another device has confirmed that it holds everything, or the user insists."""

import os
from collections.abc import Callable
from contextlib import ExitStack, closing, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any

import click
from filelock import BaseFileLock, FileLock, Timeout

from soulchain.base.errors import UserError
from soulchain.base.formatting import count
from soulchain.base.jobs import finish
from soulchain.features.leaving.api import GetDeparture, SetLeaving
from soulchain.features.leaving.handover import check_possible, hand_over
from soulchain.frontends.cli.options import json_option, soul_name, soul_option, yes_option
from soulchain.frontends.cli.output import confirm, progress_bar, say, say_json
from soulchain.frontends.cli.running import network_options
from soulchain.frontends.cli.units import installed_units, launcher_of
from soulchain.node import leaving
from soulchain.node.config import Options, load_options
from soulchain.node.open_store import OpenStore, ask_passphrase
from soulchain.node.stopping import stop_node
from soulchain.rpc.caller import Backend
from soulchain.rpc.client import Client
from soulchain.sync.folder.marker import attachments
from soulchain.sync.home import LOCK_PATIENCE_S, Home
from soulchain.sync.store.secrets import KeeperSecrets, Secrets, load_any_secrets
from soulchain.system.services import install
from soulchain.system.services.unit import Unit

_FORCE = 'To leave all the same, add "--force".'
_UNCHECKED = 'The soul could not be opened, so delete ".soulchain" from each of its folders yourself.'


@dataclass
class _Outcome:
    confirmed_by: str | None = None
    folders: list[str] = field(default_factory=list)
    services: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


@click.command()
@yes_option
@click.option("--force", is_flag=True, help="Leave even if changes, or the whole soul, are on no other device.")
@click.option(
    "--timeout", metavar="SECONDS", type=click.FloatRange(0), default=30, help="How long to wait for another device."
)
@network_options
@soul_option
@json_option
def leave(yes: bool, force: bool, timeout: float, as_json: bool, **chosen: Any) -> None:
    """Retire this device, and remove its keys, store, service and launcher, and what "connect" set up. The files stay.

    It first waits until another device has confirmed that it holds everything.
    """
    home, outcome = Home.find(soul_name()), _Outcome()
    home.require_soul()
    units = _removable_units(home)
    if not yes:
        loss = " What no other device has will be lost." if force else ""
        confirm(f'Remove the soul "{home.name}" from this device and its agents? The files in its folders stay.{loss}')
    secrets = None
    try:
        secrets = load_any_secrets(home.secrets, ask_passphrase)
        tell = partial(click.echo, err=True) if as_json else say
        outcome.confirmed_by = _depart(home, secrets, partial(load_options, home, **chosen), timeout, tell)
    except _InterruptedError:
        raise click.Abort from None
    except UserError as error:
        if not force:
            raise UserError(f"{error} {_FORCE}") from None
        outcome.notes.append('No device was told. On another, if there is one, run "soulchain devices retire DEVICE".')
    _remove(home, secrets, units, outcome, is_forced=force)
    if as_json:
        say_json(outcome, messages=["notes"])
        return
    heir = f" {outcome.confirmed_by} has everything." if outcome.confirmed_by else ""
    say(f"Left the soul, and removed its keys and store from this device.{heir}")
    for line in [
        *(f"Removed the service {path}." for path in outcome.services),
        *(f"The files in {path} stay, and no longer sync." for path in outcome.folders),
        *outcome.notes,
    ]:
        say(line)


class _InterruptedError(Exception):
    """Ctrl-C came while a node ran in this process. Not even --force goes on then."""


def _removable_units(home: Home) -> list[Unit]:
    """A service that stayed would create a new soul at its next start, or join this one again."""
    for unit in (units := installed_units(home)):
        if not os.access(unit.path.parent, os.W_OK):
            raise UserError(
                f'The service {unit.path} runs this soul. Remove it first, as root, with "soulchain service uninstall '
                '--system".'
            )
    return units


def _depart(
    home: Home,
    secrets: Secrets | KeeperSecrets,
    options: Callable[[], Options],
    timeout_s: float,
    tell: Callable[[str], None],
) -> str | None:
    """Returns the device that took over, or None if this one has never held or met anything."""
    claimed = home.claim()
    backend: Backend = claimed if isinstance(claimed, Client) else OpenStore(home, claimed, secrets)
    with closing(backend), progress_bar("Handing over") as progress:
        if isinstance(backend, OpenStore):
            backend.settle(progress)
        check_possible(departure := backend.call(GetDeparture(), progress))
        if not departure.others:
            return None
        try:
            if not isinstance(backend, OpenStore):
                return hand_over(backend, timeout_s, progress)
            from soulchain.frontends.cli.node import run_during

            if heir := run_during(backend, options(), lambda node: hand_over(node, timeout_s, progress), tell):
                return heir
            raise _InterruptedError
        except BaseException:
            with suppress(UserError):  # if the node has gone, status says that the leaving is half done
                backend.call(SetLeaving(is_leaving=False), progress)
            raise


def _remove(
    home: Home, secrets: Secrets | KeeperSecrets | None, units: list[Unit], outcome: _Outcome, *, is_forced: bool
) -> None:
    with ExitStack() as held:
        with suppress(Timeout):  # or an MCP server could start a node, which would create a new soul
            held.enter_context(FileLock(home.start_lock, timeout=LOCK_PATIENCE_S))
        lock, _ = stop_node(home)
        held.callback(lock.release)
        markers = None
        try:
            markers = _last_look(home, lock, secrets, is_forced=is_forced) if secrets else None
        except UserError:
            if not is_forced:
                raise
        for unit in units:
            install.stop(unit)
            install.remove(unit)
            outcome.services.append(str(unit.path))
        outcome.notes += [_UNCHECKED] * (markers is None) + leaving.erase(home, markers or {})
        outcome.folders = list(map(str, markers or {}))
    outcome.notes += _remove_launcher(home) + leaving.remove_directory(home)


def _remove_launcher(home: Home) -> list[str]:
    try:
        return [f"Removed the launcher {launcher.path}."] if (launcher := launcher_of(home)).remove() else []
    except UserError as error:
        return [str(error)]


def _last_look(
    home: Home, lock: BaseFileLock, secrets: Secrets | KeeperSecrets, *, is_forced: bool
) -> dict[Path, bytes]:
    """An agent may have written between the confirmation and the node's end. Returns each folder's marker."""
    lock.acquire()  # once more, for the store to release
    with OpenStore(home, lock, secrets) as open_store:
        if not is_forced and (changes := finish(open_store.assembly.answer(GetDeparture())).changes):
            open_store.call(SetLeaving(is_leaving=False), lambda remaining: None)
            raise UserError(
                f"Nothing was removed, because {count(changes, 'change')} came in at the last moment. The node has "
                "stopped. Close the programs that write to the soul, and try again."
            )
        return {each.directory: each.marker for each in attachments(open_store.core.local_state).values()}
