"""Remembering and recalling (docs/memory.md)."""

from datetime import date, datetime

from soulchain.api.handle import Handle
from soulchain.memory.report import Consolidation, Hit, Observation


class MemoryMethods(Handle):
    def remember(
        self,
        text: str,
        *,
        tier: str = "semantic",
        importance: int = 5,
        confidence: float = 1.0,
        valence: float = 0.0,
        arousal: float = 0.0,
        source: str = "user",
        event: datetime | date | str | None = None,
        supersedes: str | None = None,
    ) -> str:
        """Write a memory, and return its path. `supersedes` is the path of a memory that moves to the archive."""
        raise NotImplementedError

    def observe(
        self, user: str, agent: str = "", *, valence: float | None = None, arousal: float | None = None
    ) -> Observation:
        """Keep one exchange as an episode, if it is significant. Emotion that is not given is read from the words."""
        raise NotImplementedError

    def recall(
        self,
        query: str,
        limit: int = 10,
        *,
        tier: str | None = None,
        path: str | None = None,
        since: date | str | None = None,
        until: date | str | None = None,
        archived: bool = False,
    ) -> list[Hit]:
        """The lines of the soul that bear most on `query`, best first. `path` is a file or a folder."""
        raise NotImplementedError

    def context(self, topic: str = "", *, budget: int = 8000) -> str:
        """Markdown of at most `budget` characters: the seed, the core memories, and what bears on `topic`."""
        raise NotImplementedError

    def consolidate(self) -> Consolidation:
        """Propose what was observed three times as a fact, archive old episodes, and flag old facts for review."""
        raise NotImplementedError
