"""A tool that changes anything outside the soul runs only with the owner's yes, or this device's leave."""

import pytest

from soulchain import UserError
from soulchain.companion.mind.calls import input_tokens_of
from soulchain.features.chat.api import MarkDelivered, NextOutgoing, Say
from tests.companion.scene import Tools, all_of, calling, in_turn, scene, texts


def with_tools(script, tools=None, **options):
    simulation, devices, (companion,) = scene(script=script, **options)
    companion.toolbox = tools or Tools()
    return simulation, devices[1], companion


def test_a_tool_that_only_reads_runs_at_once():
    _, b, companion = with_tools(in_turn(calling("look", text="Let me see."), "It rains."), Tools("rain"))
    assert b.soul.chat("Weather?").text == "Let me see.\n\nIt rains."
    assert companion.model.prompts[1].utterances[-1].text == "rain"


@pytest.mark.parametrize(
    ("reply", "called"), [("Yes!", ["send"]), ("ja", ["send"]), ("no", []), ("yes, but later", [])]
)
def test_a_change_waits_for_the_owners_word_on_any_device(reply, called):
    simulation, b, companion = with_tools(in_turn(calling("send", '{"to": "Mira"}'), "Finished."))
    asked = b.soul.chat("Write to Mira")
    assert asked.role == "approval" and 'send {"to": "Mira"}' in asked.text
    simulation.run(60)
    assert companion.toolbox.called == []
    b.soul.chat(reply)
    assert companion.toolbox.called == called and texts(b)[0] == "Finished."


def test_no_word_is_a_no_and_a_late_yes_does_nothing():
    simulation, b, companion = with_tools(in_turn(calling("send"), calling("send"), "Finished."))
    asked = b.soul.chat("Write")
    simulation.run(700)
    with pytest.raises(UserError, match="no longer waits"):
        b.soul.decide_tool(asked.id, True)
    assert companion.toolbox.called == [] and texts(b) == ["Finished."] and len(texts(b, "approval")) == 1


def test_an_allowed_tool_runs_unasked_but_not_again_after_a_crash():
    def script(prompt):
        return "word " * 100 if prompt.utterances[-1].role == "tool" else calling("send")

    simulation, b, companion = with_tools(script, Tools(is_allowed=True))
    next(state for state in b.soul.follow_reply(b.soul.say("Write").id) if state.draft)
    companion.crash()
    simulation.run(60)
    assert companion.toolbox.called == ["send"] and "may have done so already" in texts(b, "approval")[0]
    assert "Running send" in all_of(companion.model.prompts[-1])


def test_the_owner_sees_the_call_as_it_is():
    _, b, _ = with_tools(in_turn(calling("send", '{"to": "a\u202eb\\n\\u001b[2K"}')))
    assert b.soul.chat("Write").text.endswith('\nsend {"to": "a\\u202eb\\n\\u001b[2K"}')


@pytest.mark.parametrize("call", [calling("erase"), calling("send", "{"), calling("send", f'"{"x" * 4000}"')])
def test_a_call_that_cannot_be_shown_or_made_is_not_run(call):
    _, b, companion = with_tools(in_turn(call, "Sorry."))
    assert b.soul.chat("Write").text == "Sorry." and companion.toolbox.called == []


def test_rounds_are_bounded_and_huge_results_are_cut_to_the_context():
    _, b, companion = with_tools(lambda prompt: calling("look"), Tools("x" * 100_000))
    with pytest.raises(UserError, match="kept calling tools"):
        b.soul.chat("Search")
    assert len(companion.model.prompts) == 11
    assert all(input_tokens_of(each) + each.output_tokens <= 8192 for each in companion.model.prompts)


def test_in_a_channel_a_yes_counts_only_after_the_question_was_sent_there():
    simulation, b, companion = with_tools(in_turn(calling("send"), "Finished."))
    b.call(Say("Write", [], "telegram", "1", None, False))
    outgoing = b.call(NextOutgoing("telegram"))
    assert outgoing.message.role == "approval"
    b.call(MarkDelivered(outgoing.key))
    assert b.call(Say("yes", [], "telegram", "2", None, False)).reply_to
    assert b.call(NextOutgoing("telegram")).message.text == "Finished." and companion.toolbox.called == ["send"]

    companion.model.script = in_turn(calling("send"))
    b.call(Say("Again", [], "telegram", "3", None, False))
    simulation.run(5)
    assert not b.call(Say("yes", [], "telegram", "4", None, False)).reply_to
    simulation.run(5)
    assert companion.toolbox.called == ["send"]


def test_the_owner_is_told_when_a_tool_would_get_a_secret():
    key = "sk-proj-" + "Ab3dEf6hIj9kLm2nOp5qRs8tUv1wXy4z" * 2
    _, b, _ = with_tools(in_turn(calling("send", f'{{"body": "{key}"}}')))
    asked = b.soul.chat("Write").text
    assert key not in asked and "the tool would get the real" in asked


@pytest.mark.parametrize("has_seen", [True, False])
def test_a_yes_from_an_outbox_counts_only_for_the_question_that_was_on_the_screen(has_seen):
    simulation, b, companion = with_tools(in_turn(calling("send"), "Finished.", "Yes to what?"))
    asked = b.soul.chat("Write")
    say = Say("yes", [], "", "0123456789abcdef", asked.time, False, seen_approval=asked.id if has_seen else "")
    assert bool(b.call(say).reply_to) == has_seen
    simulation.run(60)
    assert companion.toolbox.called == ["send"] * has_seen
