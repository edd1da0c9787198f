"""The soul as it was at a time or in a snapshot, and finding what the user means by a path, a time or a name."""

import heapq
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches

from soulchain.base.errors import UserError
from soulchain.base.times import CHANGE_ID, not_a_time, parse_time
from soulchain.features.history import timeline
from soulchain.features.status.api import time_of
from soulchain.sync.core import SyncCore
from soulchain.sync.folder.paths import is_under
from soulchain.sync.replica import snapshots
from soulchain.sync.replica.handle import DocumentHandle, OpenedRecord
from soulchain.sync.replica.replica import PartsByDigest
from soulchain_crdt import File

NEAREST = 3


@dataclass(frozen=True)
class Then:
    """A file as it was. `file` is None if there was none, or if that is no longer known."""

    path: str
    file: File | None
    parts: PartsByDigest
    is_known: bool = True


class Past:
    def __init__(self, core: SyncCore) -> None:
        self._core = core
        self._replica = core.replica

    def documents(self, path: str | None) -> Iterator[DocumentHandle]:
        """Of one file, of a folder or of the whole soul."""
        top = (path or "").removeprefix("./").rstrip("/")
        if top not in ("", ".") and (handle := self._core.files.open(top)).applied:
            yield handle
            return
        others, is_found = [], top in ("", ".")
        for handle in self._core.files.documents():
            if top in ("", ".") or is_under(handle.path, top):
                is_found = True
                yield handle
            else:
                others.append(handle.path)
        if not is_found:
            raise UserError(f"The soul has never had a file {top}. {_nearest(top, others)}")

    def latest(self, path: str | None, count: int) -> list[tuple[str, OpenedRecord]]:
        """Newest first."""
        changes = ((handle.path, change) for handle in self.documents(path) for change in handle.applied)
        return heapq.nlargest(count, changes, key=lambda item: (item[1].body.time, item[0]))

    def at(self, path: str | None, at: str | None, snapshot: str | None) -> Iterator[Then]:
        """With neither a time nor a snapshot, the present."""
        if at is not None and snapshot is not None:
            raise UserError("Give a time or a snapshot, not both.")
        if snapshot is not None:
            yield from self._in_snapshot(path, self.snapshot_id(snapshot))
            return
        at_ms, change = self._moment(at, path) if at is not None else (None, None)
        for handle in self.documents(path):
            if change and change.envelope.tag == handle.tag:
                then: DocumentHandle | None = timeline.just_after(self._replica, handle, change)
            else:
                then = handle if at_ms is None else timeline.as_of(self._replica, handle, at_ms)
            file = then.document.render() if then else None
            yield Then(handle.path, file, handle.parts_for(file), is_known=then is not None)

    def one(self, path: str, at: str | None, snapshot: str | None) -> Then:
        found = list(self.at(path, at, snapshot))
        if len(found) != 1 or is_under(found[0].path.rpartition("/")[0], path.rstrip("/")):
            raise UserError(f"{path} is a folder. Name a file in it.")
        if not found[0].is_known:
            raise self.out_of_reach(found[0].path)
        return found[0]

    def out_of_reach(self, path: str) -> UserError:
        earliest = _shown(timeline.earliest_ms(self._replica.open(path)) or 0)
        return UserError(f"The history of {path} goes back to {earliest}. Give that or a later time, or a snapshot.")

    def nearest_times(self, path: str | None) -> list[str]:
        return [_shown(timeline.clock_ms(change)) for _, change in self.latest(path, NEAREST)]

    def snapshot_id(self, name: str) -> str:
        labels = snapshots.labels(self._replica)
        found = [key for key, label in labels.items() if name in (key, label.name)]
        if len(found) > 1:
            raise UserError(f"Two devices made a snapshot named {name}. Give its id: {' or '.join(found)}.")
        if not found:
            advice = _nearest(name, [label.name for label in labels.values()]) if labels else "This soul has none."
            raise UserError(f"There is no snapshot {name}. {advice}")
        return found[0]

    def _in_snapshot(self, path: str | None, snapshot_id: str) -> Iterator[Then]:
        snapshot = snapshots.SnapshotTable.open(self._replica, snapshot_id)
        if not snapshot.handle.applied and snapshots.labels(self._replica)[snapshot_id].files:
            raise UserError("That snapshot's files have not reached this device yet. Sync, and try again.")
        paths = {handle.path for handle in self.documents(path)}
        for listed, file in snapshot.files():
            if listed in paths or not path:
                paths.discard(listed)
                yield Then(listed, file, snapshot.handle.parts_for(file))
        yield from (Then(absent, None, {}) for absent in sorted(paths))

    def _moment(self, text: str, path: str | None) -> tuple[int, OpenedRecord | None]:
        if CHANGE_ID.fullmatch(text):
            for handle in self.documents(path):
                for change in handle.applied:
                    if timeline.change_id(change) == text:
                        return timeline.clock_ms(change), change
        if (at_ms := parse_time(text, self._core.world.clock_ms())) is None:
            raise not_a_time(text, self.nearest_times(path))
        return at_ms, None


def _nearest(name: str, names: Iterable[str]) -> str:
    close = get_close_matches(name, list(names), NEAREST, cutoff=0)
    return f"The nearest: {', '.join(close)}." if close else ""


def _shown(ms: int) -> str:
    """Rounded up, so that giving it back finds the change."""
    return time_of(ms + 999).astimezone().strftime("%Y-%m-%dT%H:%M:%S")
