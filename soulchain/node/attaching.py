"""Giving a soul its folder on this device. A folder is checked before anything is written to it."""

import os
from pathlib import Path

from msgspec.structs import replace

from soulchain.base.errors import UserError
from soulchain.base.paths import located
from soulchain.node.open_store import OpenStore
from soulchain.sync import store_switch
from soulchain.sync.core import SyncCore
from soulchain.sync.folder import marker, recovery
from soulchain.sync.folder.ignore import IgnoreRules
from soulchain.sync.folder.local import LocalDisk
from soulchain.sync.folder.paths import MARKER
from soulchain.sync.home import ANOTHER_SOUL, Home
from soulchain_protocol.keys import Access

NO_FOLDER = "A keeper cannot read the soul, so it has no folder. Leave the folder out, and unset SOUL_PATH."


def attach(open_store: OpenStore, folder: Path) -> None:
    """Mirror the soul to this folder from now on, merging what it holds. An earlier folder is left as it is."""
    store_switch.require_no_migration(open_store.member.local_state)
    folder = checked_folder(open_store.home, folder, open_store.core.access)
    if open_store.member.store.marked(recovery.FOLDER_LOST) and LocalDisk(folder).marker():
        _attach_again(open_store, folder)
    elif not _follow_marker(open_store, folder):
        has_history, holds_files = _has_history(open_store.member), _holds_files(folder)
        open_store.member.store.mark(marker.NEVER_SYNCED, b"", is_set=not has_history)
        _attach(open_store, folder, "mirroring" if not holds_files else "adopting" if has_history else "waiting")


def attach_first(open_store: OpenStore, folder: Path) -> bool:
    """Attach the checked folder from which a soul is created. Returns whether it holds any files."""
    holds_files = _holds_files(folder)
    _attach(open_store, folder, "mirroring")
    return holds_files


def confirm_folder(open_store: OpenStore, folder: Path) -> None:
    """The user has named this folder, so it must be the soul's, though it may have moved. A first one is attached."""
    folder = located(folder)
    if open_store.assembly.member is None:
        raise UserError(NO_FOLDER)
    if store_switch.is_migration_due(open_store.member.local_state) and LocalDisk(folder).marker():
        return  # the old store knows the folder, and hands it over
    if open_store.disk is None:
        attach(open_store, folder)
    else:
        refuse_another_folder(open_store, folder)


def refuse_another_folder(open_store: OpenStore, folder: Path) -> None:
    """Only `attach` changes folders, because that merges the files of both."""
    folder = located(folder)
    if open_store.disk and str(folder) != open_store.disk.root and not _follow_marker(open_store, folder):
        raise UserError(
            f'The soul is in {open_store.disk.root}. To change that, run "soulchain attach {folder}", which merges '
            f"what that folder holds into the soul. {ANOTHER_SOUL}"
        )


def checked_folder(home: Home, folder: Path, access: Access) -> Path:
    folder = located(folder)
    try:
        existing = next(above for above in (folder, *folder.parents) if above.exists())
        os.listdir(existing)
    except OSError as error:
        raise UserError(f"Cannot read the folder {folder}: {error.strerror}. Fix that, or name another.") from None
    if not os.access(existing, os.W_OK | os.X_OK):
        raise UserError(f"Cannot write to the folder {existing}. Check its permissions, or name another.")
    if home.directory.is_relative_to(folder) or folder.is_relative_to(home.directory):
        raise UserError(f"{folder} overlaps {home.directory}, where the token is kept. Name a folder of its own.")
    if (marked := LocalDisk(folder).marker()) and not marker.is_of_soul(marked, access):
        raise UserError(
            f'{folder} belongs to another soul. Run "soulchain join" with its words, or delete {folder / MARKER} to '
            "part the folder from it."
        )
    return folder


def _has_history(core: SyncCore) -> bool:
    if marker.attachment_of(core.local_state):
        return not marker.awaits_history(core.local_state)
    has_synced = core.roster.has_creator and len(core.roster.members()) > 1
    return has_synced or bool(core.store.marked(recovery.FOLDER_LOST))


def _holds_files(folder: Path) -> bool:
    """With no layout's rules, so that a fresh clone counts: a starter seed would keep it from creating its own."""
    rules = IgnoreRules()
    found = LocalDisk(folder).walk("", lambda inner: rules.ignores(inner, is_folder=True))
    return any(not rules.ignores(path) for path, _ in found)


def _attach(open_store: OpenStore, folder: Path, phase: marker.Phase) -> None:
    core = open_store.member
    try:
        marker.attach(core.local_state, core.replica.keys.access, LocalDisk(folder), os.fsencode(folder), phase)
    except OSError as error:
        raise UserError(f'Cannot write to {folder}: {error.strerror}. Fix that, and run "soulchain attach".') from None
    core.store.mark(recovery.FOLDER_LOST, b"", is_set=False)
    open_store.mirror_attached_folder()


def _attach_again(open_store: OpenStore, folder: Path) -> None:
    """The store has forgotten its folder, whose files may be newer than anything that it still has."""
    core = open_store.member
    with core.database.transaction():
        _attach(open_store, folder, "mirroring")
        recovery.doubt_file_index(LocalDisk(folder), core.replica, core.local_state)


def _follow_marker(open_store: OpenStore, folder: Path) -> bool:
    """If this is the very folder that is attached, note where it now is."""
    attachment = marker.attachment_of(open_store.member.local_state)
    if attachment is None or LocalDisk(folder).marker() != attachment.marker:
        return False
    # A copy has the marker too, but may be older than what we know of the original.
    if os.fsencode(folder) != attachment.folder and open_store.disk and open_store.disk.marker() == attachment.marker:
        return False
    marker.save_attachment(open_store.member.local_state, replace(attachment, folder=os.fsencode(folder)))
    open_store.mirror_attached_folder()
    return True
