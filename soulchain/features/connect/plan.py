"""What `connect` will change, worked out in full before anything is written, and then carried out."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from soulchain.base.errors import UserError
from soulchain.features.connect import config_file, journal
from soulchain.features.connect.agents import AGENTS
from soulchain.features.connect.edits import Draft, Edit, Reversal, take_back
from soulchain.features.connect.folders import FolderCalls, attached, is_lost, is_synced, obstacle, take
from soulchain.features.connect.journal import AgentRecord
from soulchain.features.connect.setup import AgentFolder, Launcher
from soulchain.features.folders.api import SoulFolder
from soulchain.sync.home import Home


@dataclass
class AgentPlan:
    agent: str
    files: dict[str, list[str]] = field(default_factory=dict)
    """What changes in each file, in words."""
    attach: list[AgentFolder] = field(default_factory=list)
    detach: list[str] = field(default_factory=list)
    observes: bool | None = None
    """None if that stays as it is."""
    notes: list[str] = field(default_factory=list)
    edits: list[Edit] = field(default_factory=list)
    reversals: list[Reversal] = field(default_factory=list)

    @property
    def has_changes(self) -> bool:
        return bool(self.files or self.attach or self.detach) or self.observes is not None


def plan_connecting(home: Home, agent: str, folders: Sequence[SoulFolder], observes: bool | None) -> AgentPlan:
    setup, record = AGENTS[agent].setup(Launcher(home), folders), journal.read(home).get(agent)
    plan = AgentPlan(agent, notes=setup.notes, edits=setup.edits)
    if AGENTS[agent].HAS_HOOKS and (record is None or observes not in (None, record.observes)):
        plan.observes = observes is not False
    for wanted in setup.folders:
        if is_lost(wanted, folders):
            plan.attach.append(wanted)
        elif is_synced(wanted, folders):
            continue
        elif reason := obstacle(wanted, folders, record or AgentRecord()):
            plan.notes.append(f"{wanted.path} is left out: {reason}")
        else:
            plan.attach.append(wanted)
    _preview(plan, {edit.file: partial(_edit, plan.edits) for edit in plan.edits})
    return plan


def plan_undoing(home: Home, agent: str, folders: Sequence[SoulFolder]) -> AgentPlan:
    record = journal.read(home).get(agent) or AgentRecord(reversals=_likely_reversals(home, agent, folders))
    plan, paths = AgentPlan(agent, reversals=record.reversals), attached(folders)
    plan.detach = [name for path, name in record.folders.items() if paths.get(name) == Path(path)]
    _preview(plan, {Path(each.file): partial(_take_back, plan.reversals) for each in reversed(plan.reversals)})
    return plan


def connect(soul: FolderCalls, home: Home, plan: AgentPlan) -> list[str]:
    """Returns why folders were refused. One of those does not hold up the rest."""
    with journal.changing(home) as records:
        record = records.setdefault(plan.agent, AgentRecord())
        record.observes = record.observes if plan.observes is None else plan.observes
    refusals = []
    for wanted in plan.attach:
        try:
            take(soul, home, plan.agent, wanted)
        except UserError as error:
            refusals.append(str(error))

    def edited(path: Path, text: str | None) -> str | None:
        _edit(plan.edits, draft := Draft(path, text))
        with journal.changing(home) as records:
            records.setdefault(plan.agent, AgentRecord()).reversals += draft.reversals
        return draft.text

    for path in map(Path, plan.files):
        config_file.update(path, partial(edited, path))
    return refusals


def undo(soul: FolderCalls | None, home: Home, plan: AgentPlan) -> None:
    """The files of a detached folder stay where they are. With no soul, only the agent's settings are left to undo."""

    def taken_back(path: Path, text: str | None) -> str | None:
        _take_back(plan.reversals, draft := Draft(path, text))
        return draft.text

    for path in map(Path, plan.files):
        config_file.update(path, partial(taken_back, path))
    for folder in {Path(each.file).parent for each in plan.reversals if each.action == "delete file"}:
        with suppress(OSError):
            os.rmdir(folder)
    if soul:
        for name in plan.detach:
            soul.detach_folder(name)
    if plan.agent in journal.read(home):
        with journal.changing(home) as records:
            records.pop(plan.agent, None)
        if not (records or soul):
            journal.delete(home)


def _preview(plan: AgentPlan, changes: dict[Path, Callable[[Draft], None]]) -> None:
    for path, change in changes.items():
        change(draft := Draft(path, old := config_file.read(path)))
        if draft.text != old:
            config_file.check_writable(path)
            plan.files[str(path)] = draft.summary


def _edit(edits: list[Edit], draft: Draft) -> None:
    for edit in edits:
        if edit.file == draft.path:
            edit.apply(draft)


def _take_back(reversals: list[Reversal], draft: Draft) -> None:
    for reversal in reversed(reversals):
        if Path(reversal.file) == draft.path:
            take_back(draft, reversal)


def _likely_reversals(home: Home, agent: str, folders: Sequence[SoulFolder]) -> list[Reversal]:
    """The state directory may have been deleted. What we would write to empty files is then what to remove."""
    edits = AGENTS[agent].setup(Launcher(home), folders).edits
    drafts = {edit.file: Draft(edit.file, "") for edit in edits}
    for draft in drafts.values():
        _edit(edits, draft)
    return [reversal for draft in drafts.values() for reversal in draft.reversals]
