"""Looking back, and going back."""

from functools import partial

from soulchain.base.errors import UserError
from soulchain.base.jobs import Job, map_steps
from soulchain.base.soul_paths import folder_of, inner_of
from soulchain.base.times import time_of
from soulchain.features.history import api, timeline
from soulchain.features.history.api import Action, Change, Difference, Line, Restoration
from soulchain.features.history.past import Past, PastView
from soulchain.rpc.router import Route, route
from soulchain.sync.bulk import BulkWrites, FileWrite
from soulchain.sync.catalog import top_of
from soulchain.sync.files import Files
from soulchain.sync.patches import lines_of
from soulchain.sync.replica.handle import readable
from soulchain.sync.replica.replica import Replica, device_id
from soulchain.sync.replica.roster import Roster


class HistoryService:
    def __init__(self, replica: Replica, files: Files, bulk: BulkWrites, past: Past) -> None:
        self._replica = replica
        self._files = files
        self._bulk = bulk
        self._past = past
        self._roster = Roster(replica)

    def routes(self) -> list[Route]:
        return [
            route(api.ListChanges).to(self.log),
            route(api.Blame).to(self.blame),
            route(api.Diff).to(self.diff),
            route(api.ReadAt).to(self.read_at),
            route(api.Restore).to(self.restore),
        ]

    def log(self, path: str | None, limit: int) -> Job[list[Change]]:
        latest, described = (yield from self._past.latest(path, limit)), {}
        wanted = {change.id for _, change in latest}
        for handle in map(self._replica.open, dict.fromkeys(path for path, _ in latest)):
            changes = timeline.in_order(handle)
            skip = next((n for n, change in enumerate(changes) if change.id in wanted), len(changes))
            for step in timeline.steps(self._replica, handle, skip):
                described[step[0].id] = self._describe(handle.path, step)
                yield None
        return [described[change.id] for _, change in latest if change.id in described]

    def blame(self, path: str) -> Job[list[Line]]:
        now = yield from self._past.one(path, None, None)
        if now.file is None or lines_of(now.file) is None:
            raise UserError(f'{path} is deleted or is not text, so it has no lines. "soulchain log" shows its changes.')
        lines = yield from timeline.authorship(timeline.steps(self._replica, self._replica.open(now.path)))
        names = {author: self._name(author) for author in {change.author for _, change in lines}}
        return [
            Line(
                number,
                text,
                timeline.change_id(change),
                None if change.envelope.is_checkpoint else names[change.author],
                time_of(timeline.clock_ms(change)),
            )
            for number, (text, change) in enumerate(lines, 1)
        ]

    def diff(
        self, path: str | None, since: str | None, until: str | None, snapshot: str | None, until_snapshot: str | None
    ) -> Job[list[Difference]]:
        if since is None and snapshot is None:
            return (yield from self._last_change(path))
        with readable():
            later = yield from self._past.at(path, until, until_snapshot)
            earlier = yield from self._past.at(path, since, snapshot)
            if inner_of(path or "") and len(paths := earlier.paths) == 1:
                self._require_known(paths[0], earlier, later)
            found = yield from map_steps(partial(_difference, earlier, later), earlier.paths)
        return sorted(filter(None, found), key=lambda difference: difference.path)

    def read_at(self, path: str, at: str | None, snapshot: str | None) -> Job[bytes | None]:
        if not self._files.open(path).applied:
            return None
        with readable():
            if (then := (yield from self._past.one(path, at, snapshot))).file is None:
                return None
            if isinstance(content := then.file.content, bytes):
                return content
            return b"".join(self._replica.parts.get(then.parts[content.digest]))

    def restore(self, path: str | None, at: str | None, snapshot: str | None, is_preview: bool) -> Job[Restoration]:
        if at is None and snapshot is None:
            raise UserError("Give the time or the snapshot to go back to.")
        self._files.selection.require_whole("a restore would be incomplete", top_of(path), extent="history")
        knows = self._replica.knows
        with readable():
            view = yield from self._past.at(path, at, snapshot)
            if inner_of(path or "") and len(view.paths) == 1:
                self._require_known(view.paths[0], view)
            writes, unreachable, had_files = yield from self._plan_restore(view)
        if not had_files:
            nearest = ", ".join((yield from self._past.nearest_times(path)))
            what = "The soul" if not path else path if inner_of(path) else f"The folder {folder_of(path)}"
            raise UserError(f"{what} had nothing to restore then. Its latest changes are at {nearest}.")
        undo_ms = self._replica.world.clock_ms()
        if not is_preview:
            yield from self._bulk.write(writes, lambda: None, knows=knows, after_ms=undo_ms)
        return Restoration(
            is_done=not is_preview,
            changed=sorted(write.path for write in writes if not write.is_deletion),
            deleted=sorted(write.path for write in writes if write.is_deletion),
            unreachable=sorted(unreachable),
            undo_at=time_of(undo_ms),
        )

    def _plan_restore(self, view: PastView) -> Job[tuple[list[FileWrite], list[str], bool]]:
        """What to write, the files whose past is out of reach, and whether there were any files then."""
        writes, unreachable, folders_then = [], [], set()
        for done, path in enumerate(view.paths):
            yield len(view.paths) - done
            if self._files.is_ignored(path):
                continue
            current, then = self._files.open(path), view.read(path)
            if then.file is not None:
                folders_then.add(folder_of(path))
            if not then.is_known:
                unreachable.append(path)
            elif current.document.render() != then.file:
                writes.append(FileWrite.of(path, dict(current.version), then.file, then.parts))
        # A folder that was added since had its files before the soul knew of them, so it is not emptied.
        unreachable += (write.path for write in writes if folder_of(write.path) not in folders_then)
        return [write for write in writes if folder_of(write.path) in folders_then], unreachable, bool(folders_then)

    def _require_known(self, path: str, *views: PastView) -> None:
        if not all(view.read(path).is_known for view in views):
            raise self._past.out_of_reach(path)

    def _last_change(self, path: str | None) -> Job[list[Difference]]:
        for latest_path, _ in (yield from self._past.latest(path, 1)):
            handle = self._replica.open(latest_path)
            for _, before, after in timeline.steps(self._replica, handle, len(handle.applied) - 1):
                return list(filter(None, [timeline.difference(latest_path, before, after)]))
        return []

    def _describe(self, path: str, step: timeline.Step) -> Change:
        change, before, after = step
        action: Action = "deleted" if not after else "edited" if before else "created"
        return Change(
            timeline.change_id(change),
            path,
            self._name(change.author),
            time_of(timeline.clock_ms(change)),
            "folded" if change.envelope.is_checkpoint else action,
            *timeline.line_counts(before, after),
        )

    def _name(self, author: bytes) -> str:
        return self._roster.name_of(device_id(author))


def _difference(earlier: PastView, later: PastView, path: str) -> Difference | None:
    old, new = earlier.read(path), later.read(path)
    return timeline.difference(path, old.file, new.file) if old.is_known and new.is_known else None
