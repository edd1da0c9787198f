"""What becomes of a structured file's conflicts when it is saved again, and when a side is chosen."""

import json

import pytest

from tests.crdt.devices import Device, diverge, merge, sync
from tests.crdt.test_graph import entity, facts, graph, read
from tests.crdt.test_seed import BARE, SEED, edited


def disputed():
    return merge(
        *(json.dumps({"a": 1, "self": {"mood": mood, "b": 2}}) for mood in ("calm", "glad", "tired")), path="a.json"
    )


def choose(device, words):
    device.resolve(next(n for n, side in enumerate(device.rivals[0]) if words in side))


@pytest.mark.parametrize(
    "saved",
    [{"self": {"mood": "fine", "b": 2}}, {"self": {"mood": [1], "b": 2}}, {"self": {"b": 2}}, {"self": None}, {}],
)
@pytest.mark.parametrize("is_wanted", [True, False])
def test_a_hidden_value_stays_a_conflict_whatever_is_saved_over_it(saved, is_wanted):
    device = disputed()
    device.save(json.dumps({"a": 1} | saved))
    device.save(text := json.dumps({"a": 3} | saved))
    device.document.purge(device.stamp())
    assert [conflict.where[:4] for conflict in device.clone().document.conflicts()] == ["self"]
    choose(device, b"glad") if is_wanted else device.resolve(None)
    assert json.loads(device.text) == ({"a": 3, "self": {"mood": "glad", "b": 2}} if is_wanted else json.loads(text))
    assert device.rivals == []


def test_a_deletion_is_a_side_with_no_text():
    (device := disputed()).save(text := '{"a": 1, "self": {"b": 2}}')
    assert device.rivals == [[b'"mood": "glad"', b""]]
    device.resolve(1)
    assert (device.text, device.rivals, b"glad" in device.document.state()) == (text, [], False)


def test_saving_the_hidden_value_ends_the_conflict():
    (device := disputed()).save(device.text.replace("tired", "glad"))
    assert device.rivals == []


def test_only_the_latest_hidden_value_of_each_device_is_kept():
    devices = diverge('{"n": 0}', '{"n": 1}', '{"n": 2}', path="a.json")
    for turn in range(10, 60, 2):
        sync(*devices)
        for n, device in enumerate(devices):
            device.save(json.dumps({"n": turn + n}))
    sync(*devices).save('{"n": 0}')
    assert devices[0].rivals == [[b'"n": 58', b'"n": 0']]


def test_a_choice_holds_against_a_concurrent_edit_of_the_value():
    (device := disputed()).save(device.text.replace("tired", "fine"))
    other = device.clone()
    device.resolve(None), other.save(other.text.replace("fine", "well"))
    assert not any(b"glad" in side for sides in sync(device, other).rivals for side in sides)


def test_a_hidden_facet_stays_hidden_under_a_seed_with_an_earlier_date():
    device = merge(SEED, edited(("calm", "glad")), edited(("calm", "tired")), path="SEED.md")
    device.save(edited(("calm", "fine"), ("2026-03-01", "2026-02-01")))
    assert device.rivals == [[b"mood:glad", b"mood:fine"]]


def test_choosing_an_entitys_type_changes_nothing_else():
    def wren(kind, *observations):
        return graph(entity("Wren", *observations, kind=kind))

    device = merge(*(wren(kind, "a", "b") for kind in ("thing", "bird", "agent")), path="memory.jsonl")
    device.save(wren("friend", "a", "b", "c"))
    other = device.clone()
    choose(device, b"bird"), other.save(wren("friend", "b", "c"))
    assert (sync(device, other).text, device.rivals) == (wren("bird", "b", "c"), [])


def test_a_deleted_entity_keeps_its_conflict():
    shed = entity("Shed")
    device = merge(*(graph(shed, entity("Wren", "a", kind=kind)) for kind in "xyz"), path="memory.jsonl")
    device.save(graph(shed))
    assert [conflict.where for conflict in device.document.conflicts()] == ["line 2"]
    device.resolve(0)
    assert (facts(device.text)[0], read(device.text)[1]["entityType"]) == ({"Shed": [], "Wren": ["a"]}, "y")


def test_choosing_a_list_over_what_replaced_it_gives_the_whole_list():
    device = merge(*(json.dumps({"l": it}) for it in ([*"abcde"], None, [*"abcdef"])), path="a.json")
    choose(device, b'"f"')
    assert (json.loads(device.text), device.rivals) == ({"l": [*"abcdef"]}, [])


def test_choosing_a_block_in_the_other_dialect_gives_the_whole_block():
    device = merge(BARE, SEED, BARE + "[aktiv] Met Ada\n", path="SEED.md")
    choose(device, b"Met Ada")
    assert device.text.endswith("@MEM\n[kern] Was founded (2026-01-05)\n[aktiv] Met Ada\n")


def test_what_a_replaced_list_leaves_can_be_found_and_purged():
    device = Device("a.json", '{"l": ["secret"]}', '{"l": null}')
    assert any(b"secret" in content for content in device.document.contents())
    device.document.purge(device.stamp())
    assert b"secret" not in device.document.state()


def test_choosing_a_blocks_remark_keeps_the_conflicts_inside_it():
    sides = (f"@STATE{{mood:{mood}}} {remark}\n" for mood, remark in zip("abc", "xyz", strict=True))
    (device := merge(*sides, path="SEED.md")).resolve(None)
    assert device.rivals == [[b"mood:b", b"mood:c"]]


def on_one_device(path, base, *lineages):
    """Agents that all started from `base`, and saved without seeing one another."""
    origin = Device(path, base)
    agents = [origin.clone() for _ in lineages]
    for agent, texts in zip(agents, lineages, strict=True):
        agent.id = origin.id
        for text in texts:
            agent.save(text)
    return sync(*agents)


@pytest.mark.parametrize("lineages", [[[1], [1]], [[1], [1], [2]], [range(1, 10), [1, 2]], [[1, 2], [3, 5]]])
def test_two_agents_on_one_device_both_count(lineages):
    def state(count):
        return json.dumps({"activations": 10 + count})

    device = on_one_device("ego.json", state(0), *(map(state, counts) for counts in lineages))
    total = sum(counts[-1] for counts in lineages)
    assert (device.text, device.rivals) == (state(total), [])
    other = device.clone()
    device.save(state(total + 1)), other.save(state(total + 1))
    assert sync(device, other).text == state(total + 2)


def test_what_two_agents_on_one_device_append_stands_in_unbroken_runs():
    device = on_one_device("a.json", '["a"]', *([json.dumps(["a", *run])] for run in ("bcde", "fghi")))
    assert json.loads(device.text) == [*"abcdefghi"]


def test_two_agents_on_one_device_are_rivals():
    device = on_one_device("a.json", '{"a": 0}', ['{"a": 1}'], ['{"a": 2}'])
    device.save('{"a": 3}')
    assert device.rivals == [[b'"a": 1', b'"a": 3']]
