"""Who removed each unit, and where writers disagreed about what became of it (FORMAT.md, "Conflicts")."""

from collections.abc import Container, Mapping
from typing import NamedTuple

from soulchain_crdt.kind import conflict_id, read_stamp
from soulchain_crdt.text.edits import BLANK, Splice
from soulchain_crdt.text.names import digest
from soulchain_crdt.text.numbering import is_renumbered
from soulchain_crdt.text.slots import Slots
from soulchain_crdt.text.timestamps import latest


class Dispute(NamedTuple):
    unit: str
    rivals: tuple[Splice, ...]


class Lineage(NamedTuple):
    """A splice and those that replaced its text in turn: a device may rewrite a line often before it meets a rival."""

    stamp: str  # the greatest
    splices: list[Splice]
    units: list[str]  # that they added and nobody removed, or that may show by their sentences


class Removals:
    def __init__(self) -> None:
        self.removers: dict[str, list[Splice]] = {}
        self.gone: dict[str, str] = {}  # by the hash of a text, the last unit that read so and was removed
        self.contested = set[str]()  # units that several splices removed
        self._disputes: dict[str, list[Dispute]] | None = {}
        self._repeated: list[list[Splice]] = []
        self._lineages: dict[Splice, Lineage] = {}

    def note(self, splice: Splice) -> None:
        for unit in splice.removed:
            removers = self.removers.setdefault(unit, [])
            if unit in splice.restored:
                removers[:] = [each for each in removers if each.stamp not in splice.restored[unit]]
            removers.append(splice)
            if len(removers) > 1 or unit in self.contested:
                self.contested.add(unit)
                self._disputes = None
            if unit in splice.hashes and unit not in splice.restored:
                self.gone[splice.hashes[unit]] = unit
            elif self.gone.get(splice.hashes.get(unit, "")) == unit:
                del self.gone[splice.hashes[unit]]
        if splice.removed:
            self._lineages.clear()

    def disputes(self) -> dict[str, list[Dispute]]:
        """By the id of their contest, which all disputes between the same edits share."""
        if self._disputes is None:
            found = {self._rivals(unit): unit for unit in sorted(self.contested) if unit[0] != BLANK}
            found.pop((), None)
            by_rows: dict[tuple[str, ...], list[Dispute]] = {}
            for rivals, unit in sorted(found.items(), key=lambda item: item[1]):
                by_rows.setdefault(tuple(rival.row for rival in rivals), []).append(Dispute(unit, rivals))
            self._disputes = {conflict_id(*rows): disputes for rows, disputes in by_rows.items()}
            adders = (
                [s for s in self.removers[unit] if s.added] for unit in sorted(self.contested) if unit[0] != BLANK
            )
            self._repeated = [each for each in adders if len(each) > 1 and all(map(_is_plain_format_1, each))]
        return self._disputes

    def lineage(self, splice: Splice) -> Lineage:
        if splice not in self._lineages:
            splices, seen, units = [splice], {splice}, list[str]()
            for ancestor in splices:
                units += ancestor.added
                for unit in ancestor.added:
                    for heir in self.removers.get(unit, ()) if unit[0] != BLANK else ():
                        if heir.added and heir not in seen:
                            seen.add(heir)
                            splices.append(heir)
            self._lineages[splice] = Lineage(max(each.stamp for each in splices), splices, units)
        return self._lineages[splice]

    def overruled(self, texts: Mapping[str, str], slots: Slots, settled: Container[str]) -> dict[str, str]:
        """Lines that stand but do not show, each with the one that shows instead."""
        disputes = [each for id_, group in self.disputes().items() if id_ not in settled for each in group]
        found: dict[str, str] = {}
        for splices in self._repeated:
            found |= self._said_twice(splices, texts, slots.paragraphs)
        for dispute in disputes:
            if not all(rival.is_format_1 for rival in dispute.rivals):
                lines, winner = self._agreement(dispute, texts, slots)
                if winner not in found:
                    found |= {line: winner for line in lines if line != winner}
                found |= self.hidden_rivals(dispute, texts, slots)
        return found

    def hidden_rivals(self, dispute: Dispute, texts: Mapping[str, str], slots: Slots) -> dict[str, str]:
        """A device that rewrote a line twice, as after a restore from a backup, means its later word."""
        are_rewrites = all(rival.link.is_in_place and rival.added for rival in dispute.rivals)
        if not are_rewrites or len(set(self._agreement(dispute, texts, slots)[0])) > 1:
            return {}
        *earlier, last = sorted(map(self.lineage, dispute.rivals), key=lambda lineage: lineage.stamp)
        splices = [last.splices[0], *(splice for lineage in earlier for splice in lineage.splices)]
        lines = {unit for lineage in earlier for unit in lineage.units if unit in texts}.difference(last.units)
        is_one_device = len({read_stamp(splice.stamp).device for splice in splices}) == 1
        if not is_one_device or len(lines) > len(earlier) or not all(map(slots.is_plain_line, lines)):
            return {}
        return dict.fromkeys(lines, next((unit for unit in last.units if unit in texts), last.units[0]))

    def _rivals(self, unit: str) -> tuple[Splice, ...]:
        removers = list(dict.fromkeys(self.removers[unit]))
        is_old = all(splice.is_format_1 for splice in removers)
        rivals = [s for s in removers if any(is_old or added[0] != BLANK for added in s.added)]
        if any(splice.carries_on(unit) for splice in rivals):
            deletions = [splice for splice in removers if splice not in rivals]
            rivals = [splice for splice in removers if splice in rivals or splice is deletions[-1]]
        return tuple(rivals) if any(splice.added != rivals[0].added for splice in rivals) else ()

    def _agreement(self, dispute: Dispute, texts: Mapping[str, str], slots: Slots) -> tuple[list[str], str]:
        """Single lines for which one can stand: they are equal, timestamps, or only renumbered or put back."""
        sides = []
        for rival in dispute.rivals:
            lineage = self.lineage(rival)
            units = {unit for unit in lineage.units if unit in texts or unit in slots.paragraphs}
            if len(units) > 1 or not all(map(slots.is_plain_line, units)):
                return [], ""
            sides += [(lineage.stamp, unit, rival) for unit in units]
        sides.sort(key=lambda side: side[:2])
        lines = [unit for _, unit, _ in sides]
        reworded = [
            (unit, rival)
            for _, unit, rival in sides
            if not (rival.link.is_in_place and is_renumbered(texts[unit], rival.hashes.get(dispute.unit)))
        ]
        if sides and not reworded:
            return lines, lines[-1] if len(sides) == len(dispute.rivals) else dispute.unit
        changed = [
            unit
            for unit, rival in reworded
            if dispute.unit not in rival.restored or digest(texts[unit]) != rival.hashes[dispute.unit]
        ] or lines
        if len({texts[unit] for unit in changed}) == 1:
            return lines, changed[-1]
        last = latest([texts[unit] for unit in changed])
        return ([], "") if last is None else (lines, changed[last])

    def _said_twice(
        self, splices: list[Splice], texts: Mapping[str, str], paragraphs: Container[str]
    ) -> dict[str, str]:
        """What `hidden_rivals` is in format 2."""
        ends = [self._last_rewrite(splice, texts, paragraphs) for splice in splices]
        rewrites = sorted((splice.stamp, splice.added[0]) for splice in ends if splice)
        devices = {read_stamp(stamp).device for stamp, _ in rewrites}
        if len(devices) == 1 and len({texts[line] for _, line in rewrites}) == len(ends):
            return {line: rewrites[-1][1] for _, line in rewrites[:-1]}
        return {}

    def _last_rewrite(self, splice: Splice, texts: Container[str], paragraphs: Container[str]) -> Splice | None:
        """Follow a line through one device's rewrites of one plain line by another, to the one that stands."""
        device = read_stamp(splice.stamp).device
        while _is_plain_format_1(splice) and read_stamp(splice.stamp).device == device:
            line = splice.added[0]
            if line in paragraphs:
                return None
            if line in texts:
                return splice
            if len(heirs := self.removers.get(line, [])) != 1 or heirs[0].row <= splice.row:
                return None
            splice = heirs[0]
        return None


def _is_plain_format_1(splice: Splice) -> bool:
    is_one_for_one = len(splice.slots) == len(splice.removed) == 1
    is_of_lines = all(anchor[0] != "/" for anchor in splice.anchors)
    return splice.is_format_1 and is_one_for_one and is_of_lines and splice.slots[0][0] != BLANK
