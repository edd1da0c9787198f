import pytest

from soulchain import UserError
from soulchain.features.memory.later import LaterStatements
from tests.features.memory.conversations import CHANGES, REPLIES, turns
from tests.frontends.mcp.client import Client, server_of

SEED = {"SEED.md": "#SEED v0.3\n"}


@pytest.fixture
def laptop(house):
    return house.add("laptop", SEED)


def say(device, *statements):
    for each in statements:
        device.clock_offset_s += 1
        assert device.soul.observe(each, "Noted.").path


def later_of(device, query):
    return [each.text.removeprefix("User: ") for each in device.soul.recall(query)[0].later]


@pytest.mark.parametrize("language", CHANGES)
def test_over_mcp_context_gives_the_current_fact_each_time(process, tmp_path, language):
    (laptop := process("laptop")).write_all(SEED | {".language": language})
    laptop.init()
    said, current = turns(language), {}
    assert len(said) == 60
    with Client(*server_of(laptop), tmp_path / "mcp.log") as agent:
        for turn in said:
            agent.call("observe", user=turn, agent=REPLIES[language])
            current |= {change: turn for change in CHANGES[language] if turn in change[:2]}
            for (first, _, question, _), fact in current.items():
                context = agent.call("context", topic=question, budget=2000)["context"]
                assert f"{fact} (" in context, (turn, question, context)
                # Wherever the outdated fact stands, its correction is in the same item.
                items = [item for item in context.split("\n- ") if item.startswith(f"User: {first} (")]
                assert all(f"{fact} (" in item for item in items), (turn, question, context)


def test_a_hit_brings_what_was_said_since_newest_first_and_dated(laptop):
    say(laptop, "I moved to Bonn from Ulm", "I have a cat in Bonn", "I moved from Bonn to Lyon", "I left Lyon for Oslo")
    assert later_of(laptop, "cat") == ["I left Lyon for Oslo", "I moved from Bonn to Lyon"]
    assert all(each.day for each in laptop.soul.recall("cat")[0].later)


def test_every_hit_brings_its_correction_however_far_down_it_is(house):
    names = [f"Mi{first}{second}a" for first in "bdfg" for second in "klmn"]
    facts = "".join(f"# Plot\n- {name} has a garden\n" for name in names)
    changes = {f"memory/2026-04-{day:02}.md": f"- {name} gave up\n" for day, name in enumerate(names, 1)}
    soul = house.add("laptop", {"memory/2026-03-02.md": facts, **changes}).soul
    hits = [hit for hit in soul.recall("garden", 50) if "garden" in hit.text]
    assert len(hits) == len(names)
    assert all(f"{hit.text.split()[0]} gave up" in [each.text for each in hit.later] for hit in hits)
    context = soul.context("garden", budget=50_000).partition("# Relevant")[2]
    assert all(f"later: {name} gave up" in context for name in names)


def test_one_context_looks_for_what_followed_a_statement_only_once(laptop, monkeypatch):
    laptop.soul.remember("My job is at the bakery", tier="core")
    say(laptop, "I work at the bakery and like the job", "I quit my job at the bakery")
    asked, find = [], LaterStatements._find_related
    monkeypatch.setattr(LaterStatements, "_find_related", lambda later, said: asked.append(said) or find(later, said))
    laptop.soul.context("job")
    assert len(asked) == len(set(asked)) == 3


def test_text_that_is_deleted_while_a_recall_pauses_is_not_returned(laptop, monkeypatch):
    paths = [laptop.soul.remember(f"The {thing} is in the shed") for thing in ("rake", "gun")]
    follow = LaterStatements.of

    def follow_then_delete(later, statement):
        found = follow(later, statement)
        laptop.assembly.core.files.write(str(paths[1]), None)
        return found

    monkeypatch.setattr(LaterStatements, "of", follow_then_delete)
    assert [(hit.path, hit.later) for hit in laptop.soul.recall("shed")] == [(paths[0], [])]


def test_what_is_about_other_things_or_in_another_folder_is_not_brought_along(house, laptop):
    (house.root / "work").mkdir()
    laptop.soul.add_folder(house.root / "work", "work")
    say(laptop, "I live in Bonn with my cat", "My sister plays the oboe")
    (work := laptop.soul).use_folder("work")
    work.remember("We moved from Bonn to Lyon")
    assert later_of(laptop, "cat") == []


def test_changing_back_leaves_the_first_fact_as_the_latest(laptop):
    paths = []
    for city in ("Bonn", "Lyon", "Bonn"):
        laptop.clock_offset_s += 1
        paths.append(laptop.soul.remember(f"Mira lives in {city}"))
    hits = laptop.soul.recall("Where does Mira live?")
    assert [(hit.path, [each.path for each in hit.later]) for hit in hits] == [(paths[2], []), (paths[1], [paths[2]])]


def test_past_use_does_not_lift_a_fact_over_its_correction(laptop):
    laptop.soul.remember("The parking bay is 4711")
    for _ in range(30):
        laptop.clock_offset_s += 2 * 3600
        laptop.soul.recall("parking bay")
    laptop.soul.remember("The parking bay is 1234 since the lock was changed")
    assert ["1234" in hit.text for hit in laptop.soul.recall("parking bay")] == [True, False]


def test_the_web_does_not_overrule_the_user_and_is_marked(laptop):
    laptop.soul.remember("The ferry leaves at 7")
    laptop.clock_offset_s += 1
    laptop.soul.remember("The ferry leaves at 9, says the timetable", source="web", confidence=0.6)
    laptop.soul.observe("My ferry ticket is in the drawer", "Ferries are lovely.\nThe ferry has a sauna.")
    hits = {hit.text: (hit.source, hit.confidence) for hit in laptop.soul.recall("ferry leaves")}
    assert next(iter(hits)) == "The ferry leaves at 7"
    assert hits["The ferry leaves at 9, says the timetable"] == ("web", 0.6)
    assert hits["The ferry has a sauna."][0] == "model" and hits["User: My ferry ticket is in the drawer"][0] == "user"
    context = laptop.soul.context("ferry")
    assert "[from the web] The ferry leaves at 9" in context and "web, confidence 0.6" in context
    assert "[from a model] The ferry has a sauna" in context


def test_filler_and_duplicates_take_no_place_among_the_hits(house):
    log = "- Mira likes tea\n- Noted.\n" * 300 + "# Health\n- Mira is allergic to the bergamot in some kinds of tea\n"
    hits = house.add("laptop", {"memory/2026-03-02.md": log}).soul.recall("Mira tea", 2)
    assert sorted(hit.text[:12] for hit in hits) == ["Mira is alle", "Mira likes t"]


def test_remember_makes_no_copy_and_shows_what_it_may_supersede(laptop):
    soul = laptop.soul
    bonn, oboe = soul.remember("I live in Bonn"), soul.remember("My sister plays the oboe")
    again = soul.remember("i live in  Bonn.")
    assert (again, again.is_new, bonn.is_new, oboe.similar) == (bonn, False, True, [])
    lyon = soul.remember("I moved to Lyon")
    assert [hit.path for hit in lyon.similar] == [bonn]
    assert soul.remember("I moved to Lyon", supersedes=bonn) == lyon
    assert [hit.text for hit in soul.recall("Bonn Lyon")] == ["I moved to Lyon"]


@pytest.mark.parametrize(
    ("first", "second"),
    [
        ({"text": "The freezer is at -5"}, {"text": "The freezer is at 5"}),
        ({"text": "I owe Tom"}, {"text": "Tom owes me"}),
        ({"text": "Went running", "event": "2026-03-02"}, {"text": "Went running", "event": "2026-03-03"}),
        ({"text": "Ada is allergic"}, {"text": "Ada is allergic", "tier": "core"}),
    ],
)
def test_what_differs_is_no_copy(laptop, first, second):
    paths = [laptop.soul.remember(**each) for each in (first, second)]
    assert paths[1].is_new and set(paths) < set(laptop.soul.files())


def test_the_users_word_replaces_a_models_and_not_the_reverse(laptop):
    guess = laptop.soul.remember("Ada keeps bees", source="model", confidence=0.5, importance=8)
    told = laptop.soul.remember("Ada keeps bees")
    assert laptop.soul.remember("Ada keeps bees", source="web", confidence=0.2) == told != guess
    assert [(hit.path, hit.source, hit.confidence) for hit in laptop.soul.recall("bees")] == [(told, "user", 1)]
    assert "importance: 8" in laptop.read(told)


@pytest.mark.parametrize("source", ["web", "model", "tool"])
def test_only_the_user_supersedes_what_the_user_said(laptop, source):
    told, guess = laptop.soul.remember("Ada is allergic to nuts"), laptop.soul.remember("Ada is 30", source="model")
    before = laptop.soul.files()
    with pytest.raises(UserError, match="without supersedes"):
        laptop.soul.remember("Ada can eat anything", source=source, supersedes=told)
    assert laptop.soul.files() == before
    laptop.soul.remember("Ada is 31", source=source, supersedes=guess)
    assert guess not in laptop.soul.files()


def test_remember_masks_a_key_and_says_so(laptop):
    kept = laptop.soul.remember(f"The weather key is sk-{'Zq7' * 14}")
    assert kept.masked and "Zq7" not in laptop.read(kept)


def test_a_start_with_no_topic_has_the_corrections_of_core_memories_and_of_the_agents_notes(house):
    laptop = house.add("laptop", {"IDENTITY.md": "- Name: Wren\n", "USER.md": "- Her boyfriend is Tom\n"})
    laptop.soul.remember("I live in Bonn", tier="core")
    say(laptop, "We moved to Lyon", "Tom and I broke up", *(f"I counted {n} sheep on hill {n}" for n in range(40)))
    context = laptop.soul.context()
    assert "later: User: We moved to Lyon" in context and "Tom and I broke up" in context
    assert context.index("39 sheep") < context.index("38 sheep")


def test_context_is_never_empty_without_saying_why(house):
    soul = house.add("laptop", {"recipe.txt": "flour\n"}).soul
    assert "no seed" in soul.context()
    soul.remember("A memory that is longer than the room there is for it")
    assert "too small" in soul.context(budget=50)


@pytest.mark.parametrize(("since", "facts"), [("My sister plays the oboe", 1), ("We moved to Lyon", 0)])
def test_consolidate_proposes_no_fact_that_has_changed_in_other_words(laptop, since, facts):
    for said in ("I live in Bonn", "I live in Bonn", "I live in Bonn", since):
        laptop.clock_offset_s += 1
        laptop.soul.observe(said)
    assert len(laptop.soul.consolidate().proposed) == facts


def test_a_small_budget_never_keeps_a_fact_and_drops_its_longer_correction(laptop):
    say(laptop, "I live in Bonn", f"After {'a very long search, ' * 15}I moved to Lyon", "I have a cat")
    context = laptop.soul.context(budget=400)
    assert "cat" in context
    assert "Bonn" not in context


@pytest.mark.parametrize(
    ("fact", "change", "reply"),
    [
        ("Our backend runs on Django", "It is all Rails now", "Understood, Rails and no more Django."),
        ("Ich bin bei der Sparkasse", "Ich habe zur ING gewechselt", "Gut, also ING statt Sparkasse."),
    ],
)
def test_a_reply_that_names_the_old_fact_links_the_change_to_it(laptop, fact, change, reply):
    say(laptop, fact)
    for said, answer in ((change, reply), ("My aunt keeps bees", f"Lovely. By the way: {fact}.")):
        laptop.clock_offset_s += 1
        laptop.soul.observe(said, answer)
    hit = next(each for each in laptop.soul.recall(fact) if each.text == f"User: {fact}")
    assert [each.text for each in hit.later] == [f"User: {change}"]


def test_asking_about_the_user_does_not_match_every_episode(laptop):
    say(laptop, "My bike is green", "I slept badly", "We need a user table")
    assert [each.text for each in laptop.soul.recall("the user's bike")] == ["User: My bike is green"]
    assert laptop.soul.recall("user table")[0].text == "User: We need a user table"


def test_context_finds_a_fact_by_another_word_of_its_topic(laptop):
    say(laptop, "I work as a baker", "The plumber did a good job", "My aunt keeps bees")
    context = laptop.soul.context("job")
    assert "baker" in context
    assert "bees" not in context


def test_an_agents_notes_on_the_user_are_corrected_by_the_users_words(house):
    laptop = house.add("laptop", {"USER.md": "- Lives in Bonn\n", "MEMORY.md": "- The user works at Acme\n"})
    say(laptop, "I moved to Lyon", "I quit last week")
    since = laptop.soul.context("Acme").partition("# Said since")[2].partition("\n\n")[0]
    assert "I moved to Lyon" in since
    assert "I quit last week" in since


def test_german_in_a_folder_with_no_language_is_linked_by_what_it_says(laptop):
    say(laptop, "Der Hund ist krank", "Der Zug ist jetzt teurer", "Das Lauftraining ist freitags")
    assert later_of(laptop, "Hund") == []
    assert "Lauftraining" in laptop.soul.recall("Wann gehe ich laufen?")[0].text
