"""The text kind as `Document` sees it: front matter, then lines."""

from collections.abc import Collection, Hashable, Iterator

from soulchain_crdt.kind import Change, Kind
from soulchain_crdt.text import fold
from soulchain_crdt.text.absorb import unite
from soulchain_crdt.text.contests import Contest, rival_edits, unsettled_contests
from soulchain_crdt.text.diff import is_blank
from soulchain_crdt.text.draft import Draft
from soulchain_crdt.text.front_matter import Entries, FrontMatter, split_front_matter
from soulchain_crdt.text.outline import Outline
from soulchain_crdt.text.view import View
from soulchain_crdt.values import Conflict, Stamp

_MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdx")
_PROSE_SUFFIXES = (*_MARKDOWN_SUFFIXES, ".txt", ".text", ".rst", ".org", ".adoc")
_FRONT_MATTER, _SETTLED = ":#", "="  # how their rows start


class TextKind(Kind):
    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._view = View()
        self._front = FrontMatter()
        self._settled = set[str]()  # ids of contests

    def update(self, added: Collection[str], removed: Collection[str]) -> None:
        self._view.update(added, removed)
        came, went = ([row for row in rows if row[0] not in "+@"] for rows in (added, removed))
        if came or went:
            self._front.update(*([row for row in rows if row[0] in _FRONT_MATTER] for rows in (came, went)))
            self._settled.difference_update(row[1:] for row in went if row[0] == _SETTLED)
            self._settled.update(row[1:] for row in came if row[0] == _SETTLED)

    def render(self) -> str:
        front, body = self._front.lines(), self._view.layout.texts
        return "\n".join(front + body if front else body)

    def save(self, text: str, stamp: Stamp) -> Change:
        entries, outline = self._read(text)
        draft = Draft(self._view, stamp)
        draft.write(outline)
        change, contests = draft.change, self._contests()
        # Whoever edits a rival has seen the conflict, and leaves the file as they want it.
        for contest in [c for c in contests if not (c.is_open and c.units.isdisjoint(draft.removed))]:
            change.added.append(_SETTLED + contest.id)
            draft.drop_overruled(contest.units)
        if fold.is_due(self._view):
            change = _join(change, self._fold(contests, stamp))
        return _join(change, self._front.save(entries, stamp))

    def absorb(self, text: str, stamp: Stamp) -> Change:
        entries, outline = self._read(text)
        change, united = self._front.absorb(entries, stamp), unite(self._view, outline)
        if united == self._view.layout.texts:
            return change
        draft = Draft(self._view, stamp)
        draft.write(Outline(united, outline.has_prose))
        return _join(draft.change, change)

    def conflicts(self) -> list[Conflict]:
        in_body = [contest.conflict(len(self._front.lines())) for contest in self._contests() if contest.is_open]
        return self._front.conflicts() + in_body

    def resolve(self, conflict_id: str, choice: int | None, stamp: Stamp) -> Change:
        contest = next((contest for contest in self._contests() if contest.id == conflict_id), None)
        if contest is None:
            return self._front.resolve(conflict_id, choice, stamp)
        draft = Draft(self._view, stamp)
        if choice is not None:
            kept = contest.sides[choice].units
            draft.choose(kept, sorted(contest.units.difference(kept)))
        draft.drop_overruled(contest.units)
        return _join(draft.change, Change([_SETTLED + conflict_id]))

    def purge(self, stamp: Stamp) -> Change:
        showing, _, sentences, overruled = self._view.layout
        lines = [*showing, *overruled]
        shown = {row for line in lines for unit in (line, *sentences.get(line, ())) for row in self._view.rows_of(unit)}
        return Change(removed=sorted(self._view.all_text_rows() - shown) + self._front.unread_rows())

    def units(self, text: str) -> Iterator[str]:
        outline = Outline(text.split("\n"), self._has_prose())
        for n, line in enumerate(outline.lines):
            if not is_blank(line):
                yield from (piece.strip() for piece in outline.sentences(n) or [line])

    def is_container(self, unit: Hashable) -> bool:
        return isinstance(unit, str) and unit.startswith("#")

    def looks_cut_short(self, text: str) -> bool:
        """Only a log of JSON lines shows it: its last line opens an object and does not close it."""
        last = text[text.rfind("\n") + 1 :].strip()
        return self.path.lower().endswith((".jsonl", ".ndjson")) and last.startswith("{") and not last.endswith("}")

    def _has_prose(self) -> bool:
        return self.path.lower().endswith(_PROSE_SUFFIXES)

    def _read(self, text: str) -> tuple[Entries, Outline]:
        entries, lines = Entries(), text.split("\n")
        if self.path.lower().endswith(_MARKDOWN_SUFFIXES):
            entries, lines = split_front_matter(lines)
        return entries, Outline(lines, self._has_prose())

    def _contests(self) -> list[Contest]:
        return unsettled_contests(self._view, self._settled) if self._view.contested else []

    def _fold(self, contests: list[Contest], stamp: Stamp) -> Change:
        change = fold.fold(self._view, [edit for c in contests if c.is_open for edit in c.edits], stamp)
        change.removed += [_SETTLED + id_ for id_ in sorted(self._settled - rival_edits(self._view).keys())]
        return change


def _join(first: Change, second: Change) -> Change:
    return Change(first.added + second.added, first.removed + second.removed) if second else first
