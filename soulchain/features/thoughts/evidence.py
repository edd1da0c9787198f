"""Keeping the part of a tool's result that may answer something. What bears on nothing is not kept."""

import re
from collections.abc import Callable
from datetime import timedelta
from typing import Literal

from soulchain.base.jobs import Job, in_thread
from soulchain.base.provenance import is_id
from soulchain.features.thoughts import api
from soulchain.features.thoughts.attention import association
from soulchain.features.thoughts.journal import Excerpt, ThoughtJournal
from soulchain.features.thoughts.outlook import Lookout, Outlook
from soulchain.rpc.router import Route, route

READ_LETTERS_MAX = 100_000
MASKED_AT_ONCE_LETTERS = 4000
PIECES_KEPT = 5
ORIGIN_LETTERS_MAX = 200
EXCERPTS_PER_DAY = 100
NOT_YET_LEARNED = timedelta(hours=1)

_PIECE = re.compile(r"(?s).{1,300}(?:\Z|(?<=\n))|.{1,300}(?<=\s)|.{300}")  # ends at a line, or else at a word


class EvidenceService:
    def __init__(self, lookout: Lookout, journal: ThoughtJournal, mask: Callable[[str], tuple[str, list[str]]]) -> None:
        self._lookout, self._journal, self._mask = lookout, journal, mask

    def routes(self) -> list[Route]:
        return [route(api.NoteEvidence).to(self.note)]

    def note(self, source: Literal["tool", "web"], origin: str, text: str, sources: list[str]) -> Job[None]:
        outlook = yield from self._lookout.look()
        is_sought = not outlook.premises.keys().isdisjoint(sources)
        today = outlook.latest([each.time for each in outlook.known.of(Excerpt)], timedelta(days=1))
        subjects = _subjects(outlook, sources)
        if outlook.is_silenced or not (is_sought or (subjects and len(today) < EXCERPTS_PER_DAY)):
            return
        text = text[:READ_LETTERS_MAX]
        is_long = len(text) > MASKED_AT_ONCE_LETTERS
        pieces = _PIECE.findall(((yield from in_thread(lambda: self._mask(text))) if is_long else self._mask(text))[0])
        links = []
        for piece in pieces:
            links.append(max((association(outlook.terms(piece), each) for each in subjects), default=0))
            yield None
        # The cause of a thing is often on the next line.
        scores = [link + sum(links[max(0, at - 1) : at + 2]) / 4 for at, link in enumerate(links)]
        kept = sorted(sorted(range(len(pieces)), key=lambda at: -scores[at])[:PIECES_KEPT])
        excerpt = "".join("… " * (at > 0 and at - 1 not in kept) + pieces[at] for at in kept).strip()
        name = self._journal.name("excerpt", excerpt, *(sources if is_sought else ()))
        is_current = outlook.forgets == self._lookout.forgets
        if excerpt and (is_sought or any(links)) and is_current and not outlook.known.find(Excerpt, name):
            origin = " ".join(self._mask(origin[:MASKED_AT_ONCE_LETTERS])[0].split())[:ORIGIN_LETTERS_MAX]
            self._journal.add(Excerpt(name, outlook.now, source, origin, excerpt, tuple(filter(is_id, sources))))


def _subjects(outlook: Outlook, sources: list[str]) -> list[frozenset[str]]:
    lasting = (each for each in outlook.premises.values() if each.kind not in ("fact", "feeling"))
    fresh = (each for each in outlook.remarks if outlook.now - each.time < NOT_YET_LEARNED and each.id not in sources)
    return [*map(outlook.subject, lasting), *(outlook.terms(each.text) for each in fresh)]
