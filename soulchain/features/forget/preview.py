"""Showing what a rule would erase on this device, and what it could not reach."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from soulchain.base.jobs import Job, map_steps
from soulchain.features.forget.api import Finding
from soulchain.sync.folder.paths import parents
from soulchain.sync.forgetting import set_aside, traces
from soulchain.sync.forgetting.rules import Rule
from soulchain.sync.mount import Mount, attached_folder
from soulchain.sync.replica import snapshots
from soulchain.sync.replica.guard import Guard
from soulchain.sync.replica.handle import TABLE_PREFIX, readable
from soulchain.sync.replica.replica import Replica
from soulchain.sync.store.local_state import LocalState


class Preview:
    def __init__(self, replica: Replica, guard: Guard, mount: Mount, local_state: LocalState) -> None:
        self._replica = replica
        self._guard = guard
        self._mount = mount
        self._local_state = local_state

    def findings(self, rule: Rule) -> Job[list[Finding]]:
        with readable():
            by_document = yield from map_steps(lambda tag: self._in_document(tag, rule), self._replica.store.tags())
            found = [finding for findings in by_document for finding in findings]
            for held in self._guard.held:
                found += (
                    Finding(held.path, "proposal", text) for text in rule.apply(held.path, held.content or b"")[1]
                )
            for snapshot_id, label in snapshots.labels(self._replica).items():
                found += yield from self._in_snapshot(snapshot_id, label, rule)
        return found

    def notices(self) -> Iterator[str]:
        for store in set_aside.stores(self._replica.database):
            yield f"A repair has set the damaged store {store} aside. It cannot be edited, so a forget deletes it."
        folder, mirror = attached_folder(self._local_state), self._mount.mirror
        for git in _repositories(folder, mirror.file_index.files if mirror else {}) if folder else ():
            shown = str(git).encode(errors="backslashreplace").decode()
            yield f"A forget cannot reach git's history in {shown}, or its remotes. Rewrite that history, or delete it."

    def _in_document(self, tag: bytes, rule: Rule) -> list[Finding]:
        handle = self._replica.open_tag(tag)
        if not handle or not handle.path or handle.path.startswith(TABLE_PREFIX):
            return []
        if not (ever := list(traces.brought_by(self._replica, handle, rule, {each.id for each in handle.applied}))):
            return []
        file, conflicts = handle.document.render(), handle.document.conflicts()
        rivals = [rival.content for conflict in conflicts for rival in conflict.rivals]
        places = dict.fromkeys(ever, "history")
        places |= {text: "conflict" for content in rivals for text in rule.apply(handle.path, content)[1]}
        places |= dict.fromkeys(rule.apply(handle.path, file.content)[1] if file else (), "file")
        return [Finding(handle.path, where, text) for text, where in places.items()]

    def _in_snapshot(self, snapshot_id: str, label: snapshots.Label, rule: Rule) -> Job[list[Finding]]:
        where, found = f"snapshot {label.name}", list[Finding]()
        for done, (path, file) in enumerate(snapshots.SnapshotTable.open(self._replica, snapshot_id).files()):
            found += (Finding(path, where, text) for text in rule.apply(path, file.content)[1])
            yield max(label.files - done, 0)
        texts = (label.name, label.message, label.changelog, *label.scores) if rule.kind == "text" else ()
        return found + [Finding("", where, text) for text in texts if rule.phrase.is_in(text)]


def _repositories(folder: Path, paths: Iterable[str]) -> list[Path]:
    """In the folder, in those of its folders that hold files, and above it."""
    inside = {parent for path in paths for parent in parents(path)}
    places = [*reversed(folder.parents), folder, *(folder / each for each in sorted(inside))]
    return [git for place in places if os.path.lexists(git := place / ".git")]
