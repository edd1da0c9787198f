"""A simulated device's folder, as its user and their programs see it. Changes are flushed, unless one says no."""

import errno
from collections.abc import Callable
from typing import Self

from soulchain.base.soul_paths import inner_of, is_under
from soulchain.sync.folder.paths import MARKER
from soulchain.testing.volume import FileSystem, Inode, Volume, failure

__all__ = ["FileSystem", "Folder", "OpenFile"]


class Folder:
    def __init__(self, system: FileSystem, clock_ns: Callable[[], int]) -> None:
        self.volume = Volume(system, clock_ns)
        self.is_full = False
        """While it is, the node can write no file. The user still can."""
        self.is_unplugged = False
        """While it is, the node finds nothing where the folder was."""

    def files(self) -> dict[str, bytes]:
        """Every file's content, by path."""
        found = sorted(self.volume.inodes.items())
        return {path: inode.content for path, inode in found if not is_under(inner_of(path), MARKER)}

    def exists(self, path: str) -> bool:
        return self.volume.spelling(path) in self.volume.inodes

    def read(self, path: str) -> str:
        return self.read_bytes(path).decode()

    def read_bytes(self, path: str) -> bytes:
        return self._find(path)[1].content

    def write(self, path: str, content: str | bytes, *, is_flushed: bool = True) -> None:
        """Overwrite a file in place, or create it. A power loss can undo or tear a write that is not flushed."""
        self._fill(path, _bytes_of(content), is_flushed=is_flushed)

    def append(self, path: str, content: str | bytes) -> None:
        with self.open(path) as file:
            file.append(content)

    def replace(self, path: str, content: str | bytes) -> None:
        """Save as careful editors do: write a temporary file, and rename it over the old one."""
        self.write(temporary := f"{path}.tmp", content)
        self.move(temporary, path)

    def move(self, path: str, to: str) -> None:
        path, inode = self._find(path)
        if (spelled := self.volume.spelling(to)) != path:
            to = spelled  # otherwise only the case changes
        if self.volume.is_directory(to):
            raise failure(errno.EISDIR, to)
        self.volume.relink({path: None, to: inode})
        self.volume.flush([to], with_content=False)

    def delete(self, path: str) -> None:
        path, _ = self._find(path)
        self.volume.relink({path: None})
        self.volume.flush([path], with_content=False)

    def open(self, path: str) -> "OpenFile":
        """Open a file for appending, as a logger does, and create it if need be."""
        return OpenFile(self.volume, self._find(path)[1] if self.exists(path) else self._fill(path, b""))

    def _find(self, path: str) -> tuple[str, Inode]:
        if (inode := self.volume.inodes.get(path := self.volume.spelling(path))) is None:
            raise failure(errno.ENOENT, path)
        return path, inode

    def _fill(self, path: str, content: bytes, *, is_flushed: bool = True) -> Inode:
        path = self.volume.spelling(path)
        inode = self.volume.inodes.get(path) or self.volume.create(path)
        self.volume.fill(inode, content)
        if is_flushed:
            self.volume.flush([path], with_content=True)
        return inode


class OpenFile:
    """It stays with the file that was opened, whatever becomes of that file's name."""

    def __init__(self, volume: Volume, inode: Inode) -> None:
        self._volume = volume
        self._inode = inode
        self._is_closed = False
        inode.writers += 1

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def is_open(self) -> bool:
        """A power loss closes it too."""
        return not self._is_closed and self._inode.writers > 0

    def read_bytes(self) -> bytes:
        return self._inode.content

    def append(self, content: str | bytes) -> None:
        if not self.is_open:
            raise failure(errno.EBADF)
        self._volume.fill(self._inode, self._inode.content + _bytes_of(content))
        self._inode.flushed = self._inode.content
        self._volume.flush(self._names(), with_content=False)

    def close(self) -> None:
        if self.is_open:
            self._inode.writers -= 1
            for name in self._names():
                for tell in self._volume.on_change:
                    tell(name)
        self._is_closed = True

    def _names(self) -> list[str]:
        return [name for name, inode in self._volume.inodes.items() if inode is self._inode]


def _bytes_of(content: str | bytes) -> bytes:
    return content.encode() if isinstance(content, str) else content
