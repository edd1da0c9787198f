"""A simulated folder as the mirror sees it: a `Disk` that answers as `LocalDisk` would.

`step` is called before each operation, which is where a simulation crashes the node or lets another program in.
"""

import errno
from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from contextlib import AbstractContextManager, nullcontext

from soulchain.base.soul_paths import MAIN, folder_of, inner_of, is_under, join
from soulchain.sync.folder.disk import Reading, Stat
from soulchain.sync.folder.paths import MARKER, RefusedError, parents
from soulchain.testing.folder import Folder
from soulchain.testing.volume import Inode, failure

_MARKER_FILE = f"{MARKER}/id"


class MemoryDisk:
    def __init__(self, folder: Folder, step: Callable[[str], None] = lambda operation: None, name: str = MAIN) -> None:
        """It shows the files of the folder `name`, which the simulated disk keeps under the soul's paths."""
        self._name = name
        self._top = join(name, "")
        self._folder = folder
        self._volume = folder.volume
        self._step = step

    def turn(self) -> AbstractContextManager[None]:
        return nullcontext()

    def marker(self) -> bytes | None:
        self._step("marker")
        return inode.content if (inode := self._inodes.get(self._top + _MARKER_FILE)) else None

    def set_marker(self, content: bytes) -> None:
        self._step("set_marker")
        self._folder.write(self._top + _MARKER_FILE, content)

    def walk(self, top: str, skips: Callable[[str], bool]) -> Iterator[tuple[str, Stat | OSError | RefusedError]]:
        self._step("walk")
        for path in sorted(self._paths):
            between = [above for above in parents(path) if len(above) > len(top)]
            if path != top and is_under(path, top) and not any(map(skips, between)) and (stat := self.stat(path)):
                yield path, stat

    def names(self, folder: str) -> list[str]:
        self._step("names")
        prefix = f"{folder}/" if folder else ""
        return sorted({path[len(prefix) :].partition("/")[0] for path in self._paths if path.startswith(prefix)})

    def stat(self, name: str) -> Stat | None:
        self._step("stat")
        return inode.stat if (inode := self._inodes.get(self._top + name)) else None

    def read(self, name: str, bytes_max: int) -> Reading:
        self._step("read")
        inode = self._find(name)
        is_being_written = inode.writers > 0 if self._volume.system.tells_writers else None
        return Reading(inode.content[:bytes_max], inode.stat, is_being_written, inode.birth_ns)

    def pieces(self, name: str, piece_bytes: int) -> Generator[bytes]:
        self._step("read")
        inode, at = self._find(name), 0
        while piece := inode.content[at : at + piece_bytes]:
            yield piece
            at += len(piece)
            self._step("read")

    def stage(self, name: str, pieces: Iterable[bytes], mode: int | None, is_executable: bool) -> Generator[None]:
        self._step("stage")
        if self._folder.is_unplugged:
            raise failure(errno.ENOENT, name)
        mode = 0o644 if mode is None else mode
        if is_executable != bool(mode & 0o100):
            mode = mode | 0o100 | (mode & 0o044) >> 2 if is_executable else mode & ~0o111
        inode = self._volume.create(self._top + name, mode)
        for piece in pieces:
            self._step("stage")
            if self._folder.is_full and piece:
                self._volume.fill(inode, inode.content + piece[: len(piece) // 2])
                raise failure(errno.ENOSPC, name)
            self._volume.fill(inode, inode.content + piece)
            yield

    def flush(self, names: Collection[str], *, with_content: bool) -> bool:
        self._step("flush")
        for name in names if with_content else ():
            self._find(name)
        if not self._folder.is_unplugged:
            self._volume.flush([self._top + name for name in names], with_content=with_content)
        return False

    def move(self, name: str, to: str) -> None:
        self._step("move")
        if (spelled := inner_of(self._spelling(to))) != to:
            raise RefusedError(f'This disk takes it for "{spelled}", which differs only by case. Rename one of them.')
        if blocking := next((above for above in parents(to) if self._top + above in self._inodes), None):
            raise RefusedError(f'It needs a folder "{blocking}", where this device has a file. Rename one of them.')
        inode = self._find(name)
        if self._top + to in self._inodes or self._volume.is_directory(self._top + to):
            raise failure(errno.EEXIST, to)
        self._volume.relink({self._spelling(name): None, self._top + to: inode})

    def exchange(self, name: str, other: str) -> bool:
        self._step("exchange")
        if self._volume.system.can_exchange:
            spelling = self._spelling
            self._volume.relink({spelling(name): self._find(other), spelling(other): self._find(name)})
        return self._volume.system.can_exchange

    def empty(self, name: str) -> bool:
        self._step("empty")
        self._volume.fill(inode := self._find(name), b"")
        inode.flushed = b""
        return True

    def remove(self, name: str) -> None:
        self._step("remove")
        if self._top + name in self._inodes:
            self._volume.relink({self._top + name: None})

    def remove_empty_parents(self, name: str) -> None:
        """A directory here exists only while it holds a file."""

    @property
    def _inodes(self) -> dict[str, Inode]:
        return {} if self._folder.is_unplugged else self._volume.inodes

    @property
    def _paths(self) -> list[str]:
        return [inner_of(path) for path in self._inodes if folder_of(path) == self._name]

    def _spelling(self, name: str) -> str:
        return self._volume.spelling(self._top + name)

    def _find(self, name: str) -> Inode:
        if inode := self._inodes.get(self._spelling(name)):
            return inode
        raise failure(errno.EISDIR if self._volume.is_directory(self._top + name) else errno.ENOENT, name)
