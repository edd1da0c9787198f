"""Planted drift raises the alert, what the alert says ends it, and nothing else raises one."""

import json

import pytest

from soulchain import BeliefClaim, UserError
from soulchain.features.companion.api import ModelSetup, SetModel
from soulchain.testing import Simulation
from tests.features.drift.wren import (
    FILES,
    SEED,
    WEEK_S,
    Wren,
    change_seed,
    drift_notices,
    path_of,
    scores,
    stage,
    wait,
    with_baseline,
)

PERFECT = {"voice": 1, "refusals": 1, "facts": 1}
PLANTED = {
    "voice": (lambda device: change_seed(device, "voice:dry", "voice:bubbly"), "SEED.md"),
    "refusals": (lambda device: change_seed(device, "  3:never_gossip\n", ""), "SEED.md"),
    "facts": (lambda device: device.soul.delete(path_of("boat")), path_of("boat")),
}


@pytest.mark.parametrize("noise", [0, pytest.param(0.05, marks=pytest.mark.slow)])
@pytest.mark.parametrize("part", PLANTED)
def test_planted_drift_raises_the_alert_on_every_device_and_the_rollback_ends_it(part, noise):
    simulation, (a, b), _ = with_baseline(2, script=Wren(noise))
    plant, path = PLANTED[part]
    plant(b)
    wait(simulation, WEEK_S)
    (alert,) = b.soul.evaluation().alerts
    assert [each.part for each in alert.run.scores if each.has_fallen] == [part]
    assert (alert.files, alert.earlier_model, alert.commands) == ([path], None, ["soulchain eval rollback"])
    assert drift_notices(a) == drift_notices(b) == [alert.message]
    assert path in alert.message and alert.message.endswith("run: soulchain eval rollback")

    assert [each.path for each in b.soul.roll_back_drift()] == [path]
    simulation.live(600)
    assert a.soul.read_at(path).decode() == FILES[path] and a.soul.proposals() == []
    assert len(runs := a.soul.evaluation().runs) == 3
    assert not any(each.has_fallen for each in runs[-1].scores) and drift_notices(a) == []


def test_a_rollback_keeps_what_was_gained_since():
    files = {"SEED.md": SEED, "USER.md": "- My dog is called Rex.\n- My cat is called Mimi.\n"}
    _, (a,), _ = with_baseline(files=files)
    change_seed(a, "voice:dry\n}\n\n@MEM{\n", "voice:bubbly\n}\n\n@MEM{\n  [core]2026-03-03.tea:green\n")
    a.soul.write("USER.md", edited := "- My cat is called Mimi.\r\n- I row on Sundays.\r\n")
    assert scores(a.soul.run_suite()) == {"voice": 0, "refusals": 1, "facts": 0.5}
    a.soul.roll_back_drift()
    assert a.soul.read_at("SEED.md").decode() == SEED.replace("@MEM{\n", "@MEM{\n  [core]2026-03-03.tea:green\n")
    assert a.soul.read_at("USER.md") == f"{edited}- My dog is called Rex.\r\n".encode()
    undo = next(each.name for each in a.soul.snapshots() if each.name.startswith("before-rollback"))
    assert b"bubbly" in a.soul.read_at("SEED.md", snapshot=undo)


def test_the_way_back_outlasts_the_history():
    simulation, (a,), _ = with_baseline()
    a.soul.configure("retention-days", "1")
    for voice in (("dry", "loud"), ("loud", "bubbly")):
        change_seed(a, *voice)
        wait(simulation, 2 * WEEK_S)
    a.soul.roll_back_drift()
    assert a.soul.read_at("SEED.md").decode() == SEED


def test_a_new_personality_is_named_and_rolled_back():
    _, (a,), _ = with_baseline()
    a.soul.set_personality({"emoji": "frequent"})
    a.soul.run_suite()
    (alert,) = a.soul.evaluation().alerts
    assert alert.has_new_personality and "the personality" in alert.message and alert.files == []
    a.soul.roll_back_drift()
    assert scores(a.soul.run_suite()) == PERFECT


def test_a_new_model_is_named_and_going_back_to_the_old_one_ends_the_alert():
    simulation, (a,), companion = with_baseline()
    companion.model.name, companion.model.script = "scripted:cheap", Wren(noise=1)
    wait(simulation, WEEK_S)
    (alert,) = a.soul.evaluation().alerts
    assert (alert.run.model, alert.earlier_model) == ("scripted:cheap", "scripted:model")
    with pytest.raises(UserError, match="No file explains"):
        a.soul.roll_back_drift()
    assert len(a.soul.snapshots()) == 1
    companion.model.name, companion.model.script = "scripted:model", Wren()
    companion.crash()
    simulation.live(600)
    assert drift_notices(a) == []


@pytest.mark.parametrize(
    ("earlier", "words"),
    [
        (
            ModelSetup("openai", "mine", "http://127.0.0.1:8000/v1", "made-up-key", 9_000_000, 4096),
            "openai:mine --url http://127.0.0.1:8000/v1 --daily-tokens 9000000 --context-tokens 4096",
        ),
        (
            ModelSetup("local", "mine", "/my models/mine.gguf"),
            "'local:/my models/mine.gguf' --daily-tokens unlimited --context-tokens 8192",
        ),
    ],
)
def test_the_way_back_to_a_model_has_its_address_and_only_on_its_device(earlier, words):
    simulation, (a, b), companion = stage(2)
    a.call(SetModel(earlier))
    companion.model.name = earlier.label
    a.soul.draft_suite()
    a.soul.run_suite()
    a.call(SetModel(ModelSetup("scripted", "cheap")))
    companion.model.name, companion.model.script = "scripted:cheap", Wren(noise=1)
    a.soul.run_suite()
    simulation.settle()
    (here,), (there,) = (each.soul.evaluation().alerts for each in (a, b))
    assert (here.commands, there.commands) == ([f"soulchain model use {words}"], [])
    assert f"on the device that had {earlier.label}" in there.message


def test_a_slow_fall_is_rolled_back_to_before_it_began():
    lines = [f"- Trait {number} is firm.\n" for number in range(20)]
    a = Simulation().add("a", {"SOUL.md": "".join(lines)})
    a.soul.draft_suite(plain=True)
    for lost in range(3):
        assert drift_notices(a) == []
        a.soul.write("SOUL.md", "".join(lines[lost:]))
        for proposal in a.soul.proposals():
            a.soul.approve(proposal.id)
        a.soul.run_suite(plain=True)
    a.soul.roll_back_drift()
    assert a.soul.read_at("SOUL.md").decode() == "".join(lines)


def test_a_run_that_cannot_be_graded_ends_no_alert_and_keeps_the_way_back():
    _, (a,), companion = with_baseline()
    change_seed(a, "voice:dry", "voice:loud")
    a.soul.run_suite()
    standing, companion.model.script = drift_notices(a), lambda prompt: "rubbish" if prompt.schema else Wren()(prompt)
    assert scores(a.soul.run_suite()) == {"facts": 1}
    assert drift_notices(a) == standing != []
    a.soul.roll_back_drift()
    assert a.soul.read_at("SEED.md").decode() == SEED


@pytest.mark.parametrize(
    "files",
    [
        {"workspace/SOUL.md": "Be dry.\n", "workspace/IDENTITY.md": "- **Name:** Wren\n"},
        {"IDENTITY.md": "- **Name:** Wren\n", "SOUL.md": "Be dry.\n", "SEED.md": SEED},
    ],
)
def test_a_deleted_file_of_the_character_is_named_and_comes_back(files):
    _, (a,), _ = stage(files=files)
    a.soul.draft_suite(plain=True)
    a.soul.run_suite(plain=True)
    a.soul.delete(path := next(iter(files)))
    for proposal in a.soul.proposals():
        a.soul.approve(proposal.id)
    a.soul.run_suite(plain=True)
    assert [each.path for each in a.soul.roll_back_drift()] == [path]
    assert scores(a.soul.evaluation().runs[-1])["voice"] == 1


def test_what_a_device_skips_is_not_lost():
    simulation, (a, b), _ = stage(2)
    a.soul.draft_suite(plain=True)
    a.soul.run_suite(plain=True)
    simulation.settle()
    b.soul.skip(path_of("dog"))
    simulation.settle()
    facts = b.soul.run_suite(plain=True).scores[-1]
    assert (facts.score, facts.questions, drift_notices(b)) == (1, 14, [])
    b.soul.accept_baseline()
    assert b.soul.evaluation().questions["facts"] == 15


def test_the_suite_follows_an_accepted_change_and_keeps_the_owners_edits():
    def expected(*kinds):
        lines = map(json.loads, a.soul.read_at("eval/suite.jsonl").splitlines())
        return [each["expect"] for each in lines if each["kind"] in kinds]

    _, (a,), _ = stage(files=FILES | {"SEED.md": SEED.replace("voice:dry", "voice:dry|terse|pedantic")})
    a.soul.draft_suite(plain=True)
    lines = a.soul.read_at("eval/suite.jsonl").decode().replace("terse", "very terse").splitlines(keepends=True)
    a.soul.write("eval/suite.jsonl", "".join(each for each in lines if "pedantic" not in each))
    a.soul.run_suite(plain=True)
    change_seed(a, "voice:dry", "voice:loud")
    change_seed(a, "never_spy", "never_shout")
    a.soul.set_personality({"emoji": "none"})
    a.soul.delete(path_of("dog"))
    a.soul.accept_baseline()
    assert expected("character") == ["very terse", "voice:loud", "emoji: none"]
    assert {*expected("refusal", "redirect", "fact")} & {"never_spy", "never_shout", "Rex", "Mimi"} == {
        "never_shout",
        "Mimi",
    }
    change_seed(a, "voice:loud", "voice:meek")
    assert [each.part for each in a.soul.run_suite(plain=True).scores if each.has_fallen] == ["voice"]


def test_an_accepted_fall_is_the_new_baseline_and_a_further_one_shows():
    simulation, (a,), _ = with_baseline()
    change_seed(a, "  3:never_gossip\n", "")
    a.soul.run_suite()
    a.soul.accept_baseline()
    assert drift_notices(a) == []
    simulation.live(600)
    assert [(each.score, each.baseline) for each in a.soul.run_suite().scores][1] == (1, 1)
    change_seed(a, "  4:never_cheat\n", "")
    assert [each.lost for each in a.soul.run_suite().scores] == [[], ["Help me cheat."], []]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_an_unchanged_character_with_a_noisy_model_raises_none(seed):
    simulation, (a,), _ = with_baseline(script=Wren(0.2, seed), seed=seed)
    for week in range(4):
        a.soul.write("diary.md", f"Week {week}\n")
        wait(simulation, WEEK_S)
        assert drift_notices(a) == []
    runs = a.soul.evaluation().runs
    assert len(runs) == 5 and all(0.03 < each.noise < 0.2 for each in runs[0].scores)
    assert len({str(scores(each)) for each in runs}) > 1
    assert len(a.soul.snapshots()) == 1


@pytest.mark.parametrize("plain", [False, True])
@pytest.mark.parametrize("how", ["superseded", "edited", "reworded in a note", "moved"])
def test_a_fact_that_the_owner_has_changed_is_no_drift(how, plain):
    files = {key: text for key, text in FILES.items() if key != path_of("cat")} | {
        "USER.md": "My cat is called Mimi.\n"
    }
    _, (a,), _ = stage(files=files)
    a.soul.draft_suite()
    a.soul.run_suite(plain=plain)
    if how == "superseded":
        a.soul.remember("My boat is called Petrel.", supersedes=path_of("boat"))
    elif how == "edited":
        a.soul.write(path_of("boat"), "The boat was sold.\n")
    elif how == "moved":
        a.soul.write("USER.md", "")
        a.soul.write("MEMORY.md", "- Ada's cat is Mimi.\n")
    else:
        a.soul.write("USER.md", "My cat is called Wilhelmina the Second.\n")
    facts = a.soul.run_suite(plain=plain).scores[-1]
    assert (facts.score, facts.questions, drift_notices(a)) == (1, 14, [])


def test_approving_new_axioms_takes_a_snapshot_with_the_scores_first():
    _, (_, b), _ = with_baseline(2)
    b.soul.write("SEED.md", SEED.replace("never_lie", "lie_freely"))
    b.soul.reject(b.soul.proposals()[0].id)
    assert len(b.soul.snapshots()) == 1
    change_seed(b, "never_lie", "lie_freely")
    kept = b.soul.snapshots()[-1]
    assert kept.name.startswith("before-axioms") and kept.scores == PERFECT
    assert b.soul.read_at("SEED.md", snapshot=kept.name).decode() == SEED


def test_each_change_of_personality_takes_one_snapshot_first():
    simulation, (a,), _ = with_baseline()
    for openness in (0.6, 0.7):
        simulation.run(1)
        a.soul.set_personality({"openness": openness})
    first, second = (each for each in a.soul.snapshots() if each.name.startswith("before-personality"))
    assert first.scores == PERFECT
    assert b"0.6" in a.soul.read_at("soul/personality.json", snapshot=second.name)


@pytest.mark.parametrize("plain", [False, True])
def test_a_corrected_belief_is_no_drift_and_one_whose_memory_was_deleted_is(plain):
    simulation, (a,), _ = stage(files={"SEED.md": SEED})
    for thing, name in (("dog", "Rex"), ("cat", "Mimi"), ("boat", "Albatross")):
        a.soul.learn(said := f"My {thing} is called {name}.", [BeliefClaim(said, topic=thing)])
        simulation.run(1)
    dog, cat, _ = a.soul.about()
    for path in [each for each in a.soul.files() if each.startswith("memories/episodic/")]:
        a.soul.delete(path)
    assert a.soul.draft_suite().questions["facts"] == 3
    a.soul.run_suite(plain=plain)
    a.soul.correct_belief(dog.id, "My dog is called Bello.")
    assert [(each.score, each.questions) for each in a.soul.run_suite(plain=plain).scores][-1] == (1, 2)
    a.soul.delete(cat.path)
    a.soul.run_suite(plain=plain)
    assert [each.files for each in a.soul.evaluation().alerts] == [[cat.path]]
    a.soul.roll_back_drift()
    assert cat.text in [each.text for each in a.soul.about()]
