"""Large structured files, whose small values are kept in packs."""

import json
import random
from contextlib import contextmanager, nullcontext
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from soulchain_crdt import Stamp
from soulchain_crdt.graph import GraphKind
from soulchain_crdt.json import syntax
from soulchain_crdt.stale import step_between
from soulchain_crdt.tree import packing
from soulchain_crdt.tree.save import save
from tests.crdt import test_graph, test_json
from tests.crdt.devices import Device, diverge, merge, sync
from tests.crdt.laws import seeded
from tests.crdt.test_graph import entity, facts, graph, relation
from tests.properties import examples


@contextmanager
def packing_everything():
    with patch.multiple(packing, LOOSE_VALUES_MAX=1, PACK_CHARACTERS_MIN=8, PACK_CHARACTERS_MAX=150):
        yield


class Packed:
    @pytest.fixture(autouse=True, scope="class")
    @classmethod
    def _packed(cls):
        with packing_everything():
            yield


class TestGraphLaws(Packed, test_graph.TestLaws):
    pass


class TestJsonLaws(Packed, test_json.TestLaws):
    pass


@seeded
@given(st.integers(0))
def test_packs_make_no_difference_to_a_merge(seed):
    rng = random.Random(seed)
    laws = rng.choice([test_graph.TestLaws(), test_json.TestLaws()])
    base = laws.start
    for step in range(6):
        base = laws.edit(rng, base, f"word{step}a")
    sides = [laws.edit(rng, laws.edit(rng, base, f"word{n}b"), f"word{n}c") for n in range(2)]
    plain = merge(base, *sides, path=laws.path)
    with packing_everything():
        origin = Device(laws.path, base)
    devices = [origin.clone(), origin.clone()]
    for device, side in zip(devices, sides, strict=True):
        device.save(side)
    packed = sync(*devices)
    assert (sorted(syntax.squeezed(packed.text)), len(packed.rivals)) == (
        sorted(syntax.squeezed(plain.text)),
        len(plain.rivals),
    )


RNG = random.Random(1)
SHAPES = {
    "numbers": [round(RNG.random(), 3) for _ in range(30_000)],
    "zeros": [0] * 30_000,
    "strings": [f"w{n % 9000}" for n in range(20_000)],
    "members": {f"k{n}": n for n in range(20_000)},
    "records": [{"id": n, "v": n} for n in range(8000)],
    "points": [{"x": n, "y": 1} for n in range(8000)],
    "vectors": [[round(RNG.random(), 4) for _ in range(1000)] for _ in range(30)],
    "embeddings": [{"id": n, "e": [round(RNG.random(), 4) for _ in range(1000)]} for n in range(30)],
}


def with_new(value, at):
    if isinstance(value, dict):
        items = list(value.items())
        return dict([*items[:at], (f"new{at}", 1), *items[at + 1 :]])
    return [*value[:at], f"new{at}", *value[at + 1 :]]


@pytest.mark.parametrize("value", SHAPES.values(), ids=SHAPES)
@pytest.mark.slow
def test_a_large_file_costs_about_its_text_and_neighbouring_edits_merge(value):
    def text(value):
        return json.dumps({"data": value})

    left = Device("a.json")
    assert len(left.save(text(value))) < 3 * len(text(value))
    right = left.clone()
    assert len(left.save(text(with_new(value, 10)))) < 12_000
    right.save(text(with_new(value, 12)))
    merged = json.loads(sync(left, right).text)["data"]
    assert (merged, left.rivals) == (with_new(with_new(value, 10), 12), [])


@pytest.mark.slow
def test_a_small_save_parses_only_what_changed():
    records = [{"id": n, "text": f"memory {n}", "tags": ["a", "b"]} for n in range(2000)]
    device = Device("a.json", json.dumps(records, indent=2))
    records[1000]["text"] = "changed"
    with patch.object(syntax, "digest", wraps=syntax.digest) as made:
        device.save(json.dumps(records, indent=2))
    assert made.call_count < 30


def test_a_long_array_of_repeated_values_that_changed_at_both_ends_differs_only_there():
    numbers = SHAPES["numbers"]
    step = step_between("a.json", json.dumps(numbers), json.dumps([7, *numbers, 8, 9, 10, 11]), "peer")
    assert [(splice.start, splice.end) for splice in step.splices] == [(0, 1), (30_001, 30_005)]


def large_graph(**changes):
    entities = {f"e{n}": [f"fact {n}", "shared"] for n in range(2500)} | changes
    rows = [entity(name, *known) for name, known in entities.items() if known is not None]
    return graph(*rows, relation("e1", "knows", "e2"))


def test_a_large_graph_merges_fact_by_fact():
    left = large_graph(e5=["shared"], e6=None, e7=None, new=["a"])
    right = large_graph(e5=["fact 5", "shared", "more"], e6=["fact 6", "shared", "kept"], new=["b"])
    device = merge(large_graph(), left, right, path="memory.jsonl")
    expected = large_graph(e5=["shared", "more"], e6=["kept"], e7=None, new=["a", "b"])
    assert (facts(device.text), device.rivals) == (facts(expected), [])
    device.document.purge(device.stamp())
    assert not any(b'"fact %d\\"' % n in device.document.state() for n in (5, 6, 7))
    assert device.absorb(large_graph()) is None


@examples(40)
@given(st.integers(0), st.booleans())
def test_a_graph_saves_the_same_rows_when_its_unchanged_ends_are_left_uncut(seed, is_packed):
    chance, kind, rows = random.Random(seed), GraphKind("memory.jsonl"), set()
    lines = [graph(entity(f"E{n}", "tea")) for n in range(12)]
    with packing_everything() if is_packed else nullcontext():
        for time_ms in range(1, 8):
            text, stamp = "\n".join(lines), Stamp(time_ms, "0" * 16)
            change = kind.save(text, stamp)
            assert change == save(kind._tree, kind.parse(text), stamp)
            before, rows = rows, rows - set(change.removed) | set(change.added)
            kind.update(rows - before, before - rows)
            assert kind.render() == text
            at = chance.randrange(len(lines))
            choices = "", " ", "{", lines[at], lines[at] + " ", " " + lines[at], graph(entity(f"E{at}", "tea", "jam"))
            lines[at : at + chance.randint(0, 1)] = chance.sample(choices, chance.randint(0, 2))


def test_large_copies_that_were_saved_apart_land_once():
    device = merge(None, large_graph(e3=None), large_graph(e900=["other"], new=[]), path="memory.jsonl")
    assert facts(device.text)[0].keys() == facts(large_graph(new=[]))[0].keys()
    assert [conflict.where for conflict in device.document.conflicts()] in (["line 900"], ["line 901"])


def test_indenting_a_large_file_anew_undoes_no_deletion():
    records = SHAPES["records"]
    left, right = diverge(json.dumps(records), json.dumps(records[5:]), json.dumps(records, indent=1), path="a.json")
    assert json.loads(sync(left, right).text) == records[5:]


@pytest.mark.slow
def test_rewriting_a_large_file_leaves_nothing_behind():
    texts = [json.dumps([turn * 10**6 + n for n in range(20_000)]) for turn in range(1, 6)]
    assert len(Device("a.json", *texts).document.state()) < 1.1 * len(Device("a.json", texts[0]).document.state())
