"""The folder that `start` and `join` are given, which must never swap the one that the soul has."""

from pathlib import Path

from soulchain.base.errors import UserError
from soulchain.base.paths import located
from soulchain.node.open_store import OpenStore
from soulchain.sync import store_switch
from soulchain.sync.attaching import attach, follow_marker
from soulchain.sync.folder.local import LocalDisk
from soulchain.sync.folder.marker import attachments
from soulchain.sync.home import ANOTHER_SOUL

NO_FOLDER = "A keeper cannot read the soul, so it has no folder. Leave the folder out, and unset SOUL_PATH."


def confirm_folder(open_store: OpenStore, folder: Path) -> None:
    """The user has named this folder, so it must be the soul's, though it may have moved. A first one is attached."""
    folder = located(folder)
    if (core := open_store.assembly.member) is None:
        raise UserError(NO_FOLDER)
    if store_switch.is_migration_due(core.local_state) and LocalDisk(folder).marker():
        return  # the old store knows the folder, and hands it over
    if any(each.directory == folder for each in attachments(core.local_state).values()):
        return
    if open_store.disk is None:
        attach(core, folder)
    else:
        refuse_another_folder(open_store, folder)


def refuse_another_folder(open_store: OpenStore, folder: Path) -> None:
    """Only `attach` changes folders, because that merges the files of both."""
    folder = located(folder)
    if open_store.disk and str(folder) != open_store.disk.root and not follow_marker(open_store.member, folder):
        raise UserError(
            f'The soul is in {open_store.disk.root}. To change that, run "soulchain attach {folder}", which merges '
            f'what that folder holds into the soul. To sync it apart, run "soulchain folder add {folder}". '
            f"{ANOTHER_SOUL}"
        )
