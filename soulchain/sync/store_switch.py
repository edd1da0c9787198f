"""Switching a device from one soul to its successor, so that a crash leaves one of the two whole.

    build store.next -> write secrets.next -> rename its parts -> rename store.next -> rename secrets.next

Once secrets.next is there the switch counts as made, and whoever next takes the lock finishes it. A device that joins a
successor also keeps its old store, as predecessor.db, for what only that one holds.
"""

import filecmp
import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from soulchain.base.errors import UserError
from soulchain.base.world import World
from soulchain.sync.core import SyncCore
from soulchain.sync.folder import marker
from soulchain.sync.folder.detached import DETACHED_TABLE
from soulchain.sync.folder.local import LocalDisk
from soulchain.sync.home import Home
from soulchain.sync.replica.replica import device_id
from soulchain.sync.skipping.selection import LEAVING, PATTERN_TIMES_TABLE, RULES_TABLE
from soulchain.sync.skipping.stubs import STUBS_TABLE
from soulchain.sync.store.database import Database
from soulchain.sync.store.derived import is_derived
from soulchain.sync.store.local_state import LocalState, LocalTable
from soulchain.sync.store.part_files import LocalPartFiles
from soulchain.sync.store.records import CHANGED, WITHDRAWN
from soulchain.sync.store.secrets import Secrets, discard_secrets, keyring_account, save_secrets
from soulchain.system import renaming

ROTATIONS = "/rotations"
NETWORK_TABLE = "network"
WAITING_TURNS_TABLE = "waiting turns"

AWAITING_SUCCESSOR = (
    "This device has yet to receive the soul under its new words, so its folder waits. Sync with the device that "
    "rotated. If the words were wrong, join with the old ones again."
)
DECIDE_FIRST = 'Changes from before the last rotation still wait here. Decide on them with "soulchain approve" first.'

# What holds under one token.
_OF_ONE_SOUL = ("contacts", "keepers", "examined", "pulled", "returns", "other words", "own records received")
_OF_THE_FOLDER = ("forgetting", "forgotten names")  # what counts is which rules the folder has been through


class Predecessor(Struct, frozen=True):
    """The soul that this device has left, for as long as its store is kept."""

    token_secret: bytes
    is_handed_over: bool = False
    rules_applied: int | None = None  # how many forget rules it was last pruned by


def predecessor_row(soul_key: bytes) -> str:
    return f"predecessor.{soul_key.hex()}"


def succeeds(core: SyncCore, soul_key: bytes) -> bool:
    return predecessor_row(soul_key) in core.replica.open(ROTATIONS).table.items()


def predecessors(local_state: LocalState) -> LocalTable[Predecessor]:
    return LocalTable(local_state, "predecessor", Predecessor)


def predecessor_of(local_state: LocalState) -> Predecessor | None:
    return predecessors(local_state).get("last")


def predecessor_store(store: Path) -> Path:
    return store.with_name("predecessor.db")


def is_migration_due(local_state: LocalState) -> bool:
    return (predecessor := predecessor_of(local_state)) is not None and not predecessor.is_handed_over


def require_no_migration(local_state: LocalState) -> None:
    if is_migration_due(local_state):
        raise UserError(AWAITING_SUCCESSOR)


@contextmanager
def staging(home: Home) -> Iterator[None]:
    """What the block stages is removed if it fails."""
    try:
        with home.writing():
            yield
    except BaseException:
        if not _next_secrets(home).exists():
            remove_store(_next_store(home))
        raise


def staged_core(home: Home, secrets: Secrets) -> SyncCore:
    return SyncCore(Database.open(_next_store(home), create=True), secrets, World())


def stage_joining(home: Home, old: SyncCore, secrets: Secrets) -> None:
    """An empty store that knows its predecessor, and listens on the port at which the others look for it."""
    if predecessor := predecessor_of(old.local_state):
        raise UserError(DECIDE_FIRST if predecessor.is_handed_over else AWAITING_SUCCESSOR)
    with staging(home), closing(staged_core(home, secrets)) as new:
        predecessors(new.local_state).put("last", Predecessor(old.token.secret))
        new.roster.set_own_name(old.roster.name_of(device_id(old.replica.device.public_key)))
        for table in ("ports", NETWORK_TABLE):
            for name, value in LocalTable(old.local_state, table, object).items():
                LocalTable(new.local_state, table, object).put(name, value)
        old.selection.hand_over(new.selection)
        new.database.scrub()


def stage_return(home: Home, current: SyncCore) -> None:
    """Go back to the predecessor, of which nothing has been migrated yet."""
    own_key = current.replica.device.public_key
    files = filter(None, map(current.replica.open_file, current.store.tags()))
    if any(change.envelope.author == own_key for each in files for change in each.applied):
        raise UserError(
            "Files have been written here under the new words, and going back would lose them. Sync with the device "
            "that rotated."
        )
    with staging(home):
        _duplicate(predecessor_store(home.store), _next_store(home))


def switch(home: Home, secrets: Secrets, passphrase: str | None, *, keeps_predecessor: bool) -> None:
    """The old store is closed, with its log emptied, and the new one is staged."""
    with staging(home):
        if keeps_predecessor:
            _duplicate(home.store, predecessor_store(home.store))
        LocalPartFiles(_next_store(home)).create()  # even empty, it takes the place of the old ones
        _flush(home)
        save_secrets(_next_secrets(home), secrets, passphrase)
    finish_switch(home)


def finish_switch(home: Home) -> bool:
    """Finish a switch that counts as made, or else clear away its beginnings. Returns whether there was one.

    The caller holds the lock.
    """
    with home.writing():
        if not _next_secrets(home).exists():
            remove_store(_next_store(home))
            _remove_spare_copy(home)
            return False
        _flush(home)
        if (next_parts := LocalPartFiles(_next_store(home)).directory).exists():
            (old_parts := LocalPartFiles(home.store)).remove()
            renaming.replace(next_parts, old_parts.directory)
            _flush(home)
        if _next_store(home).exists():
            Path(f"{home.store}-wal").unlink(missing_ok=True)
            renaming.replace(_next_store(home), home.store)
            _flush(home)
        old_account = keyring_account(home.secrets)
        renaming.replace(_next_secrets(home), home.secrets)
        _flush(home)
    _remove_spare_copy(home)
    discard_secrets(old_account)
    return True


def remove_store(path: Path) -> None:
    with suppress(OSError):
        LocalPartFiles(path).remove()
    for suffix in ("-wal", "-journal", ""):
        with suppress(OSError):  # it only takes up room, and the next start tries again
            Path(f"{path}{suffix}").unlink()


def carry_local_state(old: SyncCore, new: SyncCore, paths: Mapping[bytes, str]) -> None:
    """Copy local state and marks. `paths` has the documents that go along, by their old tags."""
    for table in _OF_THE_FOLDER:
        LocalTable(new.local_state, table, object).clear()
    rules = new.selection.rules
    kept_apart = STUBS_TABLE, DETACHED_TABLE, *([NETWORK_TABLE] if predecessor_of(new.local_state) else [])
    old.local_state.copy_to(new.local_state, but=lambda table: table in kept_apart or is_derived(table))
    if predecessor_of(new.local_state):  # it has had its own rules since it joined
        new.selection.set_rules(rules)
        for table in (STUBS_TABLE, RULES_TABLE, PATTERN_TIMES_TABLE, WAITING_TURNS_TABLE):  # which no forget reaches
            LocalTable(old.local_state, table, object).clear()
    for table in _OF_ONE_SOUL:
        LocalTable(new.local_state, table, object).clear()
    for name, tag in old.database.run("SELECT name, tag FROM marks"):
        if (tag in paths or not tag) and (new.selection.rules or name not in (LEAVING, WITHDRAWN)):
            new.store.mark(name, new.replica.keys.tag(paths[tag]) if tag else tag)
    for tag in new.store.tags():
        new.store.mark(CHANGED, tag)
    new.selection.reload()


def renew_markers(core: SyncCore) -> None:
    """Make each folder's marker name this soul. Each step can be taken again, and an absent one is left for later."""
    access = core.replica.keys.access
    for attachment in marker.attachments(core.local_state).values():
        if marker.is_of_soul(attachment.marker, access):
            continue
        disk, renewed = LocalDisk(attachment.directory), marker.renewed(attachment.marker, access)
        if disk.marker() == attachment.marker:
            with suppress(OSError):  # the old marker serves as well meanwhile
                disk.set_marker(renewed)
        if disk.marker() == renewed:
            marker.save_attachment(core.local_state, replace(attachment, marker=renewed))


def _remove_spare_copy(home: Home) -> None:
    """A predecessor that is the store itself was left by a switch that was not made, or that was taken back."""
    with suppress(FileNotFoundError):
        if (spare := predecessor_store(home.store)).samefile(home.store) or filecmp.cmp(spare, home.store, False):
            remove_store(spare)


def _duplicate(source: Path, to: Path) -> None:
    remove_store(to)
    try:
        os.link(source, to)
    except OSError:
        shutil.copyfile(source, to)
        LocalDisk(to.parent).flush([to.name], with_content=True)
    LocalPartFiles(source).duplicate(LocalPartFiles(to))


def _flush(home: Home) -> None:
    LocalDisk(home.directory).flush([home.store.name], with_content=False)


def _next_store(home: Home) -> Path:
    return home.store.with_suffix(".next")


def _next_secrets(home: Home) -> Path:
    return home.secrets.with_suffix(".next")
