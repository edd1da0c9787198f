"""The "history" area of `node.operations`."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import structs

from soulchain.base.errors import UserError
from soulchain.features.forget import preview as asking
from soulchain.features.history import api as report
from soulchain.features.history import timeline
from soulchain.features.history.past import Past
from soulchain.features.status import notices as attention
from soulchain.features.status.api import Proposal, time_of
from soulchain.sync.core import SyncCore
from soulchain.sync.forgetting.rules import Kind, Rule
from soulchain.sync.replica import snapshots
from soulchain.sync.replica.handle import PartLostError
from soulchain.sync.replica.replica import device_id
from soulchain.sync.replica.settings import DEFAULTS
from soulchain_protocol.errors import RecordError

NAME_LETTERS_MAX = 64


class HistoryService:
    def __init__(self, core: SyncCore) -> None:
        self._core = core
        self._replica = core.replica
        self._past = Past(core)

    def log(self, path: str | None, limit: int) -> list[report.Change]:
        latest, described = self._past.latest(path, limit), {}
        wanted = {change.id for _, change in latest}
        for handle in map(self._replica.open, dict.fromkeys(path for path, _ in latest)):
            skip = next(n for n, change in enumerate(timeline.in_order(handle)) if change.id in wanted)
            for step in timeline.steps(self._replica, handle, skip):
                described[step[0].id] = self._describe(handle.path, step)
        return [described[change.id] for _, change in latest]

    def blame(self, path: str) -> list[report.Line]:
        now = self._past.one(path, None, None)
        if now.file is None or timeline.lines_of(now.file) is None:
            raise UserError(f'{path} is deleted or is not text, so it has no lines. "soulchain log" shows its changes.')
        lines = timeline.authorship(timeline.steps(self._replica, self._replica.open(now.path)))
        names = {author: self._name(author) for author in {change.author for _, change in lines}}
        return [
            report.Line(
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
    ) -> list[report.Difference]:
        if since is None and snapshot is None:
            return self._last_change(path)
        with _readable():
            later = {then.path: then for then in self._past.at(path, until, until_snapshot)}
            pairs = [(then, later[then.path]) for then in self._past.at(path, since, snapshot) if then.path in later]
        if path and len(pairs) == 1 and not all(then.is_known for then in pairs[0]):
            raise self._past.out_of_reach(pairs[0][0].path)
        found = (
            timeline.difference(old.path, old.file, new.file) for old, new in pairs if old.is_known and new.is_known
        )
        return sorted(filter(None, found), key=lambda difference: difference.path)

    def read_at(self, path: str, at: str | None, snapshot: str | None) -> bytes | None:
        if not self._core.files.open(path).applied:
            return None
        with _readable():
            if (then := self._past.one(path, at, snapshot)).file is None:
                return None
            content = then.file.content
            return (
                content if isinstance(content, bytes) else b"".join(self._replica.parts.get(then.parts[content.digest]))
            )

    def restore(self, path: str | None, at: str | None, snapshot: str | None, is_dry: bool) -> report.Restoration:
        """One transaction, so a crash leaves all of it or none, and the mirror finishes at the next start."""
        if at is None and snapshot is None:
            raise UserError("Give the time or the snapshot to go back to.")
        files = self._core.files
        with _readable():
            wanted = [then for then in self._past.at(path, at, snapshot) if not files.is_ignored(then.path)]
        if path and len(wanted) == 1 and not wanted[0].is_known:
            raise self._past.out_of_reach(wanted[0].path)
        if not any(then.file for then in wanted):
            nearest = ", ".join(self._past.nearest_times(path))
            raise UserError(f"{path or 'The soul'} had nothing to restore then. Its latest changes are at {nearest}.")
        needed = [then for then in wanted if then.is_known and files.open(then.path).document.render() != then.file]
        undo_ms = self._core.world.clock_ms()
        if not is_dry:
            with self._core.database.transaction(), self._replica.after(undo_ms):
                for then in needed:
                    files.put(then.path, then.file, then.parts)
        return report.Restoration(
            is_done=not is_dry,
            changed=sorted(then.path for then in needed if then.file),
            deleted=sorted(then.path for then in needed if not then.file),
            unreachable=sorted(then.path for then in wanted if not then.is_known),
            undo_at=time_of(undo_ms),
        )

    def take_snapshot(self, name: str, message: str, changelog: str, scores: dict[str, float]) -> report.Snapshot:
        replica, labels = self._replica, snapshots.labels(self._replica)
        if not (0 < len(name) <= NAME_LETTERS_MAX and name.isprintable()):
            raise UserError(f"A snapshot's name has 1 to {NAME_LETTERS_MAX} printable characters. Choose another.")
        if any(label.name == name for label in labels.values()):
            raise UserError(f"There is a snapshot {name} already. Choose another name, or delete that one.")
        if not all(isinstance(score, int | float) and math.isfinite(score) for score in scores.values()):
            raise UserError("A score must be a finite number. Correct it.")
        self._catch_up()
        snapshot_id = replica.world.entropy(6).hex()
        with replica.database.transaction():
            earlier = (snapshots.SnapshotTable.open(replica, key) for key in labels)
            count = snapshots.SnapshotTable.open(replica, snapshot_id).fill(self._core.files.documents(), earlier)
            device, now_ms = device_id(replica.device.public_key), replica.world.clock_ms()
            label = snapshots.Label(name, now_ms, device, count, message, changelog, scores)
            snapshots.set_label(replica, snapshot_id, label)
        return self._snapshot(snapshot_id, label)

    def list_snapshots(self) -> list[report.Snapshot]:
        return [self._snapshot(*item) for item in snapshots.labels(self._replica).items()]

    def delete_snapshot(self, name: str) -> None:
        snapshot_id = self._past.snapshot_id(name)
        with self._replica.database.transaction():
            snapshots.set_label(self._replica, snapshot_id, None)
            snapshots.SnapshotTable.open(self._replica, snapshot_id).delete()

    def forget(
        self, kind: Kind, subject: str, reason: str, is_substring: bool, is_confirmed: bool
    ) -> report.Forgetting:
        core = self._core
        self._catch_up()
        rule = asking.make_rule(core, kind, subject, reason, is_substring=is_substring)
        with _readable():
            names = core.forgetting.other_names(rule)
            found = list(asking.findings(core, rule.with_names(names)))
        if kind == "path" and not found:
            list(self._past.documents(subject))  # which names the nearest paths
        notices = list(asking.notices(core))
        if not is_confirmed:
            return report.Forgetting(found, None, [], notices)
        rule_id = core.forgetting.enact(_with_extent(rule, found), names)
        self._catch_up()
        return report.Forgetting(found, rule_id.hex(), attention.unconfirmed(core, rule_id), notices)

    def propose_forget(self, text: str, reason: str) -> report.Forgetting:
        core = self._core
        self._catch_up()
        rule = asking.make_rule(core, "text", text, reason, is_substring=False)
        with _readable():
            found = list(asking.findings(core, rule))
        proposal_id = core.forgetting.proposed.add(_with_extent(rule, found), asking.normal_phrase(text))
        return report.Forgetting(found, None, [], list(asking.notices(core)), proposal_id)

    def audit(self) -> list[report.AuditEntry]:
        core = self._core
        return [
            report.AuditEntry(
                rule_id.hex(),
                rule.kind,
                core.roster.name_of(rule.device),
                time_of(rule.time),
                rule.reason,
                rule.files,
                rule.pieces,
                attention.unconfirmed(core, rule_id),
            )
            for rule_id, rule in sorted(core.forgetting.book.rules.items(), key=lambda item: item[1].time)
        ]

    def proposals(self) -> list[Proposal]:
        return attention.proposals(self._core)

    def proposal_diff(self, proposal_id: str) -> str:
        """Empty unless it is a forget, or a change to the axioms that this device holds."""
        if rule := self._core.forgetting.proposed.rules().get(proposal_id):
            with _readable():
                found = list(asking.findings(self._core, rule))
            lines = [" ".join(f"-{each.path} ({each.where}): {each.text}".split()) for each in found]
            return "\n".join([*(lines or ["This device holds none of it."]), *asking.notices(self._core), ""])
        guard = self._core.guard
        for held in (held for held in guard.held if held.id == proposal_id):
            now = self._replica.open(held.path).document.render()
            if difference := timeline.difference(held.path, now, guard.overlay(held.path, now)):
                return difference.patch
        return ""

    def decide(self, proposal_id: str, is_approved: bool) -> None:
        for source in attention.sources(self._core):
            if any(proposal.id == proposal_id for proposal in source.proposals()):
                source.decide(proposal_id, is_approved)
                self._catch_up()
                return
        waiting = ", ".join(proposal.id for proposal in self.proposals()) or "none"
        raise UserError(f"No proposal {proposal_id} is waiting. Those that are: {waiting}.")

    def settings(self) -> dict[str, str]:
        return {name: self._core.settings.get(name) for name in DEFAULTS}

    def configure(self, name: str, value: str) -> None:
        self._catch_up()
        self._core.settings.put(name, value)

    def _catch_up(self) -> None:
        """Do all that can be done without waiting, so that every finished save is in the soul."""
        core = self._core
        while not core.is_settled and core.next_due_s <= core.world.steady_s():
            core.work()

    def _last_change(self, path: str | None) -> list[report.Difference]:
        for latest_path, _ in self._past.latest(path, 1):
            handle = self._replica.open(latest_path)
            for _, before, after in timeline.steps(self._replica, handle, len(handle.applied) - 1):
                return list(filter(None, [timeline.difference(latest_path, before, after)]))
        return []

    def _describe(self, path: str, step: timeline.Step) -> report.Change:
        change, before, after = step
        action: report.Action = "deleted" if not after else "edited" if before else "created"
        return report.Change(
            timeline.change_id(change),
            path,
            self._name(change.author),
            time_of(timeline.clock_ms(change)),
            "folded" if change.envelope.is_checkpoint else action,
            *timeline.line_counts(before, after),
        )

    def _snapshot(self, key: str, label: snapshots.Label) -> report.Snapshot:
        device, time = self._core.roster.name_of(label.device), time_of(label.time)
        return report.Snapshot(key, label.name, time, device, label.files, label.message, label.changelog, label.scores)

    def _name(self, author: bytes) -> str:
        return self._core.roster.name_of(device_id(author))


def _with_extent(rule: Rule, found: list[report.Finding]) -> Rule:
    return structs.replace(rule, files=len({finding.path for finding in found}), pieces=len(found))


@contextmanager
def _readable() -> Iterator[None]:
    try:
        yield
    except (PartLostError, RecordError):
        raise UserError(
            'Part of that past is damaged here. Sync with another device, or run "soulchain verify".'
        ) from None
