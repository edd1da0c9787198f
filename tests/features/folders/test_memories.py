"""Recall covers every folder. All else that concerns memory, the graph and archives stays in one."""

import pytest

from soulchain import Entity, UserError
from tests.features.archives.archives import pack, unpack, wren

SAID = "I drink green tea after lunch."


@pytest.fixture
def laptop(two_folders):
    return two_folders[0]


def in_work(device):
    (soul := device.soul).use_folder("work")
    return soul


def found(soul, query, **only):
    return sorted((hit.folder, hit.path) for hit in soul.recall(query, **only))


def test_recall_names_each_folder_and_can_be_limited_to_one(laptop):
    soul = laptop.soul
    soul.write("notes/db.md", "- postgres at home\n")
    home, work = ("main", "notes/db.md"), ("work", "work://notes/db.md")
    assert found(soul, "postgres") == [home, work]
    assert found(soul, "postgres", folder="main") == found(soul, "postgres", path="notes") == [home]
    assert found(soul, "postgres", folder="work", path="notes/") == found(soul, "postgres", path="work://") == [work]
    with pytest.raises(UserError, match=r"no folder 'wrok'.*main, work"):
        soul.recall("postgres", folder="wrok")
    soul.use_folder("work")
    assert {soul.read(hit.path) for hit in soul.recall("postgres")} == {
        b"- postgres at home\n",
        b"- postgres\n",
    }


def test_each_folder_has_its_own_language(laptop):
    soul = laptop.soul
    soul.write("a.md", "She bought apples.\n")
    soul.write("work://a.md", "She bought apples. Die Häuser stehen.\n")
    assert found(soul, "buy") == [("main", "a.md"), ("work", "work://a.md")]
    soul.write("work://.language", "lang:de")
    assert found(soul, "Haus") == [("work", "work://a.md")]
    assert found(soul, "buy") == [("main", "a.md")]
    assert soul.remember("Tea").startswith("memories/semantic/")
    assert in_work(laptop).remember("Tee").startswith("work://erinnerungen/semantisch/")


def test_a_memory_is_superseded_within_its_folder(laptop):
    old = in_work(laptop).remember("The port is 80.")
    with pytest.raises(UserError, match="in the folder work"):
        laptop.soul.remember("The port is 81.", supersedes=old)
    in_work(laptop).remember("The port is 81.", supersedes=old.removeprefix("work://"))
    assert b"is 80" in laptop.soul.read(old.replace("semantic", "archive"))


def test_uses_of_two_memories_with_one_name_do_not_mix(laptop):
    soul, path = laptop.soul, "memories/semantic/2020-01-01-a.md"
    for each in (path, f"work://{path}"):
        soul.write(each, "Quince jam.\n")
    soul.recall("quince", folder="work")
    used, unused = soul.recall("quince")
    assert (used.folder, used.score > unused.score) == ("work", True)


def test_a_fact_is_drawn_from_one_folder_and_approved_into_it(house, laptop):
    soul = laptop.soul
    soul.remember(SAID)
    assert [soul.observe(SAID).path is None for _ in range(2)] == [False, True]
    soul.use_folder("work")
    assert soul.observe(SAID).path.startswith("work://memories/episodic/")
    assert soul.consolidate().proposed == []
    for _ in range(2):
        soul.observe(SAID)
    done = soul.consolidate()
    (proposed,) = done.proposed
    assert proposed.startswith("work://proposed/") and done.log.startswith("work://statelog/")
    house.settle()
    assert soul.recall("tea", tier="semantic", folder="work") == []
    soul.approve(soul.proposals()[0].id)
    assert found(soul, "tea", tier="semantic", folder="work") == [("work", proposed.replace("proposed/", ""))]


def test_context_gives_nothing_of_another_folder(laptop):
    soul = laptop.soul
    soul.write("SEED.md", "#SEED v0.3\n")
    soul.remember("The home port is Leith.", tier="core")
    soul.remember("Postgres runs the garden.")
    at_home = soul.context("port postgres")
    assert "Leith" in at_home and "garden" in at_home and "8443" not in at_home
    assert in_work(laptop).context("port postgres") == (
        "# Memory\n- the port is 8443\n\n# Relevant\n- postgres (work://notes/db.md:1)\n"
    )


@pytest.mark.parametrize("top", ["", "workspace/"])
def test_context_of_an_openclaw_workspace(house, top):
    files = {"IDENTITY.md": "Wren", "SOUL.md": "Be kind.", "USER.md": "Ada", "MEMORY.md": "- tea", "AGENTS.md": "Read."}
    files |= {f"memory/2026-03-0{day}.md": f"- day {day}" for day in (1, 2, 5)}
    assert house.add("laptop", {top + path: text for path, text in files.items()}).soul.context() == (
        "# Identity\nWren\n\nBe kind.\n\n# User\nAda\n\n# Memory\n- tea\n\n# Recent notes\n- day 5\n\n- day 2\n"
    )


def test_context_of_claude_codes_memory_finds_what_was_cut(house):
    index = "".join(f"- note {number}\n" for number in range(500)) + "- the quince line\n"
    note = "---\nname: tests\ntype: feedback\n---\nNever mock the database.\n"
    text = house.add("laptop", {"MEMORY.md": index, "tests.md": note}).soul.context("quince", budget=1000)
    assert len(text) <= 1000 and text.startswith("# Memory\n- note 0\n")
    assert "# Recent notes\nNever mock the database.\n" in text and "the quince line (MEMORY.md:501)" in text


def test_each_folder_has_its_own_graph(laptop):
    soul, ada, api = laptop.soul, Entity("Ada", "person"), Entity("API", "service")
    soul.add_entities([ada])
    soul.use_folder("work")
    soul.add_entities([api])
    assert soul.delete_entities(["Ada"]) == []
    assert soul.graph().entities == soul.graph("now").entities == [api]
    soul.use_folder(None)
    assert soul.graph().entities == [ada]


def test_an_archive_goes_into_and_comes_from_the_chosen_folder(laptop, tmp_path):
    soul, archive = laptop.soul, pack(tmp_path / "wren.soul", wren())
    first = soul.import_archive(archive)
    soul.remember("Only at home.")
    soul.use_folder("work")
    assert soul.export_archive(tmp_path / "empty.soul").memories == 0
    assert soul.import_archive(archive) == first
    assert soul.import_archive(archive).memories == 0
    assert soul.export_archive(tmp_path / "out.soul").name == first.name
    assert "Only at home" not in str(unpack(tmp_path / "out.soul"))
