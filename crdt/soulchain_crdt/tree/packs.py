"""Many small siblings in two rows (crdt/STRUCTURED.md, "Packs"). All of this is format.

A member reads as a leaf with its whole text. It costs no object of its own until something has to tell it apart.
"""

from bisect import bisect_left
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from soulchain_crdt.tree.rows import SPACE, Body, Form, Head, Position, Role, Row, read_row


class Pack:
    """Immutable: a row that comes or goes makes a new one."""

    def __init__(self, name: str, heads: dict[str, Head], bodies: dict[str, str]) -> None:
        self.name, self.heads = name, heads
        self.bodies = bodies  # each line's stamp; the sources would take many times the memory of the line

    def changed(self, line: str, row: Head | Body, *, is_added: bool) -> "Pack":
        heads, bodies = dict(self.heads), dict(self.bodies)
        if not is_added:
            del (heads if isinstance(row, Head) else bodies)[line]
        elif isinstance(row, Head):
            heads[line] = row
        else:
            bodies[line] = row.stamp
        return Pack(self.name, heads, bodies)

    @cached_property
    def head(self) -> Head:
        return self.heads[min(self.heads, key=lambda line: (self.heads[line].position, line))]

    @cached_property
    def has_ids(self) -> bool:
        return bool(self.head.ids.strip())

    @cached_property
    def span(self) -> "Span":
        """All its members."""
        sources = self.sources() if self.heads else []
        size = min(len(sources), len(self.ids())) if sources and self.has_ids else len(sources)
        return Span(self, range(size) if all(sources) else [n for n in range(size) if sources[n]])

    def sources(self) -> list[str]:
        """By index. One is empty if any body says that the member has left, and otherwise as the latest spells it."""
        lines = sorted(self.bodies, key=lambda line: (self.bodies[line], line), reverse=True)
        bodies = [body.sources for body in map(read_row, lines) if isinstance(body, Body)]
        if len(bodies) == 1:
            return bodies[0]
        return [spellings[0] if all(spellings) else "" for spellings in zip(*bodies, strict=False)]

    def ids(self) -> list[str]:
        """By index. Empty if the members have none."""
        return self.head.ids.split()


class Span:
    """Members of one pack that stand side by side, and take the place of one slot among their siblings."""

    conflicted = is_remark = False

    def __init__(self, pack: Pack, indexes: Sequence[int]) -> None:
        self.pack, self.indexes = pack, indexes

    @cached_property
    def position(self) -> Position:
        return (*self.pack.head.position, self.indexes[0])

    @cached_property
    def last_position(self) -> Position:
        return (*self.pack.head.position, self.indexes[-1])

    @cached_property
    def id(self) -> str:
        """Of its first member."""
        return self.ids()[0] if self.pack.has_ids else self.pack.name

    @cached_property
    def source(self) -> str:
        return self.joined(self.sources())

    def joined(self, sources: list[str]) -> str:
        """As its container would join them."""
        if self.pack.head.parent[-2] in (Form.OBJECT, Form.ARRAY):
            return ",".join([*[source.removesuffix(",") for source in sources[:-1]], *sources[-1:]])
        return "".join(sources)

    def sources(self) -> list[str]:
        return self._select(self.pack.sources())

    def ids(self) -> list[str]:
        return self.spaced_ids.split()

    @cached_property
    def spaced_ids(self) -> str:
        """A list of them would take many times the memory."""
        ids = self.pack.ids()
        return self.pack.head.ids if len(self.indexes) == len(ids) or not ids else " ".join(self._select(ids))

    def rows(self) -> Iterator[Row]:
        """What its members stand for."""
        head, ids = self.pack.head, self.ids() or [self.pack.name] * len(self.indexes)
        for index, member_id, source in zip(self.indexes, ids, self.sources(), strict=True):
            text = source.lstrip(SPACE)
            before, position = source[: len(source) - len(text)], (*head.position, index)
            yield Row(Role.VALUE, head.parent, member_id, Form.LEAF, text, head.stamp, position, before, text)

    def part(self, start: int, stop: int | None = None) -> "Span":
        indexes = self.indexes[start:stop]
        return self if len(indexes) == len(self.indexes) else Span(self.pack, indexes)

    def count_before(self, position: Position, slot_id: str) -> int:
        """How many of its members sort before that place."""
        prefix = self.pack.head.position
        count = bisect_left(self.indexes, position, key=lambda index: (*prefix, index))
        tied = self.part(count, count + 1)
        return count + bool(tied.indexes and tied.position == position and tied.id < slot_id)

    def _select(self, items: list[str]) -> list[str]:
        if isinstance(self.indexes, range):
            return items[self.indexes.start : self.indexes.stop]
        return [items[index] for index in self.indexes]


def ids_in(spans: Iterable[Span]) -> list[str]:
    return " ".join([span.spaced_ids for span in spans]).split()
