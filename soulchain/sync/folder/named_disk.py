"""A folder's disk under the soul's paths, so that a mirror need not know which folder it keeps."""

from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from contextlib import AbstractContextManager

from soulchain.base.soul_paths import MAIN, inner_of, join
from soulchain.sync.folder.disk import Disk, Reading, Stat
from soulchain.sync.folder.paths import RefusedError


def named(disk: Disk, folder: str) -> Disk:
    return disk if folder == MAIN else _NamedDisk(disk, folder)


class _NamedDisk:
    """It takes `work://a.md` and a plain `a.md` alike, since the names in the workshop have no folder."""

    def __init__(self, disk: Disk, folder: str) -> None:
        self._disk = disk
        self._folder = folder

    def turn(self) -> AbstractContextManager[None]:
        return self._disk.turn()

    def marker(self) -> bytes | None:
        return self._disk.marker()

    def set_marker(self, content: bytes) -> None:
        self._disk.set_marker(content)

    def walk(self, top: str, skips: Callable[[str], bool]) -> Iterator[tuple[str, Stat | OSError | RefusedError]]:
        found = self._disk.walk(inner_of(top), lambda inner: skips(join(self._folder, inner)))
        return ((join(self._folder, inner), stat) for inner, stat in found)

    def names(self, folder: str) -> list[str]:
        return self._disk.names(inner_of(folder))

    def stat(self, name: str) -> Stat | None:
        return self._disk.stat(inner_of(name))

    def read(self, name: str, bytes_max: int) -> Reading:
        return self._disk.read(inner_of(name), bytes_max)

    def pieces(self, name: str, piece_bytes: int) -> Generator[bytes]:
        return self._disk.pieces(inner_of(name), piece_bytes)

    def stage(self, name: str, pieces: Iterable[bytes], mode: int | None, is_executable: bool) -> Generator[None]:
        return self._disk.stage(inner_of(name), pieces, mode, is_executable)

    def flush(self, names: Collection[str], *, with_content: bool) -> bool:
        return self._disk.flush([inner_of(name) for name in names], with_content=with_content)

    def move(self, name: str, to: str) -> None:
        self._disk.move(inner_of(name), inner_of(to))

    def exchange(self, name: str, other: str) -> bool:
        return self._disk.exchange(inner_of(name), inner_of(other))

    def empty(self, name: str) -> bool:
        return self._disk.empty(inner_of(name))

    def remove(self, name: str) -> None:
        self._disk.remove(inner_of(name))

    def remove_empty_parents(self, name: str) -> None:
        self._disk.remove_empty_parents(inner_of(name))
