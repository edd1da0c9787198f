"""The ignore rules as the whole node sees them, and the files that the soul holds in spite of them."""

import shlex
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice

from soulchain.base.formatting import some_of
from soulchain.base.jobs import Job
from soulchain.sync.folder.ignore import ALLOW_FILE, IGNORE_FILE, PRIVATE, IgnoreRules, Reason
from soulchain.sync.folder.layouts import SIGNS
from soulchain.sync.folder.paths import RefusedError
from soulchain.sync.folder.signs import rules_of, signs_in_store
from soulchain.sync.folder.survey import Survey, survey
from soulchain.sync.mount import Mount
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
    def __init__(self, replica: Replica, mount: Mount, local_state: LocalState) -> None:
        self._replica = replica
        self._mount = mount
        self._local_state = local_state
        self._sign_tags = {replica.keys.tag(path) for path in SIGNS}
        self._headless_rules: IgnoreRules | None = None
        self._checked_by: IgnoreRules | None = None
        self._unchecked: dict[bytes, None] = {}
        self._held: dict[bytes, str] = {}

    @property
    def rules(self) -> IgnoreRules:
        if self._mount.mirror and self._mount.mirror.is_running:
            return self._mount.mirror.rules
        if self._headless_rules is None:
            self._headless_rules = IgnoreRules(signs=signs_in_store(self._local_state, self._replica.keys))
        return self._headless_rules

    def ignores(self, path: str) -> bool:
        return self.rules.reason(path) not in (None, Reason.UNDECIDED)

    def is_private(self, path: str) -> bool:
        return not path.startswith(TABLE_PREFIX) and self.rules.reason(path) in PRIVATE

    def survey(self) -> Job[Survey]:
        """Empty where there is no folder, or none that can be read."""
        with suppress(OSError, RefusedError):
            if self._mount.disk:
                signs = signs_in_store(self._local_state, self._replica.keys)
                return (yield from survey(self._mount.disk, rules_of(self._mount.disk, signs)))
        return Survey()

    def held(self, documents_max: int) -> dict[str, Reason]:
        """The private files and folders in the soul or its history. Each call checks further documents."""
        if self._checked_by is not self.rules:
            self._start_checking()
        for tag in list(islice(self._unchecked, documents_max)):
            del self._unchecked[tag]
            if (handle := self._replica.open_file(tag)) and _names_a_file(handle) and self.is_private(handle.path):
                self._held[tag] = handle.path
        found = ((self.rules.outermost(path), self.rules.reason(path)) for path in sorted(self._held.values()))
        return {path: reason for path, reason in found if reason}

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
            yield path, f"This secret has synced before, so replace it. {ERASING} {erasing_command(path)}"
        if rest := [path for path in held if held[path] is not Reason.SECRET and not self.rules.is_declined(path)]:
            yield "", _HOLDS_MORE.format(names=some_of(rest), command=erasing_command(rest[0]))

    def _start_checking(self) -> None:
        """The likeliest come first: files that the folder once synced, and those that were never written to it."""
        self._checked_by, self._held = self.rules, {}
        synced = filter(self.is_private, self._mount.mirror.file_index.files if self._mount.mirror else ())
        tags = [*map(self._replica.keys.tag, synced), *self._replica.store.marked(CHANGED), *self._replica.store.tags()]
        self._unchecked = dict.fromkeys(tags)

    def follow(self, tags: list[bytes]) -> None:
        if self._checked_by:
            for tag in tags:
                self._held.pop(tag, None)
                self._unchecked[tag] = None
        if new_signs := self._sign_tags.intersection(tags):
            self._sign_tags -= new_signs
            self._headless_rules = None
            if self._mount.mirror:
                self._mount.mirror.hint(IGNORE_FILE)  # which has it find its rules anew


def erasing_command(path: str) -> str:
    return f"soulchain forget --path {shlex.quote(path)}"


def _names_a_file(handle: DocumentHandle) -> bool:
    """A forgotten file has lost its name, or is about to."""
    return any(change.body.path for change in handle.applied)
