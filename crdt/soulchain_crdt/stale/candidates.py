"""Walking back through a file's versions, to see how well each would explain a save.

Against an older version, the tokens that came since are *unseen*. One that the save has all the same is evidence that
its writer read a later version. One that it lacks would be lost, and a token that it brings back would be revived.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import count
from math import inf

from msgspec import Struct

from soulchain_crdt.stale.comparison import Comparison, Fate
from soulchain_crdt.stale.steps import Source, Step, fingerprint, fingerprints_in
from soulchain_crdt.stale.tokens import is_label

EVIDENCE_MAX = 64  # past this, no older version is worth a look
_SINCE_REMOVED = -1  # in the place of a step: by chance or not, such a token must not pass for a new one


class Candidate(Struct, frozen=True):
    """The version before one step, as the origin of a save."""

    index: int
    source: Source
    """That of the first change since then that is protected."""
    harm: int
    """How many tokens of others the save would remove or revert unseen."""
    lost: int
    """How many of those it would remove."""
    first_lost: float
    """The earliest step that brought one of those."""
    by_chance: int
    """How many of those that it would revert are counts or the like, at which it may have arrived by itself."""
    reset: int
    """How many of those that it would remove are such values, in whose place it has another."""
    misplaced: int
    """How many that others have moved it has elsewhere, so perhaps where they were."""
    evidence: int
    """How much the save has that its writer could only have read later. What came in a later step counts twice."""
    shared: int
    """How many tokens that is."""
    unexplained: int
    """How many tokens of the version neither the file nor the save has."""
    has_own_edits: bool
    steps_undone: int
    rewritten: int
    """How much of the harm is to tokens that both writers rewrote, so that nothing tells who saw what."""
    reworded: int
    """How much of it is to lines that the save seems to have edited."""

    @property
    def revived(self) -> int:
        return self.harm - self.lost


class _Birth(Struct):
    index: int
    is_protected: bool
    fate: Fate
    is_reset: bool
    is_rewrite: bool = False
    """Whether it stands in the place of something that the version has, and the save lacks too."""


def candidates(comparison: Comparison, steps: Sequence[Step], protected: Collection[Source]) -> Iterator[Candidate]:
    """From the newest to the oldest."""
    walk = _Walk(comparison)
    source: Source | None = None
    for index in reversed(range(len(steps))):
        step, evidence = steps[index], len(walk.evidence)
        is_protected = step.remover in protected
        walk.undo(step, index, protected)
        if len(walk.evidence) > EVIDENCE_MAX:
            return
        source = step.remover if is_protected else source
        # What others have only brought back, as with a deleted file, a writer may have read before it went.
        if source and (is_protected or len(walk.evidence) < evidence):
            yield walk.candidate(index, source)


class _Walk:
    """Tokens are numbered: first those of the file, then those of the save. One that neither has is below zero."""

    def __init__(self, comparison: Comparison) -> None:
        self._comparison = comparison
        self._length = len(comparison.old)
        self._version = list(range(self._length))
        self._gone, self._gone_count = count(-1, -1), 0
        self._heirs: dict[int, list[_Birth]] = {}  # the lost tokens that came in the place of a gone one
        self._lost: dict[int, _Birth] = {}
        self._revived: dict[int, bool] = {}  # with whether its removal is protected
        self._removed_in: dict[int, int] = {}  # the step that took each of those
        # Once others have brought or taken a token, it is theirs in older steps too. With the latest such step.
        self._protected: dict[int, int] = {}
        self._misplaced: set[int] = set()  # those of the revived that were only moved
        self._followed = 0  # how many moved tokens the save has where they were moved to
        self.evidence: dict[int, int] = {}  # with the step that brought each
        self._known_kept = Counter[int]()  # by step: tokens that show only that their own step was seen
        self._source: Source = "folder"  # of the step that is being undone
        # Tokens that the version lacks, by fingerprint. Older versions may have them after all.
        self._unseen = defaultdict[bytes, list[int]](list)
        self._added = defaultdict[bytes, list[int]](list)
        for n in reversed(comparison.added):
            self._added[fingerprint(comparison.new[n])].append(self._length + n)

    def undo(self, step: Step, index: int, protected: Collection[Source]) -> None:
        self._source, is_protected, is_upheld = step.source, step.source in protected, step.remover in protected
        for splice in step.splices:
            for token in self._version[splice.start : splice.end]:
                self._take_out(token, index, is_protected=is_protected, is_rewrite=bool(splice.replaced))
                if len(self.evidence) > EVIDENCE_MAX:
                    return
        for splice in reversed(step.splices):
            older = [self._put_back(mark, index, is_protected=is_upheld) for mark in fingerprints_in(splice)]
            self._trace_heirs(self._version[splice.start : splice.end], older, is_protected=is_protected)
            self._version[splice.start : splice.end] = older

    def candidate(self, index: int, source: Source) -> Candidate:
        lost = [birth for birth in self._lost.values() if birth.is_protected]
        misplaced = sum(self._revived[token] for token in self._misplaced)
        reverted = [
            token for token, is_protected in self._revived.items() if is_protected and token not in self._misplaced
        ]
        if not lost and all(map(self._heads_news, reverted)):
            reverted = []
        reworded = sum(birth.fate is Fate.REWORDED and not birth.is_rewrite for birth in lost)
        return Candidate(
            index,
            source,
            harm=len(lost) + len(reverted),
            lost=len(lost),
            first_lost=min((birth.index for birth in lost), default=inf),
            by_chance=sum(self._comparison.is_commonplace(token - self._length) for token in reverted),
            reset=sum(birth.is_reset for birth in lost),
            misplaced=misplaced if misplaced > self._followed else 0,
            evidence=sum(1 if born == index else 2 for born in self.evidence.values()) + self._known_kept[index],
            shared=len(self.evidence) + self._known_kept[index],
            unexplained=self._gone_count,
            has_own_edits=self._has_own_edits(),
            steps_undone=len({birth.index for birth in lost}.union(self._removed_in[token] for token in reverted)),
            rewritten=sum(birth.is_rewrite and birth.fate is not Fate.REMOVED for birth in lost),
            # Two programs that each found no file may have filled in one template.
            reworded=reworded if reworded and self._version and not self._comparison.is_replacement else 0,
        )

    def _heads_news(self, token: int) -> bool:
        """Whether it is a heading or the like over something new. Any writer would have put it there again."""
        comparison, m = self._comparison, token - self._length
        return is_label(comparison.new[m]) and m + 1 in comparison.added and token + 1 not in self._revived

    def _has_own_edits(self) -> bool:
        """A heading or a field that goes along with what is removed is no further edit."""
        comparison = self._comparison
        if comparison.added:
            return len(self._lost) + len(self._revived) < len(comparison.removed) + len(comparison.added)
        return not self._lost.keys() >= comparison.removed_apart

    def _trace_heirs(self, newer: list[int], older: list[int], *, is_protected: bool) -> None:
        """A line that others have added and then rewritten is no rewrite to a save that never had it."""
        heirs = [self._lost[token] for token in newer if token in self._lost]
        heirs += [heir for token in newer if is_protected for heir in self._heirs.pop(token, ())]
        gone = next((token for token in older if token < 0), None)
        for heir in heirs:
            heir.is_rewrite = gone is not None
        if gone is not None:
            self._heirs[gone] = heirs

    def _take_out(self, token: int, index: int, *, is_protected: bool, is_rewrite: bool) -> None:
        comparison = self._comparison
        if token >= self._length:
            del self._revived[token]
            self._added[fingerprint(comparison.new[token - self._length])].append(token)
            if comparison.is_rare(token - self._length, is_moved=token in self._misplaced):
                self.evidence[token] = index if token in self._misplaced else _SINCE_REMOVED
            self._misplaced.discard(token)
        elif token < 0:
            self._gone_count -= 1
        else:
            self._unseen[fingerprint(comparison.old[token])].append(token)
            fate = comparison.fate(token)
            if fate is not Fate.KEPT and (fate is not Fate.EXTENDED or is_rewrite):
                is_protected = self._protect(token, index, is_protected)
                self._lost[token] = _Birth(index, is_protected, fate, comparison.is_reset(token))
            elif not comparison.is_telling(token, is_rewrite=is_rewrite):
                return
            elif not comparison.is_known(token):
                self.evidence[token] = index
            elif self._source == "device":
                self._known_kept[index] += 1

    def _put_back(self, mark: bytes, index: int, *, is_protected: bool) -> int:
        if (unseen := self._unseen[mark]) and not self._is_written_anew(unseen[-1], index):
            if self._added[mark] and self.evidence.get(unseen[-1], index) == index:
                # The step moved this token, and the save has it elsewhere, so perhaps where it was.
                self.evidence.pop(unseen[-1], None)
                self._misplaced.add(self._added[mark][-1])
            else:
                self._followed += self.evidence.pop(token := unseen.pop(), None) == index
                if (birth := self._lost.pop(token, None)) and self._protected.get(token) == birth.index == index:
                    del self._protected[token]  # they have only moved it
                return token
        if added := self._added[mark]:
            self.evidence.pop(token := added.pop(), None)
            self._revived[token], self._removed_in[token] = self._protect(token, index, is_protected), index
            return token
        self._gone_count += 1
        return next(self._gone)

    def _is_written_anew(self, token: int, index: int) -> bool:
        """Whether it is a heading or the like that this device has added, and that only reads like an earlier one."""
        birth = self._lost.get(token)
        return bool(birth and birth.index != index and not birth.is_protected and is_label(self._comparison.old[token]))

    def _protect(self, token: int, index: int, is_protected: bool) -> bool:
        if is_protected:
            self._protected.setdefault(token, index)
        return token in self._protected
