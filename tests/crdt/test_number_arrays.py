"""Arrays of numbers, which may be one value or a list."""

import json
import random
from unittest.mock import patch

import pytest

from soulchain_crdt.tree import matching
from tests.crdt.devices import Device, diverge, merge, sync


def state(numbers):
    return json.dumps({"name": "tea", "numbers": numbers})


def vector(seed, size):
    rng = random.Random(seed)
    return [round(rng.random(), 4) for _ in range(size)]


def outcome(device):
    return json.loads(device.text)["numbers"], len(device.rivals)


def merged(*versions):
    return outcome(merge(*(each if each is None else state(each) for each in versions), path="a.json"))


@pytest.mark.parametrize(
    ("base", "left", "right"),
    [
        *([vector(seed, size) for seed in range(3)] for size in (2, 3, 768, 3072)),
        (None, vector(1, 768), vector(2, 768)),
        ([0.1, 0.2, 0.3], [0.7, 0.2, 0.3], [0.9, 0.2, 0.3]),
        ([800, 600], [1024, 768], [1920, 1080]),
    ],
)
def test_two_rewrites_of_a_vector_are_rivals(base, left, right):
    assert merged(base, left, right) == (right, 1)
    device = merge(base and state(base), state(left), state(right), path="a.json")
    device.resolve(0)
    assert outcome(device) == (left, 0)


@pytest.mark.parametrize("base", [[1, 2, 3], vector(0, 3), list(range(200))])
def test_a_rewrite_and_an_addition_are_rivals(base):
    rewritten = [number + 1000 for number in base]
    numbers, conflicts = merged(base, [*base, 7777], rewritten)
    assert (numbers, conflicts) == (rewritten, 1)


@pytest.mark.parametrize("base", [[], [1, 2], vector(0, 3), vector(0, 300)])
def test_additions_to_a_list_merge(base):
    numbers, conflicts = merged(base, [*base, 7], [*base, 8])
    assert (numbers[:-2], sorted(numbers[-2:]), conflicts) == (base, [7, 8], 0)


@pytest.mark.parametrize("base", [[1, 2, 3, 4], vector(0, 10)])
def test_a_rolling_list_keeps_what_both_added(base):
    numbers, conflicts = merged(base, [*base[1:], 7], [*base[1:], 8])
    assert (numbers[:-2], sorted(numbers[-2:]), conflicts) == (base[1:], [7, 8], 0)


@pytest.mark.parametrize("left", [range(1, 90), range(1, 300), range(200, 400), range(1, 501)])
@pytest.mark.parametrize("base", [[], [0], [-1, 0]])
def test_numbers_that_both_add_land_once(base, left):
    numbers, conflicts = merged(base, [*base, *left], [*base, *range(1, 501)])
    assert (sorted(numbers), conflicts) == ([*base, *range(1, 501)], 0)


@pytest.mark.parametrize("old", [[800, 600], vector(0, 3), vector(0, 200)])
def test_an_old_copy_brings_no_vector_back_and_another_is_offered(old):
    new, other = ([number + step for number in old] for step in (1000, 2000))
    device = Device("a.json", state(old), state(new))
    assert device.absorb(state(old)) is None
    device.absorb(state(other))
    assert outcome(device) == (new, 1)
    assert Device("a.json", state(old), '{"name": "tea"}').absorb(state(old)) is None


def test_indenting_anew_is_no_rival_of_a_rewrite():
    indented = json.dumps(json.loads(state(vector(0, 5))), indent=2)
    assert outcome(sync(*diverge(state(vector(0, 5)), state(vector(1, 5)), indented, path="a.json"))) == (
        vector(1, 5),
        0,
    )


def test_edits_at_both_ends_of_a_long_array_compare_only_the_ends():
    numbers = vector(0, 30_000)
    device = Device("a.json", state(numbers))
    with patch.object(matching, "_shifts", wraps=matching._shifts) as compared:
        assert len(device.save(state([7, 7, *numbers[1:-1], 8]))) < 12_000
    assert sum(len(call.args[0]) for call in compared.call_args_list) < 1000
