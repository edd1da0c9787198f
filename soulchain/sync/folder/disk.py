"""All that the mirror asks of a file system. `local.LocalDisk` is the real one, and simulations bring their own.

Names are NFC paths inside the folder. No method follows a symbolic link. Any of them may raise `OSError` or
`RefusedError`.
"""

from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from contextlib import AbstractContextManager
from typing import NamedTuple, Protocol

from soulchain.sync.folder.paths import MARKER, RefusedError

WORKSHOP = f"{MARKER}/work"
"""Where new files are staged and replaced ones are set aside. It is on the folder's own file system."""


class Stat(NamedTuple):
    size: int
    mtime_ns: int
    ctime_ns: int
    inode: int
    mode: int

    @property
    def is_executable(self) -> bool:
        return bool(self.mode & 0o100)


class Reading(NamedTuple):
    content: bytes
    stat: Stat  # from before the content was read
    is_being_written: bool | None  # whether a program has it open for writing; None where the system cannot tell
    birth_ns: int | None = None  # when its inode was made, where the system tells


class Disk(Protocol):
    def turn(self) -> AbstractContextManager[None]:
        """A short spell in which what was found out about a folder need not be checked again."""

    def marker(self) -> bytes | None:
        """What the folder's marker says, or None if there is none."""

    def set_marker(self, content: bytes) -> None: ...

    def walk(self, top: str, skips: Callable[[str], bool]) -> Iterator[tuple[str, Stat | OSError | RefusedError]]:
        """Each file under `top`, or what is wrong there. It does not enter the folders that it `skips`."""

    def names(self, folder: str) -> list[str]: ...

    def stat(self, name: str) -> Stat | None:
        """None if there is nothing of exactly this name, or a folder."""

    def read(self, name: str, bytes_max: int) -> Reading: ...

    def pieces(self, name: str, piece_bytes: int) -> Generator[bytes]: ...

    def stage(self, name: str, pieces: Iterable[bytes], mode: int | None, is_executable: bool) -> Generator[None]:
        """Write a new file, pausing after each piece. Without a `mode` it gets the user's default."""

    def flush(self, names: Collection[str], *, with_content: bool) -> bool:
        """Make it survive a power loss that these names now exist or do not, and perhaps what they hold.

        Returns whether it flushed the whole disk.
        """

    def move(self, name: str, to: str) -> None:
        """Rename, making folders as needed. Raises `FileExistsError` rather than replace anything."""

    def exchange(self, name: str, other: str) -> bool:
        """Swap two files in one step. Returns False, having done nothing, where the system cannot."""

    def empty(self, name: str) -> bool:
        """Cut a file to nothing, in place and durably, even a read-only one. False if it has other names, and stays."""

    def remove(self, name: str) -> None: ...

    def remove_empty_parents(self, name: str) -> None: ...
