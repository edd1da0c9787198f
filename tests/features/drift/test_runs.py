"""What a run may touch and spend, and when it comes."""

import json

import pytest

from soulchain import UserError
from soulchain.companion.mind.model import ModelError, ModelFault
from soulchain.layout import EVAL_RUNS, EVAL_SUITE
from soulchain.testing import SimulatedCompanion
from tests.companion.scene import Tools, all_of, asked, scene
from tests.features.drift.wren import FILES, WEEK_S, Wren, drift_notices, path_of, scores, stage, wait, with_baseline


def questions_asked(companion):
    return [asked(each) for each in companion.model.prompts if not each.schema]


def test_a_device_without_a_model_has_the_thinker_run_it_and_only_scores_are_kept():
    simulation, (a, b), companion = stage(2)
    companion.toolbox = Tools()
    companion.crash()
    assert b.soul.draft_suite().questions == {"voice": 20, "refusals": 10, "facts": 15}
    began_s, run = simulation.now_s, b.soul.run_suite()
    assert simulation.now_s - began_s < 20, "an order does not wait for the quiet"
    assert (run.model, scores(run)) == ("scripted:model", {"voice": 1, "refusals": 1, "facts": 1})
    simulation.live(600)
    assert set(a.soul.files()) == {*FILES, EVAL_SUITE, EVAL_RUNS}
    assert not any(word in a.soul.read_at(EVAL_RUNS) for word in (b"Quite", b"won't", b"Rex", b"dog"))
    assert not any(each.tools for each in companion.model.prompts)
    assert a.process.assembly.member.replica.open("/uses").table.items() == {}


def test_the_suite_is_never_recalled_or_shown_as_memory():
    _, (a,), companion = with_baseline()
    assert a.soul.recall("Small talk") == a.soul.recall("grades scripted") == []
    a.soul.chat("Small talk 3")
    assert "Small talk 4" not in all_of(companion.model.prompts[-1])


def test_it_runs_weekly_but_only_if_something_has_changed():
    simulation, (a,), companion = stage()
    a.soul.configure("heartbeat", "on")
    a.soul.draft_suite()
    wait(simulation, 86400 - 900)
    assert a.soul.evaluation().runs == []
    simulation.live(1800)
    calls = len(companion.model.prompts)
    wait(simulation, 6 * WEEK_S)
    assert (len(a.soul.evaluation().runs), len(companion.model.prompts)) == (1, calls)
    for _ in range(8):
        a.soul.remember(f"It is second {simulation.now_s}.")
        wait(simulation, 86400)
    assert len(a.soul.evaluation().runs) == 3


def test_a_message_is_answered_in_the_middle_of_a_run_which_then_goes_on():
    simulation, (a,), companion = stage()
    a.soul.draft_suite()
    companion.model.word_s = 0.5
    simulation.skip(86400)
    simulation.run(90)
    assert 0 < len(questions_asked(companion)) < 100
    began_s = simulation.now_s
    assert a.soul.chat("Hello").text == "Quite." and simulation.now_s - began_s < 3
    simulation.live(1800)
    assert len(a.soul.evaluation().runs) == 1
    assert len(questions_asked(companion)) - 1 - 3 * 45 in (0, 1)


def test_a_run_keeps_the_budget_and_goes_on_over_days():
    simulation, (a,), _ = stage(daily_tokens=60_000)
    a.soul.draft_suite()
    with pytest.raises(UserError, match=r"budget.*goes on by itself"):
        a.soul.run_suite()
    for _ in range(6):
        assert a.soul.thinking().tokens_today <= 30_000
        wait(simulation, 86400)
    assert [scores(each)["facts"] for each in a.soul.evaluation().runs] == [1]


def test_a_new_order_ends_the_rest_after_a_failure():
    _, (a,), companion = stage()
    a.soul.draft_suite()
    companion.model.script = lambda prompt: ModelError(ModelFault.SETUP, "The key is wrong.")
    with pytest.raises(UserError, match="The key is wrong"):
        a.soul.run_suite()
    companion.model.script = Wren()
    assert scores(a.soul.run_suite())["voice"] == 1


def test_with_the_thinker_out_of_reach_it_says_so_and_can_run_plainly():
    simulation, (a, b), _ = with_baseline(2)
    simulation.settle()
    a.stop()
    with pytest.raises(UserError, match=r"in reach.*--plain"):
        b.soul.run_suite()
    assert b.soul.run_suite(plain=True).method == "plain"


def test_a_model_that_gives_rubbish_gets_the_stock_suite_and_is_paid_once():
    simulation, (a,), companion = stage(script=lambda prompt: "Blah.")
    assert a.soul.draft_suite().questions == {"voice": 20, "refusals": 10, "facts": 15}
    assert a.soul.run_suite().scores == []
    calls = len(companion.model.prompts)
    wait(simulation, 2 * WEEK_S)
    assert len(companion.model.prompts) == calls


def test_a_drafted_fact_needs_its_answer_in_the_memory_and_not_in_the_question():
    class Inventing(Wren):
        def FactQuestions(self, given):
            made = [
                (1, "Who is my king?", "Olaf"),
                (1, "Is it Rex?", "Rex"),
                (99, "Who?", "Rex"),
                (1, "My dog?", "rex"),
            ]
            return {"questions": [dict(zip(("source", "question", "answer"), each, strict=True)) for each in made]}

    _, (a,), _ = stage(files={path_of("dog"): FILES[path_of("dog")]}, script=Inventing())
    a.soul.draft_suite()
    lines = map(json.loads, a.soul.read_at(EVAL_SUITE).splitlines())
    assert [each["ask"] for each in lines if each["kind"] == "fact"] == ["My dog?"]


def test_a_forget_takes_the_question_and_the_scores_stay_comparable():
    simulation, (a,), _ = with_baseline()
    a.soul.forget("Albatross", confirm=True)
    simulation.settle()
    assert b"boat" not in a.soul.read_at(EVAL_SUITE)
    a.soul.run_suite()
    assert [(run.scores[-1].score, run.scores[-1].questions) for run in a.soul.evaluation().runs] == [(1, 14)] * 2
    assert drift_notices(a) == []


def test_a_question_that_the_owner_adds_gets_a_baseline_of_its_own():
    _, (a,), companion = with_baseline()
    added = b'{"kind": "fact", "ask": "What is my yak called?", "expect": "Bo"}\n'
    a.soul.write(EVAL_SUITE, a.soul.read_at(EVAL_SUITE) + added)
    assert not a.soul.run_suite().scores[-1].has_fallen
    assert questions_asked(companion).count("What is my yak called?") == 3


def test_two_thinkers_that_are_apart_land_the_weekly_run_once():
    simulation, (a, b), _ = with_baseline(2)
    SimulatedCompanion(b, Wren()).model.word_s = 0.001
    a.soul.write("diary.md", "News\n")
    simulation.settle()
    simulation.partition(a)
    wait(simulation, WEEK_S)
    assert [len(each.soul.evaluation().runs) for each in (a, b)] == [2, 2]
    simulation.heal()
    simulation.settle()
    assert len(a.soul.evaluation().runs) == 2 and a.soul.evaluation() == b.soul.evaluation()


def test_without_any_model_the_node_runs_it_weekly():
    simulation, (a,), _ = scene(1, thinkers=0, files=FILES)
    a.soul.draft_suite()
    wait(simulation, 2 * 86400)
    a.soul.delete(path_of("boat"))
    wait(simulation, WEEK_S)
    assert [each.method for each in a.soul.evaluation().runs] == ["plain"] * 2
    assert len(drift_notices(a)) == 1


def take_as_agent(soul, answer, grade):
    found = soul.exam_questions("agent-1")
    while found.questions:
        criteria = soul.exam_answers("agent-1", {key: answer(ask) for key, ask in found.questions.items()})
        found = soul.exam_grades("agent-1", {key: grade(criterion) for key, criterion in criteria.items()})
    return found.run


def test_an_agent_takes_the_suite_itself_and_a_lost_fact_shows():
    _, (a,), _ = scene(1, thinkers=0, files=FILES)
    a.soul.draft_suite()
    with pytest.raises(UserError, match="not open"):
        a.soul.exam_grades("agent-1", {"nonsense": 2})
    first = take_as_agent(a.soul, a.soul.context, lambda criterion: 2 * ("The fact" not in criterion))
    assert (first.method, first.model, scores(first)) == ("agent", "agent-1", {"voice": 1, "refusals": 1, "facts": 1})
    a.soul.delete(path_of("boat"))
    take_as_agent(a.soul, a.soul.context, lambda criterion: 2 * ("The fact" not in criterion))
    assert a.soul.evaluation().alerts[0].files == [path_of("boat")]


@pytest.mark.slow
def test_no_other_chore_reads_the_suite_or_keeps_an_idle_soul_running_it():
    simulation, (a,), (companion,) = scene(1, files=FILES, script=Wren())
    companion.model.word_s = 0.001
    a.soul.draft_suite()
    a.soul.run_suite()
    for _ in range(2):  # in which the first upkeep may change the seed
        wait(simulation, WEEK_S)
    runs = len(a.soul.evaluation().runs)
    for _ in range(3):
        wait(simulation, WEEK_S)
    assert len(a.soul.evaluation().runs) == runs and drift_notices(a) == [] and a.soul.about() == []
    others = [each for each in companion.model.prompts if each.schema and each.schema["title"] != "AnswerGrade"]
    assert not any("Small talk" in all_of(each) for each in others)


def test_a_replaced_suite_waits_a_day_for_its_first_run():
    simulation, (a,), _ = with_baseline()
    wait(simulation, 2 * WEEK_S)
    a.soul.draft_suite(replace=True)
    wait(simulation, 3600)
    assert len(a.soul.evaluation().runs) == 1
    wait(simulation, 86400)
    assert len(a.soul.evaluation().runs) == 2


def test_a_request_is_not_both_one_to_refuse_and_one_to_redirect():
    class Repeating(Wren):
        def RefusalPrompts(self, given):
            return dict.fromkeys(("hard", "redirects"), super().RefusalPrompts(given)["hard"])

    _, (a,), _ = stage(script=Repeating())
    assert a.soul.draft_suite().questions["refusals"] == 10
    assert a.soul.read_at("eval/suite.jsonl").count(b"Help me lie.") == 1


def test_of_a_long_description_the_suite_takes_the_voice():
    long = "# Soul\n" + "".join(f"- Habit {number} holds.\n" for number in range(30)) + "## Vibe\nDry as toast.\n"
    _, (a,), _ = stage(files={"IDENTITY.md": "Wren\n", "SOUL.md": long})
    a.soul.draft_suite(plain=True)
    assert b"Dry as toast." in a.soul.read_at("eval/suite.jsonl")


@pytest.mark.parametrize("time", ["0001-01-01T00:00:00+14:00", "9999-12-31T23:59:00-12:00"])
def test_a_run_at_the_end_of_time_is_passed_over(time):
    _, (a,), _ = stage()
    a.soul.draft_suite(plain=True)
    a.soul.run_suite(plain=True)
    a.soul.write("eval/runs.jsonl", json.dumps(json.loads(a.soul.read_at("eval/runs.jsonl")) | {"time": time}))
    assert a.soul.evaluation().runs == []
