"""Reading the remarks that are new, with a model, with an agent or by plain rules. The journal lists those read."""

from collections import Counter
from datetime import date

from soulchain import layout
from soulchain.base.jobs import Job
from soulchain.features.learning import relating
from soulchain.features.learning.api import CLAIMS_MAX, Belief, BeliefClaim, Learned, Lesson, Remark
from soulchain.features.learning.journal import Line, Read, Reader
from soulchain.features.learning.notebook import Notebook
from soulchain.features.learning.remarks import Saying
from soulchain.features.learning.study import Study
from soulchain.features.memory import entry
from soulchain.features.memory.later import spelling
from soulchain.features.memory.masking import mask
from soulchain.features.memory.statements import exchange

BATCH_REMARKS_MAX = 12
BELIEFS_SHOWN_MAX = 16
ITEM_BYTES = 80  # what the labels of a remark or a belief add to a prompt
FIRST_BACKLOG_MAX = 200
BACKLOG_MAX = 2000
PLAIN_BATCH_REMARKS_MAX = 50
IDS_PER_LINE_MAX = 200
SAID_LATELY_S = 600
READINGS_MAX = 3


class Lessons:
    def __init__(self, notebook: Notebook) -> None:
        self._notebook, self._library = notebook, notebook.library
        self._idle_edition: object = None
        self._failures = Counter[str]()  # by remark, since the last usable answer

    def next(self, size_bytes: int) -> Job[Lesson | None]:
        """Oldest first, so that a change is read after what it changes. Of a very long remark, only the beginning."""
        yield from self._notebook.open()
        if self._idle_edition == self._library.reading_edition:
            self._notebook.let_feelings_lapse()
            return None
        remarks, left = list[Remark](), size_bytes * 2 // 3
        for heard in (yield from self._unread("model"))[:BATCH_REMARKS_MAX]:
            text, remark = "\n".join(each.text for each in heard.sentences).encode(), heard.remark
            if remarks and len(text) + ITEM_BYTES > left:
                break
            self._notebook.check_writable(remark.time.date())
            text = text[: max(0, left - ITEM_BYTES)]
            remarks.append(Remark(remark.id, text.decode(errors="ignore"), remark.time, remark.valence, remark.arousal))
            left -= len(text) + ITEM_BYTES
        if not remarks:
            self._idle_edition = self._library.reading_edition
            self._notebook.let_feelings_lapse()
            return None
        return Lesson(remarks, self._bearing_on(remarks, left + size_bytes // 3))

    def finish(self, remarks: list[str], claims: list[BeliefClaim] | None) -> Job[Learned]:
        """The claims are judged by the words as they are now, so what was forgotten meanwhile supports none."""
        self._failures = Counter() if claims is not None else self._failures + Counter(remarks)
        if claims is None and all(self._failures[each] < READINGS_MAX for each in remarks):
            yield from self.learn_plainly()
            return Learned([], [])
        yield from self._notebook.open()
        study = self._study([each for each in self._library.heard() if each.remark.id in remarks])
        study.consider((claims or [])[:CLAIMS_MAX])
        if claims is None or study.refusals:  # a model that errs may have missed something too
            study.consider_plainly()
        self._conclude(study, "model")
        return Learned((yield from self._notebook.beliefs_with(study.ids())), study.refusals)

    def learn_plainly(self) -> Job[int]:
        yield from self._notebook.open()
        count = 0
        while unread := (yield from self._unread("rules")):
            study = self._study(unread[:PLAIN_BATCH_REMARKS_MAX])
            study.consider_plainly()
            count += self._conclude(study, "rules")
            yield len(unread)
            yield from self._notebook.open()
        self._notebook.let_feelings_lapse()
        return count

    def learn(self, said: str, claims: list[BeliefClaim]) -> Job[Learned]:
        """If anything is learned from the words, and `observe` has not just kept them, they become an episode."""
        notebook, said = self._notebook, mask(said).text
        yield from notebook.open()
        (now, order), digest = notebook.now(), notebook.replica.world.entropy(layout.NAME_HASH_BYTES)
        latest = next(reversed(self._library.heard()), None)
        is_same = latest and spelling(latest.remark.text) == spelling(said)
        kept = latest if latest and is_same and (now - latest.remark.time).total_seconds() < SAID_LATELY_S else None
        study = self._study([kept or Saying(Remark(digest.hex(), said, now, 0, 0), order)])
        study.consider(claims)
        if study.ids():
            with notebook.replica.database.transaction():
                if not kept:
                    episode = entry.render(entry.Memory(exchange(said, ""), "episodic", event=now, recorded=now))
                    notebook.files.write(layout.memory_path("episodic", notebook.language, now.date(), digest), episode)
                self._conclude(study, "model")
        return Learned((yield from notebook.beliefs_with(study.ids())), study.refusals)

    def _unread(self, reader: Reader) -> Job[list[Saying]]:
        """A model also reads what only the rules have read. Of too long a backlog, the oldest part is passed over."""
        read = self._library.read_by("model", reader)
        unread = [each for each in self._library.heard() if each.remark.id not in read]
        most, telling = FIRST_BACKLOG_MAX if reader == "model" and not read else BACKLOG_MAX, list[Saying]()
        edition = self._library.reading_edition
        for heard in reversed(unread):
            if heard.sentences:
                telling.append(heard)
            if len(telling) > most:
                break
            yield None
        yield from self._notebook.open()
        if edition == self._library.reading_edition:
            if len(telling) <= most:
                return telling[::-1]
            passed = [each.remark.id for each in unread[: unread.index(telling[-1]) + 1]]
            parts = (tuple(passed[at : at + IDS_PER_LINE_MAX]) for at in range(0, len(passed), IDS_PER_LINE_MAX))
            self._notebook.write([(telling[-1].remark.time.date(), Read(ids, reader)) for ids in parts])
            yield from self._notebook.open()
        return (yield from self._unread(reader))

    def _bearing_on(self, remarks: list[Remark], size_bytes: int) -> list[Belief]:
        knowledge, beliefs = self._library.knowledge(), list[Belief]()
        for held in relating.related("\n".join(each.text for each in remarks), knowledge.current, BELIEFS_SHOWN_MAX):
            if (size := len(knowledge.text_of(held).encode()) + ITEM_BYTES) <= size_bytes:
                beliefs.append(knowledge.belief(held))
                size_bytes -= size
        return sorted(beliefs, key=lambda each: each.since)

    def _study(self, batch: list[Saying]) -> Study:
        return Study(batch, self._library.knowledge(), self._notebook.name)

    def _conclude(self, study: Study, reader: Reader) -> int:
        """Gives how many things were learned."""
        is_forgotten = self._notebook.is_forgotten
        told: list[tuple[date, Line]] = [(x.time.date(), x) for x in study.lines() if not is_forgotten(x)]
        read, by_day = self._library.read_by("model", reader), dict[date, list[str]]()
        for remark in (each.remark for each in study.batch if each.remark.id not in read):
            by_day.setdefault(remark.time.date(), []).append(remark.id)
        self._notebook.write([*told, *((day, Read(tuple(ids), reader)) for day, ids in by_day.items())])
        return len(told)
