"""Giving a soul its folder on this device. A folder is checked before anything is written to it."""

import os
from pathlib import Path

from msgspec.structs import replace

from soulchain.errors import UserError
from soulchain.folder import marker, recovery
from soulchain.folder.ignore import IgnoreRules
from soulchain.folder.local import LocalDisk
from soulchain.folder.paths import MARKER
from soulchain.node import succession
from soulchain.node.engine import Engine
from soulchain.node.home import ANOTHER_SOUL, Home
from soulchain.node.keeper import KeeperEngine
from soulchain.node.owner import Owner
from soulchain.places import located
from soulchain_protocol.keys import Access

NO_FOLDER = "A keeper cannot read the soul, so it has no folder. Leave the folder out, and unset SOUL_PATH."


def attach(owner: Owner, folder: Path) -> None:
    """Mirror the soul to this folder from now on, merging what it holds. An earlier folder is left as it is."""
    succession.require_no_handover(owner.member.notes)
    folder = checked_folder(owner.home, folder, owner.access)
    if owner.member.store.marked(recovery.FOLDER_LOST) and LocalDisk(folder).marker():
        _attach_again(owner, folder)
    elif not _follow_marker(owner, folder):
        has_history, holds_files = _has_history(owner.member), _holds_files(folder)
        owner.member.store.mark(marker.NEVER_SYNCED, b"", is_set=not has_history)
        _attach(owner, folder, "mirroring" if not holds_files else "adopting" if has_history else "waiting")


def attach_first(owner: Owner, folder: Path) -> bool:
    """Attach the checked folder on which a soul is founded. Returns whether it holds any files."""
    holds_files = _holds_files(folder)
    _attach(owner, folder, "mirroring")
    return holds_files


def confirm_folder(owner: Owner, folder: Path) -> None:
    """The user has named this folder, so it must be the soul's, though it may have moved. A first one is attached."""
    folder = located(folder)
    if isinstance(owner.engine, KeeperEngine):
        raise UserError(NO_FOLDER)
    if succession.is_handover_due(owner.member.notes) and LocalDisk(folder).marker():
        return  # the old store knows the folder, and hands it over
    if owner.disk is None:
        attach(owner, folder)
    else:
        refuse_another_folder(owner, folder)


def refuse_another_folder(owner: Owner, folder: Path) -> None:
    """Only `attach` changes folders, because that merges the files of both."""
    folder = located(folder)
    if owner.disk and str(folder) != owner.disk.root and not _follow_marker(owner, folder):
        raise UserError(
            f'The soul is in {owner.disk.root}. To change that, run "soulchain attach {folder}", which merges what '
            f"that folder holds into the soul. {ANOTHER_SOUL}"
        )


def checked_folder(home: Home, folder: Path, access: Access) -> Path:
    folder = located(folder)
    try:
        existing = next(above for above in (folder, *folder.parents) if above.exists())
        os.listdir(existing)
    except OSError as error:
        raise UserError(f"Cannot read the folder {folder}: {error.strerror}. Mend that, or name another.") from None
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


def _has_history(engine: Engine) -> bool:
    if marker.attachment_of(engine.notes):
        return not marker.awaits_history(engine.notes)
    has_synced = engine.roster.has_founder and len(engine.roster.members()) > 1
    return has_synced or bool(engine.store.marked(recovery.FOLDER_LOST))


def _holds_files(folder: Path) -> bool:
    """With no layout's rules, so that a fresh clone counts: a starter seed would keep it from founding its own."""
    rules = IgnoreRules()
    found = LocalDisk(folder).walk("", lambda inner: rules.ignores(inner, is_folder=True))
    return any(not rules.ignores(path) for path, _ in found)


def _attach(owner: Owner, folder: Path, phase: marker.Phase) -> None:
    engine = owner.member
    try:
        marker.attach(engine.notes, engine.replica.keys.access, LocalDisk(folder), os.fsencode(folder), phase)
    except OSError as error:
        raise UserError(f'Cannot write to {folder}: {error.strerror}. Mend that, and run "soulchain attach".') from None
    engine.store.mark(recovery.FOLDER_LOST, b"", is_set=False)
    owner.mirror_attached_folder()


def _attach_again(owner: Owner, folder: Path) -> None:
    """The store has forgotten its folder, whose files may be newer than anything that it still has."""
    engine = owner.member
    with engine.database.transaction():
        _attach(owner, folder, "mirroring")
        recovery.doubt_ledger(LocalDisk(folder), engine.replica, engine.notes)


def _follow_marker(owner: Owner, folder: Path) -> bool:
    """If this is the very folder that is attached, note where it now is."""
    attachment = marker.attachment_of(owner.member.notes)
    if attachment is None or LocalDisk(folder).marker() != attachment.marker:
        return False
    # A copy has the marker too, but may be older than what we know of the original.
    if os.fsencode(folder) != attachment.folder and owner.disk and owner.disk.marker() == attachment.marker:
        return False
    marker.save_attachment(owner.member.notes, replace(attachment, folder=os.fsencode(folder)))
    owner.mirror_attached_folder()
    return True
