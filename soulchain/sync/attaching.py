"""Giving one of the soul's folders its directory on this device. A directory is checked before anything is written."""

import os
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from msgspec.structs import replace

from soulchain.base.errors import UserError
from soulchain.base.jobs import Job, finish
from soulchain.base.paths import located
from soulchain.base.soul_paths import MAIN
from soulchain.sync import store_switch
from soulchain.sync.core import SyncCore
from soulchain.sync.folder import marker, nesting, recovery
from soulchain.sync.folder.detached import DetachedDirectories
from soulchain.sync.folder.file_index import FileEntry, FileIndex
from soulchain.sync.folder.ignore import IgnoreRules
from soulchain.sync.folder.local import LocalDisk
from soulchain.sync.folder.paths import MARKER
from soulchain_protocol.keys import Access

_APART = "Folders never mix, so name a directory that is apart from it."


def attach(core: SyncCore, directory: Path, name: str = MAIN) -> None:
    """Mirror the folder there from now on, merging what the directory holds. An earlier one is left as it is."""
    entries = finish(left_in(core, directory, name))
    attach_checked(core, checked_for(core, directory, name), name, entries)


def left_in(core: SyncCore, directory: Path, name: str) -> Job[list[FileEntry]]:
    """The files that this directory held when the folder was detached from it, if it was."""
    return _detached(core).entries(name, LocalDisk(located(directory)))


def attach_checked(
    core: SyncCore, directory: Path, name: str = MAIN, entries: Sequence[FileEntry] = (), *, is_new: bool = False
) -> None:
    """For a caller that has made the checks, which walk the directory.

    `entries` are from `left_in`. `is_new` says that the soul is known to have no such folder.
    """
    if follow_marker(core, directory, name):
        return
    if core.store.marked(recovery.FOLDER_LOST) and LocalDisk(directory).marker():
        # The store has forgotten its folder, whose files may be newer than anything that it still has.
        with core.database.transaction():
            attachment = _attach(core, directory, "mirroring", name)
            recovery.doubt_file_index(LocalDisk(directory), attachment, core.replica, core.local_state)
    elif is_new and not LocalDisk(directory).marker():
        # Its files are no old copies, and taken for such they would be erased by every forget that was ever made.
        _attach(core, directory, "mirroring", name)
    elif entries:
        # What was written there meanwhile knew of no forget, and a new file may be an old copy.
        _attach(core, directory, "adopting", name, entries)
    else:
        is_known = has_history(core)
        core.store.mark(marker.NEVER_SYNCED, b"", is_set=not is_known)
        _attach(
            core, directory, "mirroring" if not _holds_files(directory) else "adopting" if is_known else "waiting", name
        )


def attach_first(core: SyncCore, directory: Path) -> bool:
    """Attach the checked directory from which a soul is created. Returns whether it holds any files."""
    holds_files = _holds_files(directory)
    _attach(core, directory, "mirroring", MAIN)
    return holds_files


def detach(core: SyncCore, name: str) -> None:
    """The directory keeps its files, and a marker, which tells later whose they are."""
    store_switch.require_no_migration(core.local_state)
    core.unmount(name)
    if attachment := marker.attachment_of(core.local_state, name):
        _detached(core).detach(attachment, LocalDisk(attachment.directory))


def detach_for_good(core: SyncCore, name: str) -> None:
    detach(core, name)
    _detached(core).drop(name)


def has_history(core: SyncCore) -> bool:
    """Whether this device created the soul or has synced with it, and so knows what it holds."""
    if marker.attachments(core.local_state):
        return not marker.awaits_history(core.local_state)
    has_synced = core.roster.has_creator and (len(core.roster.members()) > 1 or not core.roster.has_joined)
    return has_synced or bool(core.store.marked(recovery.FOLDER_LOST))


def follow_marker(core: SyncCore, directory: Path, name: str = MAIN) -> bool:
    """If this is the very directory that is attached, note where it now is."""
    attachment = marker.attachment_of(core.local_state, name)
    if attachment is None or LocalDisk(directory).marker() != attachment.marker:
        return False
    # A copy has the marker too, but may be older than what we know of the original.
    if directory != attachment.directory and LocalDisk(attachment.directory).marker() == attachment.marker:
        return False
    core.unmount(name)
    marker.save_attachment(core.local_state, attachment := replace(attachment, folder=os.fsencode(directory)))
    core.mount(attachment, LocalDisk(directory))
    return True


def checked_for(core: SyncCore, directory: Path, name: str) -> Path:
    store_switch.require_no_migration(core.local_state)
    directory = located(directory)
    for other in marker.attachments(core.local_state).values():
        if other.name != name:
            _refuse_overlap(directory, other)
    return checked_directory(Path(core.database.name).parent, directory, core.access, name)


def checked_directory(state: Path, directory: Path, access: Access, name: str = MAIN) -> Path:
    """`state` is where this device keeps the soul's token and store."""
    directory = located(directory)
    try:
        existing = next(above for above in (directory, *directory.parents) if above.exists())
        os.listdir(existing)
    except OSError as error:
        raise UserError(f"Cannot read the folder {directory}: {error.strerror}. Fix that, or name another.") from None
    if not os.access(existing, os.W_OK | os.X_OK):
        raise UserError(f"Cannot write to the folder {existing}. Check its permissions, or name another.")
    if state.is_relative_to(directory) or directory.is_relative_to(state):
        raise UserError(f"{directory} overlaps {state}, where the token is kept. Name a folder of its own.")
    if (marked := LocalDisk(directory).marker()) and not marker.is_of_soul(marked, access):
        raise UserError(
            f'{directory} belongs to another soul. Run "soulchain join" with its words, or delete '
            f"{directory / MARKER} to part the folder from it."
        )
    if marked and (former := marker.name_in(marked)) != name:
        raise UserError(
            f'{directory} holds the soul\'s folder "{former}". Run "soulchain folder attach {former} PATH", or delete '
            f"{directory / MARKER} to use it for another."
        )
    nesting.refuse_inside_another_soul(directory, lambda above: marker.is_of_soul(above, access))
    if not marked and (inner := nesting.folder_within(directory)):
        theirs = LocalDisk(inner).marker() or b""
        is_ours = marker.is_of_soul(theirs, access)
        whose = f'the folder "{marker.name_in(theirs)}"' if is_ours else "another soul's folder"
        raise UserError(
            f"{directory} contains {inner}, which is {whose}. Folders never mix, so list that in "
            f"{directory / '.soulignore'}, or delete {inner / MARKER} if its files are to sync from here."
        )
    return directory


def _refuse_overlap(directory: Path, other: marker.AttachedFolder) -> None:
    is_inside, is_around = _lies_in(directory, other.directory), _lies_in(other.directory, directory)
    if is_inside and is_around:
        raise UserError(f'{directory} is the folder "{other.name}" already. {_APART}')
    if is_inside or is_around:
        relation = "lies inside" if is_inside else "contains"
        raise UserError(f'{directory} {relation} the folder "{other.name}", which is {other.directory}. {_APART}')


def _lies_in(inner: Path, outer: Path) -> bool:
    """One directory may have several paths, through a bind mount or on a disk that ignores case."""
    for above in (inner, *inner.parents):
        with suppress(OSError):
            if above == outer or above.samefile(outer):
                return True
    return False


def _holds_files(directory: Path) -> bool:
    """With no layout's rules, so that a fresh clone counts: a starter seed would keep it from creating its own."""
    rules = IgnoreRules()
    found = LocalDisk(directory).walk("", lambda inner: rules.ignores(inner, is_folder=True))
    return any(not rules.ignores(path) for path, _ in found)


def _detached(core: SyncCore) -> DetachedDirectories:
    return DetachedDirectories(core.replica, core.local_state)


def _attach(
    core: SyncCore, directory: Path, phase: marker.Phase, name: str, entries: Sequence[FileEntry] = ()
) -> marker.AttachedFolder:
    """`entries` are the files that the directory is known to have held."""
    disk = LocalDisk(directory)
    if mirror := core.mounts.by_name.get(name):
        mirror.close()
    earlier, detached = marker.attachment_of(core.local_state, name), _detached(core)
    try:
        with core.database.transaction():
            if entries:
                detached.drop(name)
            if earlier and earlier.directory != directory:
                detached.detach(earlier, LocalDisk(earlier.directory))
            attachment = marker.attach(core.local_state, core.access, disk, os.fsencode(directory), phase, name)
            file_index = FileIndex(core.local_state, attachment)
            for entry in entries:
                file_index.put(entry)
    except OSError as error:
        command = "attach" if name == MAIN else "folder attach"
        raise UserError(
            f'Cannot write to {directory}: {error.strerror}. Fix that, and run "soulchain {command}".'
        ) from None
    core.store.mark(recovery.FOLDER_LOST, b"", is_set=False)
    core.mount(attachment, disk)
    return attachment
