"""What may have caused a fall, and how to undo only that. Going back to a whole snapshot would cost days of talk."""

from contextlib import suppress

from soulchain import layout
from soulchain.base.errors import UserError
from soulchain.base.jobs import Job
from soulchain.base.text import decoded
from soulchain.features.drift.ledger import RunLine, Track
from soulchain.features.drift.material import Material
from soulchain.features.drift.scoring import PartGrades
from soulchain.features.drift.suite import Suite, SuiteQuestion
from soulchain.features.drift.wording import holds
from soulchain.features.history.api import ListSnapshots, ReadAt
from soulchain.rpc.request import Requester
from soulchain.sync.catalog import Catalog
from soulchain.sync.files import Files
from soulchain_crdt import decode, encode, with_block_of

CHARACTER_BLOCKS = ("KERN", "SELF")

Plan = dict[str, bytes | None]
"""What each file is to hold. None deletes it."""


class Rollback:
    def __init__(self, files: Files, catalog: Catalog, material: Material, ask: Requester) -> None:
        self._files, self._catalog, self._material, self._ask = files, catalog, material, ask

    def plan(self, track: Track, model: str, suite: Suite, parts: list[PartGrades]) -> Job[Plan]:
        """Notes and core memories change all the time, so only their last step is suspected, if nothing else is."""
        if not (well := track.last_well):
            return {}
        plan: Plan = {}
        if any(each.has_fallen and each.part != "facts" for each in parts):
            plan = yield from self._changed(well, self._character_paths())
            if (old := plan.get(layout.SEED)) and (seed := self._files.read(layout.SEED)):
                plan[layout.SEED] = with_character_of(seed, old)
            if not (plan := self._effective(plan)) and model == well.model:
                listings = yield from self._catalog.listings()
                core = [each.path for each in listings if layout.tier_folder_of(each.path) == "core"]
                notes = [layout.SEED, *self._material.note_paths(), *core]
                plan = yield from self._changed(track.last_passed or well, notes)
        for each in parts:
            missed = [key for key, marks in each.grades.items() if each.part == "facts" and "0" in marks]
            for fact in filter(lambda it: it.path, map(suite.questions.__getitem__, missed if each.has_fallen else ())):
                for path, old in (yield from self._changed(well, [fact.path])).items():
                    plan[path] = _with_fact(plan.get(path, self._files.read(path)), old, fact)
        return self._effective(plan)

    def _character_paths(self) -> list[str]:
        """With those that have gone, since that may be what took the others out of the prompt."""
        tops, names = ("", layout.FIRST_WORKSPACE), (layout.IDENTITY, layout.SOUL)
        gone = [top + name for top in tops for name in names if not self._material.text_at(top + name)]
        return [*layout.AXIOM_PATHS, *self._material.persona_paths(), *gone, *layout.PERSONALITY_PATHS.values()]

    def _changed(self, well: RunLine, paths: list[str]) -> Job[Plan]:
        """These files as they were, where that is known and differs."""
        is_kept = well.snapshot in [each.id for each in (yield from self._ask(ListSnapshots()))]
        moments = [(None, well.snapshot)] * is_kept + [(well.time.isoformat(), None)]
        plan: Plan = {}
        for path in paths:
            for at, snapshot in moments:
                with suppress(UserError):  # skipped here, or history does not reach that far
                    plan |= self._effective({path: (yield from self._ask(ReadAt(path, at, snapshot)))})
                    break
        return plan

    def _effective(self, plan: Plan) -> Plan:
        return {path: content for path, content in plan.items() if content != self._files.read(path)}


def with_character_of(seed: bytes, other: bytes) -> bytes:
    for name in CHARACTER_BLOCKS:
        seed = with_block_of(seed, other, name)
    return seed


def _with_fact(now: bytes | None, old: bytes | None, fact: SuiteQuestion) -> bytes | None:
    """A file that is still there gets the line back, and keeps all that it has gained."""
    if not now or not old:
        return now or old
    if not (found := decode(now)):
        return now
    text, style = found
    lines = [line for line in decoded(old).splitlines() if holds(line, fact.basis or fact.expect)]
    if not lines or holds(text, fact.basis or fact.expect):
        return now
    return encode("\n".join([text.removesuffix("\n"), *lines, ""]), style)
