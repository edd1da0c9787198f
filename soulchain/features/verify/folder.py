"""Checks of the folder against the store.

The two may differ while the mirror has work to do. A fault is a difference that it would never notice, or cannot end.
"""

from collections.abc import Generator
from contextlib import closing, suppress
from functools import partial
from hashlib import sha256

from msgspec.structs import replace

from soulchain.base.formatting import escaped
from soulchain.base.soul_paths import inner_of
from soulchain.features.verify.documents import DocumentState, mark_changed
from soulchain.features.verify.local_state import disk_of
from soulchain.features.verify.subject import Check, Defect, Subject, finding
from soulchain.sync.core import SyncCore
from soulchain.sync.folder import recovery
from soulchain.sync.folder.disk import Disk, Stat
from soulchain.sync.folder.file_index import FileEntry, FileIndex
from soulchain.sync.folder.journal import PIECE_BYTES
from soulchain.sync.folder.marker import AttachedFolder, attachments
from soulchain.sync.folder.named_disk import named
from soulchain.sync.folder.paths import MARKER, RefusedError
from soulchain.sync.folder.signs import rules_of, signs_in_store
from soulchain.sync.replica.guard import held_in, shown_with
from soulchain.sync.replica.handle import TABLE_PREFIX, DocumentHandle, includes
from soulchain.sync.store.records import WITHDRAWN
from soulchain_crdt import Blob, File

DAMAGED_FILES = f"{MARKER}/damaged"

_ATTACH = 'Run "soulchain attach FOLDER", or for a further folder "soulchain folder attach NAME PATH".'


class FolderCheck:
    def __init__(self, subject: Subject, attachment: AttachedFolder, disk: Disk) -> None:
        self._subject = subject
        self._attachment = attachment
        self._disk = named(disk, attachment.name)
        self._rules = rules_of(disk, signs_in_store(subject.local_state, subject.keys, attachment.name))
        self._entries = attachment.table(subject.local_state, "files", FileEntry)
        self._proposals = held_in(subject.local_state)
        self._pending: set[str] = set()
        self.paths: dict[bytes, str] = {}
        """Of the files that the file index knows, by tag."""

    @classmethod
    def prepare_all(cls, subject: Subject) -> Generator[Defect | None, None, dict[str, "FolderCheck"]]:
        """Returns those of the folders that can be compared, by name."""
        checks: dict[str, FolderCheck] = {}
        if subject.has_unsound_local_state:
            subject.notice("The folder cannot be compared with the store until the local state is repaired.")
            return checks
        if subject.is_marked(recovery.FOLDER_LOST, b""):
            subject.notice(f"The store no longer says which folder, if any, is this device's. {_ATTACH}")
        for name, attachment in attachments(subject.local_state).items():
            if (disk := disk_of(attachment)) is None:
                message = f"The folder {attachment.directory} or its marker is missing. Put it back, or: {_ATTACH}"
                yield finding("folder", attachment.top, escaped(message))
            elif attachment.phase == "waiting":
                subject.notice("The folder is not compared with the store until this device has synced once.")
            else:
                try:
                    checks[name] = cls(subject, attachment, disk)
                except (OSError, RefusedError) as error:
                    yield _unreadable(attachment.top, error)
                else:
                    yield from checks[name]._survey()
        return checks

    def entry_of(self, path: str) -> FileEntry | None:
        return self._entries.get(path)

    def compare(self, snapshot: DocumentState, handle: DocumentHandle | None, entry: FileEntry | None) -> Check:
        """`entry` was read in the same step as the snapshot."""
        path = entry.path if entry else snapshot.path
        if not path or path.startswith(TABLE_PREFIX) or self._rules.ignores(path):
            return
        if self._subject.is_marked(WITHDRAWN, snapshot.tag) and entry is None:
            return
        version = handle.version if handle else {}
        wanted = _digest_of(shown_with(self._proposals.get(path), handle.document.render() if handle else None))
        held = (yield from self._hash(entry)) if entry else None
        if entry and entry.version and not includes(version, entry.version):
            repair = None if snapshot.is_awaited else partial(_await_changes, snapshot.tag)
            if held and held == wanted:
                repair = partial(self._put_entry, entry, replace(entry, digest=held, version=dict(version)))
            yield finding("folder", path, "Some of its changes are missing from the store.", repair)
        elif entry and held and entry.digest and held != entry.digest:
            message = f"Its bytes have changed on the disk with no save. A repair moves them to {DAMAGED_FILES}."
            yield finding("folder", path, message, partial(self._set_aside, entry, snapshot.tag))
        elif (entry.digest if entry else None) != wanted:
            if snapshot.is_changed or (entry and not entry.digest):
                self._count_pending(path)
            else:
                message = "It differs from the soul, and the mirror does not know."
                yield finding("folder", path, message, partial(mark_changed, snapshot.tag))

    def _survey(self) -> Check:
        stats = {}
        for entry in self._entries:
            if not entry.is_displaced and not self._rules.ignores(entry.path):
                self.paths[self._subject.keys.tag(entry.path)], stats[entry.path] = entry.path, entry.stat
            yield None
        for path, found in self._disk.walk("", lambda folder: self._rules.ignores(folder, is_folder=True)):
            if isinstance(found, Stat) and not self._rules.ignores(path):
                self._subject.files += 1
                if stats.pop(path, None) != found:
                    self._count_pending(path)
            yield None
        for path in stats:
            self._count_pending(path)

    def _hash(self, entry: FileEntry) -> Generator[Defect | None, None, bytes | None]:
        """The digest of a file that by its stat is as the file index last saw it, and None for any other."""
        hashed = sha256()
        try:
            if entry.is_racy or self._disk.stat(entry.name) != entry.stat:
                return None
            with closing(self._disk.pieces(entry.name, PIECE_BYTES)) as pieces:
                for piece in pieces:
                    hashed.update(piece)
                    yield None
            if self._disk.stat(entry.name) == entry.stat and self.entry_of(entry.name) == entry:
                return hashed.digest()
        except FileNotFoundError:
            pass
        except (OSError, RefusedError) as error:
            yield _unreadable(entry.path, error)
        return None

    def _count_pending(self, path: str) -> None:
        self._subject.pending += path not in self._pending
        self._pending.add(path)

    def _put_entry(self, old: FileEntry, new: FileEntry, core: SyncCore) -> None:
        FileIndex(core.local_state, self._attachment).put(new)
        core.store.mark(recovery.AWAITED, core.replica.keys.tag(old.path), is_set=False)

    def _set_aside(self, entry: FileEntry, tag: bytes, core: SyncCore) -> None:
        """The entry goes first, because a file that is indexed and missing counts as deleted."""
        name = f"{DAMAGED_FILES}/{core.world.entropy(4).hex()}/{inner_of(entry.path)}"

        def move() -> None:
            with suppress(OSError, RefusedError):  # then it is read as a copy, which takes nothing from the soul
                self._disk.move(entry.name, name)

        self._entries.remove(entry.name)
        mark_changed(tag, core)
        core.database.after_commit(move)


def _await_changes(tag: bytes, core: SyncCore) -> None:
    core.store.mark(recovery.AWAITED, tag)


def _digest_of(file: File | None) -> bytes | None:
    if file is None:
        return None
    return file.content.digest if isinstance(file.content, Blob) else sha256(file.content).digest()


def _unreadable(path: str, error: OSError | RefusedError) -> Defect:
    cause = f"Cannot read it: {error.strerror}. Check the disk." if isinstance(error, OSError) else str(error)
    return finding("folder", path, cause)
