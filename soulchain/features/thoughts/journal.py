"""The files under `thoughts/`: a line of JSON for each event (docs/internals/companion.md, "Thoughts").

All else is derived from these, so devices have nothing but lines to merge. An event that holds text cites its sources,
and a forget takes it with them. One that only counts, such as `Said`, cites none, so that no forget lifts a limit.
"""

from collections.abc import Iterable
from datetime import UTC, datetime, timedelta
from typing import Annotated, Literal, TypeVar, cast

import msgspec

from soulchain import layout
from soulchain.base import json_lines
from soulchain.base.jobs import Job
from soulchain.base.text import decoded
from soulchain.base.times import time_of
from soulchain.features.chat.api import Cost
from soulchain.features.thoughts.api import Impulse, Wish
from soulchain.sync.catalog import Catalog
from soulchain.sync.files import Files
from soulchain.sync.replica.handle import Version
from soulchain.sync.replica.replica import Replica

ID_BYTES = 8
WEEKS_READ = 14
YEARS = range(1970, 3000)  # so that no edited line can make a sum of times overflow

Time = Annotated[datetime, msgspec.Meta(tz=True)]


class Happening(msgspec.Struct, frozen=True, omit_defaults=True, tag=str.lower):
    id: str
    time: Time


class _Mark(Happening, frozen=True):
    """It is about another item. A forget would take it along, if its line gave that item's id as its own."""

    id: str = msgspec.field(name="of")


class Excerpt(Happening, frozen=True):
    """Of a tool, or on the web."""

    source: Literal["tool", "web"]
    origin: str
    text: str
    sources: tuple[str, ...]


class ThoughtRound(Happening, frozen=True, tag="round"):
    """It is written before a model is asked, so that no failure or kill makes a call free, and again with the cost."""

    premise: str = ""
    """Empty if the model read feedback."""
    cues: tuple[str, ...] = ()
    cost: Cost | None = None
    has_thought: bool = False


class Ground(msgspec.Struct, frozen=True):
    id: str
    time: Time
    is_outside: bool
    reason: str


class Idea(Happening, frozen=True):
    """The latest about a premise is the thought on it."""

    premise: str
    text: str
    message: str
    impulse: Impulse
    worth: Annotated[float, msgspec.Meta(ge=0, le=1)]
    is_answer: bool
    grounds: tuple[Ground, ...]
    sources: tuple[str, ...]
    """All that the model was shown, and not only the `grounds` that it named."""
    cost: Cost | None = None


class Intent(_Mark, frozen=True):
    """A device is about to say the idea with this id."""

    premise: str
    device: str


class Said(_Mark, frozen=True):
    """Of the idea with this id."""

    premise: str
    impulse: Impulse
    is_answer: bool


class Inquiry(_Mark, frozen=True):
    """A task was started, for the premise with this id."""


class Hint(_Mark, frozen=True):
    """The owner's message with this id may be feedback."""


class Feedback(Happening, frozen=True):
    wish: Wish
    impulse: Impulse | None = None
    """Of the message that it reacts to."""
    premise: str = ""
    """Set if it concerns only that subject."""


class Promise(Happening, frozen=True):
    """Its line is removed when it is kept or cancelled."""

    occasion: str
    text: str
    due: Time
    device: str
    sources: tuple[str, ...]


class Settled(_Mark, frozen=True):
    """What this is named after is not to be done again."""


_Line = Excerpt | ThoughtRound | Idea | Intent | Said | Inquiry | Hint | Feedback | Promise | Settled
_LASTING = (Feedback, Promise)

H = TypeVar("H", bound=Happening)


class Happenings:
    """Of several with one id, the latest holds."""

    def __init__(self, lines: Iterable[Happening]) -> None:
        self._by_kind: dict[type[Happening], dict[str, Happening]] = {}
        for each in sorted(lines, key=lambda each: (each.time, each.id)):
            known = self._by_kind.setdefault(type(each), {})
            known.pop(each.id, None)
            known[each.id] = each

    def of(self, kind: type[H]) -> list[H]:
        """Oldest first."""
        return cast(list[H], list(self._by_kind.get(kind, {}).values()))

    def find(self, kind: type[H], name: str) -> H | None:
        return cast(H | None, self._by_kind.get(kind, {}).get(name))


class ThoughtJournal:
    """A file for each week, of which only the latest are read, and one for what holds for longer."""

    def __init__(self, replica: Replica, files: Files, catalog: Catalog) -> None:
        self.replica, self._files, self._catalog = replica, files, catalog
        self._cache: dict[str, tuple[Version, list[Happening]]] = {}
        self._all = Happenings(())

    def now(self) -> datetime:
        return time_of(self.replica.world.clock_ms())

    def name(self, *inputs: object) -> str:
        """The same on every device."""
        return self.replica.keys.tag("/".join(["/thoughts", *map(str, inputs)]))[:ID_BYTES].hex()

    def read(self) -> Job[Happenings]:
        listings = yield from self._catalog.listings(layout.THOUGHTS)
        weeks = [each.path for each in listings if each.exists and layout.THOUGHTS_WEEK.fullmatch(each.path)]
        read = {path: self._lines_in(path) for path in (*weeks[-WEEKS_READ:], layout.WISHES)}
        if read.keys() != self._cache.keys() or any(read[path] is not self._cache[path] for path in read):
            self._cache, self._all = read, Happenings(each for _, lines in read.values() for each in lines)
        return self._all

    def add(self, happening: Happening) -> None:
        day = happening.time.astimezone(UTC).date()
        path = (
            layout.WISHES if isinstance(happening, _LASTING) else layout.thoughts_path(day - timedelta(day.weekday()))
        )
        self._files.edit(path, lambda old: json_lines.appended(old, [happening]))

    def close(self, promise: Promise) -> None:
        def without_it(old: bytes) -> bytes:
            gone = {number for number, each in json_lines.numbered(decoded(old), Promise) if each.id == promise.id}
            return "\n".join(line for at, line in enumerate(decoded(old).split("\n"), 1) if at not in gone).encode()

        with self.replica.database.transaction():
            self._files.edit(layout.WISHES, without_it)
            self.add(Settled(promise.id, self.now()))

    def _lines_in(self, path: str) -> tuple[Version, list[Happening]]:
        version = dict(self._files.open(path).version)
        if (known := self._cache.get(path)) and known[0] == version:
            return known
        lines = json_lines.items(self._files.read(path), cast(type[Happening], _Line))
        return version, [
            each for each in lines if each.time.year in YEARS and getattr(each, "due", each.time).year in YEARS
        ]
