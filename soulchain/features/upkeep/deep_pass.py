"""A model's own wording of `@STATE` and `@MEM`. It is kept in a file, from which the fast pass puts it into the seed.

So it can reach no other block and no handwritten line, and can lose no memory: it only rewords what files hold.
"""

import re
from collections.abc import Sequence, Set
from datetime import date

import msgspec
from msgspec import Struct

from soulchain import layout
from soulchain.base import json_lines, provenance
from soulchain.base.errors import UserError
from soulchain.features.memory.masking import mask
from soulchain.features.upkeep import journal
from soulchain.features.upkeep.api import MEMORY_LINES_MAX, STATE_LINES_MAX, DraftLine, SourceText
from soulchain.features.upkeep.grounding import Grounding, Outdated
from soulchain.features.upkeep.seed_text import LABEL_BYTES_MAX, TEXT_BYTES_MAX
from soulchain.sync.files import Files

MOOD_WORDS_MAX = 3
GROUNDED_SHARES_MIN = {"state": 0.4, "memory": 0.6}

_TOPIC = re.compile(r"\w+([ -]\w+)?")
_MOOD = ("mood", "stimmung")


class RewrittenLine(Struct, frozen=True):
    day: date
    topic: str
    text: str
    rests_on: list[str]


class Rewrite(Struct, frozen=True):
    id: str
    number: int
    """Above that of any that its device had seen."""
    sources: list[str]
    state: list[RewrittenLine]
    memories: list[RewrittenLine]


class Rewrites:
    def __init__(self, files: Files, language: str) -> None:
        self._files, self._language = files, language
        self.path = layout.upkeep_path(language, "seed")

    def latest(self) -> Rewrite | None:
        content = self._files.read(self.path) if journal.is_open(self._files, self.path) else None
        found = (each for each in json_lines.items(content, Rewrite) if provenance.is_id(each.id))
        return max(found, key=lambda each: (each.number, each.id), default=None)

    def holding(self, current: Set[str], outdated: Outdated) -> Rewrite | None:
        """The latest, with those of its lines whose sources are all current."""

        def still(lines: list[RewrittenLine]) -> list[RewrittenLine]:
            return [x for x in lines if current >= set(x.rests_on) and not outdated.is_in(x.text, x.day)]

        latest = self.latest()
        return latest and msgspec.structs.replace(latest, state=still(latest.state), memories=still(latest.memories))

    def checked(self, new_id: str, drafts: Sequence[DraftLine], material: Sequence[SourceText]) -> Rewrite:
        """Raises `UserError` with the first fault."""
        grounding, by_id = Grounding(self._language), {each.id: each for each in material}
        lines: dict[str, list[RewrittenLine]] = {"state": [], "memory": []}
        if not drafts:
            raise UserError("The rewrite has no line, so it is rejected. Give a state or a memory.")
        for draft in drafts:
            text, cited = " ".join(draft.text.split()), [by_id[each] for each in draft.sources if each in by_id]
            if fault := _fault_of(draft, text, cited, grounding):
                raise UserError(
                    f"The rewrite is rejected, since the line {text!r:.80} {fault}. Mend it, and try again."
                )
            day = max(each.day for each in cited)
            lines[draft.kind].append(RewrittenLine(day, draft.topic, text, [each.id for each in cited]))
        if len(lines["state"]) > STATE_LINES_MAX or len(lines["memory"]) > MEMORY_LINES_MAX:
            most = f"{STATE_LINES_MAX} lines of state and {MEMORY_LINES_MAX} memories"
            raise UserError(f"The rewrite is too long, so it is rejected. Give at most {most}.")
        number = latest.number + 1 if (latest := self.latest()) else 1
        return Rewrite(new_id, number, list(by_id), lines["state"], lines["memory"])

    def keep(self, rewrite: Rewrite) -> None:
        line = msgspec.json.encode(rewrite).decode()
        journal.revise(self._files, self.path, [line], lambda old: any(json_lines.numbered(old, Rewrite)))


def _fault_of(draft: DraftLine, text: str, cited: Sequence[SourceText], grounding: Grounding) -> str:
    if draft.kind not in GROUNDED_SHARES_MIN:
        return "is for neither @STATE nor @MEM"
    if not cited or len(cited) < len(draft.sources):
        return "must cite sources, and only from the material"
    if not _TOPIC.fullmatch(draft.topic) or len(draft.topic.encode()) > LABEL_BYTES_MAX:
        return "needs a topic of a word or two"
    if len(text.encode()) > TEXT_BYTES_MAX or not text.isprintable():
        return f"must be plain text of at most {TEXT_BYTES_MAX} bytes"
    if mask(text).text != text:
        return "holds a secret"
    is_mood = draft.kind == "state" and draft.topic.lower() in _MOOD and len(text.split()) <= MOOD_WORDS_MAX
    return grounding.fault_of(text, [each.text for each in cited], 0 if is_mood else GROUNDED_SHARES_MIN[draft.kind])
