"""The text kind as `Document` sees it: front matter, then lines."""

from collections.abc import Collection

from soulchain_crdt.kind import Change, Kind
from soulchain_crdt.text import fold
from soulchain_crdt.text.absorb import unite
from soulchain_crdt.text.contests import Contest, choice_of, contest_ids, unsettled_contests
from soulchain_crdt.text.draft import Draft
from soulchain_crdt.text.front_matter import ROW_MARKS, Entries, FrontMatter, split_front_matter
from soulchain_crdt.text.outline import Outline
from soulchain_crdt.text.untouched import untouched_lines
from soulchain_crdt.text.view import SETTLED, View
from soulchain_crdt.values import Conflict, Stamp

_MARKDOWN_SUFFIXES = (".md", ".markdown", ".mdx")
_PROSE_SUFFIXES = (*_MARKDOWN_SUFFIXES, ".txt", ".text", ".rst", ".org", ".adoc")
_EMPTY = View()


class TextKind(Kind):
    is_judged_by_last_line = True

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self._front = FrontMatter()
        self._unsettled: list[Contest] | None = None
        self._built: View | None = None
        self._first_rows: Collection[str] = ()  # which wait until an edit needs the view
        self._untouched: list[str] | None = None  # their lines

    def update(self, added: Collection[str], removed: Collection[str]) -> None:
        if not (self._built or self._first_rows) and (lines := untouched_lines(added)):
            self._first_rows, self._untouched, self._unsettled = added, lines, []
        else:
            self._build().update(added, removed)
            self._untouched = self._unsettled = None
        came, went = ([row for row in rows if row[0] in ROW_MARKS] for rows in (added, removed))
        if came or went:
            self._front.update(came, went)

    def render(self) -> str:
        front, body = self._front.lines(), self._untouched or self._view.layout.texts
        return "\n".join(front + body if front else body)

    def save(self, text: str, stamp: Stamp) -> Change:
        entries, outline = self._read(text)
        draft = Draft(self._view, stamp)
        draft.write(outline)
        contests, edited = self._contests(), draft.removed.copy()  # settling removes more, which nobody has edited
        # Whoever edits a rival has seen the conflict, and leaves the file as they want it, unless a side is hidden.
        for contest in contests:
            if contest.is_open and (contest.has_hidden_side or contest.units.isdisjoint(edited)):
                continue
            _settle(draft, contest)
        change = draft.finish()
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
        return _join(draft.finish(), change)

    def conflicts(self) -> list[Conflict]:
        in_body = [contest.conflict(len(self._front.lines())) for contest in self._contests() if contest.is_open]
        return self._front.conflicts() + in_body

    def resolve(self, conflict_id: str, choice: int | None, stamp: Stamp) -> Change:
        contest = next((contest for contest in self._contests() if contest.id == conflict_id), None)
        if contest is None:
            return self._front.resolve(conflict_id, choice, stamp)
        draft = Draft(self._view, stamp)
        if choice is not None:
            draft.choose(list(choice_of(self._view, contest, choice)))
        _settle(draft, contest)
        return draft.finish()

    def purge(self, stamp: Stamp) -> Change:
        showing, _, sentences, overruled = self._view.layout
        lines = [*showing, *overruled]
        shown = {row for line in lines for unit in (line, *sentences.get(line, ())) for row in self._view.rows_of(unit)}
        return Change(removed=sorted(self._view.all_text_rows() - shown) + self._front.unread_rows())

    def drop_remains(self, stamp: Stamp) -> Change:
        draft = Draft(self._view, stamp)
        draft.drop_overruled(self._set_aside())
        return draft.change

    def remains(self) -> list[str]:
        return [self._view.texts[line] for line in sorted(self._set_aside())]

    def _set_aside(self) -> set[str]:
        """Overruled lines that no conflict lists."""
        if self._untouched:
            return set()
        listed = (unit for contest in self._contests() for side in contest.sides for unit in side.units)
        return set(overruled).difference(listed) if (overruled := self._view.layout.overruled) else set()

    @property
    def can_look_cut_short(self) -> bool:
        return self.path.lower().endswith((".jsonl", ".ndjson"))

    def looks_cut_short(self, text: str) -> bool:
        """The last line of the log opens an object and does not close it."""
        last = text[text.rfind("\n") + 1 :].strip()
        return last.startswith("{") and not last.endswith("}")

    @property
    def _view(self) -> View:
        return self._build() if self._built or self._first_rows else _EMPTY

    def _build(self) -> View:
        if self._built is None:
            self._built = View()
            self._built.update(self._first_rows, ())
            self._first_rows = ()
        return self._built

    def _has_prose(self) -> bool:
        return self.path.lower().endswith(_PROSE_SUFFIXES)

    def _read(self, text: str) -> tuple[Entries, Outline]:
        entries, lines = Entries(), self._split(text)
        if self.path.lower().endswith(_MARKDOWN_SUFFIXES):
            entries, lines = split_front_matter(lines)
        return entries, Outline(lines, self._has_prose(), None if entries else text)

    def _split(self, text: str) -> list[str]:
        """After an append, the old lines are the view's own strings, which compare with themselves at once."""
        kept = self._built.layout.texts[:-1] if self._built else []
        head = "\n".join([*kept, ""])
        return kept + text[len(head) :].split("\n") if text.startswith(head) else text.split("\n")

    def _contests(self) -> list[Contest]:
        if self._unsettled is None:
            self._unsettled = unsettled_contests(self._view)
        return self._unsettled

    def _fold(self, contests: list[Contest], stamp: Stamp) -> Change:
        change = fold.fold(self._view, {row for c in contests if c.is_open for row in c.rows}, stamp)
        change.removed += [SETTLED + id_ for id_ in sorted(self._view.settled - contest_ids(self._view))]
        return change


def _settle(draft: Draft, contest: Contest) -> None:
    draft.change.added.append(SETTLED + contest.id)
    draft.drop_overruled(contest.units)
    if contest.is_open:
        draft.free(contest.units)


def _join(first: Change, second: Change) -> Change:
    return Change(first.added + second.added, first.removed + second.removed) if second else first
