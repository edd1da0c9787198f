"""Previewing, proposing and starting a forget, and the audit log."""

from collections import Counter
from collections.abc import Callable

from msgspec import structs

from soulchain.base.formatting import count
from soulchain.base.jobs import Job
from soulchain.base.soul_paths import MAIN
from soulchain.base.times import time_of
from soulchain.features.approvals.api import Proposal
from soulchain.features.forget import api
from soulchain.features.forget.api import AuditEntry, Finding, Forgetting, SubjectKind
from soulchain.features.forget.preview import Preview
from soulchain.features.forget.rule import make_rule, normal_phrase
from soulchain.rpc.router import Route, route
from soulchain.sync.catalog import Catalog
from soulchain.sync.forgetting.names_in_tables import holds_phrase
from soulchain.sync.forgetting.rules import Rule
from soulchain.sync.forgetting.task import ForgetTask
from soulchain.sync.replica.folders import FolderTable
from soulchain.sync.replica.handle import readable
from soulchain.sync.replica.replica import Replica, device_id
from soulchain.sync.replica.roster import Roster


class ForgetService:
    """Also a `ProposalSource`."""

    def __init__(
        self, replica: Replica, task: ForgetTask, preview: Preview, catalog: Catalog, catch_up: Callable[[], Job[None]]
    ) -> None:
        self._replica = replica
        self._task = task
        self._preview = preview
        self._catalog = catalog
        self._catch_up = catch_up
        self._roster = Roster(replica)

    def routes(self) -> list[Route]:
        return [
            route(api.Forget).to(self.forget),
            route(api.ProposeForget).to(self.propose),
            route(api.ListForgets).to(self.audit),
        ]

    def forget(
        self, kind: SubjectKind, subject: str, reason: str, is_substring: bool, is_confirmed: bool
    ) -> Job[Forgetting]:
        yield from self._catch_up()
        rule = make_rule(self._replica, self._task.book, kind, subject, reason, is_substring=is_substring)
        with readable():
            names = yield from self._task.other_names(rule)
        self._preview.require_earlier_names(names)
        rule, found, notices = yield from self._preview.search(rule.with_names(names))
        if kind == "path" and not found:
            yield from self._catalog.under(subject)  # which names the nearest paths
        if not is_confirmed:
            return Forgetting(found, None, [], notices)
        rule_id = self._task.enact(_with_extent(rule, found), names)
        yield from self._catch_up()
        return Forgetting(found, rule_id.hex(), self._task.unconfirmed(rule_id), notices)

    def propose(self, text: str, reason: str) -> Job[Forgetting]:
        yield from self._catch_up()
        rule = make_rule(self._replica, self._task.book, "text", text, reason, is_substring=False)
        _, found, notices = yield from self._preview.search(rule)
        proposal_id = self._task.proposed.add(_with_extent(rule, found), normal_phrase(text))
        return Forgetting(found, None, [], notices, proposal_id)

    def audit(self) -> list[AuditEntry]:
        """A rule that continues a forget counts as a part of it. Several devices may have made the same one."""
        rules, late, folders = self._task.book.rules, Counter[bytes](), FolderTable(self._replica).origins()
        for forget_id, files, _ in {(each.continues, each.files, each.ids) for each in rules.values()}:
            late[forget_id] += files
        return [
            AuditEntry(
                rule_id.hex(),
                rule.kind,
                self._roster.name_of(rule.device),
                time_of(rule.time),
                rule.reason,
                rule.files + late[rule_id],
                rule.pieces + late[rule_id],
                self._task.unconfirmed(rule_id),
                [name for name in folders if name != MAIN and holds_phrase(rule, name)],
            )
            for rule_id, rule in sorted(rules.items(), key=lambda item: item[1].time)
            if not rule.continues
        ]

    def proposals(self) -> list[Proposal]:
        return [
            Proposal(key, "forget", "", self._roster.name_of(rule.device), time_of(rule.time), _summary(rule))
            for key, rule in self._task.proposed.rules().items()
        ]

    def diff(self, proposal_id: str) -> Job[str]:
        _, found, notices = yield from self._preview.search(self._task.proposed.rules()[proposal_id])
        lines = [" ".join(f"-{each.path} ({each.where}): {each.text}".split()) for each in found]
        return "\n".join([*(lines or ["This device holds none of it."]), *notices, ""])

    def decide(self, proposal_id: str, is_approved: bool) -> Job[None]:
        """What was derived is found now, since more may have been made while the proposal waited."""
        replica, book, rule = self._replica, self._task.book, self._task.proposed.rules()[proposal_id]
        if is_approved:
            rule = (yield from self._preview.search(rule)).rule
        if proposal_id in self._task.proposed.rules():  # another device may have decided meanwhile
            with replica.database.transaction():
                self._task.proposed.take(proposal_id)
                if is_approved:
                    now = {"time": replica.world.clock_ms(), "device": device_id(replica.device.public_key)}
                    self._task.enact(structs.replace(rule, after=book.latest(book.rules), **now), {})


def _with_extent(rule: Rule, found: list[Finding]) -> Rule:
    return structs.replace(rule, files=len({finding.path for finding in found}), pieces=len(found))


def _summary(rule: Rule) -> str:
    reason = f" ({rule.reason})" if rule.reason else ""
    return f"erases a phrase for good, from {count(rule.pieces, 'place')} in {count(rule.files, 'file')}{reason}"
