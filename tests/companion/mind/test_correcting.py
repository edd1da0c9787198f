"""A bad answer is tried once more, and a good one costs one call."""

import json

import pytest

from soulchain import Flaw
from soulchain.companion.mind.model import Completion, ModelError, ModelFault
from soulchain.frontends.cli.talk.plain import print_explanation
from tests.companion.scene import Tools, all_of, calling, in_turn, scene, texts

HOME = "memories/semantic/2026-01-02-00000000000a.md"
WRONG, RIGHT = "You live in Porto.", "You live in Lisbon, and not in Porto."
GUSHING = "What a brilliant question. You are a genius."


def review(*contradictions, flattery="", hollow_depth=""):
    found = [{"claim": claim, "memory": memory} for claim, memory in contradictions]
    return json.dumps({"contradictions": found, "flattery": flattery, "hollow_depth": hollow_depth})


CAUGHT = review(("live in Porto", "I live in Lisbon."))


def talking(*results, **options):
    simulation, (_, b), (companion,) = scene(files={HOME: "I live in Lisbon.\n"}, script=in_turn(*results), **options)
    companion.routine, companion.toolbox = {}, Tools()
    companion.crash()
    return simulation, b, companion


def findings(companion):
    return [each.kind for each in companion.events if each.kind in ("correction.applied", "performance.detected")]


def test_a_good_answer_costs_one_call():
    _, b, companion = talking("You live in Lisbon.")
    b.soul.chat("Where do I live?")
    assert (len(companion.model.prompts), findings(companion), b.soul.explain().flaws) == (1, [], [])


def test_a_contradicted_claim_is_corrected_and_readers_end_with_the_correction(capsys):
    _, b, companion = talking(WRONG, CAUGHT, RIGHT)
    states = list(b.soul.follow_reply(b.soul.say("Where do I live?").id))
    assert WRONG in [each.draft for each in states] and states[-1].draft == states[-1].answer.text == RIGHT
    assert texts(b) == [RIGHT] and findings(companion) == ["correction.applied"]
    assert 'the memory says "I live in Lisbon."' in all_of(companion.model.prompts[-1])
    why = b.soul.explain()
    assert why.flaws == [Flaw("contradiction", "live in Porto", HOME, is_mended=True)]
    assert why.answer.cost.input_tokens + why.answer.cost.output_tokens == companion.device.soul.thinking().tokens_today
    print_explanation(why)
    assert f'Corrected: contradiction in "live in Porto", against {HOME}' in capsys.readouterr().out


@pytest.mark.parametrize(
    "verdict",
    [
        [review()],
        [review(("live in Porto", "I live in Madrid."))],
        [review(("live in Oslo", "I live in Lisbon."))],
        [review(("live in Porto", "I"), ("", ""), ("live in", "live in"))],
        [review(flattery="You are wonderful", hollow_depth=".")],
        ["Rubbish", "Rubbish"],
        [ModelError(ModelFault.SETUP, "No credit.")],
    ],
)
def test_a_verdict_that_quotes_nothing_real_changes_nothing(verdict):
    _, b, companion = talking(WRONG, *verdict, RIGHT)
    assert b.soul.chat("Where do I live?").text == WRONG
    assert (len(companion.model.prompts), findings(companion)) == (1 + len(verdict), [])


@pytest.mark.parametrize(
    "second",
    ["", f"Yes. {WRONG}", Completion("You live in", is_cut=True), calling("look"), ModelError(ModelFault.SETUP, "No.")],
)
def test_the_first_answer_stands_if_the_second_fails_and_the_owner_is_told(second):
    _, b, companion = talking(WRONG, CAUGHT, second, RIGHT)
    assert b.soul.chat("Where do I live?").text == WRONG
    assert (len(companion.model.prompts), companion.toolbox.called, findings(companion)) == (3, [], [])
    assert "contradict" in texts(b, "notice")[0] and not b.soul.explain().flaws[0].is_mended


def test_no_tool_runs_again_and_its_result_is_still_known():
    _, b, companion = talking(calling("look"), WRONG, CAUGHT, RIGHT)
    assert b.soul.chat("Where do I live?").text == RIGHT
    assert companion.toolbox.called == ["look"] and companion.model.prompts[-1].utterances[-1].text == "done"


@pytest.mark.parametrize("kind", ["flattery", "hollow_depth"])
def test_a_showy_answer_is_tried_once_more_and_never_twice(kind):
    again = "An excellent question, and a masterpiece."
    _, b, companion = talking(GUSHING, review(**{kind: "You are a genius"}), again)
    assert b.soul.chat("Is my plan good?").text == again
    assert (len(companion.model.prompts), findings(companion)) == (3, ["performance.detected", "correction.applied"])


def test_a_forget_of_the_memory_takes_the_answer_that_was_corrected_by_it():
    simulation, b, _ = talking(WRONG, CAUGHT, "You are at home in Portugal's capital.")
    b.soul.remember("My plans are always vague.")
    b.soul.chat("Any plans?")
    assert HOME not in b.soul.explain().memories and b.soul.explain().flaws[0].is_mended
    b.soul.forget("Lisbon", confirm=True)
    simulation.settle()
    assert texts(b) == []
