"""The ignore rules as the whole node sees them, and the files that the soul holds in spite of them."""

import shlex
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from soulchain.base.formatting import some_of
from soulchain.base.jobs import Job
from soulchain.base.soul_paths import folder_of, join
from soulchain.sync.folder.ignore import ALLOW_FILE, IGNORE_FILE, PRIVATE, IgnoreRules, Reason
from soulchain.sync.folder.layouts import SIGNS
from soulchain.sync.folder.named_disk import named
from soulchain.sync.folder.paths import RefusedError
from soulchain.sync.folder.signs import rules_of, signs_in_store
from soulchain.sync.folder.survey import Survey, survey
from soulchain.sync.mounts import Mounts
from soulchain.sync.replica.folders import FolderTable
from soulchain.sync.replica.handle import TABLE_PREFIX, DocumentHandle
from soulchain.sync.replica.replica import Replica
from soulchain.sync.store.local_state import LocalState
from soulchain.sync.store.records import CHANGED

DOCUMENTS_PER_STATUS = 200
DOCUMENTS_PER_STEP = 32

ERASING = "To erase from the soul and keep the files here, upgrade every device and run:"
_HOLDS_MORE = (
    'The soul holds files that this device leaves out: {names}. "soulchain ignored" says why. To take them here, list '
    f'them in {ALLOW_FILE}, or with "!" to decline them. Devices that sync them lose them if you erase them. '
    f"{ERASING} {{command}}"
)


class Ignoring:
    def __init__(self, replica: Replica, mounts: Mounts, local_state: LocalState) -> None:
        self._replica = replica
        self._mounts = mounts
        self._local_state = local_state
        self._folders = FolderTable(replica)
        self._watched: set[str] = set()
        self._signs: dict[bytes, str] = {}  # the folder of each sign that may yet arrive
        self._unmirrored_rules: dict[str, IgnoreRules] = {}
        self._checked_by: dict[str, IgnoreRules] = {}
        self._unchecked: dict[bytes, None] = {}
        self._held: dict[bytes, str] = {}

    def rules_in(self, folder: str) -> IgnoreRules:
        if (mirror := self._mounts.by_name.get(folder)) and mirror.is_running:
            return mirror.rules
        if folder not in self._unmirrored_rules:
            self._watch_signs(folder)
            signs = signs_in_store(self._local_state, self._replica.keys, folder)
            self._unmirrored_rules[folder] = IgnoreRules(signs=signs)
        return self._unmirrored_rules[folder]

    def reason(self, path: str) -> Reason | None:
        return self.rules_in(folder_of(path)).reason(path)

    def ignores(self, path: str) -> bool:
        return self.reason(path) not in (None, Reason.UNDECIDED)

    def is_private(self, path: str) -> bool:
        return not path.startswith(TABLE_PREFIX) and self.reason(path) in PRIVATE

    def survey(self, folder: str | None = None) -> Job[Survey]:
        """Of one folder or of all. One that is not here, or cannot be read, adds nothing."""
        found = Survey()
        for mirror in (each for each in self._mounts if folder in (None, each.name)):
            with suppress(OSError, RefusedError):
                rules = rules_of(mirror.disk, signs_in_store(self._local_state, self._replica.keys, mirror.name))
                own = yield from survey(named(mirror.disk, mirror.name), rules)
                found = Survey(found.taken | own.taken, found.left_out | own.left_out)
        return found

    def held(self, documents_max: int) -> dict[str, Reason]:
        """The private files and folders in the soul or its history. Each call checks further documents."""
        if self._checked_by != (rules := self.all_rules()):
            self._start_checking(rules)
        for tag in list(islice(self._unchecked, documents_max)):
            del self._unchecked[tag]
            if (handle := self._replica.open_file(tag)) and _names_a_file(handle) and self.is_private(handle.path):
                self._held[tag] = handle.path
        paths = sorted(self._held.values())
        found = ((self.rules_in(folder_of(path)).outermost(path), self.reason(path)) for path in paths)
        return {path: reason for path, reason in found if reason}

    def all_rules(self) -> dict[str, IgnoreRules]:
        """By folder. It equals an earlier answer only if no rules have changed since."""
        return {name: self.rules_in(name) for name in (*self._folders.origins(), *self._mounts.by_name)}

    def all_held(self) -> Job[dict[str, Reason]]:
        found = self.held(DOCUMENTS_PER_STEP)
        while self._unchecked:
            yield len(self._unchecked)
            found = self.held(DOCUMENTS_PER_STEP)
        return found

    def notices(self) -> Iterator[tuple[str, str]]:
        """A secret has a notice of its own, and all else shares one."""
        held = self.held(DOCUMENTS_PER_STATUS)
        for path in (path for path, reason in held.items() if reason is Reason.SECRET):
            command = erasing_command(self._folders.in_full(path))
            yield path, f"This secret has synced before, so replace it. {ERASING} {command}"
        others = (path for path, reason in held.items() if reason is not Reason.SECRET)
        if rest := [path for path in others if not self.rules_in(folder_of(path)).is_declined(path)]:
            yield "", _HOLDS_MORE.format(names=some_of(rest), command=erasing_command(self._folders.in_full(rest[0])))

    def follow(self, tags: list[bytes]) -> None:
        if self._checked_by:
            for tag in tags:
                self._held.pop(tag, None)
                self._unchecked[tag] = None
        for mirror in self._mounts:
            self._watch_signs(mirror.name)
        for folder in sorted({self._signs.pop(tag) for tag in self._signs.keys() & tags}):
            self._unmirrored_rules.pop(folder, None)
            self._mounts.hint(join(folder, IGNORE_FILE))  # which has its mirror find its rules anew

    def _watch_signs(self, folder: str) -> None:
        if folder not in self._watched:
            self._watched.add(folder)
            self._signs |= {self._replica.keys.tag(join(folder, path)): folder for path in SIGNS}

    def _start_checking(self, rules: dict[str, IgnoreRules]) -> None:
        """The likeliest come first: files that a folder once synced, and those that were never written to it."""
        self._checked_by, self._held = rules, {}
        synced = (path for mirror in self._mounts for path in mirror.left_out if self.is_private(path))
        tags = [*map(self._replica.keys.tag, synced), *self._replica.store.marked(CHANGED), *self._replica.store.tags()]
        self._unchecked = dict.fromkeys(tags)


def erasing_command(path: str) -> str:
    return f"soulchain forget --path {shlex.quote(path)}"


def _names_a_file(handle: DocumentHandle) -> bool:
    """A forgotten file has lost its name, or is about to."""
    return any(change.body.path for change in handle.applied)
