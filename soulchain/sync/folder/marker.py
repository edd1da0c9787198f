"""Which directory a folder is in on this device. Without its marker it is not empty but gone, and its mirror stops."""

import hmac
import os
from pathlib import Path
from typing import Literal, TypeVar

from msgspec import Struct
from msgspec.structs import replace

from soulchain.base.soul_paths import MAIN, join
from soulchain.sync.folder.disk import Disk
from soulchain.sync.store.local_state import LocalState, LocalTable
from soulchain_protocol.keys import Access

T = TypeVar("T")

FORMAT = b"1"
MIRROR_TABLES = ("files", "moves", "journal", "hold", "wipes")
NEVER_SYNCED = "never synced"
"""Marks the empty tag from when a device joins with a folder until it has the soul's history."""

Phase = Literal["waiting", "adopting", "mirroring"]
"""A folder that held files when its device joined waits for the soul's history, and is then matched against it."""


class FolderGoneError(Exception):
    """The marker is missing or is another's, so nothing that the disk shows can be believed."""


class AttachedFolder(Struct, frozen=True):
    folder: bytes  # the directory as the system spells it, which need not be UTF-8
    marker: bytes
    phase: Phase
    name: str = MAIN
    key: str = ""  # ends the names of its local tables, which are not encrypted and so must not tell its own

    @property
    def directory(self) -> Path:
        return Path(os.fsdecode(self.folder))

    @property
    def top(self) -> str:
        """What the soul's path of each of its files begins with."""
        return join(self.name, "")

    def table(self, local_state: LocalState, name: str, holds: type[T]) -> LocalTable[T]:
        """One of `MIRROR_TABLES`."""
        return LocalTable(local_state, name + self.key, holds)


def attachments(local_state: LocalState) -> dict[str, AttachedFolder]:
    return {each.name: each for each in _table(local_state)}


def attachment_of(local_state: LocalState, name: str = MAIN) -> AttachedFolder | None:
    return _table(local_state).get(_entry_name(name))


def awaits_history(local_state: LocalState) -> bool:
    """Whether this device has joined with a folder, and has yet to sync."""
    if not (attached := attachments(local_state).values()):
        return False
    is_marked = local_state.database.one("SELECT 1 FROM marks WHERE name = ?", NEVER_SYNCED)
    return bool(is_marked) or any(each.phase == "waiting" for each in attached)


def save_attachment(local_state: LocalState, attachment: AttachedFolder) -> None:
    _table(local_state).put(_entry_name(attachment.name), attachment)


def attach(
    local_state: LocalState, access: Access, disk: Disk, folder: bytes, phase: Phase, name: str = MAIN
) -> AttachedFolder:
    """Keep a folder in this directory. What was known of an earlier one is dropped, so no file counts as deleted."""
    marker = issue(local_state, access, name)
    key = "" if name == MAIN else f" {marker.rpartition(b':')[2].decode().strip()}"
    attachment = AttachedFolder(folder, marker, phase, name, key)
    disk.set_marker(attachment.marker)
    with local_state.database.transaction():
        detach(local_state, name)
        local_state.database.run("INSERT OR IGNORE INTO marks SELECT 'changed', tag FROM records")
        save_attachment(local_state, attachment)
    return attachment


def issue(local_state: LocalState, access: Access, name: str) -> bytes:
    """A marker of this folder that no directory has had."""
    nonce = local_state.world.entropy(8).hex()
    return _soul_line(access) + (nonce if name == MAIN else f"{name}:{nonce}").encode() + b"\n"


def detach(local_state: LocalState, name: str) -> None:
    with local_state.database.transaction():
        _table(local_state).remove(_entry_name(name))
        for table in orphaned_tables(local_state):
            LocalTable(local_state, table, object).clear()


def orphaned_tables(local_state: LocalState) -> list[str]:
    """Those of mirrors whose attachment is gone."""
    in_use = {table + each.key for each in attachments(local_state).values() for table in MIRROR_TABLES}
    return [
        name for name in local_state.table_names() if name.partition(" ")[0] in MIRROR_TABLES and name not in in_use
    ]


def is_of_soul(marker: bytes, access: Access) -> bool:
    return marker.startswith(_soul_line(access))


def name_in(marker: bytes) -> str:
    """Which of its soul's folders a marker is of."""
    return marker.rpartition(b" ")[2].rpartition(b":")[0].decode(errors="replace") or MAIN


def renewed(marker: bytes, access: Access) -> bytes:
    """The same folder's marker after the token was rotated."""
    return _soul_line(access) + marker.rpartition(b" ")[2]


class Marker:
    def __init__(self, disk: Disk, local_state: LocalState, attachment: AttachedFolder) -> None:
        self._disk = disk
        self._local_state = local_state
        self.attachment = attachment

    @property
    def phase(self) -> Phase:
        return self.attachment.phase

    def enter(self, phase: Phase) -> None:
        save_attachment(self._local_state, attachment := replace(self.attachment, phase=phase))
        self.attachment = attachment

    def check(self) -> None:
        if self._disk.marker() != self.attachment.marker:
            self._disk.names("")  # which raises the better error where the folder is there but cannot be read
            raise FolderGoneError


def _table(local_state: LocalState) -> LocalTable[AttachedFolder]:
    return LocalTable(local_state, "attachment", AttachedFolder)


def _entry_name(name: str) -> str:
    return "folder" if name == MAIN else f"folder {name}"


def _soul_line(access: Access) -> bytes:
    return b"soulchain " + FORMAT + b" " + hmac.digest(access.secret, b"marker", "sha256")[:8].hex().encode() + b" "
