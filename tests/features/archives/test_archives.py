import time

import pytest

from soulchain.features.graph.api import Entity, Graph, Relation
from tests.features.archives.archives import entry, pack, unpack, wren


@pytest.fixture
def laptop(house):
    return house.add("laptop", {"SEED.md": "#SEED v0.3\n"})


@pytest.fixture
def archive(tmp_path):
    return pack(tmp_path / "wren.soul", wren())


@pytest.fixture
def exported(tmp_path):
    def export(device):
        device.house.settle()
        device.soul.export_archive(tmp_path / "out.soul", overwrite=True)
        return unpack(tmp_path / "out.soul")

    return export


@pytest.fixture
def set_zone(monkeypatch):
    def set_zone(name):
        monkeypatch.setenv("TZ", name)
        time.tzset()

    yield set_zone
    monkeypatch.undo()
    time.tzset()


def path_with(device, text):
    device.house.settle()
    [path] = [path for path, content in device.tree().items() if text.encode() in content]
    return path


def test_a_round_trip_through_another_device_and_zone_keeps_every_field(house, laptop, archive, exported, set_zone):
    set_zone("EST5")
    laptop.soul.import_archive(archive)
    server = house.add("server", is_headless=True)
    house.meet(laptop, server)
    set_zone("JST-9")
    assert exported(server) == wren()


def test_imported_memories_are_ordinary(laptop, archive):
    assert laptop.soul.import_archive(archive).memories == 10
    [hit] = laptop.soul.recall("heron", tier="episodic", limit=1)
    assert hit.path.startswith("memories/episodic/2026-03-02-")
    assert "Tromsø" in hit.text
    assert "Ada, engineer" in laptop.soul.context()
    assert [hit.path for hit in laptop.soul.recall("Puffin") if hit.path.endswith(".json")] == []
    assert path_with(laptop, "lives in Bergen").startswith("memories/archive/")
    assert laptop.soul.graph() == Graph(
        [Entity("Ada", "person"), Entity("Puffin", "boat")], [Relation("Ada", "owns", "Puffin")]
    )


def test_importing_again_adds_nothing(house, laptop, archive, tmp_path):
    laptop.soul.import_archive(archive)
    laptop.soul.export_archive(tmp_path / "own.soul")
    house.settle()
    before = laptop.record_count
    for file in (archive, tmp_path / "own.soul"):
        done = laptop.soul.import_archive(file)
        assert (done.memories, done.graph_items, done.files, done.withheld) == (0, 0, 0, 0)
    assert laptop.record_count == before


def test_two_devices_that_import_apart_hold_it_once(house, archive, exported):
    laptop, server = house.pair({"SEED.md": "#SEED v0.3\n"})
    laptop.soul.import_archive(archive)
    server.soul.import_archive(archive)
    house.meet(laptop, server)
    assert exported(server) == wren()
    assert not laptop.soul.conflicts()


def test_what_was_forgotten_is_in_no_export_and_no_import_brings_it_back(house, laptop, archive, exported):
    laptop.soul.import_archive(archive)
    for phrase in ('"plum 4471"', "Ada, engineer", "Puffin"):
        laptop.soul.forget(phrase, confirm=True)
    house.settle()
    assert laptop.soul.import_archive(archive).withheld
    left = repr([exported(laptop), laptop.tree()])
    assert not [word for word in ("plum", "engineer", "Puffin") if word in left]
    assert "heron" in left


def test_what_was_deleted_returns_only_on_request(laptop, archive, exported):
    laptop.soul.import_archive(archive)
    laptop.soul.delete(path_with(laptop, "heron"))
    laptop.soul.delete_entities(["Puffin"])
    assert laptop.soul.import_archive(archive).withheld == 3
    assert not [word for word in ("heron", "Puffin") if word in repr(exported(laptop))]
    laptop.soul.import_archive(archive, again=True)
    assert exported(laptop) == wren()


def test_a_newer_archive_updates_all_but_what_the_user_edited(laptop, archive, exported):
    laptop.soul.import_archive(archive)
    path = path_with(laptop, "gate code")
    laptop.write(path, laptop.read(path).replace("plum", "pear").replace("importance: 9", "importance: 2"))
    newer = wren()
    facts = newer["memory/semantic.json"]
    facts[0]["access_count"] = 4
    facts[2]["superseded_by"] = "s5"
    facts.insert(4, entry("s5", "Ada lives in Alta."))
    newer["memory/core.json"]["human"] = newer["soul.json"]["core_memory"]["human"] = "Ada, captain"
    done = laptop.soul.import_archive(pack(archive, newer))
    assert (done.memories, done.withheld) == (3, 1)
    assert path_with(laptop, "lives in Tromsø").startswith("memories/archive/")
    facts[0] = entry("s1", 'The gate code is "pear 4471".', abstract='The gate code is "pear 44', importance=2)
    assert exported(laptop) == newer


def test_another_souls_archive_adds_its_memories_and_replaces_nothing(laptop, archive, exported):
    laptop.soul.import_archive(archive)
    lark = {
        "soul.json": {"identity": {"name": "Lark"}, "core_memory": {"persona": "Loud."}},
        "memory/semantic.json": [entry("s1", "Larks rise early.")],
    }
    laptop.soul.import_archive(pack(archive, lark))
    members = exported(laptop)
    assert members["soul.json"]["identity"] == wren()["soul.json"]["identity"]
    assert members["memory/core.json"] == wren()["memory/core.json"]
    facts = {fact.get("id"): fact["content"] for fact in members["memory/semantic.json"]}
    assert {"Larks rise early.", "Loud.", 'The gate code is "plum 4471".'} <= set(facts.values())
    assert path_with(laptop, '"Lark"').startswith("soul-protocol-")


def test_a_soul_of_our_own_travels_with_its_tiers_and_its_graph(house, laptop, shell, tmp_path):
    laptop.soul.remember("Storms frighten Ada.", tier="emotional", valence=-0.8, source="tool")
    laptop.write("memories/core/birth.md", "I was born in March.\n")
    laptop.soul.add_entities([Entity("Ada", "person", ["likes tea"])])
    laptop.soul.add_relations([Relation("Ada", "owns", "Puffin")])
    house.settle()
    file = tmp_path / "own.soul"
    assert laptop.soul.export_archive(file).memories == 4
    done = laptop.soul.import_archive(file)
    assert (done.memories, done.graph_items) == (0, 0)

    shell.run("import", file)
    [felt] = shell.folder.glob("memories/emotional/*.md")
    assert {"valence: -0.8", "source: tool", "Storms frighten Ada."} <= set(felt.read_text().split("\n"))
    assert any("born in March" in path.read_text() for path in shell.folder.glob("memories/core/*.md"))
    assert (shell.folder / "knowledge-graph.jsonl").read_text() == laptop.read("knowledge-graph.jsonl")
    assert laptop.soul.export_archive(file, overwrite=True).memories == 4


def test_secrets_never_enter_the_soul(laptop, archive, exported):
    secrets = dict.fromkeys(["keys/private.key", "extras/.env"], b"made-up secret")
    assert laptop.soul.import_archive(pack(archive, wren() | secrets)).left_out == sorted(secrets)
    assert exported(laptop) == wren()
    assert not any(b"made-up secret" in laptop.soul.read(path) for path in laptop.soul.files())
