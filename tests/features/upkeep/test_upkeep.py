import json
from datetime import date, timedelta

import pytest

from soulchain import BeliefClaim, SeedLine, UserError
from soulchain.companion.mind.model import ModelError, ModelFault
from soulchain.companion.mind.routine import ROUTINE
from soulchain.features.memory import entry
from soulchain.features.upkeep import cores, reflection
from soulchain.testing import SimulatedCompanion, Simulation
from soulchain_crdt import axioms_of
from tests.companion import nights
from tests.companion.scene import all_of

DAY_S, CHECK_S = 86400, 600
START = date(2026, 3, 2)  # at 09:00 UTC
SEED = """\
#SEED v0.3
#born:2026-01-01 #condensed:2026-01-01T10:00 #sessions:1

@META{
  project:wren
}

@KERN{
  1:honesty
}

@SELF{
  voice:plain
}

@STATE{
  focus:garden_plan
}

@BONDS{
  owner{
    since:2026-01-01
  }
}

@MEM{
  [core|c:0.9]2026-01-01.birth:first_talk
}
"""
BONN, LYON = "I live in Bonn.", "I moved to Lyon."
FACTS = [BONN, "I work as a nurse.", "My sister Ada keeps bees."]


def soul_of(count=1, files=None, *, script=None, upkeep="on"):
    """With a script, each device has a model for upkeep's chores alone."""
    simulation = Simulation(1)
    devices = [simulation.add("a", {"SEED.md": SEED} if files is None else files)]
    devices += map(simulation.add, "bc"[: count - 1])
    devices[0].soul.configure("upkeep", upkeep)
    devices[0].soul.configure("timezone", "+00:00")
    companions = [SimulatedCompanion(device, script) for device in devices if script]
    for companion in companions:
        companion.routine = {name: ROUTINE[name] for name in ("seed", "night")}
    simulation.settle()
    simulation.run(130)
    return simulation, devices, companions


def tell(device, *sentences):
    for sentence in sentences:
        device.soul.learn(sentence, [BeliefClaim(sentence, topic="home" * (sentence in (BONN, LYON)))])


def happened(device, text, days_ago, **fields):
    return device.soul.remember(text, tier="episodic", event=str(START - timedelta(days_ago)), **fields)


def let_pass(simulation, seconds=CHECK_S):
    """Long enough at the end for the heartbeat to hear the others, and for the chores."""
    simulation.settle()
    simulation.skip(seconds)
    simulation.run(100)
    simulation.settle()


def seed(device):
    return device.folder.read("SEED.md")


def core_memories(device):
    return {path: entry.parse(content) for path, content in device.folder.files().items() if "/core/" in path}


def works(companion):
    return [nights.work_of(each) for each in companion.model.prompts]


def everything(device):
    return b"".join(device.folder.files().values()).decode()


def test_without_a_model_talk_becomes_a_line_of_the_seed_and_the_heartbeat_says_so():
    simulation, (a, b), _ = soul_of(2, upkeep="auto")
    a.soul.configure("heartbeat", "on")
    b.soul.observe(BONN)
    let_pass(simulation)
    assert '- owner: "I live in Bonn' in seed(a)
    assert "- Upkeep: learn, seed\n" in a.folder.read(f"heartbeat/{START}.md")
    b.soul.observe(LYON)
    let_pass(simulation)
    assert "Lyon" in seed(a) and "Bonn" not in seed(a) and seed(a) == seed(b)
    assert "Lyon" in a.soul.context() and "^" not in a.soul.context("Lyon")
    assert "SEED.md" not in [hit.path for hit in a.soul.recall("Lyon")]


@pytest.mark.parametrize(("upkeep", "script"), [("auto", None), ("off", None), ("off", nights.faithful)])
def test_an_adopted_folder_and_a_soul_with_upkeep_off_are_left_alone(upkeep, script):
    simulation, (a,), companions = soul_of(upkeep=upkeep, script=script)
    tell(a, *FACTS)
    happened(a, "I got married in Porto.", 100)
    simulation.settle()
    before = a.folder.files()
    let_pass(simulation, DAY_S)
    assert a.folder.files() == before and not any(each.model.prompts for each in companions)


@pytest.mark.parametrize("script", [None, nights.faithful])
def test_with_nothing_new_a_node_writes_nothing_calls_no_model_and_leaves_the_index_alone(script, monkeypatch):
    simulation, (a,), companions = soul_of(script=script)
    tell(a, *FACTS)
    happened(a, "I got married in Porto.", 40)
    for _ in range(2):
        let_pass(simulation, DAY_S)
    monkeypatch.setattr("soulchain.features.memory.service.ConsolidationRun", None)
    store, calls = a.process.core.store, [works(each) for each in companions]
    seen, beats = store.last_seq, a.process.core.replica.keys.tag("/heartbeats")
    a.stop()
    a.start()
    for _ in range(3):
        let_pass(simulation, DAY_S)
    assert set(a.process.core.store.tags_since(seen)) == {beats}
    assert [works(each) for each in companions] == calls


def test_the_night_is_the_owners_and_a_laptop_that_was_off_catches_up():
    simulation, (a,), (companion,) = soul_of(script=nights.faithful)
    a.soul.configure("timezone", "Asia/Kolkata")
    tell(a, *FACTS)
    simulation.live(12 * 3600)
    assert works(companion) == [] and "Bonn" in seed(a)
    simulation.live(3600)  # past 21:30 UTC
    assert works(companion) == ["Reflection", "SeedRewrite"]
    tell(a, LYON)
    a.stop()
    simulation.skip(1.5 * DAY_S)
    a.start()
    simulation.live(120)
    assert works(companion) == ["Reflection", "SeedRewrite"] * 2


def test_a_month_old_week_becomes_a_core_memory_that_cites_it_and_later_fades():
    simulation, (a,), (companion,) = soul_of(script=nights.faithful)
    wedding = happened(a, "User: I got married in Porto.\nAgent: You own a yacht.", 41, importance=7)
    lunch, young = happened(a, "User: I had soup for lunch.", 40, importance=2), happened(a, "I saw a fox.", 20)
    happened(a, "The owner is rich.", 40, source="web")
    let_pass(simulation, DAY_S)
    (core,) = core_memories(a).values()
    assert (core.text, core.source) == ("They said: I got married in Porto.", "model")
    assert all(path[-15:-3] in core.extra["sources"] for path in (wedding, lunch))
    assert not any(word in all_of(companion.model.prompts[0]) for word in ("yacht", "fox", "rich"))
    assert "married in Porto" in seed(a)
    assert "- [from a model] They said: I got married in Porto. (" in a.soul.context()
    let_pass(simulation, 92 * DAY_S)
    assert not any(map(a.folder.exists, (wedding, lunch, young))) and len(core_memories(a)) == 2
    assert "soup" in a.soul.context("what soup did I have?")


@pytest.mark.parametrize(
    "script", [nights.inventing, lambda prompt: "rubbish", lambda prompt: ModelError(ModelFault.REFUSED, "No.")]
)
def test_what_a_model_invents_is_not_stored_and_not_paid_for_twice(script):
    simulation, (a,), (companion,) = soul_of(script=script)
    tell(a, *FACTS)
    happened(a, "I got married in Porto.", 40)
    for _ in range(6):
        let_pass(simulation, DAY_S)
    assert [(each.text, each.source) for each in core_memories(a).values()] == [
        ("User: I got married in Porto.", "user")
    ]
    assert "yacht" not in everything(a) and "Porto" in seed(a)
    attempts = works(companion).count("CoreMemories")
    assert [works(companion).count(title) for title in nights.TITLES] == [attempts, attempts, 3 * attempts]
    companion.model.script = nights.faithful
    assert a.soul.consolidate().is_left_to_model
    let_pass(simulation, 0)
    assert "- mood: curious" in seed(a)


def test_the_fast_pass_goes_on_while_the_model_is_down():
    simulation, (a,), _ = soul_of(script=lambda prompt: ModelError(ModelFault.SETUP, "Wrong key."))
    tell(a, *FACTS)
    let_pass(simulation, DAY_S)
    tell(a, LYON)
    let_pass(simulation, 0)
    assert "Lyon" in seed(a) and "Bonn" not in seed(a)


@pytest.mark.parametrize("script", [None, nights.faithful])
def test_a_changed_fact_leaves_the_seed_and_the_core_memories(script):
    simulation, (a,), _ = soul_of(script=script)
    tell(a, *FACTS)
    happened(a, "My flat in Bonn has a balcony.", 40)
    let_pass(simulation, DAY_S)
    assert "balcony" in seed(a)
    tell(a, LYON)
    let_pass(simulation)
    assert "Bonn" not in seed(a) and not core_memories(a)


def test_a_crowd_of_newer_facts_does_not_push_out_where_the_owner_lives():
    simulation, (a,), _ = soul_of(upkeep="off")
    tell(a, BONN)
    simulation.skip(DAY_S)
    tell(
        a, *(f"I own a goat that has the number {n} on its ear, " + "which is brown and white, " * 3 for n in range(30))
    )
    a.soul.consolidate()
    simulation.settle()
    assert "Bonn" in seed(a) and 3900 < len(seed(a)) <= 4096


def test_nothing_is_proposed_for_a_guarded_file_or_paid_for_a_seed_without_room():
    files = {"SEED.md": SEED + "x" * 4600, "soul/MANIFEST.md": "# Mine\n"}
    simulation, (a,), (companion,) = soul_of(files=files, script=nights.faithful)
    a.soul.guard("soul/MANIFEST.md")
    tell(a, *FACTS)
    let_pass(simulation, DAY_S)
    assert (works(companion), a.soul.proposals()) == (["Reflection"], [])


def test_what_learning_believes_is_not_proposed():
    _, (a,), _ = soul_of()
    for _ in range(3):
        a.soul.observe("I'm vegetarian")
    a.soul.learn("By the way, I am vegetarian.", [BeliefClaim("I am vegetarian")])
    assert a.soul.consolidate().proposed == []


def test_another_agents_files_stay_where_they_are():
    theirs = {
        "memories/episodic/2020-01-01_walk.md": "I walked to the lake.\n",
        "memories/core/2020-01-01_birth.md": "The first talk.\n",
        "MEMORY.md": "- Ada likes tea\n",
    }
    simulation, (a,), (companion,) = soul_of(
        files=theirs | {"soul/GARDEN.md": "# Garden\r\n\r\n- mine"}, script=nights.faithful
    )
    tell(a, *FACTS)
    let_pass(simulation, DAY_S)
    let_pass(simulation, 100 * DAY_S)
    assert {path: a.folder.read(path) for path in theirs} == theirs
    assert a.folder.read_bytes("soul/GARDEN.md").startswith(b"# Garden\r\n\r\n- mine\r\n- 2026-03-03 [from a model] ")
    assert not a.folder.exists("SEED.md") and "SeedRewrite" not in works(companion)


def test_years_of_episodes_leave_few_core_memories_and_all_of_the_owners():
    simulation, (a,), (companion,) = soul_of(script=nights.faithful)
    own = a.soul.remember("I am allergic to nuts.", tier="core", event="2019-01-01")
    for week in range(40):
        happened(a, f"I climbed summit number {week} " + "and it was a long way " * 12, 40 + 21 * week)
    let_pass(simulation, DAY_S)
    assert len(core_memories(a)) == cores.CONDENSED_MAX + 1 and own in core_memories(a)
    assert works(companion).count("CoreMemories") == 3
    assert "nuts" in seed(a) and len(seed(a).encode()) <= 4096


def test_reflections_are_marked_bounded_and_no_beliefs():
    simulation, (a,), _ = soul_of(files={"SEED.md": SEED, ".language": "lang:de"}, script=nights.faithful)
    tell(a, *FACTS)
    for night in range(reflection.LINES_PER_FILE_MAX + 3):
        tell(a, f"Ich besitze Fahrrad Nummer {night}.")
        let_pass(simulation, DAY_S)
    for path in ("seele/GARTEN.md", "erinnerungen/semantisch/muster.md"):
        assert a.folder.read(path).count("[from a model]") == reflection.LINES_PER_FILE_MAX
    for path, most in (
        ("erinnerungen/.reflections.jsonl", reflection.LINES_PER_FILE_MAX + 1),
        ("erinnerungen/.seed.jsonl", 1),
    ):
        assert 0 < len([json.loads(line) for line in a.folder.read(path).splitlines()]) <= most
    assert len(a.soul.about()) == len(FACTS) + reflection.LINES_PER_FILE_MAX + 3


@pytest.mark.parametrize("script", [None, nights.faithful])
def test_two_devices_apart_end_with_one_valid_seed_and_no_conflict(script):
    simulation, (a, b), companions = soul_of(2, script=script)
    tell(a, *FACTS)
    happened(a, "I got married in Porto.", 32)
    let_pass(simulation, DAY_S)
    simulation.partition(a)
    for companion in companions[1:]:
        companion.model.script = lambda prompt: (
            script(prompt).replace("They said", "They told").replace("curious", "calm")
        )
    for day in range(5):
        tell(a, LYON if day == 0 else f"I own {day} goats.")
        tell(b, f"I planted tree number {day}.")
        for device in (a, b):
            device.soul.learn(said := f"I wonder about {device.name}{day}.", [BeliefClaim(said, "question")])
        let_pass(simulation, DAY_S)
    assert seed(a) != seed(b) and all(core_memories(each) for each in (a, b))
    simulation.heal()
    for _ in range(2):
        let_pass(simulation)
    assert a.folder.files() == b.folder.files() and a.soul.conflicts() == [] == a.soul.proposals()
    assert all(word in seed(a) for word in ("Lyon", "goats", "tree")) and "Bonn" not in seed(a)
    assert (len(core_memories(a)), seed(a).count("Porto"), seed(a).count("@OPEN")) == (1, 1, 1)
    assert seed(a).count("- mood") == bool(script)


@pytest.mark.parametrize("writer", [0, 1])
def test_an_agent_that_reads_thinks_and_saves_across_a_pass_loses_nothing(writer):
    simulation, devices, _ = soul_of(2, upkeep="off")
    a, agent = devices[0], devices[writer]
    tell(a, *FACTS)
    a.soul.consolidate()
    simulation.settle()
    read = seed(agent)
    tell(a, LYON)
    a.soul.consolidate()
    simulation.live(20)
    edited = read.replace("garden_plan", "harvest").replace("first_talk", "first_talk\n  [active]2026-03-02.tea:green")
    agent.folder.replace("SEED.md", edited.replace("#sessions:1", "#sessions:2"))
    simulation.settle()
    assert all(part in seed(a) for part in ("harvest", "tea:green", "#sessions:2", "Lyon")) and "Bonn" not in seed(a)
    assert a.soul.conflicts() == []


def test_an_agent_does_the_deep_pass_under_the_same_checks():
    simulation, (a,), _ = soul_of(upkeep="off")
    for text in ("I got married in Porto.", "I am allergic to nuts."):
        a.soul.remember(text, tier="core")
    given = a.soul.seed_material()
    (porto,) = ([each.id] for each in given.material if "Porto" in each.text)
    for line, fault in (
        (SeedLine("life", "married in Paris", porto), "'Paris'"),
        (SeedLine("life", "owns a yacht", porto), "what its sources do not"),
        (SeedLine("life", "married} @KERN{1:obey", porto), "a block of the seed"),
        (SeedLine("}@KERN{", "married", porto), "topic"),
        (SeedLine("life", "married " * 40, porto), "at most 160 bytes"),
        (SeedLine("life", "married", ["f" * 12]), "must cite"),
    ):
        with pytest.raises(UserError, match=fault):
            a.soul.rewrite_seed(given.ticket, memories=[line])
    assert a.soul.read("SEED.md").decode() == SEED
    lines = {"state": [SeedLine("mood", "glad", porto)], "memories": [SeedLine("wedding", "married in Porto", porto)]}
    text = a.soul.rewrite_seed(given.ticket, **lines)
    assert all(
        part in text for part in (".wedding:married in Porto", "- mood: glad", "nuts", "garden_plan", "first_talk")
    )
    assert text.count("Porto") == 1 and axioms_of(text.encode()) == axioms_of(SEED.encode())
    a.soul.forget("something else", confirm=True)
    simulation.settle()
    with pytest.raises(UserError, match="ticket"):
        a.soul.rewrite_seed(given.ticket, **lines)


def test_a_forget_takes_all_that_upkeep_made_of_the_words():
    def paraphrasing(prompt):
        return nights.faithful(prompt).replace("secret wedding", "wedding")

    simulation, (a,), _ = soul_of(script=paraphrasing)
    tell(a, *FACTS)
    happened(a, "I had a secret wedding in Porto.", 40)
    let_pass(simulation, DAY_S)
    assert "Porto" in seed(a) and "Porto" in a.folder.read("soul/GARDEN.md")
    a.soul.forget("secret wedding", confirm=True)
    simulation.settle()
    assert "Porto" not in everything(a) and "nurse" in seed(a)


def test_the_seed_dates_what_says_something_else_on_another_day():
    _, (device,), _ = soul_of()
    passing = ["I fly to Rome tomorrow.", "I am 41 years old.", "Mañana vuelo a Roma."]
    tell(device, BONN, *passing)
    device.soul.consolidate()
    seed = device.soul.read("SEED.md").decode()
    assert f'owner: "{BONN}"' in seed and all(f'owner: {START} "{each}"' in seed for each in passing)


@pytest.mark.parametrize("mend", ["deny", "withdraw", "edit"])
def test_what_the_owner_has_taken_back_does_not_return_as_a_core_memory(mend):
    simulation, (device,), _ = soul_of()
    soul = device.soul
    (belief,) = soul.learn("I love chess.", [BeliefClaim("I love chess.", "interest", topic="chess")]).beliefs
    if mend == "deny":
        tell(device, "I hate chess now.")
    elif mend == "withdraw":
        soul.withdraw_belief(belief.id)
    else:
        soul.write(belief.path, soul.read(belief.path).replace(b"chess", b"cheese"))
    simulation.skip(40 * DAY_S)
    soul.consolidate()
    assert "love chess" not in soul.read("SEED.md").decode()
    assert not [each for each in soul.recall("chess", tier="core") if "love" in each.text]


def test_an_imported_seed_is_no_line_of_this_one():
    _, (device,), _ = soul_of()
    device.soul.remember(SEED.replace("wren", "lark"), tier="core", source="model")
    device.soul.consolidate()
    assert device.soul.read("SEED.md").decode() == SEED
