"""Bringing an agent's folder into the soul."""

from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from soulchain.base.errors import UserError
from soulchain.features.connect import journal
from soulchain.features.connect.journal import AgentRecord
from soulchain.features.connect.setup import AgentFolder
from soulchain.features.folders.api import SoulFolder
from soulchain.sync.folder.local import LocalDisk
from soulchain.sync.folder.paths import MARKER
from soulchain.sync.home import Home


class FolderCalls(Protocol):
    """The part of `Soul` that this feature uses."""

    def folders(self) -> list[SoulFolder]: ...

    def add_folder(self, path: Path, name: str, *, origin: str) -> object: ...

    def detach_folder(self, name: str) -> object: ...


def attached(folders: Sequence[SoulFolder]) -> dict[str, Path]:
    return {folder.name: Path(folder.path) for folder in folders if folder.path}


def holder(folders: Sequence[SoulFolder], path: Path) -> SoulFolder | None:
    """The folder that mirrors this path on this device."""
    return next((folder for folder in folders if folder.path and path.is_relative_to(folder.path)), None)


def is_synced(wanted: AgentFolder, folders: Sequence[SoulFolder]) -> bool:
    return not wanted.replaces and holder(folders, wanted.path) is not None


def is_lost(wanted: AgentFolder, folders: Sequence[SoulFolder]) -> bool:
    """Whether the directory that this folder is attached to has been deleted or moved, so that nothing syncs."""
    same = next((each for each in folders if (each.name, each.origin) == (wanted.name, wanted.origin)), None)
    if not (same and same.path) or wanted.replaces or holder(folders, wanted.path) not in (None, same):
        return False
    return LocalDisk(Path(same.path)).marker() is None


def obstacle(wanted: AgentFolder, folders: Sequence[SoulFolder], record: AgentRecord) -> str:
    """Why a folder that is not synced yet must be left alone, and what the user can do. Empty if nothing is wrong."""
    others = {name: path for name, path in attached(folders).items() if name != wanted.replaces}
    if inner := next((name for name, path in others.items() if path.is_relative_to(wanted.path)), None):
        return f'it holds the folder "{inner}". Detach that, and connect again.'
    if wanted.name in others:
        return f'"{wanted.name}" is at {others[wanted.name]}. Use "soulchain folder add" with another name.'
    if any(folder.name == wanted.name and folder.origin != wanted.origin for folder in folders):
        return f'the soul has another folder "{wanted.name}". Use "soulchain folder attach" if it is the same.'
    if record.folders.get(str(wanted.path)) == wanted.name and not wanted.replaces:
        return f'you detached it. To sync it again, use "soulchain folder attach {wanted.name}" with that path.'
    return ""


def take(soul: FolderCalls, home: Home, agent: str, wanted: AgentFolder) -> None:
    try:
        if wanted.replaces not in ("", wanted.name):
            soul.detach_folder(wanted.replaces)
            (wanted.path / MARKER / "id").unlink(missing_ok=True)  # which ties the directory to its former name
        wanted.path.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise UserError(f"Cannot write to {wanted.path}: {error.strerror}. Fix that, and connect again.") from None
    soul.add_folder(wanted.path, wanted.name, origin=wanted.origin)
    # Entered afterwards, because a folder that is entered and not attached counts as detached by the user.
    with journal.changing(home) as records:
        record = records.setdefault(agent, AgentRecord())
        record.folders = {
            path: name for path, name in record.folders.items() if name not in (wanted.replaces, wanted.name)
        }
        record.folders[str(wanted.path)] = wanted.name
