"""Showing what a rule would erase on this device, and what it could not reach."""

import os
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import NamedTuple

from soulchain.base.formatting import escaped
from soulchain.base.jobs import Job
from soulchain.base.soul_paths import MAIN, folder_of, inner_of, whole
from soulchain.features.forget.api import Finding
from soulchain.sync.folder.marker import attachments
from soulchain.sync.folder.paths import parents
from soulchain.sync.forgetting import set_aside, traces
from soulchain.sync.forgetting.derivations import Derivations, Loss, loss_in_document, loss_in_file
from soulchain.sync.forgetting.names_in_tables import holds_phrase
from soulchain.sync.forgetting.rules import Rule
from soulchain.sync.mounts import Mounts
from soulchain.sync.replica import snapshots
from soulchain.sync.replica.folders import FolderTable
from soulchain.sync.replica.guard import Guard
from soulchain.sync.replica.handle import DocumentHandle, readable
from soulchain.sync.replica.replica import Replica
from soulchain.sync.skipping.rules import is_snapshot
from soulchain.sync.skipping.selection import Selection
from soulchain.sync.store.local_state import LocalState
from soulchain_crdt import Blob


class Reckoning(NamedTuple):
    rule: Rule
    """Now with the ids of all that it takes."""
    findings: list[Finding]
    notices: list[str]


@dataclass
class _Hits:
    findings: list[Finding] = field(default_factory=list)
    losses: list[Loss] = field(default_factory=list)
    paths: set[str] = field(default_factory=set)
    """All that were searched."""


class Preview:
    def __init__(
        self, replica: Replica, guard: Guard, mounts: Mounts, selection: Selection, local_state: LocalState
    ) -> None:
        self._replica = replica
        self._guard = guard
        self._mounts = mounts
        self._selection = selection
        self._stubs = selection.stubs
        self._local_state = local_state

    def search(self, rule: Rule) -> Job[Reckoning]:
        origins = FolderTable(self._replica).origins()
        folders = {*origins, *(folder_of(each.facts.path) for each in self._stubs.by_tag.values())}
        with readable():
            hits = yield from self._in_files(rule, self._replica.store.tags())
            folders.update(map(folder_of, hits.paths))
            found = hits.findings
            if rule.provenance and (loss := Loss.total(hits.losses)).ids:
                rule, found = yield from self._with_derived(rule, loss, hits)
            skipped = {each.facts.path for each in self._stubs.by_tag.values()}
            named = {path for path in skipped if path and not is_snapshot(path)} - {each.path for each in found}
            found += (Finding(path, "skipped", path) for path in sorted(named) if rule.takes_whole(path))
        found += (Finding(whole(name), "origin", text) for name, text in origins.items() if holds_phrase(rule, text))
        names = [name for name in sorted(folders - {MAIN}) if holds_phrase(rule, name)]
        notices = [*(_about_name(name, is_listed=name in origins) for name in names), *self._notices()]
        return Reckoning(rule, found, notices)

    def _with_derived(self, rule: Rule, loss: Loss, hits: _Hits) -> Job[tuple[Rule, list[Finding]]]:
        derivations = Derivations(self._replica)
        yield from derivations.read_documents()
        yield from derivations.read_snapshots()
        loss, citing = derivations.closure(loss, is_previewed=True)
        wider = loss.added_to(rule)
        paths = citing | {path for path in hits.paths if wider.takes_whole(path) and not rule.takes_whole(path)}
        more = yield from self._in_files(wider, [self._replica.keys.tag(path) for path in sorted(paths)])
        direct = {(each.path, each.text) for each in hits.findings}
        derived = (each for each in more.findings if (each.path, each.text) not in direct)
        return wider, hits.findings + [replace(each, is_derived=True) for each in derived]

    def _in_files(self, rule: Rule, tags: list[bytes]) -> Job[_Hits]:
        """In these documents, and in every proposal and snapshot."""
        hits = _Hits()
        for done, tag in enumerate(tags):
            if handle := self._replica.open_file(tag):
                hits.paths.add(handle.path)
                if found := (yield from self._in_document(handle, rule)):
                    hits.findings += found
                    hits.losses.append(loss_in_document(self._replica, handle, rule, {each.text for each in found}))
            yield len(tags) - done
        for key, each in self._guard.announcements().items():
            self._in_copy(each.path, self._guard.proposed(key) or b"", "proposal", rule, hits)
        for snapshot_id, label in snapshots.labels(self._replica).items():
            yield from self._in_snapshot(snapshot_id, label, rule, hits)
        return hits

    def require_earlier_names(self, paths: Iterable[str]) -> None:
        """Erasing a file erases where it came from, so no other device could follow that rename afterwards."""
        for path in paths:
            self._selection.require_held(path, "a forget would miss the file under that earlier name")

    def _notices(self) -> Iterator[str]:
        if self._selection.gaps.by_tag:
            yield "This device lacks files that another one skips. The devices that hold them erase from them too."
        if self._stubs.by_tag:
            yield "What this device skips was searched only by name. The devices that hold it erase from it too."
        for store in set_aside.stores(self._replica.database):
            yield f"A repair has set the damaged store {store} aside. It cannot be edited, so a forget deletes it."
        found: dict[Path, None] = {}
        for name, attachment in attachments(self._local_state).items():
            paths = mirror.file_index.files if (mirror := self._mounts.by_name.get(name)) else {}
            found |= dict.fromkeys(_repositories(attachment.directory, map(inner_of, paths)))
        for git in found:
            shown = escaped(str(git))
            yield f"A forget cannot reach git's history in {shown}, or its remotes. Rewrite that history, or delete it."

    def _in_document(self, handle: DocumentHandle, rule: Rule) -> Job[list[Finding]]:
        ever: list[str] = []
        for texts in traces.brought_by_each(self._replica, handle, rule, {each.id for each in handle.applied}):
            ever += texts
            yield None
        if not ever:
            return []
        file, conflicts = handle.document.render(), handle.document.conflicts()
        rivals = [rival.content for conflict in conflicts for rival in conflict.rivals]
        places = dict.fromkeys(ever, "history")
        places |= {text: "conflict" for content in rivals for text in rule.apply(handle.path, content)[1]}
        places |= dict.fromkeys(rule.apply(handle.path, file.content)[1] if file else (), "file")
        return [Finding(handle.path, where, text) for text, where in places.items()]

    def _in_snapshot(self, snapshot_id: str, label: snapshots.Label, rule: Rule, hits: _Hits) -> Job[None]:
        where = f"snapshot {label.name}"
        table = yield from snapshots.SnapshotTable.load(self._replica, snapshot_id)
        for done, (path, file) in enumerate(table.files()):
            self._in_copy(path, file.content, where, rule, hits)
            yield max(label.files - done, 0)
        texts = (label.name, label.message, label.changelog, *label.scores) if rule.kind == "text" else ()
        hits.findings += (Finding("", where, text) for text in texts if rule.phrase.is_in(text))

    def _in_copy(self, path: str, content: bytes | Blob, where: str, rule: Rule, hits: _Hits) -> None:
        if texts := rule.apply(path, content)[1]:
            hits.findings += (Finding(path, where, text) for text in texts)
            hits.losses.append(loss_in_file(self._replica, path, content, rule))


def _about_name(name: str, *, is_listed: bool) -> str:
    """A phrase must not take a whole folder along, and the name is part of every path in it."""
    erasing = f'run "soulchain forget --path {whole(name)}"'
    if not is_listed:
        return f'The history of the removed folder "{name}" keeps that name. To erase both, {erasing}.'
    return (
        f'The folder "{name}" keeps its name for as long as it has files or history. Copy what you want to keep into '
        f'another folder, and then {erasing} and "soulchain folder remove {name}".'
    )


def _repositories(folder: Path, paths: Iterable[str]) -> list[Path]:
    """In the folder, in those of its folders that hold files, and above it."""
    inside = {parent for path in paths for parent in parents(path)}
    places = [*reversed(folder.parents), folder, *(folder / each for each in sorted(inside))]
    return [git for place in places if os.path.lexists(git := place / ".git")]
