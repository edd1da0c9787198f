"""Keeping the part of a tool's result that may answer something."""

from collections.abc import Callable
from typing import Literal

from soulchain.base.jobs import Job
from soulchain.base.provenance import is_id
from soulchain.features.thoughts import api
from soulchain.features.thoughts.journal import Excerpt, ThoughtJournal
from soulchain.rpc.router import Route, route

KEPT_LETTERS_MAX = 1500
ORIGIN_LETTERS_MAX = 200


class EvidenceService:
    def __init__(self, journal: ThoughtJournal, mask: Callable[[str], tuple[str, list[str]]]) -> None:
        self._journal, self._mask = journal, mask

    def routes(self) -> list[Route]:
        return [route(api.NoteEvidence).to(self.note)]

    def note(self, source: Literal["tool", "web"], origin: str, text: str, sources: list[str]) -> Job[None]:
        text = self._mask(text[: 4 * KEPT_LETTERS_MAX])[0][:KEPT_LETTERS_MAX].strip()
        name, origin = self._journal.name("finding", text), " ".join(self._mask(origin)[0].split())[:ORIGIN_LETTERS_MAX]
        if text and not (yield from self._journal.read()).find(Excerpt, name):
            self._journal.add(Excerpt(name, self._journal.now(), source, origin, text, tuple(filter(is_id, sources))))
