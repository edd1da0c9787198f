import json
from datetime import date
from itertools import pairwise

import pytest

from soulchain import UserError
from soulchain.features.memory import index
from soulchain.features.memory import indexer as indexer
from soulchain.features.memory.api import Recall
from soulchain.rpc.request import name_of

GRAPH = [
    {"type": "entity", "name": "Ada", "entityType": "person", "observations": ["plays the oboe", "keeps bees"]},
    {"type": "relation", "from": "Ada", "to": "Puffin", "relationType": "owns"},
]


def texts(device, query, **options):
    return [hit.text for hit in device.soul.recall(query, **options)]


def paths(device, query, **options):
    return [hit.path for hit in device.soul.recall(query, **options)]


def indexer_of(device):
    return device.assembly.router.find(name_of(Recall)).handler.__self__._indexer


def test_recall_reaches_notes_memories_seed_and_graph(house):
    files = {
        "memory/2026-03-02.md": "# Notes\n\n- We repaired the kayak.\n",
        "SEED.md": "@MEM{\n  [aktiv]2026-01-06.tea:ada_likes_sencha\n}\n",
        "knowledge-graph.jsonl": "\n".join(map(json.dumps, GRAPH)),
        "topics/boats.md": "---\ndescription: Rudder trouble\n---\nSee the log.\n",
        "proposed/memories/semantic/a.md": "The walrus is unconfirmed.\n",
        "photo.bin": b"\0walrus",
    }
    soul = house.add("laptop", files).soul
    path = soul.remember("The ferry leaves at dawn.")
    for query, expected in {
        "repairing kayaks": ("We repaired the kayak.", "memory/2026-03-02.md", 3),
        "sencha": ("[aktiv]2026-01-06.tea:ada_likes_sencha", "SEED.md", 2),
        "oboe": ("Ada: plays the oboe", "knowledge-graph.jsonl", 1),
        "puffin": ("Ada owns Puffin", "knowledge-graph.jsonl", 2),
        "rudder": ("description: Rudder trouble", "topics/boats.md", 2),
        "ferry": ("The ferry leaves at dawn.", path, 11),
    }.items():
        best = soul.recall(query)[0]
        assert (best.text, best.path, best.line) == expected
    assert soul.recall("walrus") == soul.recall("importance") == []


@pytest.mark.parametrize("language", ["en", "de"])
def test_scripts_and_numbers(house, language):
    lines = {
        "strasse": "Sie wohnt in der Straße am Fluss.",
        "GRÜNEN": "Ada mag grünen Tee.",
        "Kaffee": "Die Kaffeemaschine ist kaputt.",
        "cafe": "Meet at the cafe\u0301.",
        "кошки": "Она любит свою кошку.",
        "绿茶": "我每天早上喝绿茶。",
        "猫": "私は猫が好きです。",
        "서울": "나는 서울에서 삽니다.",
        "4711": "The door code is ４７１１.",
        "3.11": "Python 3.11 works.",
        "11.3": "Postgres 11.3 works.",
        "the who": "The Who",
        "☕": "Morning ☕",
    }
    files = {f"{number}.md": line for number, line in enumerate(lines.values())}
    laptop = house.add("laptop", {**files, ".language": f"lang:{language}"})
    assert {query: texts(laptop, query)[0] for query in lines} == lines


def test_a_soul_that_turns_german_is_stemmed_as_german(house):
    laptop = house.add("laptop", {"a.md": "Ein roter Hut."})
    assert texts(laptop, "roten") == []
    laptop.soul.write(".language", "lang:de")
    assert texts(laptop, "roten") == ["Ein roter Hut."]
    assert laptop.soul.remember("Tee", tier="core").startswith("erinnerungen/kern/")


def test_any_query_is_just_text(house):
    laptop = house.add("laptop", {"a.md": "green tea"})
    for noise in [
        '"',
        "NEAR(",
        "* OR -",
        "'; DROP TABLE x;--",
        "\0",
        "\ud800",
        "\\",
        "2026-13-45",
        "31.2.2026",
        "x" * 10**6,
    ]:
        assert texts(laptop, f"tea {noise}") == ["green tea"]
        assert texts(laptop, noise) == []
    assert texts(laptop, "") == []


def test_an_answer_is_found_by_the_words_of_its_question(house):
    chat = "- Ben: Which instrument do you play?\n- Ada: The oboe.\n# Later\n- Ben: It rains.\n"
    assert texts(house.add("laptop", {"a.md": chat}), "instrument") == [
        "Ben: Which instrument do you play?",
        "Ada: The oboe.",
    ]


def test_a_date_in_the_query_prefers_that_time(house):
    laptop = house.add("laptop", {f"memory/2025-{month}-10.md": "We went camping." for month in ("03", "06", "09")})
    assert paths(laptop, "camping in June")[0] == "memory/2025-06-10.md"


def test_filters(house):
    laptop = house.add("laptop", {"notes/2026-01-05.md": "tea", "notes2/2026-03-05.md": "more tea"})
    core = laptop.soul.remember("tea", tier="core", event="2026-02-05")
    assert paths(laptop, "tea", tier="core") == [core]
    assert paths(laptop, "tea", path="notes/") == paths(laptop, "tea", until="2026-01-05") == ["notes/2026-01-05.md"]
    assert paths(laptop, "tea", since=date(2026, 2, 5), until="2026-03-04") == [core]
    assert len(paths(laptop, "tea", limit=2)) == 2
    recent = laptop.soul.remember("tea", event="3 days ago")
    assert paths(laptop, "tea", since="4 days ago", until="2 days ago") == [recent]


@pytest.mark.parametrize("worse", [{"event": "2020-01-01"}, {"confidence": 0.3}, {"importance": 1}, {"arousal": 0}])
def test_among_equally_relevant_memories_the_rest_decides(house, worse):
    soul = house.add("laptop", {"a.md": ""}).soul
    usual = {"arousal": 0.8, "event": date.today()}
    better = soul.remember("green tea", **usual)
    soul.remember("black tea", **usual | worse)
    first, second = soul.recall("tea")
    assert (first.path, first.score > second.score) == (better, True)


def test_relevance_leads(house):
    soul = house.add("laptop", {"a.md": ""}).soul
    soul.remember("Ada drinks coffee", importance=10, arousal=1)
    relevant = soul.remember("Ada drinks sencha", importance=1, confidence=0.5, event="2015-01-01")
    assert soul.recall("Ada sencha")[0].path == relevant


def test_use_on_one_device_counts_on_another_and_rewrites_no_file(house):
    files = {f"memories/semantic/2025-01-01-{name}.md": f"tea {name}" for name in ("assam", "sencha")}
    laptop, server = house.pair(files)
    laptop.soul.recall("sencha")
    before = laptop.tree()
    assert house.meet(laptop, server) == before
    assert texts(server, "tea") == ["tea sencha", "tea assam"]
    assert "sencha" not in str(server.core.replica.open("/uses").table.items())


def test_many_recalls_make_few_records(house):
    laptop = house.add("laptop", {f"memories/semantic/{number}.md": f"fact {number}" for number in range(30)})
    before = laptop.record_count
    for number in [*range(30), *range(30)]:
        laptop.soul.recall(str(number))
    assert laptop.record_count == before + 1
    for _ in range(2):
        house.now_s += 3600
        house.settle()
        assert (laptop.record_count, len(laptop.core.replica.open("/uses").table.items())) == (before + 2, 30)


def test_the_index_follows_a_peer_and_never_reaches_the_disk_unsealed(house):
    laptop, server = house.pair({"a.md": "marzipan\n", "b.md": "liquorice\n"})
    assert texts(server, "marzipan") == ["marzipan"]
    laptop.write("a.md", "nougat\n")
    laptop.soul.delete("b.md")
    house.meet(laptop, server)
    assert texts(server, "marzipan liquorice nougat") == ["nougat"]
    assert not any(b"nougat" in file.read_bytes() for file in (house.root / "server/home").rglob("*") if file.is_file())


def test_deleted_text_leaves_the_index_without_another_search(house):
    laptop = house.add("laptop", {"a.md": "marzipan\n"})
    laptop.soul.recall("marzipan")
    held = indexer_of(laptop).index
    laptop.soul.delete("a.md")
    house.now_s += indexer.FOLLOW_DELAY_S
    house.settle()
    assert (list(held), held._postings.terms, held._postings._listed) == ([], set(), "")


def test_the_first_build_lists_the_files_a_few_in_each_turn(house, monkeypatch):
    monkeypatch.setattr(indexer, "STEPS_PER_TURN_MAX", 1)
    monkeypatch.setattr(indexer, "TAGS_PER_STEP", 4)
    laptop = house.add("laptop", {f"{n}.md": f"tea {n}\n" for n in range(30)})
    building, backlogs = indexer_of(laptop), [0]
    while not building.catch_up():
        backlogs.append(building.backlog)
    assert max(after - before for before, after in pairwise(backlogs)) == 4
    assert len(texts(laptop, "tea", limit=50)) == 30


def test_an_index_that_was_edited_in_small_turns_answers_as_a_fresh_one(house, monkeypatch):
    monkeypatch.setattr(index, "VACANT_SLOTS_TOLERATED", 0)
    monkeypatch.setattr(indexer, "SECTION_PASSAGES_MAX", 3)
    monkeypatch.setattr(indexer, "STEPS_PER_TURN_MAX", 1)
    laptop = house.add("laptop", {"still.md": "tea 1\ncake\n"})
    for turn in range(20):
        laptop.soul.write(f"{turn % 3}.md", "".join(f"tea {n * turn % 5} cake {turn}.{n}\n" for n in range(turn % 8)))
        edited = laptop.soul.recall("tea 1", limit=100)
    laptop.stop()
    laptop.start()
    assert len(edited) > 5
    assert laptop.soul.recall("tea 1", limit=100) == edited


@pytest.mark.parametrize("options", [{"limit": 0}, {"tier": "deep"}, {"since": "soon"}])
def test_a_bad_filter_is_named(house, options):
    with pytest.raises(UserError, match=next(iter(options))):
        house.add("laptop").soul.recall("tea", **options)


def test_nothing_is_indexed_until_something_is_asked(house):
    laptop = house.add("laptop")
    laptop.soul.write("a.md", "tea")
    house.now_s += indexer.FOLLOW_DELAY_S
    house.settle()
    assert list(indexer_of(laptop).index) == []


def test_a_frozen_soul_can_be_asked(house):
    laptop = house.add("laptop")
    laptop.soul.remember("sencha")
    laptop.soul.freeze()
    assert texts(laptop, "sencha") == ["sencha"]
    with pytest.raises(UserError, match="frozen"):
        laptop.soul.remember("assam")


def test_what_is_forgotten_on_one_device_is_not_recalled_on_another(house):
    laptop, server = house.pair({"a.md": "The code is marzipan.\nThe door is blue.\n"})
    laptop.soul.remember("Ada says marzipan.")
    house.meet(laptop, server)
    assert len(paths(server, "marzipan")) == 3
    laptop.soul.forget("marzipan", confirm=True)
    house.meet(laptop, server)
    assert texts(laptop, "marzipan door") == texts(server, "marzipan door") == ["The door is blue."]


def test_a_growing_log_keeps_its_sections_and_takes_the_time_of_its_last_change(house, monkeypatch):
    monkeypatch.setattr(indexer, "SECTION_PASSAGES_MAX", 2)
    laptop = house.add("laptop", {"log.md": "tea\ncake\n"})
    laptop.soul.recall("tea")
    (first,) = held = indexer_of(laptop).index
    before_s = held.at(0)[0].time_s
    laptop.clock_offset_s += 90
    laptop.soul.write("log.md", "tea\ncake\njam\n")
    laptop.soul.recall("tea")
    assert next(iter(held)) is first
    assert held.at(0)[0].time_s >= before_s + 90
    assert set(held.column("time_s")) == {held.at(0)[0].time_s}
