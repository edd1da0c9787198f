"""Front matter merges by key: one block, each key once, and a lost value is a conflict."""

import pytest

from tests.crdt.devices import Device, diverge, merge, sync

NOTE = "---\nname: tea\nmood: calm\ntags:\n  - drink\n---\n# Tea\n"


def test_different_keys_merge():
    left, right = NOTE.replace("tea", "chai"), NOTE.replace("mood: calm\n", "").replace("k\n", "k\n  - hot\n")
    result = merge(NOTE, left, right)
    assert (result.text, result.rivals) == (right.replace("tea", "chai"), [])


def test_of_rival_values_the_later_shows_and_the_other_is_a_conflict():
    result = merge(NOTE, NOTE.replace("calm", "glad"), NOTE.replace("calm", "tired"))
    assert (result.text, result.rivals) == (NOTE.replace("calm", "tired"), [[b"mood: glad", b"mood: tired"]])
    assert result.document.conflicts()[0].where == "line 3"
    result.resolve(0)
    assert (result.text, result.rivals) == (NOTE.replace("calm", "glad"), [])


def glad_behind_tired():
    return merge(NOTE, NOTE.replace("calm", "glad"), NOTE.replace("calm", "tired"))


@pytest.mark.parametrize(
    ("saved", "shown"), [(NOTE, b"mood: calm"), (NOTE.replace("mood: calm\n", ""), b""), ("# Tea\n", b"")]
)
def test_a_hidden_rival_outlasts_a_save_until_someone_chooses(saved, shown):
    device = glad_behind_tired()
    device.save(saved)
    device.document.purge(device.stamp())
    assert device.clone().rivals == [[b"mood: glad", shown]]
    other = device.clone()
    device.resolve(None)
    assert (device.text, device.rivals) == (saved, [])
    other.resolve(0)
    assert "mood: glad\n" in other.text and other.rivals == []


def test_saving_the_hidden_value_resolves_its_conflict():
    device = glad_behind_tired()
    device.save(NOTE.replace("calm", "glad"))
    assert device.rivals == []


def test_hidden_rivals_do_not_pile_up():
    a, b = diverge(NOTE, NOTE, NOTE)
    for n in range(20):
        a.save(NOTE.replace("calm", f"a{n}"))
        b.save(NOTE.replace("calm", f"b{n}"))
        sync(a, b)
    assert a.rivals == [[b"mood: a18", b"mood: a19", b"mood: b19"]]


def test_a_copy_brings_back_no_deleted_key():
    assert Device("note.md", NOTE, NOTE.replace("mood: calm\n", "")).clone().absorb(NOTE) is None


@pytest.mark.parametrize("base", ["# Tea\n", None])
def test_blocks_added_on_both_sides_become_one(base):
    result = merge(base, "---\na: 1\nboth: x\n---\n# Tea\n", "---\nboth: y\nb: 2\n---\n# Tea\n")
    assert result.text == "---\nboth: y\nb: 2\na: 1\n---\n# Tea\n"
    assert result.rivals == [[b"both: x", b"both: y"]]


def test_a_line_added_at_the_top_stays_below_a_new_block():
    assert merge("# Tea\n", NOTE, "intro\n# Tea\n").text == NOTE.replace("# Tea", "intro\n# Tea")


def test_an_absorbed_value_is_a_rival_and_does_not_take_over():
    device = Device("note.md", NOTE)
    device.absorb(NOTE.replace("calm", "glad").replace("k\n", "k\nnew: 1\n"))
    assert (device.text, device.rivals) == (NOTE.replace("k\n", "k\nnew: 1\n"), [[b"mood: glad", b"mood: calm"]])


@pytest.mark.parametrize(
    "text",
    ["---\n---", "---\n---\n", "---\na: 1\na: 2\n---", "---\n# c\n\na: 1\n\n---\n", "---\nprose\n---\n", "---\na: 1"],
)
def test_odd_blocks_arrive_as_saved(text):
    device = Device("note.md", NOTE, text).clone()
    assert (device.text, device.document.caveat()) == (text, None)
