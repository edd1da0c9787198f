"""The psyche's files in each folder. Each is read again only after it has changed.

It reads what has been recorded, and not what the folder shows: an edit that waits for approval has no effect.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from datetime import datetime
from typing import TYPE_CHECKING, Generic, TypeVar

from soulchain import layout
from soulchain.base import json_lines
from soulchain.base.errors import UserError
from soulchain.base.soul_paths import join
from soulchain.base.text import decoded
from soulchain.features.psyche.api import Setting, Traits
from soulchain.features.psyche.clock import shared_time
from soulchain.features.psyche.journal import PsycheJournal, Talk, day_of
from soulchain.features.psyche.personality import Personality, rewritten
from soulchain.sync.files import Files
from soulchain.sync.keeper_reports import A_KEEPER
from soulchain.sync.peers import Peers
from soulchain.sync.replica.folders import FolderTable
from soulchain.sync.replica.guard import Guard
from soulchain.sync.replica.handle import Version
from soulchain.sync.replica.replica import Replica

if TYPE_CHECKING:
    from soulchain.features.memory.api import Leaning

T = TypeVar("T")


class PsycheFile(Generic[T]):
    """`paths` has its path in each language."""

    def __init__(self, replica: Replica, paths: dict[str, str], parse: Callable[[list[bytes]], T]) -> None:
        self._replica, self._paths, self._parse = replica, paths, parse
        self._cache: dict[str, tuple[list[Version], T]] = {}

    def read(self, folder: str) -> T:
        versions = [dict(self._replica.open(join(folder, path)).version) for path in self._paths.values()]
        if (known := self._cache.get(folder)) is None or known[0] != versions:
            self._cache[folder] = known = versions, self._parse([*map(self.content_at, self.existing(folder))])
        return known[1]

    def existing(self, folder: str) -> list[str]:
        paths = (join(folder, path) for path in self._paths.values())
        return [path for path in paths if self._replica.open(path).document.render()]

    def path_in(self, folder: str) -> str:
        """The one that is there, or else that of the folder's language."""
        language = layout.language_of(decoded(self.content_at(join(folder, layout.LANGUAGE_FILE))))
        return next(iter(self.existing(folder)), join(folder, self._paths[language]))

    def content_at(self, path: str) -> bytes:
        file = self._replica.open(path).document.render()
        return file.content if file and isinstance(file.content, bytes) else b""


class PsycheStore:
    """It is memory's `Disposition`."""

    def __init__(self, replica: Replica, files: Files, guard: Guard, peers: Peers) -> None:
        self._replica, self._files, self._guard, self._peers = replica, files, guard, peers
        self.personality = PsycheFile(replica, layout.PERSONALITY_PATHS, _personality_in)
        self.journal = PsycheFile(replica, layout.PSYCHE_JOURNALS, lambda contents: PsycheJournal(b"\n".join(contents)))

    def now(self) -> datetime:
        skews_ms = [each.skew_ms for each in self._peers.open.values() if each.device != A_KEEPER]
        return shared_time(self._replica.world.clock_ms(), skews_ms)

    def problems(self) -> list[str]:
        return [
            f"{self.personality.path_in(folder)}: {problem}"
            for folder in FolderTable(self._replica).origins()
            for problem in self.personality.read(folder).problems
        ]

    def leaning(self, folder: str) -> "Leaning | None":
        personality = self.personality.read(folder)
        return None if personality.traits == Traits() else personality.lean

    def description(self, folder: str) -> list[str]:
        return self.personality.read(folder).description

    def path_for_change(self, folder: str) -> str:
        """So that a change never takes the place of an edit that waits."""
        path = self._files.open(self.personality.path_in(folder)).path
        for key, each in self._guard.announcements().items():
            if each.path == path and each.state == "open":
                raise UserError(f'A change to {path} waits. Run "soulchain approve {key}" first, or add --reject.')
        return path

    def change(self, folder: str, settings: dict[str, Setting]) -> str | None:
        """The guard holds it like any edit. Gives the id of that proposal, if there is one."""
        old = self.personality.content_at(path := self.path_for_change(folder))
        if (new := rewritten(old, settings)) != old:
            self._files.write(path, new)
        return held.id if (held := self._guard.held.get(path)) else None

    def begin_with(self, folder: str, settings: dict[str, Setting]) -> None:
        """The first personality, past the guard: the owner has asked for this very one."""
        self._files.check_writable(path := self.path_for_change(folder))
        file, parts = self._replica.file_of(rewritten(b"", settings), is_executable=False)
        with self._replica.database.transaction():
            self._replica.save(self._replica.open(path), file, parts)

    def note_talk(self, folder: str) -> None:
        if (today := day_of(self.now())) not in self.journal.read(folder).days:
            with suppress(UserError):  # a soul that is frozen, or ignores the file, can still be talked to
                self.add_to_journal(folder, [Talk(today)])

    def add_to_journal(self, folder: str, lines: Iterable[object]) -> None:
        self._files.edit(self.journal.path_in(folder), lambda old: json_lines.appended(old, lines))


def _personality_in(contents: list[bytes]) -> Personality:
    return Personality.read(b"".join(contents[:1]))
