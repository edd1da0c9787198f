"""Files, devices, conflicts and held deletions."""

from soulchain.base.errors import UserError
from soulchain.features.status.api import Conflict, Device, Status
from soulchain.rpc.handle import Handle


class SyncMethods(Handle):
    def token(self) -> str:
        """The 16 words. Whoever has them can read and change the whole soul."""
        return self._call(str, "sync.token")

    def status(self) -> Status:
        return self._call(Status, "sync.status")

    def devices(self) -> list[Device]:
        return self._call(list[Device], "sync.devices")

    def files(self) -> list[str]:
        return self._call(list[str], "sync.files")

    def read(self, path: str) -> bytes:
        content, version = self._read(path)
        self._reads.note(path, version)  # also if there is no file, for a caller that then makes one
        return _existing(content, path)

    def read_versioned(self, path: str) -> tuple[bytes, str]:
        """A file's bytes, and the name of their version for `write` and `delete`."""
        content, version = self._read(path)
        return _existing(content, path), version

    def write(self, path: str, content: bytes | str, *, base: str | None = None) -> str:
        """Save a file, and keep what has changed since you read it. It is durable when this returns.

        `base` is the version that the content was made from. Returns the version to give for a further edit of it.
        """
        data = content.encode() if isinstance(content, str) else bytes(content)
        return self._call(str, "sync.write", path=path, content=data, base=base or self._reads.answer(path))

    def delete(self, path: str, *, base: str | None = None) -> None:
        """A file stays if it has been edited since you read it."""
        self._do("sync.write", path=path, content=None, base=base or self._reads.answer(path))

    def undo(self, guess_id: str) -> str:
        """Decide a save the other way, where a notice of `status` offers that. Returns the file's path."""
        return self._call(str, "sync.undo", guess_id=guess_id)

    def conflicts(self) -> list[Conflict]:
        return self._call(list[Conflict], "sync.conflicts")

    def conflict_version(self, conflict_id: str, number: int) -> bytes:
        """The whole of one of a conflict's versions, which are numbered from 1."""
        return self._call(bytes, "sync.conflict_version", conflict_id=conflict_id, number=number)

    def resolve(self, conflict_id: str, keep: int | None = None) -> None:
        """Close a conflict. `keep` is a version's number, and without it the file stays as it is."""
        self._do("sync.resolve", conflict_id=conflict_id, number=keep)

    def held_deletions(self) -> list[str]:
        """Files that went missing all at once, and are not yet deleted on other devices."""
        return self._call(list[str], "sync.held_deletions")

    def confirm_deletions(self) -> list[str]:
        return self._call(list[str], "sync.decide_deletions", is_confirmed=True)

    def restore_deletions(self) -> list[str]:
        return self._call(list[str], "sync.decide_deletions", is_confirmed=False)

    def _read(self, path: str) -> tuple[bytes | None, str]:
        return self._call(tuple[bytes | None, str], "sync.read", path=path)


def _existing(content: bytes | None, path: str) -> bytes:
    if content is None:
        raise UserError(f"The soul has no file {path}. Check the path.")
    return content
