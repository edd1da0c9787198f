"""The writer of the text kind: the rows that turn a view into new lines.

A uid is a *name*, hashed from the text, its spot in the outline and the first unused count, and a *place*, hashed from
its whole hunk or from the unit that it was made from. So equal edits coincide, while entries that only begin alike do
not. The first save into an empty document, an import, writes bare names, so that copies of a file coincide too.
"""

from collections.abc import Container, Iterable
from functools import cached_property
from typing import NamedTuple

from soulchain_crdt.kind import Change, read_stamp, write_stamp
from soulchain_crdt.text.diff import Hunk, is_blank
from soulchain_crdt.text.edits import BLANK, EDIT, FOLD, IMPORT, TOP, Ancestor, Edit, Link, Naming, Splice, text_row
from soulchain_crdt.text.names import digest, line_key, name_for, names_for, sentence_digest, sentence_key
from soulchain_crdt.text.outline import LONG_LINE, SENTENCE_DEPTH, Outline
from soulchain_crdt.text.parents import Saved, parents_to_name
from soulchain_crdt.text.plan import Plan, Revision
from soulchain_crdt.text.view import View
from soulchain_crdt.values import Stamp

_PLACE_LENGTH = 4
_COUNTS_TRIED_MAX = 64
_TIME_MS_MAX = 2**48 - 1


class _Written(NamedTuple):
    """The new members of a hunk, before they have uids."""

    keys: list[str]
    texts: list[str]
    depths: str


class _Member(NamedTuple):
    unit: str
    slot: str
    depth: str
    link: Link = Link.NONE
    source: str = ""  # the unit that it is linked to
    restored: tuple[str, str] | None = None


def stamp_after(latest: str, stamp: Stamp) -> str:
    """A save must count as later than all that it has seen."""
    earliest_ms = min(read_stamp(latest).time_ms + 1, _TIME_MS_MAX) if latest else 0
    return write_stamp(Stamp(max(stamp.time_ms, earliest_ms), stamp.device))


class Draft:
    def __init__(self, view: View, stamp: Stamp) -> None:
        self.change = Change(removed=sorted(view.dead_rows))
        self.removed = set[str]()
        self._view, self._layout = view, view.layout
        self._rank = EDIT if view.edits else IMPORT
        self._stamp = stamp_after(view.edits[-1].stamp if view.edits else "", stamp)
        # A fold forgets names that a concurrent edit may still remove, so none may be used again.
        self._salt = view.edits[0].stamp if view.edits and view.edits[0].rank == FOLD else ""
        self._minted = set[str]()
        self._counts: dict[str, int] = {}
        self._taken = set[str]()
        self._restored = set[str]()
        self._namings = list[Naming]()

    def write(self, outline: Outline) -> None:
        """Turn what shows into the outline's lines."""
        if self._rank == IMPORT and not self._layout.lines:
            self._import(outline)
            return
        plan = Plan(self._view, outline)
        revision, units, end = plan.lines, list[str](), 0
        self._taken = plan.taken
        owners, placed = dict(plan.heirs), dict[int, _Member]()
        for hunk in revision.hunks:
            i, j, k, m = hunk
            texts = ["" if n in plan.paragraphs else outline.lines[n] for n in range(k, m)]
            written = _Written(self._line_keys(plan, outline, hunk), texts, outline.depths(k, m))
            members = self._members(TOP, plan, revision, hunk, written)
            units += revision.units[end:i]
            enclosing = outline.enclosing(k) if any(not member.link.is_in_place for member in members) else []
            ancestors = [Ancestor(units[n], depth, self._view.order.moved_at(units[n])) for depth, n in enclosing]
            self._record(self._splices(TOP, revision, hunk, members), ancestors)
            owners |= {n: member.unit for n, member in enumerate(members, k) if n in plan.paragraphs}
            # Another row of this save may be replayed first, so a line is known by the unit that it was made from.
            units += [member.source or member.unit for member in members]
            placed.update(enumerate(members, k))
            end = j
        units += revision.units[end:]
        self._namings += parents_to_name(
            self._view, outline, revision.hunks, self._saved(units, placed), self._restored
        )
        for n, sentences in plan.paragraphs.items():
            for hunk in sentences.hunks:
                head, texts = "/" + owners[n], sentences.new[hunk.k : hunk.m]
                written = _Written([sentence_key(owners[n], it) for it in texts], texts, SENTENCE_DEPTH * len(texts))
                self._record(self._splices(head, sentences, hunk, self._members(head, plan, sentences, hunk, written)))

    def choose(self, disputes: list[tuple[list[str], list[str]]]) -> None:
        """Write the kept units anew and remove the dropped ones: two opposite choices must not remove both rivals."""
        splices, disputed = [], {unit for kept, dropped in disputes for unit in kept + dropped}
        undecided = set[str]()  # lines under a deleted one, which become a conflict of their own
        for kept, dropped in disputes:
            for unit in kept:
                if unit not in self.removed and self._owners.get(unit) not in kept:
                    splices.append(self._rewrite(unit, dropped))
                    self._remove(splices[-1], dropped)
                    splices += self._adopt(unit, dropped, disputed) if len(kept) == 1 else []
            if not self.removed.issuperset(dropped):
                splices.append(self._remove(Splice(), dropped))
                undecided.update(*map(self._view.order.unseen_by_deletion, dropped))
        self._record(splices, unseen=undecided)

    def drop_overruled(self, units: set[str]) -> None:
        """Remove those of a contest's units that do not show, in favour of the lines that do."""
        for unit in sorted(units.intersection(self._layout.overruled) - self.removed):
            self._record([self._remove(Splice(slots=[self._layout.overruled[unit]]), [unit])])

    def free(self, units: Iterable[str]) -> None:
        """Let those of these items that have lost their parent stay where they are."""
        homeless = (self._view.arrangement.homeless.keys() & units).difference(each.item for each in self._namings)
        self._namings += [Naming(unit, "") for unit in sorted(homeless)]

    def finish(self) -> Change:
        """The change, once all is written."""
        if self._namings:
            self.change.added.append(Edit(EDIT, self._stamp, [], namings=self._namings).written())
        return self.change

    def _saved(self, known_as: list[str], placed: dict[int, _Member]) -> Saved:
        saved = Saved(known_as.copy(), known_as.copy(), known_as.copy())
        for n, (unit, _, _, link, source, _) in placed.items():
            is_linked = source in self._view.texts
            saved.units[n] = unit
            saved.stayed[n] = source if is_linked and link.is_in_place else ""
            saved.kin[n] = source if is_linked and link is not Link.REPLACE else unit
        return saved

    @cached_property
    def _owners(self) -> dict[str, str]:
        return {part: line for line, parts in self._layout.sentences.items() for part in parts}

    def _import(self, outline: Outline) -> None:
        """With nothing to compare and few places to hash, all lines are named at once."""
        if not (lines := outline.lines):
            return
        long = (n for n, line in enumerate(lines) if len(line) > LONG_LINE)
        paragraphs = {n: sentences for n in long if (sentences := outline.sentences(n))}
        keys = [line_key(key, lines[n], n in paragraphs) for n, key in enumerate(outline.keys(0, len(lines)))]
        last = next((n for n in reversed(range(len(lines))) if not is_blank(lines[n])), 0)
        if outline.is_unfinished(last):
            keys[last] += self._stamp
        uids = names_for(keys, 1)
        self._minted = set(uids)
        if len(self._minted) < len(uids):  # a line stands twice at the same spot of the outline
            self._minted.clear()
            uids = [self._mint(key) for key in keys]
        for start, end in outline.fences:  # a block of code coincides with another whole or not at all
            block = uids[start : min(end, last) + 1]
            place = digest("".join(block))[:_PLACE_LENGTH]
            uids[start : start + len(block)] = [uid + place for uid in block]
        texts = ["" if n in paragraphs else line for n, line in enumerate(lines)] if paragraphs else lines
        self.change.added += map(text_row, uids, texts)
        for n, sentences in paragraphs.items():
            self._add_sentences(uids[n], sentences)
        self._record([Splice([TOP], uids, outline.depths(0, len(lines)))])

    def _line_keys(self, plan: Plan, outline: Outline, hunk: Hunk) -> list[str]:
        """The start of a block that is still being written must not coincide with that of another writer's."""
        i, j, k, m = hunk
        lines = outline.lines
        is_padding = i == j < len(plan.lines.old) and all(is_blank(lines[n]) for n in range(k, len(lines)))
        return [
            line_key(key, lines[n], n in plan.paragraphs) + (self._stamp * (is_padding or outline.is_unfinished(n)))
            for n, key in enumerate(outline.keys(k, m) if k < m else (), k)
        ]

    def _splices(self, head: str, revision: Revision, hunk: Hunk, members: list[_Member]) -> list[Splice]:
        """A splice for each member that takes the place of one unit, and others for what lies between two."""
        old, splices, run, at = revision.units, list[Splice](), list[_Member](), hunk.i
        numbers = {old[n]: n for n in range(hunk.i, hunk.j)}
        for number, member in enumerate(members, hunk.k):
            if number in revision.split_off:
                splices[-1].slots.append(member.slot)
                splices[-1].depths += member.depth
                continue
            if not member.link.is_in_place:
                run.append(member)
                continue
            n = numbers[member.source]
            splices += self._run(head, old, at, n, run)
            anchors = self._anchors(head, old, n, n + 1)
            splices.append(self._linked(member, anchors if head != TOP or member is members[0] else anchors[:1]))
            self._remove(splices[-1], revision.joined[number])
            run, at = [], n + 1
        return splices + self._run(head, old, at, hunk.j, run)

    def _members(self, head: str, plan: Plan, revision: Revision, hunk: Hunk, written: _Written) -> list[_Member]:
        i, _, k, _ = hunk
        previous = digest("\n".join([revision.units[i - 1] if i else head, *written.keys]))
        members = []
        for n, (key, text, depth) in enumerate(zip(*written, strict=True), k):
            if unit := revision.moves.get(n):
                members.append(_Member(unit, digest(self._stamp + unit), depth))
                continue
            link, source = revision.sources.get(n, (Link.NONE, ""))
            restored = self._restorable(plan, revision, n)
            if restored and head != TOP:  # two writers may put it back into paragraphs that each has begun
                key = sentence_key(restored[0], text)
            uid = self._add(key, text, source or (restored[0] if restored else previous))
            previous = previous if source else uid
            members.append(_Member(uid, uid, depth, link, source, restored))
        return members

    def _run(self, head: str, old: list[str], i: int, j: int, members: list[_Member]) -> list[Splice]:
        """Put members where `old[i:j]` stood. One that goes on from a unit elsewhere gets a splice of its own."""
        gone = [unit for unit in old[i:j] if unit not in self._taken]
        splices = [self._remove(Splice(), gone)]
        for member in members:
            if member.link or member.restored:
                splices += [self._linked(member, []), Splice()]
                continue
            splices[-1].slots.append(member.slot)
            splices[-1].depths += member.depth
            if member.slot != member.unit:
                splices[-1].moved[member.slot] = member.unit
        if members:
            first, slots = next(splice for splice in splices if splice.slots), self._view.slots
            first.anchors = self._anchors(head, old, i, j)
            if i < j and min(member.depth for member in members) < slots.depth_of(last := slots.slot_of(old[j - 1])):
                first.anchors[0] = ">" + last  # so that what others add under the old lines comes first
            elif 0 < i < j and members[0].depth > slots.depth_of(slots.slot_of(old[i])) > "":
                del first.anchors[0]  # it belongs to a line above, so what others add before the old lines comes later
        return [splice for splice in splices if splice.slots or splice.removed]

    def _linked(self, member: _Member, anchors: list[str]) -> Splice:
        splice, view = Splice(anchors, [member.slot], member.depth), self._view
        if member.source:
            self._remove(splice, [member.source])
            if member.source in view.texts:  # a paragraph can outlive its line
                splice.link = member.link
                splice.seen_move = view.order.moved_at(member.source) if member.link.is_in_place else ""
        elif member.restored and not view.order.heirs(member.restored[0]):
            splice.link = Link.MOVE
        self._restore(splice, member.restored)
        return splice

    def _anchors(self, head: str, old: list[str], i: int, j: int) -> list[str]:
        """Later anchors serve once a fold has dropped the first."""
        slot_of = self._view.slots.slot_of
        anchors = ["<" + slot_of(old[i])] if i < j else []
        anchors.append(">" + slot_of(old[i - 1]) if i else head)
        anchors += ["<" + slot_of(unit) for unit in old[j : j + 1]]
        return anchors if head == TOP or head in anchors else [*anchors, head]

    def _restorable(self, plan: Plan, revision: Revision, n: int) -> tuple[str, str] | None:
        """The unit that an earlier save removed and that read as this new member does, with the hash of that."""
        gone, text = self._view.removals.gone, revision.new[n]
        if not gone or self._layout.overruled:  # undoing a removal could bring such a line to light
            return None
        hashed = digest(text) if revision is plan.lines else sentence_digest(text)
        unit = gone.get(hashed)
        if not unit or unit in self._restored or unit in self._layout.sentences or not plan.is_telling(revision, n):
            return None
        source, slots = revision.sources.get(n, (Link.NONE, ""))[1], self._view.slots
        staying = (heir for heir in self._view.order.heirs(unit) if heir != source and not plan.is_deleted(heir))
        if any(slots.depth_of(slots.slot_of(heir)) > SENTENCE_DEPTH for heir in staying):
            return None  # only its dispute lists a nested rewrite whose parent another writer has deleted
        self._restored.add(unit)
        return unit, hashed

    def _restore(self, splice: Splice, restored: tuple[str, str] | None) -> None:
        if restored:
            unit, splice.hashes[unit] = restored
            splice.removed.append(unit)
            splice.restored[unit] = [each.stamp for each in self._view.removals.removers[unit]]

    def _rewrite(self, unit: str, dropped: list[str]) -> Splice:
        view, owner = self._view, self._owners.get(unit)
        parts = [view.texts[part] for part in self._layout.sentences.get(unit, ()) if part not in dropped]
        key = sentence_key(owner, unit) if owner else unit
        uid, slot = self._add(key, "" if parts else view.texts.get(unit, ""), unit), view.slots.slot_of(unit)
        if parts:
            self._add_sentences(uid, parts)
        splice = Splice(["<" + slot, "/" + owner if owner else TOP], [uid], view.slots.depth_of(slot) or SENTENCE_DEPTH)
        splice.link, splice.seen_move = Link.REWRITE, view.order.moved_at(unit)
        return self._remove(splice, [unit])

    def _adopt(self, kept: str, dropped: list[str], disputed: set[str]) -> list[Splice]:
        """Move the lines under a dropped rival behind the kept one, unless they come to stand under it anyway."""
        slots, splice = self._view.slots, Splice()
        depth, shown = slots.depth_of(slots.slot_of(kept)), {kept, *self._layout.lines}
        parent, is_stray = "", False
        for unit in filter(shown.__contains__, slots.units(TOP)) if depth and kept not in self._owners else ():
            if (own := slots.depth_of(slots.slot_of(unit))) > depth:
                if is_stray and unit not in disputed:
                    splice.slots.append(slot := digest(self._stamp + unit))
                    splice.moved[slot] = unit
                    splice.depths += own
            elif unit in dropped:
                is_stray = own == depth and parent != kept
            elif unit[0] != BLANK:
                parent, is_stray = unit, False
        return [splice] if splice.slots else []

    def _add_sentences(self, line: str, sentences: list[str]) -> None:
        run = [line]
        for sentence in sentences:
            run.append(self._add(sentence_key(line, sentence), sentence, run[-1]))
        self._record([Splice(["/" + line], run[1:], SENTENCE_DEPTH * len(sentences))])

    def _add(self, key: str, text: str, previous: str) -> str:
        uid = self._mint(key + self._salt)
        if self._rank == EDIT:
            uid += digest(previous)[:_PLACE_LENGTH]
        self.change.added.append(text_row(uid, text))
        return uid

    def _mint(self, key: str) -> str:
        while True:
            count = self._counts[key] = self._counts.get(key, 0) + 1
            name = name_for(key, count)
            if name not in self._minted and name not in self._view.names:
                self._minted.add(name)
                return name
            if count >= _COUNTS_TRIED_MAX and self._view.edits:
                key += self._view.edits[-1].stamp  # a line that comes back all day need not count all its past lives

    def _remove(self, splice: Splice, gone: list[str]) -> Splice:
        texts = self._view.texts
        for line in gone:
            parts = self._layout.sentences.get(line, [])
            for unit in (line, *(part for part in parts if part not in self._taken)):
                if unit in self.removed:
                    continue
                self.removed.add(unit)
                if unit not in texts:
                    continue
                splice.removed.append(unit)
                self.change.removed += self._view.rows_of(unit)
                if unit in self._owners:
                    splice.hashes[unit] = sentence_digest(texts[unit])
                elif unit[0] != BLANK:
                    splice.hashes[unit] = digest(
                        "".join(map(texts.__getitem__, parts)).removeprefix(" ") or texts[unit]
                    )
        return splice

    def _record(self, splices: list[Splice], ancestors: Iterable[Ancestor] = (), unseen: Container[str] = ()) -> None:
        leaders = [unit for splice in splices for unit in splice.moved.values()]
        leaders += [unit for splice in splices if splice.link is not Link.REWRITE for unit in splice.removed]
        followers = (unit for leader in leaders for unit in self._view.order.followers(leader))
        seen = dict.fromkeys(unit for unit in followers if unit not in unseen)
        if splices:
            self.change.added.append(Edit(self._rank, self._stamp, splices, list(ancestors), list(seen)).written())
