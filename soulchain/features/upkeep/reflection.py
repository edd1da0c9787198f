"""What a model makes of the beliefs and core memories, as lines in projectSoul's files.

Each line says that it is a model's, and only the latest few stay. It cites an item of a hidden file, which lists all
that the model had read.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from datetime import date

import msgspec
from msgspec import Struct

from soulchain import layout
from soulchain.base import json_lines, provenance
from soulchain.base.text import decoded
from soulchain.features.upkeep import journal
from soulchain.features.upkeep.api import REFLECTIONS_PER_KIND_MAX, DraftKind, DraftLine, SourceText
from soulchain.features.upkeep.grounding import Grounding, Outdated
from soulchain.sync.files import Files

MATERIAL_MIN = 3
LINES_PER_FILE_MAX = 12
TEXT_BYTES_MAX = 280
GROUNDED_SHARE_MIN = 0.3
SOURCES_MIN: dict[DraftKind, int] = {"pattern": 2, "relationship": 1, "goal": 1, "connection": 2}

_MARK = "[from a model]"
_OURS = re.compile(rf"- (?P<day>\d{{4}}-\d\d-\d\d) {re.escape(_MARK)} (?P<text>.*) \^({provenance.ID.pattern})")
_FRONT_MATTER = "---\nsource: model\nconfidence: 0.5\n---\n"
_TITLES = {
    "en": {"pattern": "Patterns", "relationship": "Reflections", "goal": "Manifest", "connection": "Garden"},
    "de": {"pattern": "Muster", "relationship": "Reflexionen", "goal": "Manifest", "connection": "Garten"},
}


class ReflectionSources(Struct, frozen=True):
    id: str
    sources: list[str]


class Reflections:
    def __init__(self, files: Files, language: str, outdated: Outdated, is_guarded: Callable[[str], bool]) -> None:
        self._files, self._language, self._outdated = files, language, outdated
        self.path = layout.upkeep_path(language, "reflections")
        paths: dict[DraftKind, str] = {
            "pattern": layout.patterns_path(language),
            "relationship": layout.relationship_reflections_path(language),
            "goal": layout.self_path(language, "MANIFEST"),
            "connection": layout.self_path(language, "GARDEN"),
        }
        self._paths = {
            kind: path for kind, path in paths.items() if journal.is_open(files, path) and not is_guarded(path)
        }

    def add(self, new_id: str, day: date, drafts: Sequence[DraftLine], material: Sequence[SourceText]) -> None:
        """Those that keep to their sources, and are new. Lines with a fact that has changed go, as do the oldest."""
        grounding, cited = Grounding(self._language), set[str]()
        for kind, path in self._paths.items():
            own = [found for line in decoded(self._files.read(path)).split("\n") if (found := _OURS.fullmatch(line))]
            texts = (_sound_text(each, material, grounding) for each in drafts if each.kind == kind)
            known = {"", *(found["text"] for found in own)}
            new = [text for text in dict.fromkeys(texts) if text not in known][:REFLECTIONS_PER_KIND_MAX]
            kept = [found for found in own if not self._outdated.is_in(found["text"], _day_of(found, day))][
                len(new) - LINES_PER_FILE_MAX :
            ]
            spent = {found[0] for found in own if found not in kept}
            head = f"{_FRONT_MATTER * (kind == 'pattern')}# {_TITLES[self._language][kind]}\n\n"
            lines = [provenance.citing(f"- {day} {_MARK} {text}", new_id) for text in new]
            journal.revise(self._files, path, lines, spent.__contains__, head)
            cited.update(provenance.citations(decoded(self._files.read(path))))

        def is_spent(line: str) -> bool:
            return any(each.id not in cited for _, each in json_lines.numbered(line, ReflectionSources))

        reading = msgspec.json.encode(ReflectionSources(new_id, [each.id for each in material])).decode()
        journal.revise(self._files, self.path, [reading] if new_id in cited else [], is_spent)


def _day_of(line: re.Match[str], otherwise: date) -> date:
    with suppress(ValueError):
        return date.fromisoformat(line["day"])
    return otherwise


def _sound_text(draft: DraftLine, material: Sequence[SourceText], grounding: Grounding) -> str:
    """Empty if it has a fault."""
    text = " ".join(provenance.without_citations(f" {draft.text}").split()).replace("<!--", "<\\!--")
    cited = [each.text for each in material if each.id in draft.sources]
    is_formed = len(cited) >= SOURCES_MIN[draft.kind] and text.isprintable() and len(text.encode()) <= TEXT_BYTES_MAX
    return text if is_formed and not grounding.fault_of(text, cited, GROUNDED_SHARE_MIN) else ""
