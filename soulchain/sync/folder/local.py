"""The real file system, as a `Disk`.

This is where a soul's NFC paths meet the disk's own spellings. A name that the disk would take for another file's is
refused, and never mistaken for that file.
"""

import errno
import os
import stat as modes
import unicodedata
from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from soulchain.sync.folder.disk import WORKSHOP, Reading, Stat
from soulchain.sync.folder.paths import DEPTH_MAX, MARKER, RefusedError, check_path, parents
from soulchain.system import files, flushing, renaming

WRITE_OUT_BYTES_MIN = 2 << 20
FLUSH_ONE_BY_ONE_MAX = 8

_MARKER_FILE = f"{MARKER}/id"
_SYMLINK = (
    "It is a symbolic link or lies behind one, and links do not sync. Replace the link, or list it in .soulignore."
)
_SPECIAL = "It is a pipe, socket or device, which cannot sync. List it in .soulignore."
_TWIN = "Another name here looks the same and differs only in its Unicode form. Rename one of them."
_RESERVED = "Windows cannot hold this name, so the file is in the soul but not in this folder. Rename it elsewhere."
_CLASH = 'This disk takes it for "{}", which differs only by case. Rename one of them on the device that has both.'


class LocalDisk:
    def __init__(self, root: Path) -> None:
        self.root = str(root)
        self._spellings: dict[str, str] = {}  # of the last name of a path, where the disk's is not NFC
        self._ignores_case = False
        self._is_in_turn = False
        # Neither outlasts a turn, for nothing tells when they go stale: a folder's time can stand still.
        self._sound_folders: set[str] = set()
        self._listings: dict[str, frozenset[str]] = {}  # by folder, where the disk ignores case

    @contextmanager
    def turn(self) -> Iterator[None]:
        self._forget_folders()
        self._is_in_turn = True
        try:
            yield
        finally:
            self._is_in_turn = False

    def marker(self) -> bytes | None:
        try:
            with open(self._at(_MARKER_FILE), "rb") as file:
                content = file.read(1024)
        except OSError:
            return None
        self._ignores_case = os.path.exists(self._at(_MARKER_FILE.upper()))
        return content

    def set_marker(self, content: bytes) -> None:
        os.makedirs(self._at(WORKSHOP), mode=0o700, exist_ok=True)
        for name, text in ((f"{MARKER}/.gitignore", b"*\n"), (f"{_MARKER_FILE}.new", content)):
            with open(self._at(name), "wb") as file:
                file.write(text)
                flushing.flush_file(file)
        renaming.replace(Path(self._at(f"{_MARKER_FILE}.new")), Path(self._at(_MARKER_FILE)))
        self.flush([MARKER, _MARKER_FILE], with_content=False)

    def path_of(self, spelled: str) -> str:
        """The soul's path for a name as the disk spells it, which is remembered."""
        path = unicodedata.normalize("NFC", spelled)
        if path != spelled:
            for inner, name in zip([path, *parents(path)], reversed(spelled.split("/")), strict=True):
                if not unicodedata.is_normalized("NFC", name):
                    self._spellings[inner] = name
        return path

    def may_have_twin(self, path: str) -> bool:
        return path in self._spellings and self._spelled(path).endswith(path.rpartition("/")[2])

    def walk(self, top: str, skips: Callable[[str], bool]) -> Iterator[tuple[str, Stat | OSError | RefusedError]]:
        folders = [top]
        while folders:
            folder = folders.pop()
            try:
                if folder.count("/") >= DEPTH_MAX:
                    check_path(folder)
                if (where := self._locate(folder)) is None or (folder and modes.S_ISLNK(files.lstat(where).st_mode)):
                    continue
                entries = sorted(os.scandir(where), key=lambda entry: entry.name)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except (OSError, RefusedError) as error:
                yield folder, error
                continue
            names = {entry.name for entry in entries}
            for entry in entries:
                path = self.path_of(f"{folder}/{entry.name}" if folder else entry.name)
                try:
                    if (name := path.rpartition("/")[2]) != entry.name and name in names:
                        yield path.removesuffix(name) + entry.name, RefusedError(_TWIN)
                    elif not entry.is_dir(follow_symlinks=False) or files.is_link(entry):
                        yield path, _of_file(files.lstat(entry.path))
                    elif not skips(path):
                        folders.append(path)
                except FileNotFoundError:
                    continue
                except (OSError, RefusedError) as error:
                    yield path, error

    def names(self, folder: str) -> list[str]:
        try:
            return sorted(os.listdir(self._at(folder)))
        except FileNotFoundError:
            return []

    def stat(self, name: str) -> Stat | None:
        try:
            if (where := self._locate(name)) is None:
                return None
            found = files.lstat(where)
        except (FileNotFoundError, NotADirectoryError):
            return None
        return None if modes.S_ISDIR(found.st_mode) else _of_file(found)

    def read(self, name: str, bytes_max: int) -> Reading:
        descriptor = files.open_for_reading(self._spelled(name))
        try:
            before, content = _of_file(files.fstat(descriptor)), b""
            while more := os.read(descriptor, min(before.size, bytes_max) - len(content)):
                content += more
            if len(content) >= WRITE_OUT_BYTES_MIN:  # a save is flushed before it is recorded
                flushing.start_writing_out(descriptor, len(content))
            if (is_open := files.is_open_for_writing(descriptor)) is None and name.startswith(WORKSHOP):
                is_open = files.has_writer_left(self._at(name))
            is_being_written = _of_file(files.fstat(descriptor)) != before or is_open
            return Reading(content, before, is_being_written, files.birth_ns(descriptor))
        finally:
            os.close(descriptor)

    def pieces(self, name: str, piece_bytes: int) -> Generator[bytes]:
        with open(files.open_for_reading(self._spelled(name)), "rb") as file:
            while piece := file.read(piece_bytes):
                flushing.start_writing_out(file.fileno(), len(piece))
                yield piece

    def stage(self, name: str, pieces: Iterable[bytes], mode: int | None, is_executable: bool) -> Generator[None]:
        where = self._at(name)
        default_mode = 0o777 if is_executable else 0o666
        try:
            descriptor = os.open(where, files.FOR_CREATING, default_mode)
        except FileNotFoundError:  # backups often leave out empty folders
            os.mkdir(self._at(WORKSHOP), 0o700)
            descriptor = os.open(where, files.FOR_CREATING, default_mode)
        try:
            if mode is not None:
                if is_executable != bool(mode & 0o100):
                    mode = mode | 0o100 | (mode & 0o044) >> 2 if is_executable else mode & ~0o111
                with suppress(OSError):  # not every file system has modes
                    os.chmod(where, mode & 0o777)
            for number, piece in enumerate(pieces):
                unwritten = memoryview(piece)
                while unwritten:
                    unwritten = unwritten[os.write(descriptor, unwritten) :]
                if number or len(piece) >= WRITE_OUT_BYTES_MIN:
                    flushing.start_writing_out(descriptor, len(piece))
                yield
        finally:
            os.close(descriptor)

    def flush(self, names: Collection[str], *, with_content: bool) -> bool:
        if len(names) > FLUSH_ONE_BY_ONE_MAX and flushing.flush_file_system(self.root):
            return True
        folders = {name.rpartition("/")[0] for name in names}
        flushing.flush_batch(self.root, map(self._spelled, names if with_content else ()), map(self._spelled, folders))
        return False

    def move(self, name: str, to: str) -> None:
        self._locate(to, is_creating=True)
        self._listings.pop(os.path.dirname(self._spelled(name)), None)
        renaming.rename_without_replacing(self._spelled(name), self._spelled(to))

    def exchange(self, name: str, other: str) -> bool:
        return renaming.exchange(self._spelled(name), self._spelled(other))

    def empty(self, name: str) -> bool:
        if (found := files.lstat(where := self._spelled(name))).st_nlink > 1:
            return False
        if not (mode := _of_file(found).mode) & modes.S_IWUSR:
            os.chmod(where, modes.S_IMODE(mode) | modes.S_IWUSR)
        with open(os.open(where, files.FOR_CHANGING), "wb") as file:
            file.truncate(0)
            flushing.flush_file(file)
        return True

    def remove(self, name: str) -> None:
        with suppress(FileNotFoundError):
            files.remove(self._spelled(name))

    def remove_empty_parents(self, name: str) -> None:
        with suppress(OSError):
            for folder in parents(name):
                os.rmdir(self._spelled(folder))
                self._forget_folders()

    def _at(self, path: str) -> str:
        return files.join(self.root, path)

    def _spelled(self, path: str) -> str:
        """Of two spellings that both exist, the NFC one is the soul's."""
        if not self._spellings or path.isascii():
            return self._at(path)
        folder, _, name = path.rpartition("/")
        above = os.path.join(self._spelled(folder), "")
        other = self._spellings.get(path, name)
        is_other = other != name and not os.path.lexists(above + name) and os.path.lexists(above + other)
        return above + (other if is_other else name)

    def _locate(self, path: str, *, is_creating: bool = False) -> str | None:
        """Where a path is or would be, having checked each step to it. None if it cannot be there."""
        if not files.allows_path(path):
            raise RefusedError(_RESERVED)
        folder = path.rpartition("/")[0]
        if not self._is_in_turn:
            self._forget_folders()
        elif folder in self._sound_folders and not (is_creating or self._ignores_case):
            return self._spelled(path)
        for inner in reversed([path, *parents(path)] if self._ignores_case and path else list(parents(path))):
            where = self._spelled(inner)
            try:
                mode = files.lstat(where).st_mode
            except FileNotFoundError:
                if is_creating and inner != path:
                    os.mkdir(where)
                    self.flush([inner], with_content=False)
                    continue
                return None
            if self._ignores_case and (other := self._other_case(where)):
                if is_creating:
                    raise RefusedError(_CLASH.format(other))
                return None
            if inner != path and modes.S_ISLNK(mode):
                raise RefusedError(_SYMLINK)
            if inner != path and not modes.S_ISDIR(mode):
                if is_creating:
                    raise RefusedError(
                        f'It needs a folder "{inner}", where this device has a file. Rename one of them.'
                    )
                return None
        self._sound_folders.add(folder)
        return self._spelled(path)

    def _forget_folders(self) -> None:
        self._sound_folders.clear()
        self._listings.clear()

    def _other_case(self, where: str) -> str | None:
        """The name that the disk really has, if it is not this one. Only a fresh listing may say so."""
        folder, name = os.path.split(where)
        name = unicodedata.normalize("NFC", name)
        if name not in self._listings.get(folder, ()):
            self._listings[folder] = frozenset(unicodedata.normalize("NFC", each) for each in os.listdir(folder))
        if name in (names := self._listings[folder]):
            return None
        return next((other for other in names if other.casefold() == name.casefold()), name)


def _of_file(found: files.FileStatus) -> Stat:
    if modes.S_ISDIR(found.st_mode):
        raise IsADirectoryError(errno.EISDIR, os.strerror(errno.EISDIR))
    if not modes.S_ISREG(found.st_mode):
        raise RefusedError(_SYMLINK if modes.S_ISLNK(found.st_mode) else _SPECIAL)
    return Stat(found.st_size, found.st_mtime_ns, found.st_ctime_ns, found.st_ino % (1 << 63), found.st_mode & 0o777)
