"""Merging two edits of a text outside any document, by the rules of its kind."""

from soulchain_crdt.kind import Change, Kind
from soulchain_crdt.kinds import kind_for
from soulchain_crdt.values import Stamp

CHOICES_MAX = 16  # each costs a pass over the file; past that, rival lines both stay

_BASE, _OURS, _THEIRS = (Stamp(n, str(n) * 16) for n in (1, 2, 3))


class Merge:
    """Raises `UnparsableError`."""

    def __init__(self, path: str, base: str | None, ours: str, theirs: str) -> None:
        """With no base the two were made apart."""
        self._kind: Kind = kind_for(path)
        self._rows = set[str]()
        if base is not None:
            self._apply(self._kind.save(base, _BASE))
        self._apply(self._kind.save(ours, _OURS), self._kind.save(theirs, _THEIRS))
        self.is_clean = not self._kind.conflicts()

    def text(self) -> str:
        """Of rival lines it has both, and of rival values one."""
        return self._kind.render()

    def prefer_theirs(self) -> str:
        for n in range(CHOICES_MAX):
            if not (conflicts := self._kind.conflicts()):
                break
            rivals = conflicts[0].rivals
            choice = max(range(len(rivals)), key=lambda at: rivals[at].stamp.device == _THEIRS.device)
            self._apply(self._kind.resolve(conflicts[0].id, choice, Stamp(_THEIRS.time_ms + 1 + n, _THEIRS.device)))
        return self.text()

    def _apply(self, *changes: Change) -> None:
        added = {row for change in changes for row in change.added}
        removed = self._rows.intersection(row for change in changes for row in change.removed) - added
        self._kind.update(sorted(added - self._rows), sorted(removed))
        self._rows = (self._rows - removed) | added
