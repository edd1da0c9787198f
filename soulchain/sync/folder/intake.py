"""Small files that are new to the soul, recorded by the batch. Nearly all files of a first sync are such.

Nothing about them needs judging, so each step can be taken for all of them before the next. That is far quicker than
all steps for one file after another, whose code does not fit the processor's caches. Any other file is the reader's.
"""

from collections.abc import Mapping
from hashlib import sha256

from soulchain.base.events import Emit, Event
from soulchain.sync.folder.disk import Disk, Reading
from soulchain.sync.folder.file_index import FileEntry, FileIndex, is_racy
from soulchain.sync.folder.paths import RefusedError, check_path
from soulchain.sync.folder.reader import Reader
from soulchain.sync.folder.settling import is_finished
from soulchain.sync.folder.unflushed import Unflushed
from soulchain.sync.replica.replica import HEAD_BYTES, Replica
from soulchain_crdt import File

BATCH_FILES = 32


class Intake:
    def __init__(
        self, disk: Disk, replica: Replica, file_index: FileIndex, reader: Reader, unflushed: Unflushed, emit: Emit
    ) -> None:
        self._disk = disk
        self._replica = replica
        self._file_index = file_index
        self._reader = reader
        self._unflushed = unflushed
        self._emit = emit

    def read(self, path: str) -> Reading | None:
        """None unless the file is new, small and at rest."""
        began_ns = self._replica.world.clock_ns()
        try:
            check_path(path)
            if not self._reader.is_simply_new(path):
                return None
            if (stat := self._disk.stat(path)) is None or stat.size > HEAD_BYTES or is_racy(stat, began_ns):
                return None
            reading = self._disk.read(path, HEAD_BYTES)
        except (OSError, RefusedError):
            return None
        return reading if reading.stat == stat and is_finished(path, reading) else None

    def record(self, readings: Mapping[str, Reading]) -> None:
        """No other file may have been recorded since these were read."""
        files = {path: File(reading.content, reading.stat.is_executable) for path, reading in readings.items()}
        for handle in self._replica.create(files):
            path, (content, stat, *_) = handle.path, readings[handle.path]
            digest, version = sha256(content).digest(), dict(handle.version)
            self._unflushed.add(path, stat)
            self._file_index.put(
                FileEntry(path, path, digest, stat.is_executable, version, stat, is_racy=False, is_saved_here=True)
            )
            self._emit(Event("saved", path))
