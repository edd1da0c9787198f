"""Passing a watcher's news on to the mirror, in the soul's own spelling of each path."""

from collections.abc import Callable

from soulchain.sync.folder.local import LocalDisk
from soulchain.sync.folder.mirror import Mirror


class MirrorHints:
    """A `FolderListener`."""

    def __init__(self, disk: LocalDisk, mirror: Mirror, wake: Callable[[], None]) -> None:
        self._disk = disk
        self._mirror = mirror
        self._wake = wake

    def file_changed(self, path: str) -> None:
        path = self._disk.path_of(path)
        self._mirror.hint(self._mirror.top + path)
        if self._disk.may_have_twin(path):  # which only a listing shows
            self._mirror.scan(self._mirror.top + path.rpartition("/")[0])

    def folder_changed(self, path: str) -> None:
        self._mirror.scan(self._mirror.top + self._disk.path_of(path))

    def batch_ended(self) -> None:
        self._wake()

    def skips(self, folder: str) -> bool:
        return self._mirror.ignores(self._disk.path_of(folder), is_folder=True)

    @property
    def file_count(self) -> int:
        return self._mirror.file_count
