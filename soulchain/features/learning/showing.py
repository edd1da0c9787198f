"""Making the soul's files show what is believed: a memory for each belief, and lines in the graph and the soul's files.

Each is written once, when its belief is new, and then follows its end and its memory's words. What is deleted stays so.
"""

import re
from contextlib import suppress
from dataclasses import replace

from soulchain import layout
from soulchain.base import provenance
from soulchain.base.errors import UserError
from soulchain.base.soul_paths import MAIN
from soulchain.base.text import decoded
from soulchain.features.graph.api import Entity, Relation
from soulchain.features.graph.file import GraphFile
from soulchain.features.graph.service import edit_graph
from soulchain.features.learning.beliefs import Tenet
from soulchain.features.learning.journal import Closure, Merged, Told
from soulchain.features.learning.knowledge import Knowledge
from soulchain.features.memory import entry, filing
from soulchain.sync.files import Files

OWNER = "user"
"""In the graph, as the MCP memory server's own examples would have it."""
IMPORTANCE = {"fact": 7, "interest": 6, "problem": 6, "question": 5, "feeling": 5}

_SPAN = re.compile(r" \((?:since |seit )?\d{4}-\d\d-\d\d(?: (?:to|bis) \d{4}-\d\d-\d\d)?\) \^([0-9a-f]{12})\b")
_WORDS = {
    "en": {"since": "since", "to": "to", "relation": "is {} of", "interest": "is interested in"},
    "de": {"since": "seit", "to": "bis", "relation": "ist {} von", "interest": "interessiert sich für"},
}


class Showing:
    """Use it inside one transaction."""

    def __init__(self, files: Files, knowledge: Knowledge, pages: list[str]) -> None:
        """`pages` are the files of people and of interests that exist."""
        self._files, self._knowledge, self._pages = files, knowledge, pages
        self._language = filing.language(files, MAIN)
        self._held = {each.id: held for held in knowledge.held for each in held.mentions}

    def bring_up_to_date(self) -> list[Closure | Merged]:
        """Gives the lines that the journal must get with it."""
        knowledge, lines, new = self._knowledge, list[Closure | Merged](), list[Tenet]()
        for held in knowledge.held:
            memory = knowledge.memories.get(name := held.first.id)
            if (memory is None or (memory.text is None and name in knowledge.merged)) and self._write_memory(held):
                new.append(held)
            elif held.end and memory and memory.is_current:
                filing.archive(self._files, memory.path)
            lines += [held.end] if held.end and held.end.sources and held.end.belief not in knowledge.ended else []
            for copy in (each.id for each in held.mentions[1:]):
                if (memory := knowledge.memories.get(copy)) and memory.is_current:
                    self._files.write(memory.path, None)
                    lines.append(Merged(copy))
        shown = [each for each in new if self._span(each)]
        self._update_pages(shown)
        with suppress(UserError):  # the graph is skipped here, ignored or no text
            edit_graph(self._files, MAIN, lambda file: self._update_graph(file, shown))
        return lines

    def _write_memory(self, held: Tenet) -> bool:
        told, path = held.first, self._memory_path(held.first)
        if self._files.open(path).version and told.id not in self._knowledge.merged:
            return False  # the file was forgotten, and its line is about to be
        memory = entry.Memory(
            text=told.text,
            tier=layout.tier_folder_of(path),
            importance=IMPORTANCE[told.kind],
            event=told.time,
            supersedes=self._memory_path(held.replaces.first).rpartition("/")[2] if held.replaces else "",
            extra={"sources": f"[{', '.join(told.sources)}]"},
        )
        content = entry.render(memory)
        self._files.write(filing.place_in_archive(self._files, path, content) if held.end else path, content)
        return True

    def _memory_path(self, told: Told) -> str:
        tier = "emotional" if told.kind == "feeling" else "semantic"
        return layout.memory_path(tier, self._language, told.time.date(), bytes.fromhex(told.id))

    def _update_pages(self, new: list[Tenet]) -> None:
        additions: dict[str, list[str]] = {path: [] for path in self._pages}
        for held in new:
            if layout.shows_beliefs(path := self._page_of(held.first)):  # anyone can write a name into the journal
                same = next((each for each in additions if each.casefold() == path.casefold()), path)
                additions.setdefault(same, []).append(f"- {self._line(held, held.first.text)}")
        for path, lines in additions.items():
            with suppress(UserError):  # skipped here, ignored, or a name such as "Aux" that Windows forbids
                self._update_page(path, lines)

    def _page_of(self, told: Told) -> str:
        if told.about:
            return layout.person_path(self._language, told.about)
        return layout.self_path(self._language, "INTERESTS") if told.kind == "interest" else ""

    def _update_page(self, path: str, added: list[str]) -> None:
        content = self._files.read(path) or b""
        if content.strip() and not decoded(content):
            return
        old = decoded(content).removesuffix("\n").split("\n") if content else []
        if (lines := self._updated([*old, *added])) != old:
            newline = "\r\n" if b"\r\n" in content else "\n"
            # With no line left, nothing but the file's name would tell of the person.
            self._files.write(path, "".join(line + newline for line in lines).encode() or None)

    def _update_graph(self, file: GraphFile, new: list[Tenet]) -> None:
        for held in new:
            self._add_to_graph(file, held)
        graph = file.graph()
        for entity in graph.entities:
            if (observations := self._updated(entity.observations)) != entity.observations:
                file.delete_observations(entity.name, set(entity.observations) - set(observations))
                file.add_observations(entity.name, observations)
        for relation in graph.relations:
            if (kinds := self._updated([relation.type], is_relation=True)) != [relation.type]:
                file.delete_relations([relation])
                file.add_relations([replace(relation, type=kind) for kind in kinds])
        file.delete_relations(self._said_before(file.graph().relations))
        graph = file.graph()
        bare = (each.name for each in graph.entities if each.type == layout.PERSON_TYPE and not each.observations)
        file.delete_entities([name for name in bare if not graph.select([name]).relations])

    def _add_to_graph(self, file: GraphFile, held: Tenet) -> None:
        told, words = held.first, _WORDS[self._language]
        if not (told.about or told.kind == "interest"):
            return
        spelled = file.graph().spelled
        who = spelled(told.about or OWNER)
        if told.about:
            file.add_entities([Entity(who, layout.PERSON_TYPE)])
            file.add_observations(who, [self._line(held, told.text)])
        if told.relation:
            kind = self._line(held, words["relation"].format(told.relation))
            file.add_relations([Relation(who, kind, spelled(OWNER))])
        elif told.kind == "interest" and told.topic:
            file.add_relations([Relation(who, self._line(held, words["interest"]), spelled(told.topic))])

    def _said_before(self, relations: list[Relation]) -> list[Relation]:
        """Those of ours that an earlier belief has stated too, and that still hold."""
        alike: dict[Relation, list[tuple[int, str, Relation]]] = {}
        for each in relations:
            held = (found := _SPAN.search(each.type)) and self._held.get(found[1])
            if found and held and not _end_of(held, is_relation=True):
                plain = replace(each, type=each.type[: found.start()])
                alike.setdefault(plain, []).append((held.first.order, each.type, each))
        return [each for some in alike.values() for *_, each in sorted(some, key=lambda each: each[:2])[1:]]

    def _updated(self, lines: list[str], *, is_relation: bool = False) -> list[str]:
        """Each of our lines once, with the time for which it holds. All others stay as they are."""
        kept, seen = [], set()
        for line in lines:
            if not (found := _SPAN.search(line)) or not (held := self._held.get(found[1])):
                kept.append(line)
            elif found[1] == held.first.id and (span := self._span(held, is_relation=is_relation)):
                start, text = line[: found.start()], self._knowledge.text_of(held)
                if text != held.first.text and not is_relation:  # the owner has reworded its memory
                    start = "- " * start.startswith("- ") + _one_line(text)
                line = start + span + line[found.end() :]
                kept += [line] * (line not in seen)
                seen.add(line)
        return kept

    def _line(self, held: Tenet, text: str) -> str:
        return _one_line(text) + self._span(held)

    def _span(self, held: Tenet, *, is_relation: bool = False) -> str:
        """Empty for a belief that was withdrawn, since it may never have held."""
        words, since, end = _WORDS[self._language], held.first.time.date(), _end_of(held, is_relation=is_relation)
        if end and end.ending == "withdrawn":
            return ""
        time = f"{since} {words['to']} {end.time.date()}" if end else f"{words['since']} {since}"
        return f" ({time}) ^{held.first.id}"


def _one_line(text: str) -> str:
    return provenance.without_citations(" ".join(text.split()))


def _end_of(held: Tenet, *, is_relation: bool) -> Closure | None:
    return held.relation_end if is_relation and held.first.relation else held.end
