"""The ignore rules as the whole node sees them, and the files that the soul holds in spite of them."""

import shlex
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from typing import TYPE_CHECKING

from soulchain.folder.disk import Disk
from soulchain.folder.ignore import ALLOW_FILE, IGNORE_FILE, PRIVATE, IgnoreRules, Reason
from soulchain.folder.layouts import SIGNS
from soulchain.folder.paths import RefusedError
from soulchain.folder.signs import rules_of, signs_in_store
from soulchain.folder.survey import Survey, survey
from soulchain.replica.replay import TABLE_PREFIX, Replay
from soulchain.store.records import CHANGED
from soulchain.wording import some_of

if TYPE_CHECKING:
    from soulchain.node.engine import Engine

DOCUMENTS_PER_STATUS = 1000

ERASING = "To erase from the soul and keep the files here, upgrade every device and run:"
_HOLDS_MORE = (
    'The soul holds files that this device leaves out: {names}. "soulchain ignored" says why. To take them here, list '
    f'them in {ALLOW_FILE}, or with "!" to decline them. Devices that sync them lose them if you erase them. '
    f"{ERASING} {{command}}"
)


class Ignoring:
    def __init__(self, engine: "Engine") -> None:
        self._engine = engine
        self.disk: Disk | None = None
        self._sign_tags = {engine.replica.keys.tag(path) for path in SIGNS}
        self._headless_rules: IgnoreRules | None = None
        self._checked_by: IgnoreRules | None = None
        self._unchecked: dict[bytes, None] = {}
        self._held: dict[bytes, str] = {}
        engine.followers.append(self._follow)

    @property
    def rules(self) -> IgnoreRules:
        engine = self._engine
        if engine.mirror and engine.mirror.is_running:
            return engine.mirror.rules
        if self._headless_rules is None:
            self._headless_rules = IgnoreRules(signs=signs_in_store(engine.notes, engine.replica.keys))
        return self._headless_rules

    def ignores(self, path: str) -> bool:
        return self.rules.reason(path) not in (None, Reason.UNDECIDED)

    def is_private(self, path: str) -> bool:
        return not path.startswith(TABLE_PREFIX) and self.rules.reason(path) in PRIVATE

    def survey(self) -> Survey:
        """Empty where there is no folder, or none that can be read."""
        with suppress(OSError, RefusedError):
            if self.disk:
                signs = signs_in_store(self._engine.notes, self._engine.replica.keys)
                return survey(self.disk, rules_of(self.disk, signs))
        return Survey()

    def held(self, documents_max: int | None = None) -> dict[str, Reason]:
        """The private files and folders in the soul or its history. Each call checks further documents."""
        if self._checked_by is not self.rules:
            self._start_checking()
        for tag in list(islice(self._unchecked, documents_max)):
            del self._unchecked[tag]
            if (
                (replay := self._engine.replica.open_tag(tag))
                and _names_a_file(replay)
                and self.is_private(replay.path)
            ):
                self._held[tag] = replay.path
        found = ((self.rules.outermost(path), self.rules.reason(path)) for path in sorted(self._held.values()))
        return {path: reason for path, reason in found if reason}

    def notices(self) -> Iterator[tuple[str, str]]:
        """A secret has a notice of its own, and all else shares one."""
        held = self.held(DOCUMENTS_PER_STATUS)
        for path in (path for path, reason in held.items() if reason is Reason.SECRET):
            yield path, f"This secret has synced before, so replace it. {ERASING} {erasing_command(path)}"
        if rest := [path for path in held if held[path] is not Reason.SECRET and not self.rules.is_declined(path)]:
            yield "", _HOLDS_MORE.format(names=some_of(rest), command=erasing_command(rest[0]))

    def _start_checking(self) -> None:
        """The likeliest come first: files that the folder once synced, and those that were never written to it."""
        engine, self._checked_by, self._held = self._engine, self.rules, {}
        synced = filter(self.is_private, engine.mirror.ledger.files if engine.mirror else ())
        tags = [*map(engine.replica.keys.tag, synced), *engine.store.marked(CHANGED), *engine.store.tags()]
        self._unchecked = dict.fromkeys(tags)

    def _follow(self, tags: list[bytes]) -> None:
        if self._checked_by:
            for tag in tags:
                self._held.pop(tag, None)
                self._unchecked[tag] = None
        if new_signs := self._sign_tags.intersection(tags):
            self._sign_tags -= new_signs
            self._headless_rules = None
            if self._engine.mirror:
                self._engine.mirror.hint(IGNORE_FILE)  # which has it find its rules anew


def erasing_command(path: str) -> str:
    return f"soulchain forget --path {shlex.quote(path)}"


def _names_a_file(replay: Replay) -> bool:
    """A forgotten file has lost its name, or is about to."""
    return any(change.body.path for change in replay.applied)
