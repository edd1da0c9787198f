"""Lines that two writers added in different steps (FORMAT.md, "Twins"), as when both pull the same commits.

A writer never uses a name that it has seen, so two uids with one name were written concurrently. They are one unit if
their edits stand at the same place and one of them adds nothing of its own. Entries that only begin alike each do.
"""

from collections import Counter
from itertools import combinations, pairwise

from soulchain_crdt.text.edits import BLANK, FOLD, NAME_LENGTH, TOP, Edit

_REMOVED_STEPS_MAX = 64
_TWINS_MAX = 16  # of one name that are compared


def find_twins(edits: list[Edit]) -> dict[str, str]:
    """Each uid that means another unit, with that unit."""
    edits = [edit for edit in edits if edit.rank != FOLD and edit.row[0] == "&"]
    uids = {uid for edit in edits for uid in edit.added if len(uid) > NAME_LENGTH}
    if len({uid[:NAME_LENGTH] for uid in uids}) == len(uids):
        return {}
    splices = [splice for edit in edits for splice in edit.splices if splice.depths]
    counts = Counter(uid[:NAME_LENGTH] for splice in splices for uid in splice.added)
    return _Twins(edits, {uid for uid in uids if counts[uid[:NAME_LENGTH]] > 1}).aliases()


class _Run:
    """What one edit adds."""

    def __init__(self, edit: Edit, start: str, twins: set[str]) -> None:
        self.stamp, self.start = edit.stamp, start
        self.units = {unit for splice in edit.splices for unit in splice.added + splice.removed}
        self.twins = {uid[:NAME_LENGTH]: (n, uid) for n, uid in enumerate(edit.added) if uid in twins}
        inserted = (uid for splice in edit.splices if not splice.link.is_in_place for uid in splice.added)
        self.has_news = any(uid not in twins and uid[0] != BLANK and len(uid) > NAME_LENGTH for uid in inserted)


class _Twins:
    def __init__(self, edits: list[Edit], twins: set[str]) -> None:
        self._runs = list[_Run]()
        self._above: dict[str, str] = {}
        self._removed_at: dict[str, str] = {}
        self._passed = set(twins)  # units that do not tell places apart
        self._aliases: dict[str, str] = {}
        self._ranks: dict[str, int] = {}
        moved = {slot: unit for edit in edits for splice in edit.splices for slot, unit in splice.moved.items()}
        for edit in edits:
            for splice in edit.splices:
                for unit in splice.removed:
                    self._removed_at.setdefault(unit, edit.stamp)
                if not twins.isdisjoint(splice.added):
                    self._passed.update(splice.removed)
            anchors = [anchor for splice in edit.splices for anchor in splice.anchors if anchor[0] != "<"]
            if not anchors:
                continue
            start = anchors[0] if anchors[0] == TOP or anchors[0][0] == "/" else anchors[0][1:]
            start, added = moved.get(start, start), edit.added
            for above, unit in pairwise([start, *added]):
                self._above.setdefault(unit, above)
                self._ranks.setdefault(unit, len(self._ranks))
            if not twins.isdisjoint(added):
                self._runs.append(_Run(edit, start, twins))
        self._bases: dict[str, str] = {}
        for unit, above in self._above.items():
            if unit in self._passed or (unit[0] == BLANK and len(unit) > NAME_LENGTH):
                self._bases[unit] = self._bases.get(above, above)

    def aliases(self) -> dict[str, str]:
        by_name: dict[str, list[int]] = {}
        for n, run in enumerate(self._runs):
            for name in run.twins:
                by_name.setdefault(name, []).append(n)
        pairs = sorted({pair for runs in by_name.values() for pair in combinations(runs[:_TWINS_MAX], 2)})
        for _ in ("lines", "their sentences"):
            pairs = [(a, b) for a, b in pairs if not self._join(self._runs[a], self._runs[b])]
        return {uid: self._unit(uid) for uid in self._aliases}

    def _join(self, a: _Run, b: _Run) -> bool:
        if a.has_news and b.has_news:
            return False
        first, second = (self._base(run.start, max(a.stamp, b.stamp)) for run in (a, b))
        if self._place(first) != self._place(second) and first not in b.units and second not in a.units:
            return False
        short, long = (a, b) if len(a.twins) <= len(b.twins) else (b, a)
        shared = [(uid, *long.twins[name]) for name, (_, uid) in short.twins.items() if name in long.twins]
        if any(above[1] > below[1] for above, below in pairwise(each for each in shared if each[0][0] != BLANK)):
            return False
        for uid, _, twin in shared:
            earlier, later = sorted((self._unit(uid), self._unit(twin)), key=self._ranks.__getitem__)
            if earlier != later:
                self._aliases[later] = earlier
        return True

    def _base(self, unit: str, stamp: str) -> str:
        """The nearest unit at or above this one that tells a place: no twin, and not removed before the stamp."""
        for _ in range(_REMOVED_STEPS_MAX):
            unit = self._bases.get(unit, unit)
            if unit not in self._above or self._removed_at.get(unit, stamp) >= stamp:
                break
            unit = self._above[unit]
        return unit

    def _place(self, base: str) -> str:
        return "/" + self._unit(base[1:]) if base[:1] == "/" else self._unit(base)

    def _unit(self, uid: str) -> str:
        while uid in self._aliases:
            uid = self._aliases[uid]
        return uid
