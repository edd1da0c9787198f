"""The "history" area of `node.operations`."""

import math
from collections.abc import Iterator
from contextlib import contextmanager

from msgspec import structs

from soulchain.errors import UserError
from soulchain.forgetting.rules import Kind, Rule
from soulchain.history import asking, report, timeline
from soulchain.history.past import Past
from soulchain.node import attention
from soulchain.node.engine import Engine
from soulchain.replica import snapshots
from soulchain.replica.replay import PartLostError
from soulchain.replica.replica import device_id
from soulchain.replica.settings import DEFAULTS
from soulchain.reports import Proposal, time_of
from soulchain_protocol.errors import RecordError

NAME_LETTERS_MAX = 64


class HistoryService:
    def __init__(self, engine: Engine) -> None:
        self._engine = engine
        self._replica = engine.replica
        self._past = Past(engine)

    def log(self, path: str | None, limit: int) -> list[report.Change]:
        latest, described = self._past.latest(path, limit), {}
        wanted = {change.id for _, change in latest}
        for replay in map(self._replica.open, dict.fromkeys(path for path, _ in latest)):
            skip = next(n for n, change in enumerate(timeline.in_order(replay)) if change.id in wanted)
            for step in timeline.steps(self._replica, replay, skip):
                described[step[0].id] = self._describe(replay.path, step)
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
        if not self._engine.files.open(path).applied:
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
        files = self._engine.files
        with _readable():
            wanted = [then for then in self._past.at(path, at, snapshot) if not files.is_ignored(then.path)]
        if path and len(wanted) == 1 and not wanted[0].is_known:
            raise self._past.out_of_reach(wanted[0].path)
        if not any(then.file for then in wanted):
            nearest = ", ".join(self._past.nearest_times(path))
            raise UserError(f"{path or 'The soul'} had nothing to restore then. Its latest changes are at {nearest}.")
        needed = [then for then in wanted if then.is_known and files.open(then.path).document.render() != then.file]
        undo_ms = self._engine.world.clock_ms()
        if not is_dry:
            with self._engine.database.transaction(), self._replica.after(undo_ms):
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
            earlier = (snapshots.Snapshot.open(replica, key) for key in labels)
            count = snapshots.Snapshot.open(replica, snapshot_id).fill(self._engine.files.documents(), earlier)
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
            snapshots.Snapshot.open(self._replica, snapshot_id).delete()

    def forget(
        self, kind: Kind, subject: str, reason: str, is_substring: bool, is_confirmed: bool
    ) -> report.Forgetting:
        engine = self._engine
        self._catch_up()
        rule = asking.make_rule(engine, kind, subject, reason, is_substring=is_substring)
        with _readable():
            names = engine.forgetting.other_names(rule)
            found = list(asking.findings(engine, rule.with_names(names)))
        if kind == "path" and not found:
            list(self._past.documents(subject))  # which names the nearest paths
        notices = list(asking.notices(engine))
        if not is_confirmed:
            return report.Forgetting(found, None, [], notices)
        rule_id = engine.forgetting.enact(_with_extent(rule, found), names)
        self._catch_up()
        return report.Forgetting(found, rule_id.hex(), attention.unconfirmed(engine, rule_id), notices)

    def propose_forget(self, text: str, reason: str) -> report.Forgetting:
        engine = self._engine
        self._catch_up()
        rule = asking.make_rule(engine, "text", text, reason, is_substring=False)
        with _readable():
            found = list(asking.findings(engine, rule))
        proposal_id = engine.forgetting.proposed.add(_with_extent(rule, found), asking.normal_phrase(text))
        return report.Forgetting(found, None, [], list(asking.notices(engine)), proposal_id)

    def audit(self) -> list[report.AuditEntry]:
        engine = self._engine
        return [
            report.AuditEntry(
                rule_id.hex(),
                rule.kind,
                engine.roster.name_of(rule.device),
                time_of(rule.time),
                rule.reason,
                rule.files,
                rule.pieces,
                attention.unconfirmed(engine, rule_id),
            )
            for rule_id, rule in sorted(engine.forgetting.book.rules.items(), key=lambda item: item[1].time)
        ]

    def proposals(self) -> list[Proposal]:
        return attention.proposals(self._engine)

    def proposal_diff(self, proposal_id: str) -> str:
        """Empty unless it is a forget, or a change to the axioms that this device holds."""
        if rule := self._engine.forgetting.proposed.rules().get(proposal_id):
            with _readable():
                found = list(asking.findings(self._engine, rule))
            lines = [" ".join(f"-{each.path} ({each.where}): {each.text}".split()) for each in found]
            return "\n".join([*(lines or ["This device holds none of it."]), *asking.notices(self._engine), ""])
        guard = self._engine.guard
        for held in (held for held in guard.held if held.id == proposal_id):
            now = self._replica.open(held.path).document.render()
            if difference := timeline.difference(held.path, now, guard.overlay(held.path, now)):
                return difference.patch
        return ""

    def decide(self, proposal_id: str, is_approved: bool) -> None:
        for source in attention.sources(self._engine):
            if any(proposal.id == proposal_id for proposal in source.proposals()):
                source.decide(proposal_id, is_approved)
                self._catch_up()
                return
        waiting = ", ".join(proposal.id for proposal in self.proposals()) or "none"
        raise UserError(f"No proposal {proposal_id} is waiting. Those that are: {waiting}.")

    def settings(self) -> dict[str, str]:
        return {name: self._engine.settings.get(name) for name in DEFAULTS}

    def configure(self, name: str, value: str) -> None:
        self._catch_up()
        self._engine.settings.put(name, value)

    def _catch_up(self) -> None:
        """Do all that can be done without waiting, so that every finished save is in the soul."""
        engine = self._engine
        while not engine.is_settled and engine.next_due_s <= engine.world.steady_s():
            engine.work()

    def _last_change(self, path: str | None) -> list[report.Difference]:
        for latest_path, _ in self._past.latest(path, 1):
            replay = self._replica.open(latest_path)
            for _, before, after in timeline.steps(self._replica, replay, len(replay.applied) - 1):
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
        device, time = self._engine.roster.name_of(label.device), time_of(label.time)
        return report.Snapshot(key, label.name, time, device, label.files, label.message, label.changelog, label.scores)

    def _name(self, author: bytes) -> str:
        return self._engine.roster.name_of(device_id(author))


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
