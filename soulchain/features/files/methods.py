"""Files, conflicts and held deletions (docs/guides/folder.md, docs/guides/stale-saves.md)."""

from soulchain.base.errors import UserError
from soulchain.base.jobs import Progress
from soulchain.base.soul_paths import folder_of
from soulchain.features.files import api
from soulchain.features.files.api import Conflict
from soulchain.features.files.reads import Reads
from soulchain.rpc.caller import Backend, Caller


class FileMethods(Caller):
    def __init__(self, backend: Backend, progress: Progress | None = None) -> None:
        super().__init__(backend, progress)
        self._reads = Reads()

    def files(self) -> list[str]:
        return [path for path in self._ask(api.ListFiles()) if self._folder in (None, folder_of(path))]

    def read(self, path: str) -> bytes:
        content, version = self._read(path := self._resolve(path))
        self._reads.note(path, version)  # also if there is no file, for a caller that then makes one
        return _existing(content, path)

    def read_versioned(self, path: str) -> tuple[bytes, str]:
        """A file's bytes, and the name of their version for `write` and `delete`."""
        content, version = self._read(path := self._resolve(path))
        return _existing(content, path), version

    def write(self, path: str, content: bytes | str, *, base: str | None = None) -> str:
        """Save a file, and keep what has changed since you read it. It is durable when this returns.

        `base` is the version that the content was made from. Returns the version to give for a further edit of it.
        """
        path = self._resolve(path)
        data = content.encode() if isinstance(content, str) else bytes(content)
        return self._ask(api.WriteFile(path=path, content=data, base_name=base or self._reads.answer(path)))

    def delete(self, path: str, *, base: str | None = None) -> None:
        """A file stays if it has been edited since you read it."""
        path = self._resolve(path)
        self._ask(api.WriteFile(path=path, content=None, base_name=base or self._reads.answer(path)))

    def undo(self, guess_id: str) -> str:
        """Decide a save the other way, where a notice of `status` offers that. Returns the file's path."""
        return self._ask(api.UndoGuess(guess_id=guess_id))

    def conflicts(self) -> list[Conflict]:
        return self._ask(api.ListConflicts())

    def conflict_version(self, conflict_id: str, number: int) -> bytes:
        """The whole of one of a conflict's versions, which are numbered from 1."""
        return self._ask(api.ReadRival(conflict_id=conflict_id, number=number))

    def resolve(self, conflict_id: str, keep: int | None = None) -> None:
        """Close a conflict. `keep` is a version's number, and without it the file stays as it is."""
        self._ask(api.ResolveConflict(conflict_id=conflict_id, number=keep))

    def held_deletions(self) -> list[str]:
        """Files that went missing all at once, and are not yet deleted on other devices."""
        return self._ask(api.ListHeldDeletions(folder=self._folder))

    def confirm_deletions(self) -> list[str]:
        return self._ask(api.DecideDeletions(is_confirmed=True, folder=self._folder))

    def restore_deletions(self) -> list[str]:
        return self._ask(api.DecideDeletions(is_confirmed=False, folder=self._folder))

    def _read(self, path: str) -> tuple[bytes | None, str]:
        return self._ask(api.ReadFile(path=path))


def _existing(content: bytes | None, path: str) -> bytes:
    if content is None:
        raise UserError(f"The soul has no file {path}. Check the path.")
    return content
