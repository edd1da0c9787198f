"""`observe`: an exchange is masked, judged, and then kept as an episode or counted on the one that it repeats."""

from collections.abc import Callable

from soulchain.base.provenance import is_id
from soulchain.base.soul_paths import join
from soulchain.features.memory import filing, masking, significance, timers
from soulchain.features.memory.activation import Activation
from soulchain.features.memory.api import Observation
from soulchain.features.memory.entry import Memory
from soulchain.features.memory.feeling import Feeling, feeling_of
from soulchain.features.memory.indexer import Indexer
from soulchain.features.memory.repeats import repeated
from soulchain.features.memory.statements import exchange
from soulchain.layout import SEED
from soulchain.sync.files import Files
from soulchain.sync.replica.replica import Replica

EPISODE_IMPORTANCE_MAX = 7  # more would keep it out of the archive for good, which is for the user to decide


class EpisodeKeeper:
    def __init__(
        self, replica: Replica, files: Files, indexer: Indexer, activation: Activation, on_talk: Callable[[str], None]
    ) -> None:
        self._replica, self._files, self._on_talk = replica, files, on_talk
        self._indexer, self._activation = indexer, activation

    def observe(
        self, folder: str, user: str, agent: str, valence: float | None, arousal: float | None, message: str = ""
    ) -> Observation:
        """The index must be up to date."""
        (user, of_user), (agent, of_agent) = masking.mask(user), masking.mask(agent)
        felt = feeling_of(user, self._indexer.analyzer(folder).language)
        felt = Feeling(felt.valence if valence is None else valence, felt.arousal if arousal is None else arousal)
        seed = filing.text_of(self._files, join(folder, SEED))
        judged = significance.judge(self._indexer, folder, seed, user, agent, felt)
        world, score, path, repeats = self._replica.world, judged.significance, None, None
        if not (is_timers := timers.is_timers(user, agent)) and user.strip():
            self._on_talk(folder)
        if not judged.has_news_in_reply and not is_timers:
            repeats = repeated(self._replica, self._indexer, folder, user, filing.now(world).astimezone().date())
        if repeats:
            score = 0.0
            self._activation.repeats.add([repeats.key])
        elif score >= significance.KEPT_FROM:
            text, importance = exchange(user, agent), round(EPISODE_IMPORTANCE_MAX * score)
            cited = {"sources": f"[{message}]"} if is_id(message) else {}
            episode = Memory(text, "episodic", importance, valence=felt.valence, arousal=felt.arousal, extra=cited)
            path = filing.keep(self._files, world, folder, episode)
        return Observation(
            path=path,
            significance=score,
            novelty=judged.novelty,
            emotion=max(abs(felt.valence), felt.arousal),
            goals=judged.goals,
            repeats=repeats.path if repeats else None,
            valence=felt.valence,
            arousal=felt.arousal,
            masked=list(dict.fromkeys(of_user + of_agent)),
        )
