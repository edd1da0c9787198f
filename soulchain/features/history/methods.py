"""History and snapshots (docs/guides/history.md).

With no path, a method covers the chosen folder, or all folders if none is chosen. The empty path always covers all.
"""

from collections.abc import Mapping
from datetime import datetime

from soulchain.base.soul_paths import inner_of, whole
from soulchain.base.times import as_text
from soulchain.features.history import api
from soulchain.features.history.api import Change, Difference, Line, Lineage, Restoration, Snapshot
from soulchain.rpc.caller import Caller

Moment = str | datetime
"""A datetime, an ISO time, words such as "2 hours ago", or a change's id."""


class HistoryMethods(Caller):
    def log(self, path: str | None = None, limit: int = 20) -> list[Change]:
        """The latest changes to a file, a folder or the soul, newest first."""
        return self._ask(api.ListChanges(path=self._scope(path), limit=limit))

    def blame(self, path: str) -> list[Line]:
        return self._ask(api.Blame(path=self._resolve(path)))

    def diff(
        self,
        path: str | None = None,
        *,
        since: Moment | None = None,
        until: Moment | None = None,
        snapshot: str | None = None,
        until_snapshot: str | None = None,
    ) -> list[Difference]:
        """From a time or a snapshot up to another, or to now. With no start, what the latest change did."""
        return self._ask(api.Diff(self._scope(path), _text(since), _text(until), snapshot, until_snapshot))

    def read_at(self, path: str, at: Moment | None = None, *, snapshot: str | None = None) -> bytes | None:
        """None if there was no such file then."""
        return self._ask(api.ReadAt(self._resolve(path), _text(at), snapshot))

    def restore(
        self, path: str | None = None, *, at: Moment | None = None, snapshot: str | None = None, preview: bool = False
    ) -> Restoration:
        """Bring a file, a folder or the whole soul back to how it was. That is a new change, which syncs."""
        return self._ask(api.Restore(path=self._scope(path), at=_text(at), snapshot=snapshot, is_preview=bool(preview)))

    def snapshot(
        self, name: str, message: str = "", *, changelog: str = "", scores: Mapping[str, float] | None = None
    ) -> Snapshot:
        return self._ask(api.TakeSnapshot(name, message, changelog, dict(scores or {})))

    def snapshots(self) -> list[Snapshot]:
        return self._ask(api.ListSnapshots())

    def delete_snapshot(self, name: str) -> None:
        self._ask(api.DeleteSnapshot(name=name))

    def lineage(self) -> list[Lineage]:
        """The souls that this one was forked from, its parent first."""
        return self._ask(api.GetLineage())

    def _scope(self, path: str | None) -> str | None:
        if self._folder is None or path == "":
            return path
        if path is None:
            return whole(self._folder)
        return whole(self._folder) + path if isinstance(path, str) and inner_of(path) == path else path


def _text(moment: Moment | None) -> str | None:
    return None if moment is None else as_text(moment)
