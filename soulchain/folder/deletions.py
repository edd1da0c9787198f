"""Files that are missing, and whether that means that they were deleted.

Absence is weak evidence. It counts only after a pause, since editors save by deleting and recreating. A sudden loss of
most files is held until the user confirms or restores. A file that turns up elsewhere has moved.
"""

from math import inf

from soulchain.events import Emit, Event
from soulchain.folder.ledger import Entry, Ledger, Move
from soulchain.folder.moves import may_follow
from soulchain.replica.guard import Guard
from soulchain.replica.replay import Replay, Version
from soulchain.replica.replica import Replica
from soulchain.store.notes import Notes, Shelf
from soulchain.store.records import CHANGED

GRACE_S = 1.0
PATIENCE_S = 30.0
HOLD_FILES_MIN = 10


class Deletions:
    def __init__(self, replica: Replica, guard: Guard, ledger: Ledger, notes: Notes, emit: Emit) -> None:
        self._replica = replica
        self._guard = guard
        self._ledger = ledger
        self._emit = emit
        self._hold = Shelf(notes, "hold", bool)
        self._by_digest: dict[bytes, dict[str, None]] = {}
        self._moved: set[str] = set()
        self.missing: dict[str, float] = {}  # since when, in the order in which they went
        self.is_held = bool(self._hold.get("deletions"))

    @property
    def due_s(self) -> float:
        """When to decide: once files have stopped going, so that they are judged together."""
        if not self.missing or (self.is_held and not self._moved):
            return inf
        return min(next(reversed(self.missing.values())) + GRACE_S, next(iter(self.missing.values())) + PATIENCE_S)

    @property
    def held(self) -> list[str]:
        return sorted(self.missing.keys() - self._moved) if self.is_held else []

    def notice(self, entry: Entry, now_s: float) -> None:
        if entry.path not in self.missing:
            self.missing[entry.path] = now_s
            self._by_digest.setdefault(entry.digest, {})[entry.path] = None

    def cancel(self, path: str) -> None:
        """The file is there after all, or is no longer ours to judge."""
        if self.missing.pop(path, None) is not None:
            self._moved.discard(path)
            if not self.missing:
                self._by_digest.clear()

    def source_of(self, digest: bytes) -> str | None:
        """A missing file that held exactly these bytes."""
        candidates = self._by_digest.get(digest, {})
        for path in list(candidates):
            entry = self._ledger.files.get(path)
            if path in self.missing and path not in self._moved and entry and entry.digest == digest:
                return path
            del candidates[path]
        return None

    def note_move(self, path: str, to: str, version: Version) -> None:
        self._moved.add(path)
        self._ledger.moves.put(path, Move(to, version))

    def decide(self) -> None:
        """The caller has just seen that the marker is in place and that the missing files are still missing."""
        lost = len(self.missing) - len(self._moved)
        if not self.is_held and lost >= HOLD_FILES_MIN and lost > (len(self._ledger.files) - len(self._moved)) / 2:
            self._set_hold(is_held=True)
        for path in sorted(self._moved) if self.is_held else list(self.missing):
            self._delete(path)

    def lift_empty_hold(self) -> None:
        """The caller has scanned the whole folder."""
        if self.is_held and not self.held:
            self._set_hold(is_held=False)

    def confirm(self) -> None:
        for path in self.held:
            self._delete(path)
        self._set_hold(is_held=False)

    def restore(self) -> None:
        for path in self.held:
            self._ledger.remove(path)
            self._replica.store.mark(CHANGED, self._replica.keys.tag(path))
            self.cancel(path)
        self._set_hold(is_held=False)

    def follow_move(self, replay: Replay) -> None:
        """Carry edits that were made at a moved file's old path, by devices that did not know yet, to its new one."""
        if len(replay.applied) < 2 or replay.path in self._ledger.files or not (file := replay.document.render()):
            return
        if not (move := self._ledger.moves.get(replay.path)):
            return
        target = self._replica.open_at(move.to, move.version)
        if not (target and move.deletion and may_follow(self._replica, replay, move.deletion, target)):
            self._ledger.moves.remove(replay.path)
            return
        self._replica.save(target, file, replay.parts_for(file))
        self._replica.save(replay, None)
        self._ledger.moves.put(replay.path, Move(move.to, dict(target.version), dict(replay.version)))

    def _delete(self, path: str) -> None:
        version = self._ledger.files[path].version
        # Without the version that the user saw, deleting could take an edit that they never did.
        # Then the file comes back, as it does in a frozen soul.
        base = self._replica.open_at(path, version) if version is not None and not self._guard.is_frozen else None
        if base is None:
            self._replica.store.mark(CHANGED, self._replica.keys.tag(path))
        elif self._guard.admit(base, None, is_from_folder=True) is None:
            self._replica.save(base, None)
            self._emit(Event("deleted", path))
            if path in self._moved and (move := self._ledger.moves.get(path)):
                self._ledger.moves.put(path, Move(move.to, move.version, dict(base.version)))
            else:
                self._ledger.moves.remove(path)
        self._ledger.remove(path)
        self.cancel(path)

    def _set_hold(self, *, is_held: bool) -> None:
        self._hold.put("deletions", is_held)
        self.is_held = is_held
