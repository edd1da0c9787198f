"""What one device's folder has shown, and so what its node can and cannot tell about a save.

A save is only bytes. If two stories end in the same bytes, no design can be right in both, and it has to guess.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from simulations.seeded.contents import family_of, has_records, words_in
from simulations.seeded.outlines import people_in

RECENT_S = 1.5 * 3600  # "about an hour" of running time: the promise's figure, and so not imported
SHARED_MAX = 1  # a stale save may share one line with the change that it missed


@dataclass
class Guess:
    """The words about which a node may fairly be wrong, provided that it says so."""

    may_go: set[str] = field(default_factory=set)
    may_stay: set[str] = field(default_factory=set)
    may_return: set[str] = field(default_factory=set)
    may_double: set[str] = field(default_factory=set)

    def include(self, other: "Guess") -> None:
        self.may_go |= other.may_go
        self.may_stay |= other.may_stay
        self.may_return |= other.may_return
        self.may_double |= other.may_double


@dataclass
class Sight:
    started_s: float = 0.0
    versions: dict[str, list[list[str]]] = field(default_factory=lambda: defaultdict(lambda: [[]]))
    """The words of each content that the files of a family have had."""
    arrivals_s: dict[str, float] = field(default_factory=dict)
    """When each word last came into a file, unless a save in this folder brought it."""
    people: set[str] = field(default_factory=set)
    """All that the outline has named."""
    first_synced: set[str] = field(default_factory=set)
    """The words with which the device's first sync created files. A later change is an arrival like any other."""
    _shown: dict[str, list[str]] = field(default_factory=dict)

    def show(self, path: str, content: bytes, now_s: float) -> None:
        if (words := words_in(content)) != (before := self._shown.get(path, [])):
            self.arrivals_s |= dict.fromkeys(set(words) - set(before), now_s)
            self.versions[family_of(path)].append(words)
            self._shown[path] = words
            self.people |= people_in(content)

    def shows(self, path: str) -> bool:
        return bool(self._shown.get(path))

    def show_only(self, files: Mapping[str, bytes], now_s: float) -> None:
        for path in [*self._shown, *files]:
            self.show(path, files.get(path, b""), now_s)

    def words_of(self, path: str) -> set[str]:
        """All that the file has ever had here."""
        return set[str]().union(*self.versions[family_of(path)])

    def guess(self, path: str, found: bytes | None, saved: bytes, now_s: float, *, is_folded: bool) -> Guess:
        """The node finds `saved` where it last saw `found`. Ask before the folder shows the save."""
        before, after, versions = set(words_in(found)), words_in(saved), self.versions[family_of(path)]
        gone, guess = before.difference(after), Guess()
        if any(set(after).issubset(version) for version in versions):
            guess.may_go, guess.may_return = gone, set(after) - before  # it may be meant to remove or to revert
        if len(gone & self.first_synced) == 1:
            guess.may_go = guess.may_go | gone & self.first_synced  # it may be meant to rewrite that line
        only_removes = _is_subsequence(_tokens(saved), _tokens(found or b""))
        kept, recent = before.intersection(after), {each for each in before if self._is_recent(each, now_s)}
        for version in versions:
            shared = kept.difference(version)
            removes_more = has_records(path) or not gone.isdisjoint(version)
            if (not shared and removes_more) if only_removes else len(shared) <= SHARED_MAX:
                # If it is taken to come from before an arrival, all that has come since stays.
                guess.may_stay |= gone.difference(version) if recent.difference(version) else set()
                guess.may_double |= shared & recent
        if is_folded and not only_removes:
            guess.may_stay |= gone  # the version that it seems to come from may be gone
        return guess

    def _is_recent(self, each: str, now_s: float) -> bool:
        return each in self.arrivals_s and now_s - max(self.arrivals_s[each], self.started_s) < RECENT_S


def _tokens(content: bytes) -> list[bytes]:
    return re.findall(rb"\w+", content)


def _is_subsequence(part: Iterable[object], whole: Iterable[object]) -> bool:
    rest = iter(whole)
    return all(each in rest for each in part)
