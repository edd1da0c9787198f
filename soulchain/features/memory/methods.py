"""Remembering and recalling (docs/memory.md)."""

import os
import time
from collections.abc import Iterator
from datetime import date, datetime
from math import inf
from typing import TypeVar

from soulchain.base.errors import UserError
from soulchain.base.events import Event
from soulchain.base.paths import Location
from soulchain.features.memory import checks
from soulchain.features.memory.api import Consolidation, Hit, Observation
from soulchain.features.memory.entry import SOURCES, TIERS
from soulchain.rpc.client import Client
from soulchain.rpc.handle import Handle

EVENT_POLL_S = 0.1

T = TypeVar("T")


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
        fields = {
            "text": checks.text("The memory", text),
            "tier": checks.choice("tier", tier, TIERS),
            "importance": round(checks.number("importance", importance)),
            "confidence": checks.number("confidence", confidence),
            "valence": checks.number("valence", valence),
            "arousal": checks.number("arousal", arousal),
            "source": checks.choice("source", source, SOURCES),
        }
        return self._call(
            str,
            "memory.remember",
            fields=fields,
            event=None if event is None else checks.time("event", event),
            supersedes=None if supersedes is None else checks.path(supersedes),
        )

    def observe(
        self, user: str, agent: str = "", *, valence: float | None = None, arousal: float | None = None
    ) -> Observation:
        """Keep one exchange as an episode, if it is significant. Emotion that is not given is read from the words."""
        return self._once_indexed(
            Observation,
            "memory.observe",
            user=checks.text("What the user said", user),
            agent=checks.text("What the agent said", agent, may_be_empty=True),
            valence=None if valence is None else checks.number("valence", valence),
            arousal=None if arousal is None else checks.number("arousal", arousal),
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
    ) -> list[Hit]:
        """The lines of the soul that bear most on `query`, best first. `path` is a file or a folder."""
        return self._once_indexed(
            list[Hit],
            "memory.recall",
            query=checks.readable(query),
            limit=checks.positive("limit", limit),
            tier=None if tier is None else checks.choice("tier", tier, TIERS),
            path=None if path is None else checks.path(path),
            since=None if since is None else checks.time("since", since),
            until=None if until is None else checks.time("until", until),
            archived=bool(archived),
        )

    def context(self, topic: str = "", *, budget: int = 8000) -> str:
        """Markdown of at most `budget` characters: the seed, the core memories, and what bears on `topic`."""
        return self._once_indexed(
            str, "memory.context", topic=checks.readable(topic), budget=checks.positive("budget", budget)
        )

    def consolidate(self) -> Consolidation:
        """Propose what was observed three times as a fact, archive old episodes, and flag old facts for review."""
        return self._once_indexed(Consolidation, "memory.consolidate")

    def embeddings(self) -> str | None:
        """The folder of the embedding model that recall uses on this device, if any."""
        return self._call(str, "memory.embeddings") or None

    def enable_embeddings(self, model: Location | None = None) -> None:
        """Use a model from a folder, or download one by its name on Hugging Face. Needs `soulchain[embeddings]`."""
        from soulchain.features.memory.model import DEFAULT, fetch  # which imports numpy

        self._do("memory.use_embeddings", folder=str(fetch(os.fspath(model or DEFAULT))))

    def disable_embeddings(self) -> None:
        self._do("memory.use_embeddings", folder="")

    def events(self, timeout_s: float | None = None) -> Iterator[Event]:
        """What the running node does from this call on, until it has been quiet for `timeout_s`."""
        if not isinstance(self._backend, Client):
            raise UserError('Only a running node has events. Run "soulchain start" first.')
        seen, _ = self._call(tuple[int, list[Event]], "memory.events", seen=None)
        return self._events_after(seen, inf if timeout_s is None else timeout_s)

    def _events_after(self, seen: int, timeout_s: float) -> Iterator[Event]:
        until_s = time.monotonic() + timeout_s
        while True:
            seen, events = self._call(tuple[int, list[Event]], "memory.events", seen=seen)
            yield from events
            if events:
                until_s = time.monotonic() + timeout_s
            elif time.monotonic() >= until_s:
                return
            time.sleep(EVENT_POLL_S)

    def _once_indexed(self, returns: type[T], operation: str, /, **arguments: object) -> T:
        """Each answer of None stands for one more turn at building the index."""
        answer: T | None = None
        while answer is None:
            answer = self._call(returns | None, operation, **arguments)
        return answer
