"""How readily a memory comes to mind, whatever is asked. It moves a score by little, so that relevance leads."""

from soulchain.base.signals import Signal
from soulchain.features.memory.indexer import Indexer
from soulchain.features.memory.passages import DAY_S, Note
from soulchain.features.memory.tables import Tally, View, facts_by_episode
from soulchain.sync.replica.replica import Replica

DECAY = 0.5  # ACT-R's d
FADED_DECAY = 1.0
FADED_SHARE = 0.5
ACTIVATION_WEIGHT = 0.2
EMOTION_WEIGHT = 0.1
IMPORTANCE_WEIGHT = 0.02  # for each point
DOUBT_WEIGHT = 0.3

USE_WRITE_PAUSE_S = 300.0
SAME_USE_S = 3600.0


class Activation:
    def __init__(self, replica: Replica, changes: Signal[list[bytes]], indexer: Indexer) -> None:
        self._indexer = indexer
        self.uses = Tally(replica, changes, "/uses", USE_WRITE_PAUSE_S)
        self.repeats = Tally(replica, changes, "/repeats", 0)
        self.consolidated = View(replica, changes, "/consolidated", facts_by_episode)

    def use(self, notes: list[Note]) -> None:
        self.uses.add([note.key for note in notes if note.tier], unless_within_s=SAME_USE_S)

    def weight(self, note: Note, now_s: float, *, with_uses: bool = True) -> float:
        strength = self._strength(note, now_s, with_uses=with_uses)
        activation = strength / (1 + strength)  # the logistic of ACT-R's base level, which is ln(strength)
        bonus = (
            ACTIVATION_WEIGHT * activation + EMOTION_WEIGHT * note.emotion + IMPORTANCE_WEIGHT * (note.importance - 5)
        )
        return (1 + bonus) * (1 - DOUBT_WEIGHT * (1 - note.confidence))

    def lift_by_use(self, note: Note, now_s: float) -> float:
        return self.weight(note, now_s) / self.weight(note, now_s, with_uses=False)

    def last_use_s(self, note: Note) -> float:
        counts = (*self.uses.of(note.key).values(), *self.repeats.of(note.key).values())
        return max([note.recorded_s, *(count.last_s for count in counts)])

    def is_fading(self, note: Note) -> bool:
        """Whether a fact that was drawn from this episode has been approved."""
        facts = self.consolidated.get().get(note.key, {})
        return any(map(self._indexer.has_fact, facts.values()))

    def _strength(self, note: Note, now_s: float, *, with_uses: bool) -> float:
        """Each use leaves a trace that decays. Of those before a device's last, only the span is known."""
        is_fading = note.tier == "episodic" and self.is_fading(note)
        traces = [(1, note.time_s)]
        for count in self.uses.of(note.key).values() if with_uses else ():
            traces += [(1, count.last_s), (max(count.times - 1, 0), (count.first_s + count.last_s) / 2)]
        decay, share = (FADED_DECAY, FADED_SHARE) if is_fading else (DECAY, 1.0)
        return share * sum(times * float((1 + max(now_s - then_s, 0) / DAY_S) ** -decay) for times, then_s in traces)
