"""What a save removed or reverted although its writer may not have seen it (FORMAT.md, "Overwrites").

An overwrite is two excerpts: the file as it was saved, and as it would be with the other device's change. Bringing
that change back is a merge, so it still works after the file has been edited further.
"""

import re
from collections import Counter
from typing import NamedTuple

from soulchain_crdt.encoding import escape, unescape
from soulchain_crdt.excerpts import excerpts
from soulchain_crdt.kind import STAMP_PATTERN, UnparsableError, conflict_id, read_stamp, write_stamp
from soulchain_crdt.stale.shared import with_shared_lines
from soulchain_crdt.stale.tokens import is_structured, telling_tokens, tokens_of, words_of
from soulchain_crdt.three_way import Merge
from soulchain_crdt.values import Conflict, Rival, Stamp

OVERWRITTEN = "overwritten by a save"

_ROW = re.compile(f"!o({STAMP_PATTERN})({STAMP_PATTERN}) ([0-9a-f]*) ([^\0]*)\0([^\0]*)")


class Overwrite(NamedTuple):
    theirs: Rival
    ours: Rival
    place: str  # the same for each later rewrite of one line or value, and empty if this is no such rewrite

    @classmethod
    def read(cls, row: str) -> "Overwrite | None":
        if not (match := _ROW.fullmatch(row)):
            return None
        theirs, ours = (Rival(read_stamp(match[n]), unescape(match[n + 3])) for n in (1, 2))
        return cls(theirs, ours, match[3])

    @classmethod
    def find(
        cls, path: str, versions: tuple[str | None, str, str], stamps: tuple[Stamp, Stamp], *, is_rewrite: bool
    ) -> "Overwrite | None":
        """`versions` are the one that the save may have come from, the one that it replaced, and the save."""
        older, replaced, saved = versions
        try:
            merge = Merge(path, with_shared_lines(path, older or "", replaced, saved) or older, saved, replaced)
            if is_rewrite and _has_their_words(older or "", replaced, saved):
                return None
            if is_rewrite and merge.is_clean and _has_settled_rivals(path, older or "", saved, merge.text()):
                return None
            restored = merge.prefer_theirs() if is_rewrite else merge.text()
        except UnparsableError:
            restored = replaced
        if tokens_of(path, restored) == tokens_of(path, saved):
            return None
        found = cls.between(path, restored, saved, stamps)
        theirs, ours = (set(words_of(text)) for text in found.texts)
        return found._replace(place=conflict_id(*sorted(ours & theirs))) if is_rewrite else found

    @classmethod
    def between(cls, path: str, overwritten: str, saved: str, stamps: tuple[Stamp, Stamp]) -> "Overwrite":
        ours, theirs = excerpts(path, saved, overwritten)
        return cls(Rival(stamps[0], theirs.encode()), Rival(stamps[1], ours.encode()), "")

    @property
    def row(self) -> str:
        theirs, ours = (escape(text.encode()) for text in self.texts)
        return f"!o{write_stamp(self.theirs.stamp)}{write_stamp(self.ours.stamp)} {self.place} {theirs}\0{ours}"

    @property
    def texts(self) -> tuple[str, str]:
        return _text_of(self.theirs), _text_of(self.ours)

    def follows(self, other: "Overwrite") -> bool:
        """Whether the same device has since rewritten the same thing, so that its earlier wording is outdated."""
        return bool(self.place) and (self.place, self.theirs.stamp.device) == (other.place, other.theirs.stamp.device)

    def is_undone_in(self, path: str, text: str) -> bool:
        theirs, ours = (set(tokens_of(path, each)) for each in self.texts)
        return bool(theirs - ours) and Counter(tokens_of(path, text)) >= Counter(tokens_of(path, self.texts[0]))

    def undo(self, path: str, text: str) -> tuple[str, bool]:
        """`text` with the other device's change, and whether that has replaced a later edit.

        Raises `UnparsableError`.
        """
        theirs, ours = self.texts
        merge = Merge(path, ours, text, theirs)
        if merge.is_clean or not is_structured(path):
            return merge.text(), False
        undone = merge.prefer_theirs()
        return undone, not telling_tokens(path, text) <= telling_tokens(path, ours) | telling_tokens(path, undone)


def as_conflict(row: str, overwrite: Overwrite) -> Conflict:
    return Conflict(conflict_id(row), OVERWRITTEN, (overwrite.theirs, overwrite.ours))


def _text_of(rival: Rival) -> str:
    assert isinstance(rival.content, bytes), "an excerpt is text"
    return rival.content.decode(errors="replace")


def _has_settled_rivals(path: str, older: str, saved: str, merged: str) -> bool:
    """Whether the merge has only replaced the save's own new values, as it does with stamps and counters."""
    old, ours, result = (tokens_of(path, text) for text in (older, saved, merged))
    return len(result) <= len(ours) and set(ours).difference(result).isdisjoint(old)


def _has_their_words(older: str, newer: str, saved: str) -> bool:
    before, after, now = (Counter(words_of(text)) for text in (older, newer, saved))
    brought, dropped = after - before, before - after
    return bool(brought) and now - before >= brought and before - now >= dropped
