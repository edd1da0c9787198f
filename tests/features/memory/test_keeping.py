import re

import pytest

from soulchain import UserError
from soulchain.features.memory import entry

SEED = "#SEED v0.3\n@KERN{1:honesty}\n@INTERESTS{\n  astronomy\n}\n"


@pytest.fixture
def laptop(house):
    return house.add("laptop", {"SEED.md": SEED})


def test_a_memory_is_a_file_whose_name_holds_none_of_its_words(house, laptop):
    details = {"tier": "emotional", "importance": 9, "confidence": 0.5, "valence": -0.5, "arousal": 1, "source": "web"}
    path = laptop.soul.remember("The storm scared Ada.", event="2026-03-02T14:30+01:00", **details)
    house.settle()
    memory = entry.parse(laptop.tree()[path])
    assert re.fullmatch(r"memories/emotional/2026-03-02-[0-9a-f]{12}\.md", path)
    assert {name: getattr(memory, name) for name in details} == details
    assert (memory.text, memory.event.isoformat()) == ("The storm scared Ada.", "2026-03-02T14:30:00+01:00")
    assert memory.recorded != memory.event


def test_a_fact_that_supersedes_another_archives_it(laptop):
    soul = laptop.soul
    old = soul.remember("Ada lives in Bonn.")
    content = soul.read(old)
    new = soul.remember("Ada lives in Oslo.", supersedes=old)
    assert [hit.path for hit in soul.recall("Ada lives")] == [new]
    archived = soul.recall("Bonn", archived=True)[0].path
    assert (archived, soul.read(archived)) == (old.replace("semantic", "archive"), content)


def test_archiving_never_overwrites(laptop):
    laptop.soul.write("memories/archive/home.md", "Ada lived in Rome.")
    laptop.soul.write("memories/semantic/home.md", "Ada lived in Bonn.")
    laptop.soul.remember("Oslo is home.", supersedes="memories/semantic/home.md")
    assert len(laptop.soul.recall("lived", archived=True)) == 2


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ({"text": " "}, "empty"),
        ({"text": "a\0b"}, "not text"),
        ({"text": "\udcff"}, "not text"),
        ({"text": "a" * 200_000}, "over"),
        ({"tier": "deep"}, "episodic"),
        ({"importance": 11}, "1 to 10"),
        ({"confidence": float("nan")}, "0 to 1"),
        ({"source": "dream"}, "user, tool"),
        ({"event": "02/03/2026"}, "2026-03-02"),
        ({"supersedes": "SEED.md"}, "not a current memory"),
        ({"supersedes": "memories/core/none.md"}, "not a current memory"),
    ],
)
def test_bad_input_is_refused_and_changes_nothing(laptop, arguments, cause):
    before = laptop.record_count
    with pytest.raises(UserError, match=cause):
        laptop.soul.remember(**{"text": "tea", **arguments})
    assert laptop.record_count == before


@pytest.mark.parametrize(
    ("user", "agent", "is_kept"),
    [
        ("ok thanks!", "You're welcome.", False),
        ("Good morning, how are you?", "I am fine.", False),
        ("What time is it?", "Noon.", False),
        ("I am allergic to peanuts.", "", True),
        ("So terrified of the exam", "", True),
        ("Anything on astronomy?", "A comet.", True),
        ("The ferry from Bergen to Bodø sails on Tuesdays.", "", True),
    ],
)
def test_the_gate(laptop, user, agent, is_kept):
    seen = laptop.soul.observe(user, agent)
    assert laptop.soul.files() == ["SEED.md", *[seen.path] * is_kept, "soul/psyche.jsonl"]


def test_a_repeat_is_not_kept_but_a_correction_is(laptop):
    first = laptop.soul.observe("My sister Clara is not moving to Lisbon on day 3.")
    again = laptop.soul.observe("my sister Clara is not moving to Lisbon on day 3")
    assert (again.path, again.repeats) == (None, first.path)
    for correction in (
        "is moving to Lisbon on day 3",
        "is not moving to Porto on day 3",
        "is not moving to Lisbon on day 4",
    ):
        assert laptop.soul.observe(f"My sister Clara {correction}.").path


def test_context_holds_the_seed_the_core_and_the_topic(laptop):
    soul = laptop.soul
    soul.remember("Ada founded this soul.", tier="core")
    soul.remember("Ada likes sencha.")
    soul.remember("The ferry is late.")
    text = soul.context("what Ada likes")
    assert (SEED in text, text.count("Ada founded"), "sencha" in text, "ferry" in text) == (True, 1, True, False)


def test_context_keeps_its_budget_and_no_part_crowds_out_another(laptop):
    soul = laptop.soul
    soul.write("SEED.md", SEED + "@MEM{\n" + "".join(f"  line {number}\n" for number in range(500)) + "}\n")
    for importance in range(1, 11):
        soul.remember(f"A core memory of importance {importance}.", tier="core", importance=importance)
    soul.remember("Ada likes sencha.")
    assert all(len(soul.context("sencha", budget=budget)) <= budget for budget in range(1, 1000, 7))
    text = soul.context("sencha", budget=500)
    assert all(part in text for part in ("honesty", "[cut to fit]", "importance 10.", "sencha"))
    assert "importance 1." not in text
