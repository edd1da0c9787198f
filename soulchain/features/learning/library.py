"""All that learning reads of the soul. If nothing has changed, bringing it up to date costs a few comparisons."""

from collections.abc import Sequence
from typing import Any

from soulchain import layout
from soulchain.base.jobs import Job
from soulchain.features.learning import journal, knowledge, remarks, terms
from soulchain.features.learning.journal import Line, Read, Reader
from soulchain.features.learning.knowledge import Knowledge
from soulchain.features.learning.remarks import Saying
from soulchain.features.learning.shelf import Shelf
from soulchain.sync.catalog import Catalog
from soulchain.sync.files import Files
from soulchain.sync.replica.replica import Replica


class Library:
    """What it gives is as of the last `catch_up`, and so holds until the next pause or write."""

    def __init__(self, replica: Replica, files: Files, catalog: Catalog) -> None:
        self._remarks = Shelf(replica, files, catalog, remarks.may_hold_remarks, remarks.heard_in, remarks.end_of)
        self._journal = Shelf(replica, files, catalog, layout.LEARNED.fullmatch, journal.lines_in)
        self._memories = Shelf(replica, files, catalog, knowledge.may_be_a_belief, knowledge.filed)
        self._pages = Shelf(replica, files, catalog, _may_show_beliefs, lambda path, content, _: path * bool(content))
        self._shelves: list[Shelf[Any]] = [self._journal, self._memories, self._remarks, self._pages]
        self._reset()

    def clear(self) -> None:
        """So that no forgotten word lingers here."""
        for shelf in self._shelves:
            shelf.clear()
        self._reset()
        terms.clear()

    def _reset(self) -> None:
        self._heard: tuple[int, list[Saying]] = -1, []
        self._known_at: object = None
        self._inputs: object = None
        self._knowledge = Knowledge([], [])

    def catch_up(self, *, with_remarks: bool = True) -> Job[None]:
        shelves = self._shelves if with_remarks else self._shelves[:2]
        while behind := [each for each in shelves if not each.is_current]:
            yield from behind[0].catch_up()

    @property
    def edition(self) -> tuple[Knowledge, int]:
        """Changes with the beliefs, or with a file that shows them."""
        return self.knowledge(), self._pages.edition

    @property
    def reading_edition(self) -> tuple[int, int]:
        """Changes with the remarks, or with which of them are read."""
        return self._remarks.edition, self._journal.edition

    @property
    def has_journal(self) -> bool:
        return any(self._journal.values())

    def heard(self) -> list[Saying]:
        """Oldest first."""
        if self._heard[0] != self._remarks.edition:
            self._heard = self._remarks.edition, remarks.each_once(self._remarks.values())
        return self._heard[1]

    def latest(self, limit: int) -> list[Saying]:
        return remarks.latest(self._remarks.highest_first(), limit)

    def read_by(self, *readers: Reader) -> set[str]:
        reads = (line for line in self._lines() if isinstance(line, Read) and line.by in readers)
        return {remark for line in reads for remark in line.remarks}

    def has_memory(self, name: str) -> bool:
        """Or has had one that was merely deleted."""
        return any(name in each.path for each in self._memories.values())

    def pages(self) -> list[str]:
        """The files of people and of interests."""
        return sorted(filter(layout.shows_beliefs, self._pages.values()))

    def knowledge(self, more: Sequence[Line] = ()) -> Knowledge:
        """As it would be with more lines. It stays the same object for as long as nothing in it changes."""
        if more:
            return Knowledge([*self._lines(), *more], self._memories.values())
        if self._known_at != (editions := (self._journal.edition, self._memories.edition)):
            inputs = [line for line in self._lines() if not isinstance(line, Read)], self._memories.values()
            if inputs != self._inputs:
                self._knowledge = Knowledge(*inputs)
            self._known_at, self._inputs = editions, inputs
        return self._knowledge

    def _lines(self) -> list[Line]:
        return [line for lines in self._journal.values() for line in lines]


def _may_show_beliefs(path: str) -> bool:
    return layout.shows_beliefs(path) or path in layout.GRAPH_PATHS
