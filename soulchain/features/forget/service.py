"""Previewing, proposing and starting a forget, and the audit log."""

from collections.abc import Callable

from msgspec import structs

from soulchain.base.formatting import count
from soulchain.base.jobs import Job
from soulchain.base.times import time_of
from soulchain.features.approvals.api import Proposal
from soulchain.features.forget import api
from soulchain.features.forget.api import AuditEntry, Finding, Forgetting, SubjectKind
from soulchain.features.forget.derived import DERIVED
from soulchain.features.forget.preview import Preview
from soulchain.features.forget.rule import make_rule, normal_phrase
from soulchain.rpc.router import Route, route
from soulchain.sync.catalog import Catalog
from soulchain.sync.forgetting.rules import Name, Rule
from soulchain.sync.forgetting.task import ForgetTask
from soulchain.sync.replica.handle import readable
from soulchain.sync.replica.replica import Replica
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
        found, notices = yield from self._preview.search(rule.with_names(names))
        if kind == "path" and not found:
            yield from self._catalog.under(subject)  # which names the nearest paths
        if not is_confirmed:
            return Forgetting(found, None, [], notices)
        with self._replica.database.transaction():
            self._forget_derived(found)
            rule_id = self._task.enact(_with_extent(rule, found), names)
        yield from self._catch_up()
        return Forgetting(found, rule_id.hex(), self._task.unconfirmed(rule_id), notices)

    def propose(self, text: str, reason: str) -> Job[Forgetting]:
        yield from self._catch_up()
        rule = make_rule(self._replica, self._task.book, "text", text, reason, is_substring=False)
        found, notices = yield from self._preview.search(rule)
        proposal_id = self._task.proposed.add(_with_extent(rule, found), normal_phrase(text))
        return Forgetting(found, None, [], notices, proposal_id)

    def audit(self) -> list[AuditEntry]:
        return [
            AuditEntry(
                rule_id.hex(),
                rule.kind,
                self._roster.name_of(rule.device),
                time_of(rule.time),
                rule.reason,
                rule.files,
                rule.pieces,
                self._task.unconfirmed(rule_id),
            )
            for rule_id, rule in sorted(self._task.book.rules.items(), key=lambda item: item[1].time)
        ]

    def proposals(self) -> list[Proposal]:
        return [
            Proposal(key, "forget", "", self._roster.name_of(rule.device), time_of(rule.time), _summary(rule))
            for key, rule in self._task.proposed.rules().items()
        ]

    def diff(self, proposal_id: str) -> Job[str]:
        found, notices = yield from self._preview.search(self._task.proposed.rules()[proposal_id])
        lines = [" ".join(f"-{each.path} ({each.where}): {each.text}".split()) for each in found]
        return "\n".join([*(lines or ["This device holds none of it."]), *notices, ""])

    def decide(self, proposal_id: str, is_approved: bool) -> Job[None]:
        found = (yield from self._preview.search(self._task.proposed.rules()[proposal_id]))[0] if is_approved else []
        if proposal_id in self._task.proposed.rules():  # another device may have decided meanwhile
            with self._replica.database.transaction():
                self._forget_derived(found)
                self._task.decide(proposal_id, is_approved)

    def _forget_derived(self, found: list[Finding]) -> None:
        """By one further rule, however many files they are, since each rule is tried on every document."""
        if paths := sorted({each.path for each in found if each.text == DERIVED}):
            further = make_rule(self._replica, self._task.book, "path", paths[0], "", is_substring=False)
            names = dict.fromkeys(paths[1:], Name("erased"))
            self._task.enact(structs.replace(further, files=len(paths), pieces=len(paths)), names)


def _with_extent(rule: Rule, found: list[Finding]) -> Rule:
    return structs.replace(rule, files=len({finding.path for finding in found}), pieces=len(found))


def _summary(rule: Rule) -> str:
    reason = f" ({rule.reason})" if rule.reason else ""
    return f"erases a phrase for good, from {count(rule.pieces, 'place')} in {count(rule.files, 'file')}{reason}"
