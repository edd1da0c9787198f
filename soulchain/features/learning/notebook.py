"""The one way in which learning writes: lines of the journal, in one change with the files that show them."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime
from functools import partial

from soulchain import layout
from soulchain.base import json_lines
from soulchain.base.errors import UserError
from soulchain.base.jobs import Job, Sleep
from soulchain.base.soul_paths import MAIN
from soulchain.features.learning.api import Belief
from soulchain.features.learning.journal import Line, Read, Told
from soulchain.features.learning.library import Library
from soulchain.features.learning.showing import Showing
from soulchain.features.memory import filing
from soulchain.sync.catalog import Catalog
from soulchain.sync.files import Files
from soulchain.sync.forgetting.task import ForgetTask
from soulchain.sync.leases import Leases
from soulchain.sync.replica.replica import Replica

CHECK_S = 0.25


class Notebook:
    def __init__(
        self, replica: Replica, files: Files, catalog: Catalog, forgetting: ForgetTask, leases: Leases
    ) -> None:
        self.replica, self.files, self.library = replica, files, Library(replica, files, catalog)
        self._forgetting, self._leases = forgetting, leases
        self._shown_edition: object = None
        forgetting.local_erasers.append(lambda rules: self._clear())

    def _clear(self) -> None:
        self._shown_edition = None
        self.library.clear()

    def open(self) -> Job[None]:
        """Until the next pause the library is up to date, holds nothing forgotten, and may be written from.

        By then the files show what devices that were apart have learned.
        """
        while True:
            yield from self.library.catch_up()
            if self._forgetting.is_busy or self._leases.is_catching_up:
                yield Sleep(CHECK_S)
            elif self._shown_edition != self.library.edition:
                if self.library.has_journal:
                    self.write([])
                self._shown_edition = self.library.edition
            else:
                return

    def let_feelings_lapse(self) -> None:
        """Call it while the notebook is open, and no remark is unread that could tell one again."""
        knowledge, now = self.library.knowledge(), filing.now(self.replica.world)
        if due := [(knowledge.told[each.belief].time.date(), each) for each in knowledge.lapses if each.time <= now]:
            with suppress(UserError):  # the soul is frozen
                self.write([*due])

    def write(self, lines: list[tuple[date, Line]]) -> None:
        """Each line goes to the file of the day that it concerns."""
        with self.replica.database.transaction():
            news = [line for _, line in lines if not isinstance(line, Read)]
            if news or not lines:
                knowledge = self.library.knowledge(news)
                more = Showing(self.files, knowledge, self.library.pages()).bring_up_to_date()
                lines = [*lines, *((knowledge.told[line.belief].time.date(), line) for line in more)]
            by_day: dict[date, list[Line]] = {}
            for day, line in lines:
                by_day.setdefault(day, []).append(line)
            for day, some in by_day.items():
                self.files.edit(layout.learned_path(self.language, day), partial(json_lines.appended, new=some))

    def check_writable(self, day: date) -> None:
        """So that no model is paid for what could not be kept."""
        tiers = (layout.memory_path(tier, self.language, day, b"") for tier in ("semantic", "emotional", "archive"))
        for path in (layout.learned_path(self.language, day), *tiers):
            self.files.open(path)
            self.files.check_writable(path)

    def is_forgotten(self, told: Told) -> bool:
        """Whether its memory was erased for good. Its message may still be there, and be read by a model later."""
        day, name = told.time.date(), bytes.fromhex(told.id)
        handles = (self.files.open(layout.memory_path(x, self.language, day, name)) for x in ("semantic", "emotional"))
        return any(each.version for each in handles) and not self.library.has_memory(told.id)

    def beliefs_with(self, told: Iterable[str]) -> Job[list[Belief]]:
        """Those that these lines have founded or mentioned."""
        yield from self.library.catch_up(with_remarks=False)
        knowledge, wanted = self.library.knowledge(), set(told)
        return [knowledge.belief(held) for held in knowledge.held if any(each.id in wanted for each in held.mentions)]

    def now(self) -> tuple[datetime, int]:
        """With an order above all that is known, though another device's clock may be ahead."""
        held, world = self.library.knowledge().held, self.replica.world
        latest = max(((each.end or each.mentions[-1]).order for each in held), default=0)
        return filing.now(world).astimezone(), max(world.clock_ms(), latest + 1)

    def name(self, text: str) -> str:
        """An id that is the same on all devices, and from which the text cannot be guessed without the soul's key."""
        return self.replica.keys.tag(f"/belief/{text}")[: layout.NAME_HASH_BYTES].hex()

    @property
    def language(self) -> str:
        return filing.language(self.files, MAIN)
