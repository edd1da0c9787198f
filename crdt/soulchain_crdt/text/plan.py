"""What a save does to the lists of lines and sentences: which units stay, move, are rewritten, come and go.

None of this is format. It follows a line's identity as far as the two texts show it.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import compress
from typing import NamedTuple

from soulchain_crdt.text.diff import Hunk, diff, is_blank
from soulchain_crdt.text.edits import Link
from soulchain_crdt.text.kin import Kin
from soulchain_crdt.text.names import digest
from soulchain_crdt.text.outline import SENTENCE_DEPTH, Outline, has_word
from soulchain_crdt.text.pairing import doubtful, is_alike, may_replace, pair_up, pieces_of, shares_most_words, wording
from soulchain_crdt.text.view import View


@dataclass(eq=False)
class Revision:
    """One list before and after. A paragraph that lives on reads as a token that no line can be."""

    units: list[str]
    old: list[str]
    new: list[str]
    moves: dict[int, str] = field(default_factory=dict)  # for a new member, the unit that it is
    sources: dict[int, tuple[Link, str]] = field(default_factory=dict)  # or the unit that it was made from
    split_off: set[int] = field(default_factory=set)  # new members that were made from the same unit as the one before
    joined: dict[int, list[str]] = field(default_factory=dict)  # further units that a new member was made from
    strays: Collection[int] = ()  # new members that must count as moved

    @cached_property
    def hunks(self) -> list[Hunk]:
        new = ["\n" if n in self.strays else text for n, text in enumerate(self.new)] if self.strays else self.new
        return diff(self.old, new)

    def went(self) -> Iterator[int]:
        return (n for i, j, _, _ in self.hunks for n in range(i, j))

    def came(self) -> Iterator[int]:
        return (n for _, _, k, m in self.hunks for n in range(k, m))


class _Candidates(NamedTuple):
    """The members of a hunk that have not moved."""

    went: list[int]
    came: list[int]
    pairs: dict[int, int]  # for a new one, the old one that it may be a rewrite of


class Plan:
    def __init__(self, view: View, outline: Outline) -> None:
        self._view, self._outline = view, outline
        self.taken = set[str]()  # units that leave their place for another
        self.heirs: dict[int, str] = {}  # new lines that are an old paragraph
        self.paragraphs: dict[int, Revision] = {}  # the sentences of new and changed lines
        self.lines = self._revise_lines()
        if strays := self._reparented(self.lines) | self._unplaced(self.lines):
            self.lines = Revision(self.lines.units, self.lines.old, self.lines.new, strays=strays)
        self._find_moves([self.lines])
        for n in self.lines.came():
            if n not in self.lines.moves and n not in self.paragraphs and (sentences := outline.sentences(n)):
                self.paragraphs[n] = Revision([], [], sentences)
        self.paragraphs = dict(sorted(self.paragraphs.items()))
        self._dissolved = self._dissolved_paragraphs()
        self._find_moves([*self.paragraphs.values(), *self._dissolved])
        self._find_reworded()
        for revision in (self.lines, *self.paragraphs.values()):
            self._pair(revision)

    def is_telling(self, revision: Revision, n: int) -> bool:
        return self._outline.is_telling(n) if revision is self.lines else has_word(revision.new[n])

    def is_deleted(self, unit: str) -> bool:
        """Whether the save removes this unit and makes nothing from it."""
        return unit in self._deleted

    @cached_property
    def _deleted(self) -> set[str]:
        revisions = [self.lines, *self.paragraphs.values(), *self._dissolved]
        sources = {unit for each in revisions for _, unit in each.sources.values()}
        return {each.units[n] for each in revisions for n in each.went()} - self.taken - sources

    def _revise_lines(self) -> Revision:
        """A new line that shares a sentence with a paragraph that changed is split like one, and may be its heir."""
        lines, texts, sentences, _ = self._view.placed
        new = self._outline.lines
        if not sentences:
            return Revision(lines, texts, new)
        had, wanted = set(texts), set(new)
        changed = [line for line, text in zip(lines, texts, strict=True) if line in sentences and text not in wanted]
        kin, claims = Kin(self._view, changed), dict[str, list[tuple[int, int]]]()
        for n, line in enumerate(new if changed else ()):
            if line not in had and (owner := kin.of(parts := self._outline.split(n))):
                self.paragraphs[n] = Revision([], [], parts)
                claims.setdefault(owner, []).append((-sum(part in kin for part in parts), n))
        for owner, claimants in claims.items():
            self.heirs[n := min(claimants)[1]] = owner
            self.paragraphs[n] = self._revise_sentences(owner, self.paragraphs[n].new)
        old = ["\n" + line if line in claims else text for line, text in zip(lines, texts, strict=True)]
        return Revision(lines, old, ["\n" + self.heirs[n] if n in self.heirs else text for n, text in enumerate(new)])

    def _reparented(self, lines: Revision) -> set[int]:
        """New lines that have gone from one parent to another, if the diff has moved a parent past them instead."""
        gone = {lines.old[n] for n in lines.went()}
        if not gone or not any(lines.new[n] in gone and has_word(lines.new[n]) for n in lines.came()):
            return set()
        slots, came = self._view.slots, set(lines.came())
        before = _parents(lines.old, [slots.depth_of(slots.slot_of(unit)) for unit in lines.units])
        after = _parents(lines.new, self._outline.depths(0, len(lines.new)))
        lasting = before.keys() & after.keys()
        strays = {text for text in lasting if before[text] != after[text] and {before[text], after[text]} <= lasting}
        found = {n for n, text in enumerate(lines.new) if text in strays}
        return set() if found <= came else found

    def _unplaced(self, lines: Revision) -> set[int]:
        """New lines that are a paragraph in no list. Nothing can be put behind one until it has moved into a list."""
        if not (units := set(self._view.slots.unplaced())):
            return set()
        texts = {text for unit, text in zip(lines.units, lines.old, strict=True) if unit in units}
        return {n for n, text in enumerate(lines.new) if text in texts}

    def _revise_sentences(self, line: str, new: list[str]) -> Revision:
        units = self._view.layout.sentences[line]
        return Revision(units, [self._view.texts[unit] for unit in units], new)

    def _dissolved_paragraphs(self) -> list[Revision]:
        gone = [self.lines.units[n] for n in self.lines.went()]
        sentences = self._view.layout.sentences
        return [self._revise_sentences(line, []) for line in gone if line in sentences and line not in self.taken]

    def _find_moves(self, revisions: list[Revision]) -> None:
        """A text that leaves one place and turns up in one other has moved, and so have its equal neighbours."""
        went = {(each, n): each.old[n] for each in revisions for n in each.went()}
        came = {(each, n): each.new[n] for each in revisions for n in each.came()} if went else {}
        departures, arrivals = Counter(went.values()), Counter(came.values())
        origins = {text: place for place, text in went.items()}
        seeds = [
            (place, origins[text])
            for place, text in came.items()
            if departures[text] == arrivals[text] == 1 and (text[:1] == "\n" or self.is_telling(*place))
        ]
        for (target, n), (source, at) in seeds:
            target.moves[n] = source.units[at]
            self.taken.add(source.units[at])
            del came[target, n], went[source, at]
        for step in (1, -1):
            for (target, start), (source, origin) in seeds:
                n, at = start + step, origin + step
                while (target, n) in came and came[target, n] == went.get((source, at)):
                    target.moves[n] = source.units[at]
                    self.taken.add(source.units[at])
                    del came[target, n], went[source, at]
                    n, at = n + step, at + step

    def _find_reworded(self) -> None:
        """The same for wording that turns up with other markup: ticked off, renumbered, or made an item of a list."""
        went: dict[str, list[tuple[Revision, Hunk, str]]] = {}
        came: dict[str, list[tuple[Revision, Hunk, int]]] = {}
        for each in (self.lines, *self.paragraphs.values(), *self._dissolved):
            for hunk in each.hunks:
                for n in range(hunk.i, hunk.j):
                    if each.units[n] not in self.taken and each.units[n] not in self._view.layout.sentences:
                        went.setdefault(wording(each.old[n]), []).append((each, hunk, each.units[n]))
        for each in (self.lines, *self.paragraphs.values()) if went else ():
            for hunk in each.hunks:
                for n in range(hunk.k, hunk.m):
                    if n not in each.moves and not (each is self.lines and n in self.paragraphs):
                        came.setdefault(wording(each.new[n]), []).append((each, hunk, n))
        for words, ((target, place, n), *others) in came.items():
            if others or len(went.get(words, ())) != 1 or not has_word(words):
                continue
            source, origin, unit = went[words][0]
            if (source, origin) != (target, place) and self.is_telling(target, n):
                target.sources[n] = Link.MOVE if (source is self.lines) == (target is self.lines) else Link.PART, unit
                self.taken.add(unit)

    def _pair(self, revision: Revision) -> None:
        found = [self._candidates(revision, hunk) for hunk in revision.hunks]
        doubted = self._doubted(found) if revision is self.lines else set()
        for (i, j, k, m), (went, came, candidates) in zip(revision.hunks, found, strict=True):
            pairs = {n: at for n, at in candidates.items() if n not in doubted}
            depths = SENTENCE_DEPTH * (m - k)
            if pairs and revision is self.lines:
                depths = self._outline.depths(k, m)
                pairs = {n: at for n, at in pairs.items() if not self._is_another_line(n, revision.units[at])}
                orphans = self._orphans(i, j, set(range(i, j)).difference(pairs.values()))
                unsure = {at for n, at in pairs.items() if not shares_most_words(revision.old[at], revision.new[n])}
                orphans |= self._orphans(i, j, unsure) & unsure  # one entry in the place of another of its pattern
                pairs = {n: at for n, at in pairs.items() if at not in orphans}
            inserted = "~"  # the least depth of the new lines just above
            linked = {}
            for n, depth in enumerate(depths, k):
                if n in pairs and depth <= inserted:  # one under a new parent is a new line
                    linked[n], inserted = pairs[n], "~"
                elif not is_blank(revision.new[n]):
                    inserted = min(inserted, depth)
            self._link(revision, linked, set(went).difference(linked.values()), set(came).difference(linked))

    def _candidates(self, revision: Revision, hunk: Hunk) -> _Candidates:
        went = [n for n in range(hunk.i, hunk.j) if revision.units[n] not in self.taken]
        came = [n for n in range(hunk.k, hunk.m) if n not in revision.moves and n not in revision.sources]
        old, new = [revision.old[n] for n in went], [revision.new[n] for n in came] if went else []
        pairs = ((a, b) for a, b in pair_up(old, new) if revision is not self.lines or may_replace(old[a], new[b]))
        return _Candidates(went, came, {came[b]: went[a] for a, b in pairs})

    def _doubted(self, found: list[_Candidates]) -> set[int]:
        """New lines in the place of one that may have been rewritten and moved. Its items must not go to them."""
        old, new = self.lines.old, self.lines.new
        if not (pairs := {n: at for each in found for n, at in each.pairs.items()}):
            return set()
        others = [new[n] for each in found for n in each.came if n not in pairs]
        return set(compress(pairs, doubtful([(old[at], new[n]) for n, at in pairs.items()], others)))

    def _is_another_line(self, n: int, unit: str) -> bool:
        """Whether this new line puts back another that was removed. What others did to that one must follow it."""
        gone = self._view.removals.gone.get(digest(self.lines.new[n]))
        return bool(gone and self._outline.is_telling(n) and unit not in self._view.order.heirs(gone))

    def _orphans(self, i: int, j: int, leaving: set[int]) -> set[int]:
        """The old lines under one that goes or moves. What seems a rewrite of one has another parent, and so is new."""
        slots, found, least = self._view.slots, set[int](), "~"
        for n in range(i, j):
            if is_blank(self.lines.old[n]) or not (depth := slots.depth_of(slots.slot_of(self.lines.units[n]))):
                continue
            if depth > least:
                found.add(n)
            else:
                least = depth if n in leaving and depth >= SENTENCE_DEPTH else "~"
        return found

    def _link(self, revision: Revision, pairs: dict[int, int], went: set[int], came: set[int]) -> None:
        """Each pair takes in those unpaired neighbours that were split off from it, or joined to it."""
        old, new = revision.old, revision.new
        for n, at in pairs.items():
            before, after = pieces_of(new[n], old, at, went), pieces_of(old[at], new, n, came)
            went.difference_update(before)
            came.difference_update(after)
            is_rewrite = len(before) > 1 or len(after) > 1 or is_alike(old[at], new[n])
            revision.sources[after[0]] = Link.REWRITE if is_rewrite else Link.REPLACE, revision.units[at]
            revision.split_off.update(after[1:])
            revision.joined[after[0]] = [revision.units[each] for each in before if each != at]
            self.taken.update(revision.joined[after[0]])


def _parents(lines: list[str], depths: Sequence[str]) -> dict[str, str]:
    """For each line with words that stands once, the line that it belongs to."""
    counts, above, parents = Counter(lines), list[tuple[str, str]](), {}
    for line, depth in zip(lines, depths, strict=True):
        if depth and not is_blank(line):
            while above and above[-1][0] >= depth:
                above.pop()
            if counts[line] == 1 and has_word(line):
                parents[line] = above[-1][1] if above else ""
            above.append((depth, line))
    return parents
