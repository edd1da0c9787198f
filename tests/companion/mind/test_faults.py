"""A fault of the model gives a retry or a clear message. The user's message is never lost."""

import pytest

from soulchain import Attachment, UserError
from soulchain.companion.mind.calls import input_tokens_of
from soulchain.companion.mind.model import Completion, ModelError, ModelFault
from soulchain.features.chat.api import MarkDelivered, NextOutgoing, Say
from soulchain.features.chat.log import ConversationLog
from soulchain.features.companion.api import GetThinking, Prefer
from tests.companion.scene import Tools, asked, echo, in_turn, scene, texts

BUSY, WRONG_KEY = ModelError(ModelFault.PASSING, "It is busy."), ModelError(ModelFault.SETUP, "The key is wrong.")


def test_a_passing_fault_is_tried_again_as_late_as_the_provider_asks():
    simulation, (a,), _ = scene(1, script=in_turn(BUSY, ModelError(ModelFault.PASSING, "Later.", retry_after_s=20)))
    assert a.soul.chat("Hello").text == "About Hello"
    assert simulation.now_s > 21 and texts(a, "notice") == [] and a.call(GetThinking()).calls_today == 3


def test_a_stream_that_breaks_off_leaves_no_half_in_the_draft_or_the_answer():
    _, (_, b), (companion,) = scene()
    complete = companion.model.complete

    async def break_off(prompt, on_text):
        companion.model.complete = complete
        await on_text("Half a")
        raise BUSY

    companion.model.complete = break_off
    drafts = [state.draft for state in b.soul.follow_reply(b.soul.say("Hello").id)]
    assert set(drafts) == {"", "Half a", "About", "About Hello"} and texts(b) == ["About Hello"]


@pytest.mark.parametrize("fault", [BUSY, WRONG_KEY])
def test_a_lasting_fault_is_told_once_for_each_message_and_all_are_answered_when_it_ends(fault):
    simulation, (a, b), (companion,) = scene(script=lambda prompt: fault)
    for text in ("one", "two"):
        with pytest.raises(UserError, match=f"{fault} Your message is kept"):
            b.soul.chat(text)
    assert str(fault) in a.soul.status().problems[0].message
    simulation.run(1000)
    assert len(texts(b, "notice")) == 2 and len(companion.model.prompts) <= 24
    companion.model.script = echo
    simulation.run(1900)
    assert [each.text for each in b.soul.conversation()] == ["one", "About one", "two", "About two"]
    assert a.soul.status().problems == []


def test_another_device_answers_for_one_whose_key_is_wrong():
    simulation, (a, _), companions = scene(thinkers=2)
    a.call(Prefer("a"))
    companions[0].model.script = lambda prompt: WRONG_KEY
    simulation.run(10)
    assert [a.soul.chat(text).device for text in ("one", "two")] == ["b", "b"]
    simulation.run(3)
    assert a.soul.chat("three").device == "b" and len(companions[0].model.prompts) == 1


@pytest.mark.parametrize(
    ("result", "message"), [(ModelError(ModelFault.REFUSED, "It refuses."), "It refuses"), (" ", "an empty answer")]
)
def test_a_message_that_cannot_be_answered_does_not_hold_up_the_next(result, message):
    _, (a,), _ = scene(1, script=in_turn(result))
    with pytest.raises(UserError, match=message):
        a.soul.chat("one")
    assert a.soul.chat("two").text == "About two" and texts(a, "user") == ["one", "two"]


def test_a_prompt_that_is_too_long_is_shortened():
    def script(prompt):
        return ModelError(ModelFault.TOO_LONG, "Too long.") if input_tokens_of(prompt) > 800 else echo(prompt)

    notes = "".join(f"- The harbour has boat number {number} at its pier\n" for number in range(300))
    _, (a,), (companion,) = scene(1, files={"MEMORY.md": notes}, script=script)
    assert a.soul.chat("harbour").text == "About harbour" and len(companion.model.prompts) > 1


@pytest.mark.parametrize("letters", [3000, 90_000])
def test_a_message_that_is_too_long_says_so(letters):
    _, (a,), (companion,) = scene(1, script=lambda prompt: ModelError(ModelFault.TOO_LONG, "Too long."))
    with pytest.raises(UserError, match="shorter parts"):
        a.soul.chat("ah " * (letters // 3))
    assert len(companion.model.prompts) <= (4 if letters == 3000 else 0)


def test_a_model_that_takes_no_pictures_or_tools_is_asked_without():
    def script(prompt):
        if prompt.utterances[-1].images or prompt.tools:
            return ModelError(ModelFault.NO_TOOLS if prompt.tools else ModelFault.NO_IMAGES, "No.")
        return "I cannot see it."

    _, (a,), (companion,) = scene(1, script=script)
    companion.toolbox = Tools()
    assert a.soul.chat("Look", [Attachment("image/png", b"\0")]).text == "I cannot see it."
    assert "cannot see pictures" in texts(a, "notice")[0]


def test_the_budget_is_hard_outlives_a_restart_and_begins_again_the_next_day():
    costly = Completion("Yes", input_tokens=2900, output_tokens=100)
    simulation, (a,), (companion,) = scene(1, script=lambda prompt: costly, daily_tokens=8000)
    assert [a.soul.chat(text).cost.input_tokens for text in ("one", "two")] == [2900, 2900]
    a.lose_power()
    a.start()
    with pytest.raises(UserError, match="budget of 8,000 tokens"):
        a.soul.chat("three")
    assert (len(companion.model.prompts), a.call(GetThinking()).tokens_today) == (2, 6000)
    simulation.skip(86400)
    simulation.run(60)
    assert len(texts(a)) == 3


def test_a_call_that_is_killed_still_counts():
    simulation, (a,), (companion,) = scene(1, script=lambda prompt: "word " * 200)
    a.soul.say("Hello")
    simulation.run(3)
    a.lose_power()
    a.start()
    assert a.call(GetThinking()).tokens_today > companion.model.prompts[0].output_tokens


def test_an_idle_day_costs_no_call():
    simulation, _, (companion,) = scene(1)
    for _ in range(24):
        simulation.skip(3600)
        simulation.run(2)
    assert not companion.model.prompts


@pytest.mark.parametrize(
    ("text", "attachments", "message"),
    [
        (" \n", [], "empty"),
        ("x" * 100_001, [], "over 100,000"),
        ("Look", [Attachment("text/html", b"x")], "cannot carry"),
        ("Look", [Attachment("image/png", b"")], "empty, or over"),
        ("Look", [Attachment("image/png", b"x")] * 11, "can carry 10"),
    ],
    ids=range(5),
)
def test_a_bad_message_is_refused_and_stores_nothing(text, attachments, message):
    _, (a,), _ = scene(1, thinkers=0)
    with pytest.raises(UserError, match=message):
        a.soul.say(text, attachments)
    assert a.soul.files() == ["SEED.md"]


def test_a_bug_ends_one_answer_and_holds_up_no_other():
    simulation, (a,), (companion,) = scene(1, script=lambda prompt: 1 / 0)
    a.soul.say("one")
    with pytest.raises(ZeroDivisionError):
        simulation.run(5)
    companion.model.script = echo
    companion.crash()
    assert a.soul.chat("two").text == "About two" and len(texts(a)) == 1 and "A bug" in texts(a, "notice")[0]


def test_a_message_on_which_a_working_model_keeps_failing_is_ended_and_holds_up_no_other():
    simulation, (a,), (companion,) = scene(1, script=lambda prompt: BUSY if asked(prompt) == "one" else echo(prompt))
    a.soul.say("one")
    a.soul.say("two")
    simulation.run(200)
    assert texts(a) == ["About two"] and "given up" in texts(a, "notice")[-1]
    companion.model.prompts.clear()
    simulation.run(4000)
    assert all(each.schema for each in companion.model.prompts)


def test_a_message_outlasts_a_rate_limit_that_lets_small_calls_through():
    limited = ModelError(ModelFault.PASSING, "Too many tokens.", retry_after_s=300)
    simulation, (a,), (companion,) = scene(1, script=lambda prompt: limited if asked(prompt) == "one" else "Yes")
    a.soul.say("one")
    simulation.run(1000)
    companion.model.script = echo
    simulation.run(1900)
    assert texts(a) == ["About one"]


def test_a_device_that_skips_the_conversation_says_so_and_lets_another_answer():
    simulation, (a, b), _ = scene(thinkers=2)
    a.call(Prefer("a"))
    a.soul.skip("conversations/")
    simulation.run(10)
    assert b.soul.chat("Hello", timeout_s=20).device == "b"
    assert "skips conversations/" in a.soul.status().problems[0].message


def test_a_message_in_an_ignored_log_says_so_and_holds_up_none_in_another():
    simulation, (a, b), _ = scene()
    a.stop()
    sent = b.soul.say("one")
    a.start()
    a.folder.write(".soulignore", "conversations/2026-03-02.jsonl\n")
    simulation.run(10)
    assert "is ignored" in next(b.soul.follow_reply(sent.id)).failure
    simulation.skip(86400)
    for text in ("two", "three"):
        simulation.run(100)
        b.soul.say(text)
        simulation.run(10)
        assert texts(b)[-1] == f"About {text}"


def test_the_work_for_one_answer_does_not_grow_with_the_messages_that_wait(monkeypatch):
    def opened_for_each(count):
        simulation, (a, b), _ = scene()
        a.stop()
        for number in range(count):
            b.soul.say(f"Message {number}")
        opened.clear()
        a.start()
        simulation.run(10 + count / 2)
        assert len(texts(b)) == count
        return len(opened) / count

    opened, threads_in = [], ConversationLog.threads_in
    monkeypatch.setattr(ConversationLog, "threads_in", lambda log, path: opened.append(path) or threads_in(log, path))
    assert opened_for_each(30) < 1.25 * opened_for_each(5)


def test_a_freeze_during_an_answer_says_so_and_a_thaw_brings_the_answer():
    simulation, (_, b), (companion,) = scene(script=lambda prompt: "word " * 100)
    sent = b.soul.say("Hello")
    simulation.run(4)
    b.soul.freeze()
    simulation.run(300)
    assert "frozen" in next(b.soul.follow_reply(sent.id)).failure and len(companion.model.prompts) == 1
    b.soul.thaw()
    simulation.run(70)
    assert len(texts(b)) == 1


def test_a_fault_that_is_worded_anew_each_time_does_not_fill_the_conversation():
    numbers = iter(range(1000))
    simulation, (a,), _ = scene(
        1, script=lambda prompt: ModelError(ModelFault.SETUP, f"Request {next(numbers)} failed.")
    )
    a.soul.say("Hello")
    simulation.run(2000)
    assert next(numbers) > 5 and len(texts(a, "notice")) == 3


def test_a_channel_hears_of_a_fault_once_however_many_of_its_messages_wait():
    simulation, (a, b), (companion,) = scene(script=lambda prompt: WRONG_KEY)
    a.stop()
    for text in ("one", "two", "three"):
        b.call(Say(text, [], "telegram", text, None, is_forwarded=False))
    a.start()
    simulation.run(20)
    b.call(MarkDelivered((told := b.call(NextOutgoing("telegram"))).key))
    companion.model.script = echo
    assert "key is wrong" in told.message.text and b.call(NextOutgoing("telegram")).message.text == "About one"
