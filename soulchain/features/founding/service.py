"""Founding a soul. Only the untouched starter seed is ever replaced, and that is checked in the step that writes.

The interview's notes are a file of the soul, so that they outlive a kill, sync, and obey a forget.
"""

import json
from collections.abc import Callable, Iterator, Mapping

from soulchain import layout
from soulchain.base.errors import UserError
from soulchain.base.jobs import Job
from soulchain.base.text import decoded
from soulchain.features.founding import api
from soulchain.features.founding.api import Founding, SoulFiles
from soulchain.rpc.router import Route, route
from soulchain.sync.attaching import has_history
from soulchain.sync.core import SyncCore

_NOT_SYNCED = (
    'This device has yet to receive the soul, which may be founded already. Run "soulchain sync" with another device '
    "running, and try again."
)
_EXISTS = 'This soul exists already: it has {}. Edit that, or found another with "soulchain chat --soul NAME".'

_IDENTITIES = (
    *(layout.IDENTITY, layout.SOUL, layout.AGENTS, layout.USER, layout.MEMORY, layout.CLAUDE),
    *(path for path in layout.AXIOM_PATHS if path != layout.SEED),
)


class FoundingService:
    def __init__(self, core: SyncCore, is_starter_seed: Callable[[str], bool]) -> None:
        self._core, self._files, self._replica = core, core.files, core.replica
        self._is_starter_seed = is_starter_seed

    def routes(self) -> list[Route]:
        return [
            route(api.GetFounding).to(self.founding),
            route(api.KeepNotes).to(self.keep_notes),
            route(api.FoundSoul).to(self.found),
        ]

    def founding(self) -> Job[Founding]:
        if obstacle := (yield from self._obstacle()):
            return Founding(obstacle, awaits_sync=obstacle == _NOT_SYNCED)
        setting = self._files.read(layout.LANGUAGE_FILE)
        language = None if setting is None else layout.language_of(decoded(setting))
        return Founding(has_starter_seed=self._has(layout.SEED), language=language, notes=self._notes())

    def keep_notes(self, notes: dict[str, str | None], based_on: dict[str, str]) -> Job[bool]:
        if not (yield from self._may_go_on(based_on)):
            return False
        kept = {key: value for key, value in (self._notes() | notes).items() if value is not None}
        self._files.write(layout.FOUNDING_NOTES, f"{json.dumps(kept, ensure_ascii=False, indent=2)}\n".encode())
        return True

    def found(self, soul: SoulFiles, based_on: dict[str, str]) -> Job[bool]:
        if not (yield from self._may_go_on(based_on)):
            return False
        files, entry = self._files, soul.heartbeat
        new = {path: text for path, text in soul.files.items() if path != layout.SEED and not self._has(path)}
        files.check_writable(layout.SEED)
        seed, logs = files.open(layout.SEED), not self._core.selection.is_absent(entry.path)
        if logs:
            files.open(entry.path)  # an unread save is recorded now, so that no rollback takes it along
        if obstacle := next(self._obstacles_at_the_top(), ""):
            raise UserError(obstacle)
        with self._replica.database.transaction():
            # Past the guard: the owner has just approved these very axioms.
            self._replica.save(seed, *self._replica.file_of(soul.files[layout.SEED].encode(), is_executable=False))
            for path, text in new.items():
                files.write(path, text.encode())
            if logs:
                files.append_to_log(entry.path, entry.title, entry.text)
            files.write(layout.FOUNDING_NOTES, None)
        return True

    def _may_go_on(self, based_on: Mapping[str, str]) -> Job[bool]:
        if obstacle := (yield from self._obstacle()):
            raise UserError(obstacle)
        return based_on.items() <= self._notes().items()

    def _obstacle(self) -> Job[str]:
        """A soul that has its identity at the top, as most do, is spared the listing."""
        if obstacle := next(self._obstacles_at_the_top(), ""):
            return obstacle
        nested = filter(layout.is_nested_identity, (yield from self._core.catalog.existing()))
        return next(self._obstacles_at_the_top(), "") or next(map(_EXISTS.format, nested), "")

    def _obstacles_at_the_top(self) -> Iterator[str]:
        if has_seed := self._has(layout.SEED):
            conflicts, proposals = self._files.open(layout.SEED).document.conflicts(), self._core.guard.announcements()
            is_proposed = any(each.path == layout.SEED and each.state == "open" for each in proposals.values())
            if conflicts or is_proposed or not self._is_starter_seed(decoded(self._files.read(layout.SEED))):
                yield _EXISTS.format(f"its own {layout.SEED}")
        yield from map(_EXISTS.format, filter(self._has, _IDENTITIES))
        is_receiving = any(connection.session.we_lack for connection in self._core.peers.open.values())
        if not has_history(self._core) or (is_receiving and not has_seed):
            yield _NOT_SYNCED

    def _has(self, path: str) -> bool:
        return self._core.selection.is_absent(path) or self._files.open(path).document.render() is not None

    def _notes(self) -> dict[str, str]:
        try:
            notes = json.loads(decoded(self._files.read(layout.FOUNDING_NOTES)) or "{}")
        except (ValueError, RecursionError):
            notes = None
        if not isinstance(notes, dict):
            raise UserError(f"{layout.FOUNDING_NOTES} is damaged. Mend it, or delete it to begin the interview anew.")
        return {key: value for key, value in notes.items() if isinstance(value, str)}
