"""Whether an exchange is worth keeping. Novelty, emotion or a goal can each carry it, but only if something is new."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from soulchain.features.memory.indexer import Indexer
from soulchain.features.memory.passages import Note, sentences
from soulchain.features.memory.search import Filter, search
from soulchain.features.memory.statements import StatementReader, is_personal, users_lines
from soulchain.features.memory.words import words
from soulchain_crdt.seed.reading import Entry, read_seed

KEPT_FROM = 0.5
NEW_TERMS_FOR_HALF = 4
EPISODES_COMPARED = 20

_GOAL_BLOCKS = ("KERN", "INTERESTS", "OPEN", "GROWTH", "DREAMS")
_GLAD = """love loved happy glad excited thrilled proud wonderful amazing delighted grateful relieved joy overjoyed
liebe glücklich froh stolz begeistert wunderbar dankbar erleichtert freue люблю рад рада счастлив счастлива"""
_PAINED = """hate sad angry furious afraid scared terrified worried anxious died grief hurt lonely awful terrible
devastated upset frustrated hasse traurig wütend angst besorgt gestorben einsam schrecklich verletzt грустно боюсь"""


@dataclass(frozen=True)
class Judgement:
    novelty: float
    valence: float
    arousal: float
    goals: float
    repeats: Note | None

    @property
    def emotion(self) -> float:
        return max(abs(self.valence), self.arousal)

    @property
    def significance(self) -> float:
        return 1 - (1 - self.novelty) * (1 - self.emotion) * (1 - self.goals) if self.novelty else 0.0


def judge(
    indexer: Indexer, folder: str, seed: str, user: str, agent: str, valence: float | None, arousal: float | None
) -> Judgement:
    reader = StatementReader(indexer.analyzer(folder))
    said, whole = reader.gist(user), reader.gist(user).terms | reader.gist(agent).terms
    new_terms, repeats = len(whole), None
    for found in search(indexer.index, user, EPISODES_COMPARED, Filter(tier="episodic", folder=folder)):
        lines = indexer.lines_of(found.note)
        new_terms = min(new_terms, len(whole - reader.gist("\n".join(lines)).terms))
        earlier = reader.gist("\n".join(users_lines(lines)))
        if repeats is None and said.terms <= earlier.terms and said.is_like(earlier):
            repeats = found.note
    if said.terms and not repeats:
        new_terms = max(new_terms, 1)  # it may differ by what it leaves out, such as a "not"
    blocks = read_seed(seed).blocks
    aims = reader.gist(" ".join(_texts(each for name in _GOAL_BLOCKS for each in blocks.get(name, ()))))
    glad, pained = (len(set(words(user)).intersection(feeling.split())) for feeling in (_GLAD, _PAINED))
    return Judgement(
        novelty=new_terms / (new_terms + NEW_TERMS_FOR_HALF),
        valence=_towards_one(glad) - _towards_one(pained) if valence is None else valence,
        arousal=_towards_one(glad + pained + ("!" in user) / 4) if arousal is None else arousal,
        goals=_towards_one(len(whole & aims.terms) + any(map(is_personal, sentences(user)))),
        repeats=repeats,
    )


def _towards_one(signs: float) -> float:
    return round(1 - float(0.5**signs), 2)


def _texts(entries: Iterable[Entry]) -> Iterator[str]:
    for each in entries:
        yield each.value
        yield from _texts(each.entries)
