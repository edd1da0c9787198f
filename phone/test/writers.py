"""Prints what the Python writer makes of random edits, as JSON, for `writers.test.ts` to compare."""

import json
import sys
from random import Random

from soulchain_crdt import Stamp
from soulchain_crdt.header import MARK
from soulchain_crdt.kind import write_stamp
from soulchain_crdt.rows import Rows
from soulchain_crdt.text import TextKind
from soulchain_crdt.text.diff import diff
from tests.crdt import test_text_laws as text
from tests.crdt.laws import History

LAWS = text.TestText(), text.TestFrontMatter(), text.TestOutline(), text.TestRepetitions()
STAMP = Stamp(1_900_000_000_000, "00000000000000aa")
LONG = 24_000  # two lists of this length are cut in halves


def writes(laws, seed):
    """After each update of a history: one more save, and each choice in the first conflict."""
    rng, rows = Random(seed), Rows(1)
    for step, update in enumerate(History(laws, rng, is_shared=True).updates):
        rows.apply(update)
        before = sorted(row for row in rows if not row.startswith(MARK))
        (kind := TextKind(laws.path)).update(before, ())
        saved = kind.render()
        for n in range(rng.randint(1, 4)):
            saved = laws.edit(rng, saved or laws.start, f"news{step}x{n}")
        changes = [(saved, kind.save(saved, STAMP))]
        for conflict in kind.conflicts()[:1]:
            choices = None, *range(len(conflict.rivals))
            changes += [((conflict.id, choice), kind.resolve(conflict.id, choice, STAMP)) for choice in choices]
        acts = [(act, sorted({*change.added}), sorted({*change.removed} & {*before})) for act, change in changes]
        yield {"path": laws.path, "rows": before, "stamp": write_stamp(STAMP), "acts": acts}


def diffs(seed):
    """Few different lines leave many equally short ways from one list to the other."""
    rng = Random(seed)
    for length, variety in [(8, 3), (8, 8), (40, 4), (150, 30), (LONG, rng.choice([1000, LONG, LONG**2]))]:
        old = [str(rng.randrange(variety) or "") for _ in range(length)]
        new = old.copy()
        for _ in range(rng.randint(2, 12)):
            start, size = rng.randint(0, len(new)), rng.randint(1, 4)
            block, new[start : start + size] = new[start : start + size], [str(seed)] * rng.randrange(2)
            new[(at := rng.randint(0, len(new))) : at] = block * rng.randrange(3)
        new[:0] = ["no common head"] * (length == LONG)
        yield {"old": old, "now": new, "hunks": diff(old, new)}


if __name__ == "__main__":
    seed = int(sys.argv[1])
    json.dump({"writes": [each for laws in LAWS for each in writes(laws, seed)], "diffs": [*diffs(seed)]}, sys.stdout)
