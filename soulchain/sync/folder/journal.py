"""Replacing and deleting files, so that neither a crash nor another program's write can lose anything.

    stage the new bytes -> flush -> record the intent -> swap -> flush -> update the file index

The old file is never overwritten. It is set aside, and read like any other file until no program has it open. Whether
a swap took place is always read off the disk, so the same code ends a write that went well, failed or was cut short.
"""

from collections.abc import Sequence
from contextlib import closing, suppress
from hashlib import sha256

from msgspec import Struct
from msgspec.structs import replace

from soulchain.sync.folder.disk import WORKSHOP, Disk
from soulchain.sync.folder.file_index import FileEntry, FileIndex, is_racy
from soulchain.sync.folder.marker import Marker
from soulchain.sync.folder.paths import RefusedError
from soulchain.sync.store.local_state import LocalState

PIECE_BYTES = 1 << 20


class Write(Struct, frozen=True, array_like=True):
    id: str
    path: str
    old: FileEntry | None
    new: FileEntry | None  # None deletes

    @property
    def staged(self) -> str:
        return staged_name(self.id)

    @property
    def aside(self) -> str:
        return f"{WORKSHOP}/{self.id}.old"


Outcome = OSError | RefusedError | bool
"""Whether a write took place, or the error that kept it from doing so."""


def staged_name(write_id: str) -> str:
    return f"{WORKSHOP}/{write_id}.new"


class Journal:
    def __init__(self, disk: Disk, marker: Marker, file_index: FileIndex, local_state: LocalState) -> None:
        self._disk = disk
        self._marker = marker
        self._file_index = file_index
        self._database = local_state.database
        self._world = local_state.world
        self._intents = marker.attachment.table(local_state, "journal", list[Write])
        self._swapped_after_ns: int | None = None

    def carry_out(self, writes: Sequence[Write]) -> list[Outcome]:
        """The new files are staged already. No transaction may be open, because the intent must be durable first."""
        self._disk.flush([write.staged for write in writes if write.new], with_content=True)
        self._intents.put("writes", list(writes))
        self._swapped_after_ns = self._world.clock_ns()
        errors = [self._swap(write) for write in writes]
        failed = {write.id for write, error in zip(writes, errors, strict=True) if error}
        return [is_done or error or False for error, is_done in zip(errors, self._finish(writes, failed), strict=True)]

    def recover(self) -> None:
        """End the writes of a run that was cut short, and clear away what it had only begun."""
        if writes := self._intents.get("writes"):
            self._finish(writes, set(), is_recovering=True)
        for name in self._disk.names(WORKSHOP):
            if f"{WORKSHOP}/{name}" not in self._file_index.displaced:
                self._disk.remove(f"{WORKSHOP}/{name}")

    def release(self, names: Sequence[str]) -> None:
        """Delete displaced files. The file index goes first and durably, since recovery reads their presence."""
        with self._database.transaction():
            for name in names:
                self._file_index.remove(name)
        for name in names:
            self._disk.remove(name)

    def empty(self, entry: FileEntry) -> bool:
        """Erase what a displaced file holds, and go on reading what a program appends to it. False if it must stay.

        First it ceases to stand for a version, or after a crash its emptiness would pass for the removal of all lines.
        """
        if (blank := replace(entry, digest=sha256().digest(), version=None, old_copy=b"")) != entry:
            with self._database.transaction():
                self._file_index.put(blank)
        try:
            if self._disk.stat(entry.name) in (entry.stat, None):
                return self._disk.empty(entry.name)
            with self._database.transaction():  # a line has come meanwhile, and is read first
                self._file_index.put(entry)
            return True
        except PermissionError:
            return False
        except FileNotFoundError:
            self.release([entry.name])
            return True

    def _swap(self, write: Write) -> OSError | RefusedError | None:
        disk = self._disk
        try:
            if write.old and write.new and disk.exchange(write.staged, write.path):
                disk.move(write.staged, write.aside)
                return None
            if write.old:
                disk.move(write.path, write.aside)
            if write.new:
                disk.move(write.staged, write.path)
        except FileNotFoundError as error:
            # Either another program took the old file away just now, or this is how the disk refuses a name.
            return None if write.old else error
        except (OSError, RefusedError) as error:
            return error
        return None

    def _finish(self, writes: Sequence[Write], failed: set[str], *, is_recovering: bool = False) -> list[bool]:
        done = [self._took_place(write, has_failed=write.id in failed) for write in writes]
        set_aside = {write.id for write in writes if write.old and self._exists(write.aside)}
        self._marker.check()  # or the disk has told us nothing, and the intent must wait for the folder's return
        self._disk.flush([WORKSHOP + "/", *(write.path for write in writes)], with_content=False)
        # If this commit is lost, the intent is still there, and so are the files that tell what became of it.
        with self._database.transaction(is_durable=not all(done) or is_recovering):
            for write, is_done in zip(writes, done, strict=True):
                if write.old and write.id in set_aside:
                    self._file_index.put(replace(write.old, name=write.aside, is_racy=True))
                    if not is_done:  # a program found no file between our two renames, so its own is a new one
                        self._file_index.remove(write.path)
                if is_done:
                    self._enter(write)
            self._intents.remove("writes")
        for write, is_done in zip(writes, done, strict=True):
            if write.new and not is_done:
                self._disk.remove(write.staged)
            elif is_done and not write.new:
                self._disk.remove_empty_parents(write.path)
        return done

    def _took_place(self, write: Write, *, has_failed: bool) -> bool:
        if not write.new:
            return self._exists(write.aside)
        if not self._exists(write.staged):
            # It was durable before the intent, and a rename is atomic. So it got to its path, if only for a while.
            return self._exists(write.aside) if write.old else not has_failed or self._exists(write.path)
        if write.old and not self._exists(write.aside) and not self._is_still_staged(write, write.new):
            self._disk.move(write.staged, write.aside)  # the exchange was made, and this is the old file
            return True
        if self._exists(write.aside):
            with suppress(FileExistsError):
                self._disk.move(write.aside, write.path)
        return False

    def _is_still_staged(self, write: Write, new: FileEntry) -> bool:
        hashed = sha256()
        try:
            with closing(self._disk.pieces(write.staged, PIECE_BYTES)) as pieces:
                for piece in pieces:
                    hashed.update(piece)
        except OSError:
            return False
        return hashed.digest() == new.digest

    def _enter(self, write: Write) -> None:
        try:
            stat = self._disk.stat(write.path)
        except (OSError, RefusedError):
            stat = None
        if write.new is None:
            self._file_index.remove(write.path)
        elif stat and self._swapped_after_ns and stat._replace(ctime_ns=0) == write.new.stat._replace(ctime_ns=0):
            self._file_index.put(replace(write.new, stat=stat, is_racy=is_racy(stat, self._swapped_after_ns)))
        else:
            self._file_index.put(write.new)

    def _exists(self, name: str) -> bool:
        try:
            return self._disk.stat(name) is not None
        except RefusedError:
            return True
