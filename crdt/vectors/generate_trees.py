"""Writes trees.jsonl: the rows of the structured kinds that came with format 2. Its cases are as in merges.jsonl."""

import argparse
import json
import random
from pathlib import Path

from crdt.vectors.generate import STAMP, history, merge, of_rows
from tests.crdt import test_graph, test_json, test_seed
from tests.crdt.devices import Device
from tests.crdt.laws import History
from tests.crdt.test_packs import packing_everything


def saved_over(about, path, base, sides, *later):
    origin = Device(path)
    updates = [origin.save(base)]
    updates += [origin.clone().save(side) for side in sides]
    for update in updates[1:]:
        origin.document.apply(update)
    return history(about, path, [*updates, *map(origin.save, later)])


def two_agents():
    origin = Device("ego.json")
    updates = [origin.save('{"activations": 0}')]
    for counts in (range(1, 8), (1, 3), (2,)):
        (agent := origin.clone()).id = origin.id
        updates += [agent.save(f'{{"activations": {count}}}') for count in counts]
    return history("three agents on one device count", "ego.json", updates)


def odd_packs():
    rows = [
        ["v", "", "", "[", "", STAMP, [], "", "[", "]"],
        *(["p", "[/", name, STAMP, [1], ids] for name, ids in (("a", ""), ("b", " x  y z"), ("c", "y"), ("d", "é"))),
        *(["m", "[/", "a", STAMP, sources] for sources in (["1", " 2,", "3", "4"], ["5", "6", ""])),
        *(["m", "[/", name, STAMP, ["7", " 8", "", "9"]] for name in "bcde"),
        ["m", "[/", "b", STAMP, [1]],
        ["p", "", "", STAMP, [], ""],
        ["k", "gone too"],
        ["k", "kept", "surplus"],
        *(
            ["v", "[/", key, "=", "", STAMP, [1, 0, 5], "", "0", "", 0, False, None, "", [], "", None, key]
            for key in ("gone", "kept")
        ),
        ["r", "[/", "lost", "=", "", STAMP, [1, 1], " ", "10"],
    ]
    return of_rows("odd rows of packs", "a.json", *map(json.dumps, rows))


def cases(seeds):
    base, *sides = (f'{{"a": 1, "self": {{"b": 2, "mood": "{mood}"}}}}' for mood in ("calm", "glad", "tired"))
    later = base.replace("calm", "fine"), '{"a": 1, "self": {"b": 2}}', '{"a": 1}', '{"a": 1, "self": 0}'
    yield saved_over("a rival outlives edits and deletions", "a.json", base, sides, *later)
    yield saved_over("a rival of a deleted block", "SEED.md", "@A\nk: 0", ["@A\nk: 1", "@A\nk: 2"], "@B{}")
    yield merge("a list against what replaced it", "a.json", '{"l": [1, 2]}', '{"l": null}', '{"l": [1, 2, 3]}')
    yield two_agents()
    yield odd_packs()
    for seed in range(seeds):
        for laws in (test_graph.TestLaws(), test_json.TestLaws(), test_seed.TestLaws()):
            yield history(f"seed {seed}", laws.path, History(laws, random.Random(seed), seed % 2 == 0).updates)
        for laws in (test_graph.TestLaws(), test_json.TestLaws()):
            with packing_everything():
                updates = History(laws, random.Random(seed), seed % 2 == 0).updates
            yield history(f"seed {seed}, with packs", laws.path, updates)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--folder", type=Path, default=Path(__file__).parent)
    parser.add_argument("--seeds", type=int, default=2)
    given = parser.parse_args()
    (given.folder / "trees.jsonl").write_text("".join(json.dumps(case) + "\n" for case in cases(given.seeds)))
