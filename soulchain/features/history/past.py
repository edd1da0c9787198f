"""The soul as it was at a time or in a snapshot, and finding what the user means by a path, a time or a name."""

import heapq
import shlex
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from soulchain.base.errors import UserError
from soulchain.base.formatting import NEAREST_SHOWN, nearest
from soulchain.base.jobs import Job, map_steps
from soulchain.base.soul_paths import inner_of, is_under
from soulchain.base.times import CHANGE_ID, not_a_time, parse_time, time_of
from soulchain.features.history import timeline
from soulchain.sync.catalog import Catalog, Listing, top_of
from soulchain.sync.files import Files
from soulchain.sync.replica import snapshots
from soulchain.sync.replica.handle import DocumentHandle, OpenedRecord
from soulchain.sync.replica.replica import PartsByDigest, Replica
from soulchain_crdt import File


@dataclass(frozen=True)
class Then:
    """A file as it was. `file` is None if there was none, or if that is no longer known."""

    path: str
    file: File | None
    parts: PartsByDigest
    is_known: bool = True


@dataclass(frozen=True)
class PastView:
    """Some files at one moment. Each is read only when it is asked for."""

    paths: list[str]
    read: Callable[[str], Then]


class Past:
    def __init__(self, replica: Replica, files: Files, catalog: Catalog) -> None:
        self._replica = replica
        self._files = files
        self._catalog = catalog

    def latest(self, path: str | None, count: int) -> Job[list[tuple[str, OpenedRecord]]]:
        """Newest first."""
        recent = heapq.nlargest(count, (yield from self._listings(path)), key=lambda each: (each.time_ms, each.path))
        by_file = yield from map_steps(self._changes_of, [each.path for each in recent])
        changes = (change for changes in by_file for change in changes)
        return heapq.nlargest(count, changes, key=lambda item: (item[1].body.time, item[0]))

    def at(self, path: str | None, at: str | None, snapshot: str | None) -> Job[PastView]:
        """Of one file, of a folder or of the whole soul. With neither a time nor a snapshot, the present."""
        if at is not None and snapshot is not None:
            raise UserError("Give a time or a snapshot, not both.")
        table = None if snapshot is None else (yield from self._open_snapshot(snapshot))
        top, paths = top_of(path), [each.path for each in (yield from self._listings(path))]
        if table:
            wanted = {*paths, *(each for each in table.listing if is_under(each, top))}
            return PastView(table.in_reading_order(wanted), partial(_in_snapshot, table))
        at_ms, change = (None, None) if at is None else (yield from self._moment(at, path, paths))
        return PastView(paths, partial(self._in_history, at_ms, change))

    def one(self, path: str, at: str | None, snapshot: str | None) -> Job[Then]:
        view = yield from self.at(path, at, snapshot)
        if view.paths != [top_of(path)]:
            raise UserError(f"{path} is a folder. Name a file in it.")
        if not (then := view.read(view.paths[0])).is_known:
            raise self.out_of_reach(then.path)
        return then

    def out_of_reach(self, path: str) -> UserError:
        earliest = _shown(timeline.earliest_ms(self._replica.open(path)) or 0)
        return UserError(f"The history of {path} goes back to {earliest}. Give that or a later time, or a snapshot.")

    def nearest_times(self, path: str | None) -> Job[list[str]]:
        return [_shown(timeline.clock_ms(change)) for _, change in (yield from self.latest(path, NEAREST_SHOWN))]

    def snapshot_id(self, name: str) -> str:
        labels = snapshots.labels(self._replica)
        found = [key for key, label in labels.items() if name in (key, label.name)]
        if len(found) > 1:
            raise UserError(f"Two devices made a snapshot named {name}. Give its id: {' or '.join(found)}.")
        if not found:
            advice = nearest(name, [label.name for label in labels.values()]) if labels else "This soul has none."
            raise UserError(f"There is no snapshot {name}. {advice}")
        return found[0]

    def held_snapshot_id(self, name: str) -> str:
        if self._files.selection.is_absent(f"{snapshots.INDEX}/{(snapshot_id := self.snapshot_id(name))}"):
            raise UserError(
                f"This device skips snapshots. To get it, run: soulchain fetch --snapshot {shlex.quote(name)}"
            )
        return snapshot_id

    def _listings(self, path: str | None) -> Job[list[Listing]]:
        if not inner_of(top := top_of(path)):
            return [each for each in (yield from self._catalog.listings()) if is_under(each.path, top)]
        if (handle := self._files.open(top)).applied:
            return [Listing(handle.path, handle.document.render() is not None, handle.time_ms)]
        if not (found := [each for each in (yield from self._catalog.listings()) if is_under(each.path, top)]):
            self._files.selection.require_whole(f"it has no history of {top}", top, extent="history")
        return found or (yield from self._catalog.under(path))

    def _changes_of(self, path: str) -> list[tuple[str, OpenedRecord]]:
        return [(path, change) for change in self._replica.open(path).applied]

    def _open_snapshot(self, name: str) -> Job[snapshots.SnapshotTable]:
        table = yield from snapshots.SnapshotTable.load(self._replica, snapshot_id := self.held_snapshot_id(name))
        if (label := snapshots.labels(self._replica).get(snapshot_id)) is None:
            raise UserError(f"The snapshot {name} has just been deleted. Choose another.")
        if not table.handle.applied and label.files:
            raise UserError("That snapshot's files have not reached this device yet. Sync, and try again.")
        return table

    def _in_history(self, at_ms: int | None, change: OpenedRecord | None, path: str) -> Then:
        handle = self._replica.open(path)
        if change and change.envelope.tag == handle.tag:
            then: DocumentHandle | None = timeline.just_after(self._replica, handle, change)
        else:
            then = handle if at_ms is None else timeline.as_of(self._replica, handle, at_ms)
        file = then.document.render() if then else None
        return Then(path, file, handle.parts_for(file), is_known=then is not None)

    def _moment(self, text: str, path: str | None, paths: list[str]) -> Job[tuple[int, OpenedRecord | None]]:
        for each in paths if CHANGE_ID.fullmatch(text) else ():
            for change in self._replica.open(each).applied:
                if timeline.change_id(change) == text:
                    return timeline.clock_ms(change), change
            yield None
        if (at_ms := parse_time(text, self._replica.world.clock_ms())) is None:
            raise not_a_time(text, (yield from self.nearest_times(path)))
        return at_ms, None


def _in_snapshot(table: snapshots.SnapshotTable, path: str) -> Then:
    file = table.file(path) if path in table.listing else None
    return Then(path, file, table.handle.parts_for(file))


def _shown(ms: int) -> str:
    """Rounded up, so that giving it back finds the change."""
    return time_of(ms + 999).astimezone().strftime("%Y-%m-%dT%H:%M:%S")
