"""Each score of `health` follows the soul that it is taken on."""

from datetime import UTC, datetime, timedelta
from itertools import permutations

from soulchain.features.drift.api import EvalRun, EvalScore, Evaluation
from soulchain.features.health import scoring
from soulchain.features.health.ways import IN_A_TERMINAL
from tests.companion.scene import scene
from tests.shell import Shell

DAY_S = 86400
NOW = datetime(2026, 3, 1, tzinfo=UTC)
FACTS = ["Ada keeps bees behind the lighthouse", "The ferry to Alta leaves at dawn", "Mira teaches cello in Bergen"]
SAD = "I am so sad and miserable, my dog Biscuit died today."


def scores(device):
    return {each.name: each.score for each in device.soul.health().dimensions}


def dimension(device, name):
    return next(each for each in device.soul.health().dimensions if each.name == name)


def lived_in(count=1):
    simulation, devices, _ = scene(count, thinkers=0)
    for fact in FACTS:
        devices[0].soul.remember(fact)
    episode = devices[0].soul.observe(SAD).path
    simulation.settle()
    return simulation, devices, episode


def test_an_empty_soul_gets_no_number_that_was_not_measured(tmp_path):
    shell = Shell(tmp_path / "home")
    (tmp_path / "soul").mkdir()
    (tmp_path / "soul/todo.md").write_text("milk\n")
    shell.run("init", tmp_path / "soul")
    health = shell.ask("health")
    assert health["score"] is None and all(each["measured"] and each["advice"] for each in health["dimensions"])
    assert {each["name"]: each["score"] for each in health["dimensions"] if each["score"] is not None} == {
        "continuity": 0
    }
    assert "No total: only 1 of 7" in shell.run("health")


def test_the_total_is_over_what_was_measured():
    _, (a,), _ = lived_in()
    assert scores(a) == {
        "memory": 100, "emotion": 100, "personality": None, "bond": 50,
        "self-model": None, "continuity": 0, "portability": 100,
    }  # fmt: skip
    assert a.soul.health().score == round((20 * 100 + 20 * 100 + 15 * 50 + 5 * 100) / 70)


def test_it_writes_nothing_and_uses_no_memory():
    simulation, (a,), _ = lived_in()
    store = a.process.assembly.core.store
    simulation.run(60)
    before = store.last_seq
    assert a.soul.health() == a.soul.health()
    simulation.run(600)
    assert store.last_seq == before


def test_lines_that_hide_each_other_lower_the_memory_score():
    alike = "".join(f"- {' '.join(each)}\n" for each in permutations(["otter", "kelp", "tide", "gull"]))
    _, (a,), _ = scene(1, thinkers=0, files={"notes/shore.md": alike})
    found = dimension(a, "memory")
    assert found.score < 50 and "notes/shore.md" in found.advice[0]


def test_a_feeling_that_is_no_longer_a_memory_lowers_the_emotion_score():
    _, (a,), _ = scene(1)
    a.soul.chat(SAD)
    episode = a.soul.recall("Biscuit")[0].path
    a.soul.chat("I am thrilled and happy, I got the wonderful job at Fernlight!")
    assert scores(a)["emotion"] == 100
    a.soul.delete(episode)
    assert scores(a)["emotion"] == 50


def test_following_the_advice_raises_continuity_and_neglect_lowers_it():
    simulation, (a, b), _ = lived_in(2)
    assert scores(a)["continuity"] == 50 and "snapshot" in dimension(a, "continuity").advice[0]
    a.soul.snapshot("spring")
    assert scores(a)["continuity"] == 100
    b.stop()
    simulation.skip(200 * DAY_S)
    a.soul.remember("The lamp needs a new wick")
    assert (scores(a)["continuity"], scores(a)["bond"]) == (0, 24)


def test_an_export_that_fails_scores_nothing_and_says_why():
    _, (a,), _ = lived_in()
    a.soul.write("soul-protocol/soul.json", "{")
    found = dimension(a, "portability")
    assert found.score == 0 and "soul.json is not valid JSON" in found.advice[0]


def test_only_a_sample_is_exported():
    files = {f"memories/semantic/{number}.md": f"Boat {number} is red\n" for number in range(450)}
    _, (a,), _ = scene(1, thinkers=0, files=files | {"notes/plan.md": "dig\n"})
    found = dimension(a, "portability")
    assert found.score == 100 and "Of 150 memory files" in found.measured and "1 other file" in found.advice[0]


def test_personality_is_the_latest_recent_evaluation():
    def run(days_ago, method="model", **parts):
        graded = [EvalScore(part, score, 10, None, None, False, []) for part, score in parts.items()]
        return EvalRun("id", NOW - timedelta(days_ago), method, "small", graded)

    def score(*runs):
        return scoring.personality(psyche, Evaluation({"voice": 10}, list(runs), [], []), NOW, IN_A_TERMINAL).score

    psyche = scene(1, thinkers=0)[1][0].soul.psyche()
    assert score(run(9, voice=1.0), run(2, voice=0.6, refusals=0.9), run(1, facts=0.1)) == 75
    assert score(run(40, voice=1.0), run(1, facts=1.0)) is None
    assert score(run(2, voice=0.2), run(1, "plain", voice=1.0)) == 20
    assert score(run(40, voice=0.2), run(1, "plain", voice=1.0)) == 100
