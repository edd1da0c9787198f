"""Writing many files as one change, without one long transaction.

The writes are first staged in batches. One commit then decides that they happen, and from there on they do, also if
the caller goes away or the node crashes. Each is recorded against the version for which it was planned, so an edit
that comes in between is merged and not overwritten. Where a checkpoint makes that impossible, the edit alone stays.
"""

from collections.abc import Callable, Sequence
from math import inf
from typing import TypeVar

from msgspec import Struct, structs

from soulchain.base.errors import CorruptStoreError, StoreFullError, UserError
from soulchain.base.jobs import Job
from soulchain.sync.files import Files
from soulchain.sync.replica.handle import Version
from soulchain.sync.replica.replica import PartsByDigest, Replica
from soulchain.sync.store.local_state import LocalState, LocalTable
from soulchain_crdt import Blob, File

T = TypeVar("T")

FILES_PER_BATCH = 32


class FileWrite(Struct, frozen=True, array_like=True):
    path: str
    base: Version
    content: bytes | None  # None deletes, unless there is a blob
    is_executable: bool = False
    blob: tuple[bytes, int, tuple[bytes, ...]] | None = None  # its digest, size and parts, which the store has

    @property
    def is_deletion(self) -> bool:
        return self.content is None and self.blob is None

    @classmethod
    def of(cls, path: str, base: Version, file: File | None, parts: PartsByDigest) -> "FileWrite":
        if file and isinstance(blob := file.content, Blob):
            return cls(path, base, None, file.executable, (blob.digest, blob.size, parts[blob.digest]))
        content = file.content if file and isinstance(file.content, bytes) else None
        return cls(path, base, content, bool(file and file.executable))


class _Plan(Struct, frozen=True):
    batches: list[str]  # those that are left
    knows: tuple[bytes, ...]
    after_ms: int


class BulkWrites:
    """A `BackgroundTask`."""

    def __init__(self, replica: Replica, files: Files, local_state: LocalState) -> None:
        self._replica = replica
        self._files = files
        self._batches = LocalTable(local_state, "bulk writes", list[FileWrite])
        self._plans = LocalTable(local_state, "bulk plans", _Plan)
        self._staging: set[str] = set()
        self._has_leftovers = not self._batches.is_empty

    @property
    def is_busy(self) -> bool:
        """Whether any content is staged."""
        return self._has_leftovers or bool(self._staging)

    @property
    def is_due(self) -> bool:
        return self._has_leftovers

    @property
    def next_due_s(self) -> float:
        return -inf if self._has_leftovers else inf

    def plan(self, path: str, content: bytes | None) -> FileWrite:
        """Replacing what the file holds now."""
        handle = self._files.open(path)
        old = handle.document.render()
        return FileWrite(handle.path, dict(handle.version), content, bool(old and old.executable))

    def write(
        self, writes: Sequence[FileWrite], along: Callable[[], T], *, knows: tuple[bytes, ...], after_ms: int = 0
    ) -> Job[T]:
        """`along` runs in the deciding transaction, and gives the result. Records are dated after `after_ms`.

        `knows` is `Replica.knows` from before the caller began to read. A later forget may have erased what it read.
        """
        plan_id, plan = self._replica.world.entropy(8).hex(), _Plan([], knows, after_ms)
        first, *rest = [writes[at : at + FILES_PER_BATCH] for at in range(0, len(writes), FILES_PER_BATCH)] or [[]]
        try:
            for number, batch in enumerate(rest):
                plan.batches.append(name := f"{plan_id}/{number}")
                self._staging.add(name)
                self._check(batch)
                with self._replica.database.transaction(is_durable=False):
                    self._batches.put(name, list(batch))
                yield len(writes)
            self._check(first)
            if self._replica.knows != knows:
                raise UserError("A forget came in between, so nothing was written. Try again.")
            with self._replica.database.transaction():
                result = along()
                self._apply(first, plan)
                if rest:
                    self._plans.put(plan_id, plan)
        finally:
            self._staging.difference_update(plan.batches)
            self._has_leftovers |= bool(rest)
        while rest and (left := self._plans.get(plan_id)):
            yield FILES_PER_BATCH * len(left.batches)
            self.work()
        return result

    def work(self) -> None:
        with self._replica.database.transaction():
            for plan_id, plan in self._plans.items():
                self._advance(plan_id, plan)
                return
            if not self._staging and not self._batches.is_empty:
                self._batches.clear()  # of writes that were never decided
        self._has_leftovers = False

    def _advance(self, plan_id: str, plan: _Plan) -> None:
        name, *rest = plan.batches
        for write in self._batches.get(name) or ():
            try:
                self._apply([write], plan)
            except (StoreFullError, CorruptStoreError):
                raise
            except UserError:
                continue  # such as a file that the owner's rules refuse by now, which must not hold up the rest
        self._batches.remove(name)
        self._plans.put(plan_id, structs.replace(plan, batches=rest)) if rest else self._plans.remove(plan_id)

    def _check(self, batch: Sequence[FileWrite]) -> None:
        for write in batch:
            self._files.check_writable(write.path)

    def _apply(self, batch: Sequence[FileWrite], plan: _Plan) -> None:
        for write in batch:
            current = self._files.open(write.path)  # first, since the user's own save knows what it knows
            is_only_folded = [change.envelope.covers for change in current.applied] == [write.base]
            if base := self._replica.open_at(write.path, write.base) or (current if is_only_folded else None):
                with self._replica.knowing(plan.knows), self._replica.after(plan.after_ms):
                    self._files.record(base, *self._file_of(write))

    def _file_of(self, write: FileWrite) -> tuple[File | None, PartsByDigest]:
        if write.blob:
            digest, size, parts = write.blob
            if not all(map(self._replica.store.has_part, parts)):
                raise UserError(f"That version of {write.path} has just been erased. Choose another.")
            return File(Blob(digest, size), write.is_executable), {digest: parts}
        if write.content is None:
            return None, {}
        return self._replica.file_of(write.content, is_executable=write.is_executable)
