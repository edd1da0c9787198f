"""Telling what is believed, and letting the owner mend it."""

from msgspec.structs import replace

from soulchain.base.errors import UserError
from soulchain.base.jobs import Job
from soulchain.features.learning import api, relating
from soulchain.features.learning.api import Belief, Remark
from soulchain.features.learning.beliefs import Tenet, ended
from soulchain.features.learning.journal import Line, Told
from soulchain.features.learning.lessons import Lessons
from soulchain.features.learning.notebook import Notebook
from soulchain.features.learning.sentences import SENTENCE_LETTERS_MAX
from soulchain.features.memory.masking import MASK, mask
from soulchain.features.memory.speech import has_denial
from soulchain.features.memory.words import has_words, without_accents
from soulchain.rpc.router import Route, route

ID_DIGITS_MIN = 4


class LearningService:
    def __init__(self, notebook: Notebook) -> None:
        self._notebook, self._library, self._lessons = notebook, notebook.library, Lessons(notebook)

    def routes(self) -> list[Route]:
        return [
            route(api.ListBeliefs).to(self.beliefs),
            route(api.ListRemarks).to(self.remarks),
            route(api.ListSuccessors).to(self.successors),
            route(api.About).to(self.about),
            route(api.CorrectBelief).to(self.correct),
            route(api.WithdrawBelief).to(self.withdraw),
            route(api.NextLesson).to(self._lessons.next),
            route(api.FinishLesson).to(self._lessons.finish),
            route(api.LearnPlainly).to(self._lessons.learn_plainly),
            route(api.Learn).to(self._lessons.learn),
        ]

    def beliefs(self, with_past: bool) -> Job[list[Belief]]:
        yield from self._library.catch_up(with_remarks=False)
        return [each for each in self._library.knowledge().beliefs if with_past or not each.until]

    def remarks(self, limit: int) -> Job[list[Remark]]:
        yield from self._library.catch_up()
        return [each.remark for each in self._library.latest(limit)] if limit > 0 else []

    def successors(self) -> Job[list[tuple[str, str]]]:
        yield from self._library.catch_up(with_remarks=False)
        return self._library.knowledge().successors

    def about(self, name: str, with_past: bool) -> Job[list[Belief]]:
        beliefs = yield from self.beliefs(with_past)
        wanted = without_accents(name)
        return [x for x in beliefs if not name or has_words(without_accents(f"{x.about} {x.topic} {x.text}"), wanted)]

    def correct(self, belief: str, text: str) -> Job[Belief]:
        text = " ".join(text.split())
        if not text or len(text) > SENTENCE_LETTERS_MAX:
            raise UserError(f"Say what is true instead, in at most {SENTENCE_LETTERS_MAX} characters.")
        if MASK in mask(text).text:
            raise UserError("That seems to hold a password or a key, which is never stored. Say it without that.")
        yield from self._notebook.open()
        told = self._correction(old := self._find(belief), text)
        others = [each for each in self._library.knowledge().current if each is not old]
        told = replace(told, beside=() if old.end else relating.compatible(told, others))
        return (yield from self._write(told, told))

    def withdraw(self, belief: str) -> Job[Belief]:
        yield from self._notebook.open()
        if (held := self._find(belief)).end:
            raise UserError('That belief has ended already. To erase its words, use "soulchain forget".')
        return (yield from self._write(held.first, ended(held, *self._notebook.now(), "withdrawn")))

    def _correction(self, old: Tenet, text: str) -> Told:
        """It keeps the labels that the new words still bear out."""
        name, (time, order), first = self._notebook.name, self._notebook.now(), old.first
        about = first.about * has_words(text, first.about)
        kind = "fact" if first.kind in ("question", "problem") or has_denial(text) else first.kind
        is_same_topic = has_words(text, first.topic) or (first.topic in api.TOPICS and about == first.about)
        return Told(
            id=name(f"{first.id} {order} {text}"),
            sources=(),
            time=time,
            order=order,
            kind=kind,
            text=text,
            wording=self._library.knowledge().wording_of(text, time, name),
            about=about,
            topic=first.topic * (is_same_topic and kind == first.kind),
            relation=first.relation * bool(about and has_words(text, first.relation) and not has_denial(text)),
            roots=old.roots,
        )

    def _write(self, told: Told, line: Line) -> Job[Belief]:
        self._notebook.write([(told.time.date(), line)])
        if not (beliefs := (yield from self._notebook.beliefs_with([told.id]))):
            raise UserError('Those words were forgotten, and so were erased again. See "soulchain audit".')
        return beliefs[0]

    def _find(self, belief: str) -> Tenet:
        start = belief.strip().lower().removeprefix("^")
        found = [each for each in self._library.knowledge().held if each.first.id.startswith(start)]
        if len(start) < ID_DIGITS_MIN or len(found) != 1:
            raise UserError(f'No single belief has the id {belief!r:.40}. "soulchain about" shows the ids.')
        return found[0]
