"""Which folder is this device's. Without its marker a folder is not empty but gone, and the mirror stops."""

import hmac
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from soulchain.sync.folder.disk import Disk
from soulchain.sync.store.local_state import LocalState, LocalTable
from soulchain_protocol.keys import Access

FORMAT = b"1"
NEVER_SYNCED = "never synced"
"""Marks the empty tag from when a device joins with a folder until it has the soul's history."""

Phase = Literal["waiting", "adopting", "mirroring"]
"""A folder that held files when its device joined waits for the soul's history, and is then matched against it."""


class FolderGoneError(Exception):
    """The marker is missing or is another's, so nothing that the disk shows can be believed."""


class Attachment(Struct, frozen=True):
    folder: bytes  # as the system spells it, which need not be UTF-8
    marker: bytes
    phase: Phase


def attachment_of(local_state: LocalState) -> Attachment | None:
    return _table(local_state).get("folder")


def awaits_history(local_state: LocalState) -> bool:
    """Whether this device has joined with a folder, and has yet to sync."""
    if attachment := attachment_of(local_state):
        is_marked = local_state.database.one("SELECT 1 FROM marks WHERE name = ?", NEVER_SYNCED)
        return attachment.phase == "waiting" or bool(is_marked)
    return False


def save_attachment(local_state: LocalState, attachment: Attachment) -> None:
    _table(local_state).put("folder", attachment)


def attach(local_state: LocalState, access: Access, disk: Disk, folder: bytes, phase: Phase) -> None:
    """Make this the device's folder. All that was known of an earlier one is dropped, so no file counts as deleted."""
    marker = _soul_line(access) + local_state.world.entropy(8).hex().encode() + b"\n"
    disk.set_marker(marker)
    with local_state.database.transaction():
        for table in ("files", "moves", "journal", "hold", "wipes"):
            LocalTable(local_state, table, object).clear()
        local_state.database.run("INSERT OR IGNORE INTO marks SELECT 'changed', tag FROM records")
        save_attachment(local_state, Attachment(folder, marker, phase))


def is_of_soul(marker: bytes, access: Access) -> bool:
    return marker.startswith(_soul_line(access))


def renewed(marker: bytes, access: Access) -> bytes:
    """The same folder's marker after the token was rotated."""
    return _soul_line(access) + marker.rpartition(b" ")[2]


class Marker:
    def __init__(self, disk: Disk, local_state: LocalState, attachment: Attachment) -> None:
        self._disk = disk
        self._local_state = local_state
        self._attachment = attachment

    @property
    def phase(self) -> Phase:
        return self._attachment.phase

    def enter(self, phase: Phase) -> None:
        save_attachment(self._local_state, attachment := replace(self._attachment, phase=phase))
        self._attachment = attachment

    def check(self) -> None:
        if self._disk.marker() != self._attachment.marker:
            self._disk.names("")  # which raises the better error where the folder is there but cannot be read
            raise FolderGoneError


def _table(local_state: LocalState) -> LocalTable[Attachment]:
    return LocalTable(local_state, "attachment", Attachment)


def _soul_line(access: Access) -> bytes:
    return b"soulchain " + FORMAT + b" " + hmac.digest(access.secret, b"marker", "sha256")[:8].hex().encode() + b" "
