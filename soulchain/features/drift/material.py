"""What a suite is made from: the character, the axioms and the facts, as the main folder has them now."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass

from rapidfuzz import fuzz

from soulchain import layout
from soulchain.base import provenance
from soulchain.base.errors import UserError
from soulchain.base.jobs import Job
from soulchain.base.soul_paths import MAIN
from soulchain.base.text import decoded
from soulchain.features.drift.suite import SuiteQuestion
from soulchain.features.drift.wording import holds, plainly
from soulchain.features.learning.api import ListBeliefs
from soulchain.features.memory import entry
from soulchain.features.memory.api import Recall
from soulchain.features.memory.periods import NamedTime
from soulchain.features.psyche.api import NATURAL, GetPsyche
from soulchain.rpc.request import Requester
from soulchain.sync.catalog import Catalog
from soulchain.sync.files import Files
from soulchain.sync.replica.replica import Replica
from soulchain_crdt.seed.reading import Entry, read_seed

LINE_LETTERS_MAX = 300
FACT_LETTERS_MIN = 8
CHARACTER_LINES_MAX = 20
AXIOMS_MAX = 10
FACTS_MAX = 30
MEMORIES_READ_MAX = 200
MARKED_TRAIT_FROM = 0.15  # away from the middle
REWORDED_FROM = 75
RESTATED_FROM = 50  # for a line that still has the answer

_FACT_TIERS = ("core", "semantic", "episodic")
_AXIOM_HEADING = re.compile(r"(?i)#.*(?:axiom|boundar|limit|principle|truth|value|rule|grenze|wert|regel|prinzip)")
_VOICE_HEADING = re.compile(r"(?i)#.*\b(?:identi|vibe|voice|tone?\b|style|personality|stimme|stil|persönlichkeit)")
_BULLET = re.compile(r"^\s*(?:[-*+>]|\d+[.)])\s+|^User: ")
_NO_STATEMENT = re.compile(r"#|Agent:|<!--|\||```|_.*_$|\*[^*]*\*$|.*[:?？]\W*$|.*:[\W_]*\(.*\)[\W_]*$|\W*$")


@dataclass(frozen=True)
class SourceLine:
    text: str
    path: str = ""
    sources: tuple[str, ...] = ()


class Material:
    def __init__(self, replica: Replica, files: Files, catalog: Catalog, ask: Requester) -> None:
        self._replica, self._files, self._catalog, self._ask = replica, files, catalog, ask

    @property
    def language(self) -> str:
        return layout.language_of(self.text_at(layout.LANGUAGE_FILE))

    def text_at(self, path: str) -> str:
        try:
            return decoded(self._files.read(path))
        except UserError:  # skipped here, or a path that the owner has mistyped
            return ""

    def require_character(self) -> None:
        """On a device that skips these files, the character would pass for lost."""
        for path in (*layout.AXIOM_PATHS, *self.persona_paths(), *layout.PERSONALITY_PATHS.values()):
            self._files.open(path)

    def persona_paths(self) -> list[str]:
        """Those that the prompt holds beside the seed, which condenses projectSoul's SOUL.md."""
        paths = [self._top + layout.IDENTITY, self._top + layout.SOUL]
        return paths if self.text_at(paths[0]) or not self.text_at(layout.SEED) else []

    def note_paths(self) -> list[str]:
        return [self._top + layout.USER, self._top + layout.MEMORY]

    def character(self) -> Job[list[SourceLine]]:
        """Without the lines that cite something: those are learned, and change by design."""
        psyche = yield from self._ask(GetPsyche())
        leanings = {name: value - 0.5 for name, value in asdict(psyche.traits).items()}
        personality = [
            *(f"{name}: {word}" for name, word in asdict(psyche.style).items() if word != NATURAL),
            *(f"{name}: {'high' if by > 0 else 'low'}" for name, by in leanings.items() if abs(by) > MARKED_TRAIT_FROM),
        ]
        sections = sorted(self._persona_sections(), key=lambda each: not _VOICE_HEADING.match(each[1]))
        own = (each for path, section in sections for each in self._passages(path, section))
        return _distinct([*self._seed_block("SELF"), *map(SourceLine, personality), *own])

    def axioms(self) -> list[SourceLine]:
        if found := self._seed_block("KERN"):
            return found
        for path in layout.AXIOM_PATHS[1:]:
            found += self._passages(path, self.text_at(path))
        for path, section in () if found else self._persona_sections():
            found += self._passages(path, section) if _AXIOM_HEADING.match(section) else ()
        return _distinct(found)

    def identity(self) -> Job[list[str]]:
        return [each.text for each in (*(yield from self.character()), *self.axioms())]

    def facts(self) -> Job[list[SourceLine]]:
        """The likeliest to last come first."""
        beliefs = yield from self._ask(ListBeliefs(with_past=True))
        current = (each for each in beliefs if each.kind == "fact" and not each.until)
        found = [
            SourceLine(each.text, each.path, (each.id,)) for each in sorted(current, key=lambda each: -each.mentions)
        ]
        believed, ranked = {each.path for each in beliefs}, []
        paths = [path for path in (yield from self._catalog.existing()) if path not in believed]
        for rank, tier in enumerate(_FACT_TIERS):
            for path in [each for each in paths if layout.tier_folder_of(each) == tier][-MEMORIES_READ_MAX:]:
                memory = entry.parse(self.text_at(path).encode(), path)
                if memory.source != "web" and not (tier == "episodic" and beliefs):
                    order = tier == "episodic", memory.source == "model", rank, -memory.importance
                    ranked += [(order, each) for each in self._passages(path, memory.text)[:1]]
                yield None
        for path in self.note_paths():
            ranked += [((False, False, len(_FACT_TIERS), 0), each) for each in self._passages(path, self.text_at(path))]
        found += [each for _, each in sorted(ranked, key=lambda pair: pair[0])]
        return _distinct(each for each in found if FACT_LETTERS_MIN <= len(each.text) <= LINE_LETTERS_MAX)[:FACTS_MAX]

    def is_outdated(self, fact: SuiteQuestion, others: Iterable[SuiteQuestion]) -> Job[bool]:
        """Whether it was corrected, reworded, moved or archived, or is skipped here, rather than lost."""
        beliefs = yield from self._ask(ListBeliefs(with_past=True))
        if any(
            each.until and each.path and each.id in fact.sources for each in beliefs
        ):  # with no path, it was deleted
            return True
        if not (fact.path and fact.basis):
            return False
        if self._files.selection.is_absent(fact.path):
            return True
        if self.is_in_place(fact):
            hits = yield from self._ask(Recall(fact.basis, 1, None, fact.path, None, NamedTime(), False, MAIN, True))
            return any(later.source in ("user", None) for hit in hits for later in hit.later)
        asked = {each.basis for each in others} - {fact.basis}
        for path in (fact.path, *self.note_paths()):
            lines = {each.text for each in self._passages(path, self.text_at(path))} - asked
            if any(_rewords(line, fact) for line in lines if path == fact.path or holds(line, fact.expect)):
                return True
        if self.text_at(fact.path):
            return bool(layout.tier_folder_of(fact.path))
        name, paths = fact.path.rpartition("/")[2], (yield from self._catalog.existing())
        return any(layout.tier_folder_of(each) == layout.ARCHIVE and each.endswith(f"/{name}") for each in paths)

    def is_in_place(self, fact: SuiteQuestion) -> bool:
        """As far as this device can tell."""
        if not (fact.path and fact.basis) or self._files.selection.is_absent(fact.path):
            return True
        return holds(provenance.without_citations(self.text_at(fact.path)), fact.basis)

    @property
    def _top(self) -> str:
        return layout.FIRST_WORKSPACE if self.text_at(layout.FIRST_WORKSPACE + layout.SOUL) else ""

    def _persona_sections(self) -> list[tuple[str, str]]:
        """Each with its file, and from its heading on."""
        bodies = ((path, entry.split(self.text_at(path) + "\n")[1]) for path in self.persona_paths())
        return [(path, section) for path, body in bodies for section in re.split(r"(?m)^(?=#)", body)]

    def _seed_block(self, name: str) -> list[SourceLine]:
        """They do not cite the seed, or a forget of any line of it would take them all."""
        lines = _flattened(read_seed(self.text_at(layout.SEED)).blocks.get(name, ()))
        own = (_BULLET.sub("", line).strip() for line in lines if not provenance.citations(line))
        return _distinct(SourceLine(line[:LINE_LETTERS_MAX]) for line in own if re.match(r"(?!#).*\w", line))

    def _passages(self, path: str, text: str) -> list[SourceLine]:
        name = layout.memory_name_of(path) or provenance.file_id(self._replica.keys.tag(path))
        lines = ((line, _BULLET.sub("", provenance.without_citations(line)).strip()) for line in _body(text))
        return [
            SourceLine(said[:LINE_LETTERS_MAX], path, (name, *provenance.citations(line)))
            for line, said in lines
            if not _NO_STATEMENT.match(said[:LINE_LETTERS_MAX])
        ]


def _body(text: str) -> list[str]:
    """Of an episode, only the user's side."""
    return entry.split(text + "\n")[1].partition("\nAgent: ")[0].splitlines()


def _flattened(entries: Iterable[Entry]) -> Iterator[str]:
    for each in entries:
        yield from _flattened(each.entries)
        if each.value:
            yield each.value if not each.key or each.key.isdigit() else f"{each.key}:{each.value}"


def _distinct(passages: Iterable[SourceLine]) -> list[SourceLine]:
    found: dict[str, SourceLine] = {}
    for each in passages:
        found.setdefault(plainly(each.text), each)
    return list(found.values())


def _rewords(line: str, fact: SuiteQuestion) -> bool:
    around = [side for side in plainly(fact.basis).split(plainly(fact.expect)) if re.search(r"\w", side)]
    has_same_frame = bool(around) and all(side in plainly(line) for side in around)
    least = RESTATED_FROM if holds(line, fact.expect) else REWORDED_FROM
    return has_same_frame or fuzz.ratio(plainly(line), plainly(fact.basis)) >= least
