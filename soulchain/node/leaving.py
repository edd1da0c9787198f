"""Removing a soul from this device. It deletes only files that soulchain wrote, and the store last."""

import os
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from soulchain.base.errors import UserError
from soulchain.features.connect import journal, plan
from soulchain.features.connect.agents import AGENTS
from soulchain.sync.folder.disk import WORKSHOP
from soulchain.sync.folder.local import LocalDisk
from soulchain.sync.folder.paths import MARKER
from soulchain.sync.home import Home
from soulchain.sync.store.part_files import remove_parts_directory
from soulchain.sync.store.secrets import keyring_account
from soulchain.system import keyring

_OURS = (
    *("secrets.json", "secrets.new", "secrets.next", "store.db-*", "store.new*", "store.next*", "predecessor.db*"),
    *("damaged-*.db*", "node.log", "node.log.*", "service.log", "soulchain.crt", "dht-explained", "control.sock"),
    "stop.sock",
    "companion.log",
    "companion.log.*",
    "connections.lock",
    "wizard.json",
    "wizard.new",
    "whatsapp/*",
)


def erase(home: Home, markers: Mapping[Path, bytes]) -> list[str]:
    """The caller holds the lock, and the store is closed. Returns what the user must know, or has yet to do.

    While the store is there the soul counts as present, so a removal that breaks off can be run again.
    """
    notes = [note for directory, marker in markers.items() for note in _unmark(directory, marker)]
    for account in filter(None, map(keyring_account, (home.secrets, home.secrets.with_suffix(".next")))):
        if not keyring.discard(account):
            notes.append(f'The keyring did not give up the token. Delete its entry "{account}" of "{keyring.SERVICE}".')
    try:
        notes += _disconnect_agents(home)
        for path in [*(path for pattern in _OURS for path in home.directory.glob(pattern)), home.store]:
            if path.name.endswith("-parts"):
                remove_parts_directory(path)
            else:
                path.unlink(missing_ok=True)
    except OSError as error:
        raise UserError(
            f'Cannot remove {error.filename}: {error.strerror}. Fix that, and run "soulchain leave --force".'
        ) from None
    return notes


def remove_directory(home: Home) -> list[str]:
    """Once the locks are released. Returns what remains in it."""
    with suppress(OSError):
        (home.directory / "whatsapp").rmdir()
    with suppress(OSError):
        for path in (home.directory / "lock", home.start_lock):
            path.unlink(missing_ok=True)
        home.directory.rmdir()
    return [f"Kept {path}." for path in sorted(home.directory.glob("*"))]


def _disconnect_agents(home: Home) -> list[str]:
    """An agent whose settings cannot be changed stays in the journal, which is what puts them back later."""
    try:
        agents = list(journal.read(home))
    except UserError:
        return ['Cannot read what "connect" has changed. Delete connections.json, and run "soulchain connect --undo".']
    notes = []
    for agent in agents:
        try:
            plan.undo(None, home, plan.plan_undoing(home, agent, []))
            notes.append(f"Disconnected {AGENTS[agent].TITLE}. Restart it if it is running.")
        except UserError as error:
            with journal.changing(home) as records:
                records[agent].folders = {}  # or after joining again, each would count as detached by the user
            notes.append(f'{AGENTS[agent].TITLE} is still connected. {error} Use "soulchain connect --undo {agent}".')
    if not journal.read(home):
        (home.directory / "connections.json").unlink(missing_ok=True)
    return notes


def _unmark(directory: Path, marker: bytes) -> list[str]:
    """Another soul can then have the folder. A file that was set aside in it may hold an edit, and stays."""
    if LocalDisk(directory).marker() != marker:
        return []
    try:
        (directory / MARKER / "id").unlink()
        with suppress(FileNotFoundError):
            (directory / WORKSHOP).rmdir()
        if os.listdir(directory / MARKER) == [".gitignore"]:
            (directory / MARKER / ".gitignore").unlink()
        (directory / MARKER).rmdir()
    except OSError:
        return [f"Kept {directory / MARKER}, which may hold earlier versions of files. Look through it, and delete it."]
    return []
