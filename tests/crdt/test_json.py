import json
import zlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from soulchain_crdt.json import JsonKind
from soulchain_crdt.json.syntax import parse
from soulchain_crdt.tree import NESTING_MAX
from tests.crdt.devices import Device, assert_once, diverge, merge, sync
from tests.crdt.laws import Laws, seeded

PATH = "soul/ego.json"


def merged(*versions, path=PATH):
    device = merge(*(None if value is None else json.dumps(value, indent=2) for value in versions), path=path)
    return json.loads(device.text), device


def containers(value):
    """The objects and arrays that merge piece by piece."""
    if isinstance(value, dict | list):
        yield value
        for child in value.values() if isinstance(value, dict) else value:
            if isinstance(value, dict) or (isinstance(child, dict) and "id" in child):
                yield from containers(child)


def unique(pairs):
    assert len(dict(pairs)) == len(pairs), pairs
    return dict(pairs)


class TestLaws(Laws):
    path = PATH
    start = json.dumps({"self": {"a": 1, "b": [1, 1]}, "memories": [{"id": "m", "a": "x"}], "totalThoughts": 3})

    def edit(self, rng, text, word):
        value = json.loads(text)
        target, choice = rng.choice(list(containers(value))), rng.randrange(8)
        new = rng.choice([word, word, {"a": word}, [word], 1])
        if choice == 0:
            value["totalThoughts"] = value.get("totalThoughts", 0) + 1
        elif choice == 1:
            value["updatedAt"] = rng.randrange(100)
        elif isinstance(target, list):
            if choice == 2:
                del target[:1]
            elif choice == 3:
                rng.shuffle(target)
            else:
                target.insert(rng.randint(0, len(target)), rng.choice([new, {"id": word, "a": 0}]))
        elif choice == 2:
            target.pop(rng.choice(["a", "b", "c", "self"]), None)
        else:
            target[rng.choice(["a", "b", "c", word])] = new
        return json.dumps(value, indent=rng.choice([2, 2, 2, None]), sort_keys=rng.random() < 0.1)

    @seeded
    @given(seed=st.integers(0), is_shared=st.booleans())
    def test_a_merge_parses_and_has_no_key_twice(self, seed, is_shared):
        json.loads(self.history(seed, is_shared).devices[0].text or "0", object_pairs_hook=unique)


gaps = st.sampled_from(["", "", " ", "\n  ", "\t", "/* c, ] */", ' // "c"\n', "\r"])
scalars = st.sampled_from(["1", "1.0", "-0", "1E+400", "9" * 5000, "null", '"é"', '"\\u00e9"', '"\\ud800"', '"/*,"'])
names = st.sampled_from(['"a"', '"\\u0061"', '"id"', '"activations"', '"birthTime"', '""'])


def spelled(*parts):
    return st.tuples(*parts).map("".join)


def bracketed(opener, item, closer):
    def join(items, comma, gap):
        return opener + ",".join(items) + ("," if comma and items else "") + gap + closer

    return st.builds(join, st.lists(spelled(gaps, item, gaps), max_size=4), st.booleans(), gaps)


values = st.recursive(
    scalars,
    lambda inner: bracketed("[", inner, "]") | bracketed("{", spelled(names, gaps, st.just(":"), gaps, inner), "}"),
    max_leaves=10,
)
documents = spelled(gaps, values, gaps, st.sampled_from(["", "// end"]))


@seeded
@given(documents, documents, documents)
def test_any_spelling_is_held_by_the_kind_and_merges_into_json(base, left, right):
    devices = diverge(base, left, right, path=PATH)
    assert [device.document.caveat() for device in devices] == [None, None]
    device = sync(*devices)
    parse(device.text)
    while device.rivals:
        device.resolve(0)
        parse(device.text)
    device.save(base)
    assert device.document.caveat() is None


def test_objects_merge_by_key_and_arrays_by_id():
    def state(mood, energy, *memories):
        return {"self": {"mood": mood, "energy": energy}, "memories": list(memories)}

    result, device = merged(
        state("calm", 1, {"id": 1, "a": 0, "b": 0}),
        state("glad", 1, {"id": 1, "a": 1, "b": 0}, {"id": 2}),
        state("calm", 2, {"id": 3}, {"id": 1, "a": 0, "b": 1}),
    )
    assert result == state("glad", 2, {"id": 3}, {"id": 1, "a": 1, "b": 1}, {"id": 2})
    assert device.text == json.dumps(result, indent=2)
    assert device.rivals == []


@pytest.mark.parametrize(("array", "key"), [("projectContexts", "root"), ("associations", "targetId")])
def test_some_arrays_have_other_ids(array, key):
    result, _ = merged(*({array: [{key: "k", "a": a, "b": b}]} for a, b in [(0, 0), (1, 0), (0, 1)]))
    assert result == {array: [{key: "k", "a": 1, "b": 1}]}


def test_a_rolling_conversation_keeps_both_sides_turns_in_unbroken_runs():
    def turns(*contents):
        return json.dumps([{"role": "user", "content": content} for content in contents])

    left, right = diverge(turns("a", "b", "c"), turns("b", "c", "l1"), turns("b", "c", "r1"), path="chat.json")
    left.save(turns("c", "l1", "l2")), right.save(turns("c", "r1", "r2"))
    assert sync(left, right).text in (turns("c", "l1", "l2", "r1", "r2"), turns("c", "r1", "r2", "l1", "l2"))


def test_a_value_that_rolls_out_and_in_again_outlives_a_deletion_of_the_old_one():
    assert merged(["x", "a", "b"], ["a", "b", "x"], ["a", "b"])[0] == ["a", "b", "x"]


@pytest.mark.parametrize(
    ("base", "reordered", "deleted"),
    [
        (["b", "c", "a", "d"], ["a", "b", "c", "d"], "a"),
        (["on 2026-03-01", "b", "c"], ["b", "c", "on 2026-03-01"], "on 2026-03-01"),
    ],
)
def test_a_deletion_holds_against_a_new_order(base, reordered, deleted):
    rest, device = merged(base, reordered, [each for each in base if each != deleted])
    assert (rest, device.rivals) == ([each for each in reordered if each != deleted], [])


@pytest.mark.parametrize(("choice", "mood"), [(0, "glad"), (1, {"label": "tired"}), (None, {"label": "tired"})])
def test_a_lost_value_is_a_conflict_until_one_is_chosen(choice, mood):
    result, device = merged(*({"self": {"mood": mood}} for mood in ("calm", "glad", {"label": "tired"})))
    device.save(json.dumps(result | {"other": 1}))
    (conflict,) = device.document.conflicts()
    assert (conflict.where, conflict.rivals[0].content) == ("self.mood", b'"mood": "glad"')
    assert conflict.rivals[0].stamp < conflict.rivals[1].stamp
    device.resolve(choice)
    assert (json.loads(device.text), device.rivals) == ({"self": {"mood": mood}, "other": 1}, [])


def test_editing_a_disputed_value_drops_only_what_showed():
    _, device = merged({"mood": "calm"}, {"mood": "glad"}, {"mood": "tired"})
    device.save('{"mood": "fine"}')
    assert device.rivals == [[b'"mood": "glad"', b'"mood": "fine"']]
    assert not any(word in device.document.state() for word in (b"calm", b"tired"))


def test_opposite_choices_lose_neither_value():
    left, right = diverge('{"a":0}', '{"a":{"b":1}}', '{"a":[2]}', path=PATH)
    sync(left, right)
    left.resolve(0), right.resolve(1)
    assert sync(left, right).rivals == [[b'"a":{"b":1}', b'"a":[2]']]


def test_an_edit_brings_a_deleted_record_back_whole():
    record = {"id": "m1", "content": "likes tea", "tags": ["a"]}
    edited = record | {"tags": ["a", "b"]}
    assert merged({"memories": [record]}, {}, {"memories": [edited]})[0] == {"memories": [edited]}


def test_a_long_record_comes_back_with_its_id_and_the_edit():
    record = {"id": "m1", "content": "long " * 1000}
    assert merged([record], [], [record | {"seen": True}])[0] == [{"id": "m1", "seen": True}]


def test_indenting_anew_neither_undoes_a_deletion_nor_rivals_an_edit():
    base = {"b": "é", "gone": [1], "a": 1.0}
    device = merge(json.dumps(base), '{"b": "new", "a": 2}', '{\n "a": 1,\n "b": "é",\n "gone": [ 1 ]\n}', path=PATH)
    assert (device.text, device.rivals) == ('{\n "a": 2,\n "b": "new"\n}', [])


def test_comments_and_trailing_commas_merge():
    page = '// top\n{\n  "a": %s, // about a\n%s  "b": [1, 2,],\n%s} // end'
    left, right = page % (2, "  /* why */\n", ""), page % (1, "", '  "c": 3,\n')
    assert merge(page % (1, "", ""), left, right, path=PATH).text == page % (2, "  /* why */\n", '  "c": 3,\n')


def test_counters_add_up_and_extremes_are_kept():
    def ego(thoughts, streak, born, seen):
        return {"totalThoughts": thoughts, "longestInteractionStreak": streak, "birthTime": born, "updatedAt": seen}

    result, device = merged(ego(10, 1, 50, 100), ego(13, 7, 40, 300), ego(13, 4, 45, 200))
    assert (result, device.rivals) == (ego(16, 7, 40, 300), [])


def test_counters_keep_adding_over_many_meetings():
    devices = diverge('{"accessCount":0}', *['{"accessCount":1}'] * 3, path=PATH)
    for turn in range(6):
        for device in devices:
            device.save(json.dumps({"accessCount": json.loads(device.text)["accessCount"] + 1}))
        sync(devices[turn % 3], devices[(turn + 1) % 3])
    assert json.loads(sync(*devices).text) == {"accessCount": 21}


def test_copies_do_not_double_a_counter():
    old, new = Device(PATH, '{"activations":5}', '{"activations":9}'), Device(PATH, '{"activations":9}')
    assert (sync(old, new, Device(PATH, '{"activations":9}')).text, old.rivals) == ('{"activations":9}', [])
    assert old.absorb('{"activations":7}') is None


def test_a_reset_counter_is_a_conflict_and_never_negative():
    assert merged({"activations": 9}, {"activations": 0}, {"activations": 0})[0] == {"activations": 0}
    result, device = merged({"activations": 9}, {"activations": 10}, {"activations": 0})
    assert (result, len(device.rivals)) == ({"activations": 10}, 1)


def test_other_files_have_no_counters():
    assert merged({"activations": 1}, {"activations": 2}, {"activations": 2}, path="a.json")[0] == {"activations": 2}


def test_diverged_copies_unite():
    _, device = merged(None, {"a": [{"id": "one"}], "same": 1}, {"a": [{"id": "one"}, {"id": "two"}], "same": 1})
    assert_once(device.text, "one", "two", "same")


@pytest.mark.parametrize(
    ("text", "caveat"),
    [
        ('{\n"a": 1\n"b": 2}', "not valid JSON at line 3"),
        ("[1,,2]", "not valid JSON at line 1"),
        ("", "not valid JSON at line 1"),
        ("[" * 100_000, f"JSON nested more than {NESTING_MAX} deep at line 1"),
    ],
    ids=["no comma", "two commas", "empty", "deep"],
)
def test_what_is_not_json_syncs_whole(text, caveat):
    assert Device(PATH, "{}", text).document.caveat() == f"{caveat}, so it syncs whole"


def test_the_deepest_nesting_merges():
    def deep(members):
        return '{"a":' * (NESTING_MAX - 1) + members + "}" * (NESTING_MAX - 1)

    device = merge(deep('{"x":0,"y":0}'), deep('{"x":1,"y":1}'), deep('{"x":0,"y":2}'), path=PATH)
    device.resolve(1)
    device.document.purge(device.stamp())
    assert (device.text, device.document.caveat()) == (deep('{"x":1,"y":2}'), None)


@pytest.mark.parametrize("path", [".soul-impulse-state", ".soul-state-tick", ".soul-impulse-log"])
def test_state_files_without_a_suffix_are_json(path):
    assert merge('{"a":0,"b":0}', '{"a":1,"b":0}', '{"a":0,"b":1}', path=path).text == '{"a":1,"b":1}'


@pytest.mark.slow
def test_rewriting_values_leaves_next_to_nothing_behind():
    device, state, sizes = Device(PATH), {f"key{n}": n for n in range(100)}, []
    for tick in range(400):
        device.save(json.dumps(state | {f"key{n}": tick for n in range(0, 100, 20)}))
        sizes.append(len(zlib.compress(device.document.state())))
    assert (sizes[-1] - sizes[99]) / 300 < 19  # bytes for each save: 5 MB in a year of one every two minutes


def test_a_file_that_breaks_off_looks_cut_short():
    texts = '{"a": [1]}', '{"a": [1], // [\n}', '{"a": [1]', ""
    assert [JsonKind(PATH).looks_cut_short(text) for text in texts] == [False, False, True, True]


@pytest.mark.parametrize("outer", [{"a": None}, {}])
def test_a_conflict_inside_something_replaced_or_deleted_is_still_listed(outer):
    sides = [json.dumps({"a": [{"id": 1, "b": value}]}) for value in ("old", "left", "right")]
    left, right, third = diverge(*sides, json.dumps(outer), path=PATH)
    sync(left, right).save(left.text.replace('"id": 1', '"id": 1, "c": 0'))
    listed = b" ".join(side for sides in sync(left, third).rivals for side in sides)
    assert b"left" in listed and b"right" in listed


def tasks(**first):
    return json.dumps([{"task": "dig the bed", "done": False} | first, {"task": "sow beans", "done": False}])


def test_two_edits_of_a_record_with_no_id_are_rivals():
    device = merge(tasks(), tasks(done=True), tasks(hours=2), path=PATH)
    assert (device.text, len(device.rivals)) == (tasks(hours=2), 1)
    device.resolve(0)
    assert (device.text, device.rivals) == (tasks(done=True), [])


def test_one_edit_of_a_record_with_no_id_lands_once_in_whatever_steps():
    left, right = diverge(tasks(), tasks(done=True), tasks(done=True, hours=2), path=PATH)
    left.save(tasks(done=True, hours=2))
    assert (sync(left, right).text, left.rivals) == (tasks(done=True, hours=2), [])


@pytest.mark.parametrize("last", [tasks(hours=3), json.dumps(json.loads(tasks())[1:])], ids=["edited", "deleted"])
def test_an_old_copy_brings_back_no_earlier_form_of_a_record_with_no_id(last):
    versions = [tasks(), tasks(hours=1), tasks(hours=2)]
    device = Device(PATH, *versions, last)
    assert [device.absorb(each) for each in versions] == [None] * 3
