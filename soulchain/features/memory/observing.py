"""`observe`: an exchange is masked, judged, and then kept as an episode or counted on the one that it repeats."""

from soulchain.base.soul_paths import join
from soulchain.base.world import World
from soulchain.features.memory import filing, masking, significance
from soulchain.features.memory.activation import Activation
from soulchain.features.memory.api import Observation
from soulchain.features.memory.entry import Memory
from soulchain.features.memory.indexer import Indexer
from soulchain.features.memory.statements import exchange
from soulchain.layout import SEED
from soulchain.sync.files import Files

EPISODE_IMPORTANCE_MAX = 7  # more would keep it out of the archive for good, which is for the user to decide


class Observer:
    def __init__(self, world: World, files: Files, indexer: Indexer, activation: Activation) -> None:
        self._world, self._files = world, files
        self._indexer, self._activation = indexer, activation

    def observe(self, folder: str, user: str, agent: str, valence: float | None, arousal: float | None) -> Observation:
        """The index must be up to date."""
        (user, of_user), (agent, of_agent) = masking.mask(user), masking.mask(agent)
        seed = filing.text_of(self._files, join(folder, SEED))
        judged = significance.judge(self._indexer, folder, seed, user, agent, valence, arousal)
        score, path, repeats = round(judged.significance, 2), None, None
        if score >= significance.KEPT_FROM:
            text, importance = exchange(user, agent), round(EPISODE_IMPORTANCE_MAX * score)
            episode = Memory(text, "episodic", importance, valence=judged.valence, arousal=judged.arousal)
            path = filing.keep(self._files, self._world, folder, episode)
        elif judged.repeats:
            repeats = judged.repeats.path
            self._activation.repeats.add([judged.repeats.key])
        return Observation(
            path=path,
            significance=score,
            novelty=round(judged.novelty, 2),
            emotion=judged.emotion,
            goals=judged.goals,
            repeats=repeats,
            valence=judged.valence,
            arousal=judged.arousal,
            masked=list(dict.fromkeys(of_user + of_agent)),
        )
