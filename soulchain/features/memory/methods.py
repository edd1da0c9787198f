"""Remembering and recalling (docs/guides/memory.md)."""

import os
from dataclasses import replace
from datetime import date, datetime

from soulchain.base.paths import Location
from soulchain.base.soul_paths import MAIN, in_full, inner_of, whole
from soulchain.features.folders.api import ListFolders
from soulchain.features.memory import api, checks
from soulchain.features.memory.api import Hit, Observation, Remembered
from soulchain.features.memory.citing import in_zone
from soulchain.features.memory.entry import SOURCES, Memory
from soulchain.features.memory.periods import named_time
from soulchain.layout import TIERS
from soulchain.rpc.caller import Caller


class MemoryMethods(Caller):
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
    ) -> Remembered:
        """Write a memory unless it is there already, and return its path.

        `supersedes` is the path of a memory that moves to the archive. Its source must be no better than this one's.
        """
        memory = Memory(
            text=checks.text("The memory", text),
            tier=checks.choice("tier", tier, TIERS),
            importance=round(checks.number("importance", importance)),
            confidence=checks.number("confidence", confidence),
            valence=checks.number("valence", valence),
            arousal=checks.number("arousal", arousal),
            source=checks.choice("source", source, SOURCES),
        )
        done = self._ask(
            api.Remember(
                folder=self._one_folder,
                memory=memory,
                event=None if event is None else checks.time("event", event),
                supersedes=None if supersedes is None else self._resolve(checks.path(supersedes)),
            )
        )
        path = Remembered(done.path)
        path.is_new, path.similar, path.masked = (
            done.is_new,
            self._in_full([*map(in_zone, done.similar)]),
            done.masked,
        )
        return path

    def observe(
        self, user: str, agent: str = "", *, valence: float | None = None, arousal: float | None = None
    ) -> Observation:
        """Keep one exchange as an episode, if it is significant. Emotion that is not given is read from the words."""
        return self._ask(
            api.Observe(
                folder=self._one_folder,
                user=checks.text("What the user said", user),
                agent=checks.text("What the agent said", agent, may_be_empty=True),
                valence=None if valence is None else checks.number("valence", valence),
                arousal=None if arousal is None else checks.number("arousal", arousal),
            )
        )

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
        folder: str | None = None,
    ) -> list[Hit]:
        """The lines that bear most on `query`, best first: of all folders, or of the one that `folder` names.

        `path` is a file or a directory.
        """
        if folder is not None:
            checks.choice("folder", folder, [each.name for each in self._ask(ListFolders())])
        hits = self._ask(
            api.Recall(
                query=checks.readable(query),
                limit=checks.positive("limit", limit),
                tier=None if tier is None else checks.choice("tier", tier, TIERS),
                path=None if path is None else _under(checks.path(path), folder or self._one_folder),
                within=checks.period(since, until),
                named=named_time(checks.readable(query), datetime.now()),
                archived=bool(archived),
                folder=folder,
            )
        )
        return self._in_full([*map(in_zone, hits)])

    def context(self, topic: str = "", *, budget: int = 8000) -> str:
        """Markdown of at most `budget` characters: an agent's start, and what bears on `topic`."""
        return self._ask(
            api.GetContext(
                folder=self._one_folder,
                topic=checks.readable(topic),
                named=named_time(checks.readable(topic), datetime.now()),
                budget=checks.positive("budget", budget),
                asked_at=datetime.now().astimezone().isoformat(),
            )
        )

    def embeddings(self) -> str | None:
        """The folder of the embedding model that recall uses on this device, if any."""
        return self._ask(api.GetEmbeddings()) or None

    def enable_embeddings(self, model: Location | None = None) -> None:
        """Use a model from a folder, or download one by its name on Hugging Face. Needs `soulchain[embeddings]`."""
        from soulchain.features.memory.model import DEFAULT, fetch  # which imports numpy

        self._ask(api.UseEmbeddings(folder=str(fetch(os.fspath(model or DEFAULT)))))

    def disable_embeddings(self) -> None:
        self._ask(api.UseEmbeddings(folder=""))

    def _in_full(self, hits: list[Hit]) -> list[Hit]:
        """With another folder chosen, a plain path would name a file in that one."""
        if self._one_folder == MAIN:
            return hits
        return [replace(hit, path=in_full(hit.path), later=self._in_full(hit.later)) for hit in hits]


def _under(path: str, folder: str) -> str:
    return whole(folder) + path if path and inner_of(path) == path else path
