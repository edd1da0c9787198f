"""An old copy that meets a structured file with no history, as after a checkpoint."""

import json

import pytest

from soulchain_crdt.tree import tombstones
from tests.crdt.devices import Device
from tests.crdt.test_graph import entity, facts, graph, relation
from tests.crdt.test_seed import SEED, edited, remembering

GRAPH = "memory.jsonl"
RECORD = {"id": 1, "text": "old", "tags": ["a"], "accessCount": 1}
HISTORIES = {
    "graph": (
        GRAPH,
        graph(entity("Wren", "tea", "wrong"), entity("Shed", "red"), relation("Wren", "owns", "Shed")),
        graph(entity("Wren", "tea", kind="bird"), entity("Shed")),
        graph(entity("Wren", "tea", kind="bird")),
    ),
    "an entity made again": (GRAPH, graph(entity("Wren", "old")), graph(entity("Shed")), graph(entity("Wren", "new"))),
    "seed": (
        "SEED.md",
        SEED,
        edited(("calm", "glad"), (":12", ":13"), ("T09", "T10"), ("|trusted", "")),
        "@KERN{1:honesty}",
    ),
    "json": (
        "ego.json",
        *map(
            json.dumps, [{"m": [RECORD], "l": [1, 1, 2]}, {"m": [RECORD | {"text": "new", "accessCount": 2}], "l": [1]}]
        ),
        *('{"m": [], "l": null}', "{}"),
    ),
    "a value that was often rewritten": ("a.json", *(json.dumps({"n": n}) for n in range(40)), "{}"),
}


@pytest.mark.parametrize("history", HISTORIES.values(), ids=HISTORIES)
@pytest.mark.parametrize("is_purged", [False, True])
def test_no_earlier_version_adds_anything(history, is_purged):
    path, *versions = history
    for count in sorted({2, 3, len(versions)}):
        device = Device(path, *versions[:count])
        if is_purged:
            device.document.purge(device.stamp())
        for old in versions[:count]:
            assert device.clone().absorb(old) is None


def test_what_only_the_copy_has_is_added_and_no_more():
    device = Device(GRAPH, graph(entity("Wren", "tea", "wrong"), entity("Shed", "red")), graph(entity("Wren", "tea")))
    device.absorb(copy := graph(entity("Wren", "tea", "wrong", "figs"), entity("Shed", "red", "leaks"), entity("Oslo")))
    assert (facts(device.text)[0], device.rivals) == ({"Wren": ["figs", "tea"], "Shed": ["leaks"], "Oslo": []}, [])
    assert device.absorb(copy) is None


def test_an_edit_in_the_copy_is_still_offered():
    device = Device("SEED.md", SEED, edited(("calm", "glad"), ("low", "high")))
    device.absorb(edited(("calm", "tired"), remembering("bees"), ("T09", "T10")))
    assert device.rivals == [[b"mood:glad", b"mood:tired"]]
    assert device.text == edited(("calm", "glad"), ("low", "high"), remembering("bees"), ("T09", "T10"))


def test_a_deleted_record_that_the_copy_has_edited_comes_back_whole():
    device = Device("a.json", json.dumps([RECORD]), "[]")
    device.absorb(copy := json.dumps([RECORD | {"text": "edited"}]))
    assert device.text == copy


def test_a_rolling_log_stays_bounded_and_what_it_has_forgotten_is_only_offered(monkeypatch):
    def log(start):
        return json.dumps({"facts": ["wrong"] * (start == 0), "log": [f"entry {n}" for n in range(start, start + 20)]})

    monkeypatch.setattr(tombstones, "TOMBSTONES_MAX", 300)
    device = Device("a.json", *map(log, range(0, 3000, 20)))
    assert len(device.document.state()) < 10_000
    device.absorb(log(0))
    assert device.text == log(2980)
    assert [conflict.where for conflict in device.document.conflicts()] == ["log"]
    assert device.absorb(log(0)) is None
