"""Writing a memory without making a copy of one that is there."""

from dataclasses import replace

from soulchain.base.errors import UserError
from soulchain.features.memory import entry, filing
from soulchain.features.memory.api import Hit, Remembrance
from soulchain.features.memory.entry import Memory
from soulchain.features.memory.indexer import Indexer
from soulchain.features.memory.later import LaterStatements, Statement
from soulchain.features.memory.masking import mask
from soulchain.features.memory.recalling import Recalled, hit_of
from soulchain.features.memory.search import Filter, search
from soulchain.features.memory.statements import wording
from soulchain.layout import TIERS
from soulchain.sync.files import Files
from soulchain.sync.replica.replica import Replica

COMPARED_MAX = 50
SIMILAR_MAX = 5
SIMILAR_FROM = 1 / 3

_TRUST = {"web": 0, "model": 0, "tool": 1, "user": 2}


class Rememberer:
    """The index must be up to date."""

    def __init__(self, replica: Replica, files: Files, indexer: Indexer) -> None:
        self._replica = replica
        self._files = files
        self._indexer = indexer

    def remember(self, folder: str, memory: Memory, supersedes: str | None) -> Remembrance:
        if supersedes is not None:
            self._check_standing(memory, supersedes)
        text, masked = mask(memory.text)
        memory, later = replace(memory, text=text), LaterStatements(self._indexer)
        near = [each for each in self._near(folder, memory, later) if each.note.path != supersedes]
        twin, old = self._twin(memory, near)
        is_new = not (twin and old) or _adds_to(old, memory) or bool(later.of(twin))
        replaced = [supersedes] if supersedes is not None else []
        if is_new and twin and old and _TRUST[memory.source] >= _TRUST[old.source]:
            replaced.append(twin.note.path)
            memory = replace(memory, importance=max(memory.importance, old.importance), extra=old.extra)
        with self._replica.database.transaction():
            for path in replaced:
                filing.archive(self._files, path)
            if is_new or not twin:
                memory = replace(memory, supersedes=replaced[0].rpartition("/")[2] if replaced else "")
                path = filing.keep(self._files, self._replica.world, folder, memory)
            else:
                path = twin.note.path
        others = [each for each in near if each.note.path not in (path, *replaced)]
        return Remembrance(path, is_new, self._similar(folder, text, others, later), masked)

    def _check_standing(self, memory: Memory, path: str) -> None:
        """A page that an agent has read must not be able to put away what the user said."""
        old = entry.parse(filing.current(self._files, path), path)
        if _TRUST[memory.source] < _TRUST[old.source]:
            raise UserError(
                f"{path} has the source {old.source}, so a memory with the source {memory.source} cannot supersede it. "
                "Remember it without supersedes to keep both. Give the source user only if the user said it."
            )

    def _near(self, folder: str, memory: Memory, later: LaterStatements) -> list[Statement]:
        """Lines of memory files, since only those can be superseded. A crowd in one tier hides none of another."""
        query = f"{memory.text[:2000]} {' '.join(later.topic_of(folder, memory.text))}"
        searches = [(memory.text, memory.tier), *((query, tier) for tier in TIERS)]
        found = (
            Statement(note, passage)
            for words, tier in searches
            for _, note, passage in search(self._indexer.index, words, COMPARED_MAX, Filter(tier=tier, folder=folder))
        )
        return list(dict.fromkeys(found))

    def _twin(self, memory: Memory, near: list[Statement]) -> tuple[Statement, Memory] | tuple[None, None]:
        """The newest memory of the same tier that says the same. A thing that happens twice is two episodes."""
        said, day = wording(memory.text), (memory.event or filing.now(self._replica.world).astimezone()).date()
        for each in sorted(near, key=lambda each: each.order, reverse=True):
            is_of_a_day = memory.event is not None or memory.tier == "episodic"
            if (
                each.note.tier == memory.tier
                and set(wording(each.text)) <= set(said)
                and (not is_of_a_day or each.note.day == day)
            ):
                old = entry.parse(self._files.read(each.note.path) or b"", each.note.path)
                if wording(old.text) == said:
                    return each, old
        return None, None

    def _similar(self, folder: str, text: str, near: list[Statement], later: LaterStatements) -> list[Hit]:
        analyzer, topic = self._indexer.analyzer(folder), later.topic_of(folder, text)
        own, best = analyzer.content_terms(text), dict[str, Recalled]()
        for each in near:
            theirs = analyzer.content_terms(each.text)
            likeness = 2 * len(own & theirs) / (len(own) + len(theirs) or 1) + SIMILAR_FROM * bool(topic & theirs)
            if likeness >= SIMILAR_FROM and later.is_telling(each):
                best.setdefault(each.note.path, Recalled(likeness, each, []))
        ranked = sorted(best.values(), key=lambda each: (each.score, each.statement.order), reverse=True)
        return [hit_of(self._indexer, each) for each in ranked[:SIMILAR_MAX]]


def _adds_to(old: Memory, new: Memory) -> bool:
    """Whether saying it again tells more: a better source, more weight, or another certainty from as good a one."""
    trust = _TRUST[new.source] - _TRUST[old.source]
    weighs_more = new.importance > old.importance or new.arousal > old.arousal or abs(new.valence) > abs(old.valence)
    return trust > 0 or (trust == 0 and (weighs_more or new.confidence != old.confidence))
