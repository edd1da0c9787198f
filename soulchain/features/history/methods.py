"""History, snapshots, proposals and forgetting (docs/history.md, docs/forgetting.md)."""

from collections.abc import Mapping
from datetime import date, datetime

from soulchain.base.errors import UserError
from soulchain.base.times import as_text
from soulchain.features.history.api import (
    AuditEntry,
    Change,
    Difference,
    Forgetting,
    Line,
    Lineage,
    Restoration,
    Snapshot,
)
from soulchain.features.status.api import Proposal
from soulchain.rpc.handle import Handle

Moment = str | datetime
"""A datetime, an ISO time, words such as "2 hours ago", or a change's id."""


class HistoryMethods(Handle):
    def log(self, path: str | None = None, limit: int = 20) -> list[Change]:
        """The latest changes to a file, a folder or the soul, newest first."""
        return self._call(list[Change], "history.log", path=path, limit=limit)

    def blame(self, path: str) -> list[Line]:
        return self._call(list[Line], "history.blame", path=path)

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
        times = {"since": _text(since), "until": _text(until), "snapshot": snapshot, "until_snapshot": until_snapshot}
        return self._call(list[Difference], "history.diff", path=path, **times)

    def read_at(self, path: str, at: Moment | None = None, *, snapshot: str | None = None) -> bytes | None:
        """None if there was no such file then."""
        content: bytes | None = self._call(bytes | None, "history.read_at", path=path, at=_text(at), snapshot=snapshot)
        return content

    def restore(
        self, path: str | None = None, *, at: Moment | None = None, snapshot: str | None = None, preview: bool = False
    ) -> Restoration:
        """Bring a file, a folder or the whole soul back to how it was. That is a new change, which syncs."""
        return self._call(Restoration, "history.restore", path=path, at=_text(at), snapshot=snapshot, is_dry=preview)

    def snapshot(
        self, name: str, message: str = "", *, changelog: str = "", scores: Mapping[str, float] | None = None
    ) -> Snapshot:
        label = {"name": name, "message": message, "changelog": changelog, "scores": dict(scores or {})}
        return self._call(Snapshot, "history.take_snapshot", **label)

    def snapshots(self) -> list[Snapshot]:
        return self._call(list[Snapshot], "history.list_snapshots")

    def delete_snapshot(self, name: str) -> None:
        self._do("history.delete_snapshot", name=name)

    def lineage(self) -> list[Lineage]:
        """The souls that this one was forked from, its parent first."""
        return self._call(list[Lineage], "lineage.lineage")

    def forget(
        self,
        text: str | None = None,
        *,
        entity: str | None = None,
        path: str | None = None,
        before: str | date | None = None,
        substring: bool = False,
        reason: str = "",
        confirm: bool = False,
    ) -> Forgetting:
        """Show what would be erased. With `confirm`, erase it for good, on every device.

        A phrase matches whole words, and with `substring` also inside longer ones.
        """
        given = {"text": text, "entity": entity, "path": path, "before": before and str(before)[:10]}
        subjects = [(kind, subject) for kind, subject in given.items() if subject is not None]
        if len(subjects) != 1:
            raise UserError("Give one thing to forget: a phrase, an entity, a path or a date.")
        kind, subject = subjects[0]
        request = {"kind": kind, "subject": subject, "reason": reason, "is_substring": substring}
        return self._call(Forgetting, "history.forget", **request, is_confirmed=confirm)

    def propose_forget(self, text: str, *, reason: str = "") -> Forgetting:
        """Ask the owner to forget a phrase. Nothing is erased until they `approve` that, on any device."""
        return self._call(Forgetting, "history.propose_forget", text=text, reason=reason)

    def audit(self) -> list[AuditEntry]:
        return self._call(list[AuditEntry], "history.audit")

    def proposals(self) -> list[Proposal]:
        return self._call(list[Proposal], "history.proposals")

    def proposal_diff(self, proposal_id: str) -> str:
        """What a forget would erase here, or a change to the axioms would do, which only its own device knows."""
        return self._call(str, "history.proposal_diff", proposal_id=proposal_id)

    def approve(self, proposal_id: str) -> None:
        self._do("history.decide", proposal_id=proposal_id, is_approved=True)

    def reject(self, proposal_id: str) -> None:
        self._do("history.decide", proposal_id=proposal_id, is_approved=False)

    def settings(self) -> dict[str, str]:
        """The settings of the whole soul, which sync."""
        return self._call(dict[str, str], "history.settings")

    def configure(self, name: str, value: str) -> None:
        self._do("history.configure", name=name, value=str(value))

    def freeze(self) -> None:
        self.configure("frozen", "on")

    def thaw(self) -> None:
        self.configure("frozen", "off")


def _text(moment: Moment | None) -> str | None:
    return None if moment is None else as_text(moment)
