import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from soulchain_crdt.graph import GraphKind
from tests.crdt.devices import Device, assert_once, diverge, merge, sync
from tests.crdt.laws import Laws, seeded

PATH = "knowledge-graph.jsonl"


def entity(name, *observations, kind="thing"):
    return {"type": "entity", "name": name, "entityType": kind, "observations": list(observations)}


def relation(source, kind, target):
    return {"type": "relation", "from": source, "to": target, "relationType": kind}


def graph(*rows):
    return "\n".join(json.dumps(row, separators=(",", ":"), ensure_ascii=False) for row in rows)


def read(text):
    return [json.loads(line) for line in text.split("\n") if line.strip()]


def facts(text):
    rows = read(text)
    entities = {row["name"]: sorted(row["observations"]) for row in rows if row["type"] == "entity"}
    relations = sorted((row["from"], row["relationType"], row["to"]) for row in rows if row["type"] == "relation")
    assert len(entities) + len(relations) == len(rows)
    return entities, relations


class TestLaws(Laws):
    path = PATH
    start = graph(entity("Wren", "likes tea", "is small"), entity("Shed"), relation("Wren", "owns", "Shed"))

    def edit(self, rng, text, word):
        rows = read(text)
        entities = [row for row in rows if row["type"] == "entity"]
        target, choice = rng.choice(entities or [entity("nobody")]), rng.randrange(10)
        if choice < 3:
            target["observations"].insert(rng.randint(0, len(target["observations"])), word)
        elif choice == 3:
            del target["observations"][:1]
        elif choice == 4:
            target["entityType"] = word
        elif choice == 5 and len(rows) > 1:
            del rows[rng.randrange(len(rows))]
        elif choice == 6:
            rng.shuffle(rows)
        elif choice == 7:
            rows.append(relation("Wren", word, "Shed"))
        elif (name := rng.choice(["Oslo", "Otter", word])) not in [row["name"] for row in entities]:
            rows.insert(len(entities), entity(name, word))
        return graph(*rows) if rng.random() < 0.8 else "".join(json.dumps(row) + "\n\n" for row in rows)

    @seeded
    @given(seed=st.integers(0), is_shared=st.booleans())
    def test_a_merge_has_valid_lines_and_no_entity_twice(self, seed, is_shared):
        facts(self.history(seed, is_shared).devices[0].text or "")


def test_additions_and_deletions_merge():
    owns, visited = relation("Wren", "owns", "Shed"), relation("Wren", "visited", "Oslo")
    device = merge(
        graph(entity("Wren", "tea", "wrong"), entity("Shed"), owns),
        graph(entity("Wren", "tea"), entity("Shed"), entity("Oslo", "cold"), visited),
        graph(entity("Wren", "tea", "wrong", "beans"), entity("Shed"), entity("Oslo", "trams"), owns, visited),
        path=PATH,
    )
    entities = {"Wren": ["beans", "tea"], "Shed": [], "Oslo": ["cold", "trams"]}
    assert facts(device.text) == (entities, [("Wren", "visited", "Oslo")])
    assert device.rivals == []


def test_an_addition_keeps_a_deleted_entity_with_only_what_was_added():
    shed = entity("Shed")
    base, grown = (graph(entity("Wren", *facts, kind="bird"), shed) for facts in (["old"], ["old", "new"]))
    device = merge(base, graph(shed), grown, path=PATH)
    assert device.text == graph(entity("Wren", "new", kind="bird"), shed)
    device.save(graph(entity("Wren", kind="bird"), shed))
    assert b"old" not in device.document.state()


def test_respelling_and_reordering_undo_no_deletion():
    rows = [entity("Wren", "grün", "gone"), entity("Secret", "x"), entity("Shed")]
    respelled = "".join(json.dumps(row, sort_keys=True) + "\n" for row in reversed(rows))
    device = merge(graph(*rows), graph(entity("Wren", "grün"), entity("Shed")), respelled, path=PATH)
    assert facts(device.text) == ({"Wren": ["grün"], "Shed": []}, [])
    assert device.rivals == []
    device.document.purge(device.stamp())
    assert not any(word in device.document.state() for word in (b"Secret", b"gone"))


@pytest.mark.parametrize("choice", [0, 1])
def test_rival_types_are_a_conflict_that_keeps_the_observations(choice):
    versions = entity("Wren"), entity("Wren", "a", kind="bird"), entity("Wren", "b", kind="agent")
    device = merge(*(graph(entity("Shed"), version) for version in versions), path=PATH)
    assert [conflict.where for conflict in device.document.conflicts()] == ["line 2"]
    assert read(device.text)[1]["entityType"] == "agent"
    device.resolve(choice)
    assert read(device.text)[1]["entityType"] == ["bird", "agent"][choice]
    assert facts(device.text)[0]["Wren"] == ["a", "b"]
    assert device.rivals == []


ODD = (
    '\n \n{ "name" : "Wren", "observations" : [ "tea" , "t\\u0065a","\\ud800"%s ], "type":"entity", "n": 1e400 }  \r\n'
    '\n{"type":"entity","name":"Wr\n'
    '{"type":"note","observations":["x"],"big":123456789012345678901234567890}\n'
    '{"type":"entity","name":"Shed","observations":["shadowed"],"x":{"observations":[]},"observations":[%s]}\n'
    '{"type":"entity","name":"Bare"}\nNaN\n\n'
)


def test_odd_lines_stay_as_they_are_and_the_rest_merges():
    device = merge(ODD % ("", ""), ODD % (', "left"', ""), ODD % ("", '"right"'), path=PATH)
    assert device.text == ODD % (', "left"', '"right"')


def test_the_caveat_names_a_broken_line():
    kind, stamp = GraphKind(PATH), Device().stamp()
    kind.update(kind.save(ODD % ("", ""), stamp).added, [])
    assert kind.caveat() == "line 5 is not a JSON object (2 such lines in all)"
    change = kind.save(graph(entity("Wren")), stamp)
    kind.update(change.added, change.removed)
    assert kind.caveat() is None


def test_a_very_deep_line_is_kept_and_the_rest_merges():
    deep = '{"x":' + "[" * 100_000 + "]" * 100_000 + "}\n"
    device = merge(*(deep + graph(entity("Wren", *facts)) for facts in ([], ["a"], ["b"])), path=PATH)
    assert facts(device.text.removeprefix(deep))[0] == {"Wren": ["a", "b"]}


def test_a_copy_taken_after_any_history_lands_once():
    first = graph(entity("Wren", "x", "y", "x"), entity("Shed"), entity("Oslo"))
    last = graph(entity("Oslo", "new"), entity("Otter"), entity("Wren", "y", "x"), entity("Shed")) + "\n"
    for order in (1, -1):
        old, new = [Device(PATH), Device(PATH)][::order]
        old.save(first), old.save(last), new.save(last)
        assert sync(old, new).text == last
        assert old.rivals == []


def test_diverged_copies_unite():
    sides = graph(entity("Wren", "tea", "figs")), graph(entity("Wren", "tea", "kayak"), entity("Shed"))
    assert facts(merge(None, *sides, path=PATH).text)[0] == {"Wren": ["figs", "kayak", "tea"], "Shed": []}


def test_an_identical_addition_lands_once_and_can_be_deleted():
    grown = graph(entity("Wren", "same"))
    left, right = diverge(graph(entity("Wren")), grown, grown, path=PATH)
    assert_once(sync(left, right).text, "same")
    left.save(graph(entity("Wren")))
    assert b"same" not in sync(right, left).document.state()


@pytest.mark.parametrize(("entities", "each"), [(500, 10), (1, 5000)])
def test_an_update_is_as_small_as_the_change(entities, each):
    rows = [entity(f"e{n}", *(f"fact {n}.{k}" for k in range(each))) for n in range(entities)]
    device = Device(PATH, graph(*rows))
    rows[entities // 2]["observations"].insert(3, "one more")
    assert len(device.save(graph(*rows))) < 700


def test_a_last_line_that_breaks_off_looks_cut_short():
    text = graph(entity("Wren", "tea"), entity("Shed"))
    assert [GraphKind(PATH).looks_cut_short(part) for part in (text, text + "\n", text[:-9])] == [False, False, True]
