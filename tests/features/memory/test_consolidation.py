import pytest

from soulchain.features.memory import entry

DAY_S = 86400
SAID = "I drink green tea after lunch."


def observe(device, times, text=SAID):
    return [device.soul.observe(text).path for _ in range(times)]


def test_what_was_observed_three_times_on_any_devices_is_proposed(house):
    laptop, server = house.pair({"a.md": ""})
    observe(laptop, 2)
    assert laptop.soul.consolidate().proposed == []
    house.meet(laptop, server)
    observe(server, 1)
    done = server.soul.consolidate()
    (proposal,) = done.proposed
    assert proposal.startswith("proposed/memories/semantic/")
    assert entry.parse(server.soul.read(proposal)).text == SAID
    assert proposal in server.soul.read(done.log).decode()
    assert server.soul.recall("tea", tier="semantic") == []


def test_spellings_count_but_denials_questions_cheers_and_the_agents_words_do_not(house):
    soul = house.add("laptop").soul
    for text in ("Ada drinks green tea.", "Ada doesn't drink green tea.", "Does Ada drink green tea?"):
        soul.remember(
            f"User: {text} Take care, friend! Your help matters.\nAgent: Noted down carefully.", tier="episodic"
        )
    soul.remember("It rained. By the way, ada drinks green tea", tier="episodic")
    assert soul.consolidate().proposed == []
    soul.remember("Ada really drinks green tea.", tier="episodic", event="2100-01-01")
    (proposal,) = soul.consolidate().proposed
    assert len(entry.parse(soul.read(proposal)).derived_from) == 3


@pytest.mark.parametrize(
    "said",
    [
        ["I owe Tom 50 euros", "Tom owes me 50 euros", "I owed Tom 50 euros"],
        [f"My sister Clara takes the early train to {town} on Mondays" for town in ("Bonn", "Lyon", "Oslo")],
        ["Ich nehme die Tabletten vor dem Essen", "Ich nehme die Tabletten nach dem Essen"] * 2,
        ["I live in Bonn"] * 3 + ["I moved from Bonn to Lyon"],
        ["Ich trinke grünen Tee"] * 3 + ["Ich trinke keinen Tee mehr"],
        ["I have a headache today"] * 3,
        ["She likes green tea"] * 3,
        ["Run the unit tests"] * 3,
        ["[cron:mail] Look at the inbox. Urgent mail goes first."] * 3,
    ],
)
def test_what_differs_or_has_changed_or_is_no_lasting_fact_is_not_proposed(house, said):
    soul = house.add("laptop").soul
    for minute, text in enumerate(said):
        soul.remember(f"User: {text}", tier="episodic", event=f"2100-01-01T10:0{minute}")
    assert soul.consolidate().proposed == []


def test_a_repeat_counts_across_other_talk(house):
    soul = house.add("laptop").soul
    for text in ("I am vegetarian", "I keep bees", "I'm vegetarian.", "I row daily", "I am vegetarian"):
        soul.observe(text)
    (proposal,) = soul.consolidate().proposed
    assert "vegetarian" in entry.parse(soul.read(proposal)).text


def test_two_devices_at_once_duplicate_nothing(house):
    old = {"memories/episodic/2020-01-01-a.md": "A walk.\n", "memories/semantic/2020-01-01-b.md": "Bonn is home.\n"}
    laptop, server = house.pair(old)
    observe(laptop, 3)
    house.meet(laptop, server)
    server.soul.remember("I often drink green tea after lunch.", tier="episodic", event="2100-01-01")
    done = laptop.soul.consolidate()
    assert server.soul.consolidate() == done
    assert [len(paths) for paths in (done.proposed, done.archived, done.to_review)] == [1, 1, 1]
    written = {path: laptop.soul.read(path) for path in (*done.proposed, *done.archived, done.log)}
    tree = house.meet(laptop, server)
    assert {path: tree[path] for path in written} == written
    assert laptop.soul.conflicts() == []
    before = laptop.record_count
    assert (laptop.soul.consolidate().log, laptop.record_count) == (None, before)


def test_a_rejected_proposal_does_not_return(house):
    laptop, server = house.pair({"a.md": ""})
    observe(laptop, 3)
    laptop.soul.consolidate()
    laptop.soul.reject(laptop.soul.proposals()[0].id)
    house.meet(laptop, server)
    server.soul.remember(SAID, tier="episodic", event="2001-01-01")
    assert server.soul.consolidate().proposed == []


def test_a_known_fact_is_not_proposed(house):
    laptop = house.add("laptop")
    laptop.soul.remember(SAID)
    observe(laptop, 3)
    assert laptop.soul.consolidate().proposed == []


def test_the_sources_of_an_approved_fact_fade_faster(house):
    laptop = house.add("laptop")
    soul, source = laptop.soul, observe(laptop, 3)[0]
    soul.consolidate()
    before = [soul.recall("tea", tier="episodic")[0].score for _ in range(2)][-1]
    laptop.clock_offset_s = 40 * DAY_S
    assert soul.consolidate().archived == []
    laptop.clock_offset_s = 0
    soul.approve(soul.proposals()[0].id)
    assert soul.recall("tea", tier="episodic")[0].score < before - 0.01
    laptop.clock_offset_s = 40 * DAY_S
    assert soul.consolidate().archived == [source.replace("episodic", "archive")]


def test_only_old_unused_and_ordinary_episodes_are_archived(house):
    laptop = house.add("laptop")
    soul = laptop.soul
    plain, _, _ = (
        soul.remember(text, tier="episodic", importance=n) for text, n in (("walk", 5), ("swim", 5), ("birth", 9))
    )
    fact = soul.remember("Bonn is home.")
    laptop.clock_offset_s = 170 * DAY_S
    soul.recall("swim")
    assert (soul.consolidate().archived, soul.consolidate().to_review) == ([plain.replace("episodic", "archive")], [])
    laptop.clock_offset_s = 190 * DAY_S
    assert soul.consolidate().to_review == [fact]
