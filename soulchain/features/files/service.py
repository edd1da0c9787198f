"""Reading and writing files for programs, and the owner's decisions on conflicts, guesses and held deletions."""

from collections.abc import Callable
from functools import partial

import soulchain_crdt as crdt
from soulchain.base.errors import UserError
from soulchain.base.formatting import some_of
from soulchain.base.jobs import Job
from soulchain.base.times import time_of
from soulchain.features.files import api
from soulchain.features.files.api import Conflict, Resolution, Rival
from soulchain.rpc.router import Route, route
from soulchain.sync.catalog import Catalog
from soulchain.sync.files import Files
from soulchain.sync.folder.marker import FolderGoneError
from soulchain.sync.folder.mirror import Mirror
from soulchain.sync.mounts import Mounts
from soulchain.sync.replica import moving
from soulchain.sync.replica.guarded import is_guarded
from soulchain.sync.replica.handle import DocumentHandle, readable
from soulchain.sync.replica.replica import Replica
from soulchain.sync.replica.roster import Roster
from soulchain.sync.replica.saves import undone
from soulchain.sync.replica.saves.guesses import Guesses
from soulchain.sync.replica.tracker import ChangeTracker
from soulchain.sync.versions import FileVersion

_NO_UNDO = "This choice can no longer be undone. Edit the file instead."


class FileService:
    def __init__(
        self,
        replica: Replica,
        files: Files,
        catalog: Catalog,
        mounts: Mounts,
        tracker: ChangeTracker,
        guesses: Guesses,
        catch_up: Callable[[], Job[None]],
    ) -> None:
        self._replica = replica
        self._files = files
        self._catalog = catalog
        self._mounts = mounts
        self._tracker = tracker
        self._guesses = guesses
        self._catch_up = catch_up
        self._roster = Roster(replica)

    def routes(self) -> list[Route]:
        return [
            route(api.ListFiles).to(self._catalog.existing),
            route(api.ReadFile).to(self._files.read_for_editing),
            route(api.WriteFile).to(self._files.save),
            route(api.MoveFile).to(self.move),
            route(api.UndoGuess).to(self.undo),
            route(api.ListConflicts).to(self.conflicts),
            route(api.ReadRival).to(self.conflict_version),
            route(api.ResolveConflict).to(self.resolve),
            route(api.ReopenConflict).to(self.reopen),
            route(api.ListHeldDeletions).to(self.held_deletions),
            route(api.DecideDeletions).to(self.decide_deletions),
        ]

    def move(self, path: str, to: str) -> Job[None]:
        replica, files = self._replica, self._files
        existing = yield from self._catalog.existing()
        source, target = files.open(path), files.open(to)
        for each in (source.path, target.path):
            files.check_writable(each)
            if is_guarded(replica, each):
                raise UserError(f"{each} is guarded, so no file moves to or from there. Edit it on a computer.")
        if not (file := source.document.render()):
            raise UserError(f"The soul has no file {source.path}. Check the path.")
        rivals = [target.path] if target.document.render() else [each for each in existing if each != source.path]
        if taken := next((each for each in rivals if _clash(each, target.path)), None):
            raise UserError(f"There is a file {taken} already. Choose another path.")
        with replica.database.transaction():
            moving.bring(replica, source, target)
            replica.save(target, file, source.parts_for(file))
            moving.leave(replica, source, target.tag, target.version)
        yield from self._catch_up()

    def undo(self, guess_id: str) -> str:
        if not (guess := next((each for each in self._guesses.all() if each.id == guess_id), None)):
            raise UserError(f'There is nothing to undo as {guess_id}. "soulchain status" lists what there is.')
        self._files.open(guess.path)
        with self._replica.database.transaction():
            self._files.put(guess.path, *undone(self._replica, guess))
            self._guesses.remove(guess)
        return guess.path

    def conflicts(self) -> list[Conflict]:
        return [
            Conflict(each.id, handle.path, each.where, [self._rival(rival) for rival in each.rivals])
            for handle in self._tracker.conflicted()
            for each in handle.document.conflicts()
        ]

    def conflict_version(self, conflict_id: str, number: int) -> bytes:
        handle, conflict = self._conflict(conflict_id, number)
        return self._files.bytes_of(handle, conflict.rivals[number - 1].content)

    def resolve(self, conflict_id: str, number: int | None) -> Resolution:
        handle, _ = self._conflict(conflict_id, number)
        self._files.check_thawed()
        choice, before = None if number is None else number - 1, FileVersion.of(handle).name
        self._replica.edit(handle, lambda stamp: handle.document.resolve(conflict_id, choice, stamp))
        return Resolution(conflict_id, handle.path, before, FileVersion.of(handle).name)

    def reopen(self, resolution: Resolution) -> None:
        """`reopen` in phone/src/replica/files.ts is its twin."""
        self._files.check_thawed()
        current, conflict_id = self._files.open(resolution.path), resolution.conflict_id
        past, resolved = self._branch(current, resolution.before), self._branch(current, resolution.after)
        if not (conflict := next((each for each in past.document.conflicts() if each.id == conflict_id), None)):
            raise UserError(_NO_UNDO)
        if not past.document.is_of_kind(conflict_id):
            self._replica.edit(resolved, partial(resolved.document.revert, past.document), past.needed_parts())
            return

        def choose(base: DocumentHandle, choice: int, stamp: crdt.Stamp) -> bytes:
            author = conflict.rivals[choice].stamp.device
            return base.document.resolve(conflict_id, choice, crdt.Stamp(stamp.time_ms, author))

        # Choose each rival in the version that had the conflict. Choices that do not know of each other conflict again.
        with self._replica.database.transaction():
            for choice in range(len(conflict.rivals)):
                base = self._branch(current, resolution.before)
                base.time_ms = current.time_ms  # in their old order, so that the same one shows
                self._replica.edit(base, partial(choose, base, choice))

    def _branch(self, current: DocumentHandle, version_name: str) -> DocumentHandle:
        """From live records alone, since those that a checkpoint has replaced may hold what was forgotten."""
        version = FileVersion.parse(version_name, current.path).version
        branch = self._replica.empty(current.path, current.tag)
        with readable():
            branch.feed(each for each in current.applied if each.envelope.is_within(version))
        if branch.version != version:
            raise UserError(_NO_UNDO)
        return branch

    def held_deletions(self, folder: str | None) -> list[str]:
        return sorted(path for mirror in self._holding(folder) for path in mirror.deletions.held)

    def decide_deletions(self, is_confirmed: bool, folder: str | None) -> Job[list[str]]:
        if not (mirrors := self._holding(folder)):
            raise UserError('No deletions are held. "soulchain status" says when some are.')
        if is_confirmed and len(mirrors) > 1:
            names = some_of(sorted(mirror.name for mirror in mirrors))
            raise UserError(f"Deletions are held in {names}. Confirm them one by one, with --folder NAME.")
        try:
            paths = sorted(path for mirror in mirrors for path in mirror.decide_held(is_confirmed=is_confirmed))
        except (FolderGoneError, OSError):
            raise UserError("The folder itself is missing, so nothing was deleted. Put it back first.") from None
        yield from self._catch_up()  # whoever is told "restored" goes on to use the files
        return paths

    def _holding(self, folder: str | None) -> list[Mirror]:
        return [mirror for mirror in self._mounts if folder in (None, mirror.name) and mirror.deletions.held]

    def _conflict(self, conflict_id: str, number: int | None) -> tuple[DocumentHandle, crdt.Conflict]:
        for handle in self._tracker.conflicted():
            for conflict in handle.document.conflicts():
                if conflict.id != conflict_id:
                    continue
                if number is not None and not 1 <= number <= len(conflict.rivals):
                    raise UserError(f"Conflict {conflict_id} has versions 1 to {len(conflict.rivals)}. Choose one.")
                return handle, conflict
        raise UserError(f'No conflict {conflict_id} is open. "soulchain conflicts" lists those that are.')

    def _rival(self, rival: crdt.Rival) -> Rival:
        device, time = self._roster.name_of(rival.stamp.device), time_of(min(rival.stamp.time_ms, 1 << 47))
        if isinstance(rival.content, crdt.Blob):
            return Rival(device, time, None, rival.content.size)
        if b"\0" not in rival.content:
            return Rival(device, time, rival.content.decode(errors="replace"), len(rival.content))
        utf16 = crdt.decode(rival.content)
        return Rival(device, time, utf16[0] if utf16 else None, len(rival.content))


def _clash(one: str, other: str) -> bool:
    """Whether some disk cannot hold both: one that ignores case, or any if one is a directory of the other."""
    shorter, longer = sorted((f"{one.casefold()}/", f"{other.casefold()}/"), key=len)
    return longer.startswith(shorter)
