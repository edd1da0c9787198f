"""A file system in memory: names that point at inodes, and what of both would survive a power loss.

It promises no more than POSIX does. Content lasts once its file is flushed. A change of names is atomic, and lasts once
a directory that it touched is flushed; until then it may be undone, unless a change that lasts builds on it.
"""

import errno
import os
from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from itertools import count
from random import Random

from soulchain.sync.folder.disk import Stat
from soulchain.sync.folder.paths import parents


@dataclass(frozen=True, kw_only=True)
class FileSystem:
    """What sets one real file system apart from another. The defaults are Linux's."""

    ignores_case: bool = False
    can_exchange: bool = True
    """Whether it can swap two files in one step."""
    tells_writers: bool = True
    """Whether it can tell that a program has a file open for writing."""
    tick_ns: int = 1_000_000
    """How coarse its timestamps are."""


@dataclass(eq=False)
class Inode:
    number: int
    mode: int
    mtime_ns: int
    ctime_ns: int
    birth_ns: int
    content: bytes = b""
    flushed: bytes = b""
    writers: int = 0

    @property
    def stat(self) -> Stat:
        return Stat(len(self.content), self.mtime_ns, self.ctime_ns, self.number, self.mode)


Names = Mapping[str, Inode | None]


def failure(code: int, name: str = "") -> OSError:
    return OSError(code, os.strerror(code), name)


class Volume:
    def __init__(self, system: FileSystem, clock_ns: Callable[[], int]) -> None:
        self.system = system
        self.inodes: dict[str, Inode] = {}
        self.on_change: list[Callable[[str], None]] = []
        self._clock_ns = clock_ns
        self._numbers = count(1)
        self._undoable: list[Names] = []  # for each change that is not flushed, what its names meant before

    def spelling(self, path: str) -> str:
        """The name that the system takes this one for."""
        if self.system.ignores_case and path not in self.inodes:
            known = {above.casefold(): above for name in self.inodes for above in (name, *parents(name))}
            for above in (path, *parents(path)):
                if spelled := known.get(above.casefold()):
                    return spelled + path[len(above) :]
        return path

    def is_directory(self, path: str) -> bool:
        return any(name.startswith(path + "/") for name in self.inodes)

    def create(self, name: str, mode: int = 0o644) -> Inode:
        if name in self.inodes or self.is_directory(name):
            raise failure(errno.EEXIST, name)
        if any(above in self.inodes for above in parents(name)):
            raise failure(errno.ENOTDIR, name)
        now_ns = self._now_ns()
        self.relink({name: (inode := Inode(next(self._numbers), mode, now_ns, now_ns, now_ns))})
        return inode

    def fill(self, inode: Inode, content: bytes) -> None:
        inode.content = content
        inode.mtime_ns = inode.ctime_ns = self._now_ns()
        self._announce([name for name, other in self.inodes.items() if other is inode])

    def relink(self, names: Names) -> None:
        """Point names at other inodes, or at none, in one step."""
        self._undoable.append({name: self.inodes.get(name) for name in names})
        self._link(names)
        for inode in filter(None, names.values()):
            inode.ctime_ns = self._now_ns()
        self._announce(names)

    def flush(self, names: Collection[str], *, with_content: bool) -> None:
        for name in names if with_content else ():
            if inode := self.inodes.get(name):
                inode.flushed = inode.content
        directories = {name.rpartition("/")[0] for name in names}
        self._make_lasting(lambda change: any(name.rpartition("/")[0] in directories for name in change))

    def lose_power(self, chance: Random) -> None:
        self._make_lasting(lambda change: chance.random() < 0.3)
        while self._undoable:
            self._link(self._undoable.pop())
        for inode in self.inodes.values():
            inode.writers = 0
            if inode.content != inode.flushed:
                intact = len(inode.flushed) if inode.content.startswith(inode.flushed) else 0
                torn = inode.content[: chance.randint(intact, len(inode.content))]
                inode.content = inode.flushed = chance.choice([inode.flushed, torn, inode.content])

    def _make_lasting(self, is_chosen: Callable[[Names], bool]) -> None:
        needed, undoable = set[str](), []
        for change in reversed(self._undoable):
            if is_chosen(change) or not needed.isdisjoint(change):
                needed.update(change)
            else:
                undoable.append(change)
        self._undoable = undoable[::-1]

    def _link(self, names: Names) -> None:
        for name, inode in names.items():
            if inode:
                self.inodes[name] = inode
            else:
                self.inodes.pop(name, None)

    def _announce(self, names: Collection[str]) -> None:
        for name in names:
            for tell in self.on_change:
                tell(name)

    def _now_ns(self) -> int:
        now_ns = self._clock_ns()
        return now_ns - now_ns % self.system.tick_ns
