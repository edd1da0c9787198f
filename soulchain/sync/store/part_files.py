"""The files of a store's large parts, each named by its hash, in a directory beside the database."""

import os
import re
import shutil
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Protocol

from soulchain.base.errors import StoreFullError
from soulchain.system import files, flushing
from soulchain_protocol.records import PART_BYTES_MAX

SPARE_BYTES = 4 << 20  # for the database, so that small changes go on

_NAME = re.compile("[0-9a-f]{64}")


class PartFiles(Protocol):
    """A fault of the disk is a `StoreFullError`."""

    part_bytes_min: int
    """A smaller part is not worth a file."""

    def absence(self) -> str:
        """What to tell the user, if the place where they lie is not there."""

    def has_room(self, size_bytes: int) -> bool:
        """As far as that can be told beforehand."""

    def hashes(self) -> list[bytes]: ...

    def read(self, part_hash: bytes) -> bytes | None: ...

    def write(self, part_hash: bytes, sealed: bytes) -> None:
        """Until it is flushed, a power loss may leave any of it, or none."""

    def flush(self, hashes: Collection[bytes]) -> None: ...

    def erase(self, hashes: Collection[bytes]) -> None:
        """Durably, and with zeros first, as SQLite erases a row."""


class LocalPartFiles:
    part_bytes_min = 256 << 10

    def __init__(self, store: Path) -> None:
        self.directory = store.with_name(f"{store.name}-parts")

    def absence(self) -> str:
        if os.path.isdir(self.directory):
            return ""
        return (
            f"The store's directory {self.directory} is missing. Put it back. If it is lost for good, make an empty "
            'one, and run "soulchain verify --repair".'
        )

    def has_room(self, size_bytes: int) -> bool:
        try:
            usage = shutil.disk_usage(self.directory if self.directory.is_dir() else self.directory.parent)
        except OSError:
            return True
        return not usage.total or size_bytes + SPARE_BYTES <= usage.free  # some file systems report no size

    def hashes(self) -> list[bytes]:
        with self._explained(), suppress(FileNotFoundError):
            return [bytes.fromhex(name) for name in _names_in(self.directory)]
        return []

    def read(self, part_hash: bytes) -> bytes | None:
        try:
            with open(self._path(part_hash), "rb") as file:
                return file.read(PART_BYTES_MAX)
        except FileNotFoundError:
            return None
        except OSError as error:
            raise StoreFullError(
                f"Cannot read the store's file {self._path(part_hash)} ({error.strerror}). Check its permissions. If "
                'it is damaged, delete it, and run "soulchain verify --repair".'
            ) from error

    def write(self, part_hash: bytes, sealed: bytes) -> None:
        with self._explained():
            self.create()
            try:
                with open(self._path(part_hash), "wb") as file:
                    file.write(sealed)
                    file.flush()
                    flushing.start_writing_out(file.fileno(), len(sealed))
            except OSError:
                with suppress(OSError):  # on a full disk, the database needs that room more
                    files.remove(self._path(part_hash))
                raise

    def flush(self, hashes: Collection[bytes]) -> None:
        with self._explained():
            # A file that somebody has deleted is found to be missing when it is read, like any other.
            self._flush(list(filter(os.path.exists, map(self._path, hashes))))

    def erase(self, hashes: Collection[bytes]) -> None:
        paths = list(map(self._path, hashes))
        for path in paths:
            with suppress(OSError), open(os.open(path, files.FOR_CHANGING), "wb") as file:  # a full disk may refuse
                if (found := os.fstat(file.fileno())).st_nlink == 1:  # or else the bytes are a backup's too
                    file.write(bytes(min(found.st_size, PART_BYTES_MAX)))
        with suppress(OSError):
            self._flush(paths)
        with self._explained():
            for path in paths:
                with suppress(FileNotFoundError):
                    files.remove(path)
            self._flush([])

    def create(self) -> None:
        if not self.directory.is_dir():
            self.directory.mkdir(0o700)
            flushing.flush_folder(self.directory.parent)

    def remove(self) -> None:
        remove_parts_directory(self.directory)

    def duplicate(self, to: "LocalPartFiles") -> None:
        to.create()
        for part_hash in (hashes := self.hashes()):
            try:
                os.link(self._path(part_hash), to._path(part_hash))
            except OSError:  # not every file system has links
                shutil.copyfile(self._path(part_hash), to._path(part_hash))
        to.flush(hashes)

    def _flush(self, paths: list[str]) -> None:
        flushing.flush_batch(str(self.directory), paths, [str(self.directory)])

    def _path(self, part_hash: bytes) -> str:
        return os.path.join(self.directory, part_hash.hex())

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            raise StoreFullError(
                f"Cannot use the store's directory {self.directory} ({error.strerror}). Free some space on its disk, "
                "or check its permissions."
            ) from error


def remove_parts_directory(directory: Path) -> None:
    """It may be a link to another disk, where only the parts are ours."""
    with suppress(FileNotFoundError):
        if not directory.is_symlink():
            shutil.rmtree(directory)
            return
        for name in _names_in(directory):
            files.remove(os.path.join(directory, name))
    directory.unlink(missing_ok=True)


def _names_in(directory: Path) -> list[str]:
    return list(filter(_NAME.fullmatch, os.listdir(directory)))
