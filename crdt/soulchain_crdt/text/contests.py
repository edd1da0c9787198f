"""Edits that disagree about the same units (FORMAT.md, "Conflicts"). What each put there stays, as a conflict."""

from collections.abc import Iterator
from typing import NamedTuple

from soulchain_crdt.kind import conflict_id, read_stamp
from soulchain_crdt.text.edits import BLANK, Splice
from soulchain_crdt.text.removals import Dispute
from soulchain_crdt.text.timestamps import is_timestamp
from soulchain_crdt.text.view import View
from soulchain_crdt.values import Conflict, Rival


class Claim(NamedTuple):
    """What one rival has made of a disputed unit by now."""

    splice: Splice
    stamp: str
    units: list[str]


class Side(NamedTuple):
    stamp: str
    text: str
    units: list[str]  # in the order of the file


class Contest(NamedTuple):
    id: str
    line: int  # the first that a side stands in, from 0
    sides: list[Side]  # with different texts, oldest first
    claims: list[list[Claim]]  # of each open dispute
    units: set[str]  # of all disputes
    rows: list[str]  # the rivals, and all that rewrote their text since
    has_hidden_side: bool = False

    @property
    def is_open(self) -> bool:
        return len(self.sides) > 1

    def conflict(self, lines_above: int) -> Conflict:
        rivals = tuple(Rival(read_stamp(side.stamp), side.text.encode()) for side in self.sides)
        return Conflict(self.id, f"line {lines_above + self.line + 1}", rivals)


def contest_ids(view: View) -> set[str]:
    """Those of the settled contests too."""
    return {*view.removals.disputes(), *_orphans(view)}


def unsettled_contests(view: View) -> list[Contest]:
    disputes = {id_: group for id_, group in view.removals.disputes().items() if id_ not in view.settled}
    orphans = {id_: claims for id_, claims in _orphans(view).items() if id_ not in view.settled}
    if not disputes and not orphans and not view.arrangement.homeless:
        return []
    shown = _Shown(view)
    found = [_of_disputes(view, shown, *item) for item in disputes.items()]
    found += [_of_orphans(shown, *item) for item in orphans.items()]
    listed = {unit for contest in found if contest.is_open for unit in contest.units}
    found += [_of_orphans(shown, *item) for item in _homeless(view, listed).items()]
    return sorted(found, key=lambda contest: (contest.line, contest.id))


def choice_of(view: View, contest: Contest, choice: int) -> Iterator[tuple[list[str], list[str]]]:
    """For each dispute the units to keep and to drop. Those stay that also took the place of undisputed lines."""
    chosen, all_claims = set(contest.sides[choice].units), [claim for claims in contest.claims for claim in claims]
    spared = {unit for claim in all_claims if _replaces_undisputed(view, claim.splice) for unit in claim.units}
    done = set[str]()
    for claims in contest.claims:
        units = [unit for unit in dict.fromkeys(unit for claim in claims for unit in claim.units) if unit not in done]
        done.update(units)
        yield [u for u in units if u in chosen], [u for u in units if u not in chosen and u not in spared]


def _replaces_undisputed(view: View, splice: Splice) -> bool:
    """Unless it joins lines, a linked splice removes only one line: its sentences, or a version that it restores."""
    undisputed = [unit for unit in splice.removed if unit[0] != BLANK and unit not in view.removals.contested]
    return not splice.restored and any(map(view.slots.is_plain_line, undisputed)) if splice.link else bool(undisputed)


class _Shown:
    """Where each unit that shows stands, as (line, sentence), and what it reads."""

    def __init__(self, view: View) -> None:
        lines, texts, sentences, overruled = view.layout
        self.places = {line: (n, -1) for n, line in enumerate(lines)}
        self._texts = {line: "\n" + text for line, text in zip(lines, texts, strict=True)}
        for line in sentences.keys() & self.places.keys():
            for n, unit in enumerate(sentences[line]):
                self.places[unit], self._texts[unit] = (self.places[line][0], n), view.texts[unit]
        places = {line: self.places.get(winner, (0, -1)) for line, winner in overruled.items()}
        self.places |= places
        self._texts |= {line: "\n" + view.texts[line] for line in overruled}

    def among(self, units: list[str]) -> list[str]:
        return sorted({unit for unit in units if unit in self.places}, key=lambda unit: (self.places[unit], unit))

    def text(self, units: list[str]) -> str:
        return "".join([self._texts[unit] for unit in units]).removeprefix(" ").strip("\n")

    def first_line(self, units: list[str]) -> int:
        return min((self.places[unit][0] for unit in units), default=0)


def _of_disputes(view: View, shown: _Shown, id_: str, disputes: list[Dispute]) -> Contest:
    is_format_1 = all(rival.is_format_1 for rival in disputes[0].rivals)
    overruled = view.layout.overruled
    open_claims, units, rows = list[list[Claim]](), set[str](), dict[str, None]()
    has_hidden_side = False
    for dispute in disputes:
        hidden = view.removals.hidden_rivals(dispute, view.texts, view.slots)
        has_hidden_side |= bool(hidden)
        lineages = [(rival, view.removals.lineage(rival)) for rival in dispute.rivals]
        claims = [Claim(rival, lineage.stamp, shown.among(lineage.units)) for rival, lineage in lineages]
        units.update(*(claim.units for claim in claims))
        rows |= {splice.row: None for _, lineage in lineages for splice in lineage.splices}
        if not is_format_1 and not hidden:
            claims = [claim for claim in claims if not claim.units or not all(u in overruled for u in claim.units)]
        texts = {_telling(shown.text(claim.units)) for claim in claims}
        if not hidden and not any(rival.carries_on(dispute.unit) for rival in dispute.rivals):
            claims = [claim for claim in claims if _telling(shown.text(claim.units))]
            texts.discard("")
        elif "" in texts and len(texts) == 2 and is_timestamp(max(texts)):
            continue
        if len(texts) > 1:
            open_claims.append(claims)
    disputed = list(units) if is_format_1 else [u for claims in open_claims for claim in claims for u in claim.units]
    sides = _sides(shown, open_claims)
    return Contest(id_, shown.first_line(disputed), sides, open_claims, units, list(rows), has_hidden_side)


def _orphans(view: View) -> dict[str, list[Claim]]:
    """For each deletion and each edit that added lines under what it deleted, the claims of the two."""
    found: dict[tuple[str, str], list[Claim]] = {}
    for deletion, origin, unit in view.order.orphans():
        claims = [Claim(deletion, deletion.stamp, []), Claim(origin, origin.stamp, [])]
        found.setdefault((deletion.row, origin.row), claims)[1].units.append(unit)
    return {conflict_id("", *rows): claims for rows, claims in found.items()}


def _homeless(view: View, listed: set[str]) -> dict[str, list[Claim]]:
    """The same for all other items whose parent does not show. Settling frees them, so no id counts as settled."""
    found: dict[str, list[Claim]] = {}
    for unit, parent in view.arrangement.homeless.items():
        if unit not in listed:
            naming = Splice(row=parent.stamp, stamp=parent.stamp)
            removal = view.removals.removers.get(parent.unit, [Splice(stamp=parent.stamp)])[-1]
            claims = [Claim(removal, removal.stamp, []), Claim(naming, naming.stamp, [])]
            found.setdefault(conflict_id(parent.stamp, parent.unit), claims)[1].units.append(unit)
    return found


def _of_orphans(shown: _Shown, id_: str, claims: list[Claim]) -> Contest:
    deletion, addition = claims
    units = shown.among(addition.units)
    both = [[deletion, addition._replace(units=units)]]
    return Contest(id_, shown.first_line(units), _sides(shown, both), both, set(units), [c.splice.row for c in claims])


def _sides(shown: _Shown, disputes: list[list[Claim]]) -> list[Side]:
    by_row: dict[str, list[Claim]] = {}
    for claim in (claim for claims in disputes for claim in claims):
        by_row.setdefault(claim.splice.row, []).append(claim)
    sides = []
    for claims in by_row.values():
        units = shown.among([unit for claim in claims for unit in claim.units])
        sides.append(Side(max(claim.stamp for claim in claims), _telling(shown.text(units)), units))
    return sorted({side.text: side for side in sorted(sides)}.values())


def _telling(text: str) -> str:
    return text if text.strip(" \t\n") else ""
