"""A forget takes all that was made from the forgotten part of the conversation, and no other part."""

import json
from datetime import date

import pytest

from soulchain import Attachment, UserError
from soulchain.features.chat.log import LogEntry
from soulchain.layout import CONVERSATION_SUMMARY
from soulchain.sync.forgetting.bookkeeping import LOG_FIELDS
from soulchain.testing import SimulatedCompanion
from tests.companion.scene import SEED, all_of, echo, in_turn, scene, texts
from tests.features.rotation.rig import rotate

LOG = "conversations/2026-03-02.jsonl"
NEWS = "I am so happy, my sister Anna got married and we met a quokka!"


def summarised_talk():
    def script(prompt):
        return '{"summary": "They saw a wallaby."}' if prompt.schema else "How very fine that is. " * 16

    other = {"memories/episodic/2026-03-02-other.md": "The ferry was late.\n"}
    simulation, (a, b), (companion,) = scene(context_tokens=2048, script=script, files=other)
    b.soul.chat(NEWS, [Attachment("image/png", b"\0picture")])
    for text in ("Go on", "And then", "Say more"):
        b.soul.chat(text)
        simulation.run(2)
    simulation.settle()
    assert CONVERSATION_SUMMARY in b.soul.files() and b.soul.recall("quokka", tier="episodic")
    return simulation, a, b, companion


@pytest.mark.parametrize("subject", [{"text": "quokka"}, {"path": LOG}, {"before": date(2026, 3, 3)}], ids=str)
def test_the_summary_the_picture_and_the_episode_go_too_while_no_device_thinks(subject):
    simulation, a, b, companion = summarised_talk()
    a.stop()
    assert CONVERSATION_SUMMARY in [each.path for each in b.soul.forget(**subject).findings]
    b.soul.forget(**subject, confirm=True)
    simulation.run(5)
    for device in (b, a):
        everything = b"".join(map(device.soul.read, device.soul.files()))
        assert not any(word in everything for word in (b"quokka", b"wallaby", b"picture"))
        assert CONVERSATION_SUMMARY not in [change.path for change in device.soul.log(limit=1000)]
        assert (b"ferry" in everything) == ("before" not in subject)
        if not a.is_running:
            a.start()
            simulation.settle()
    b.soul.chat("Who got married?")
    assert "Anna" not in all_of(companion.model.prompts[-1])


def test_a_log_that_was_deleted_first_still_takes_its_episodes_along_from_the_archive():
    simulation, (a,), _ = scene(1)
    a.soul.chat(NEWS)
    simulation.skip(400 * 86400)
    a.soul.consolidate()
    assert [path for path in a.soul.files() if path.startswith("memories/archive/")]
    a.folder.delete(LOG)
    simulation.settle()
    a.soul.forget(path=LOG, confirm=True)
    assert not any(b"quokka" in a.soul.read(path) for path in a.soul.files())


def test_a_summary_is_made_again_after_a_forget():
    simulation, _, b, _ = summarised_talk()
    b.soul.forget("quokka", confirm=True)
    for text in ("Once more", "And again"):
        b.soul.chat(text)
        simulation.run(3)
    simulation.settle()
    assert b"wallaby" in b.soul.read(CONVERSATION_SUMMARY)


@pytest.mark.parametrize("phrase", ["time", "user", "scripted", "scripted:model", "content"])
def test_a_phrase_is_not_looked_for_in_what_is_noted_beside_a_message(phrase):
    simulation, (a, b), _ = scene(script=lambda prompt: "I see.")
    b.soul.chat("Hello")
    b.soul.chat(f"My secret is {phrase} on an island")
    b.soul.forget(phrase, confirm=True)
    b.soul.chat("Goodbye")
    simulation.settle()
    assert texts(a, "user") == ["Hello", "Goodbye"] and len(texts(a)) == 2


@pytest.mark.parametrize("added", ['"note":"a quokka"', '"quokka":1', '"text":"a quokka"'])
def test_what_someone_added_to_an_entry_is_searched(added):
    simulation, (a,), _ = scene(1)
    a.soul.chat("Hello")
    a.soul.chat("Goodbye")
    first, answer, rest = a.soul.read(LOG).decode().split("\n", 2)
    a.soul.write(LOG, f"{{{added},{first[1:]}\n{answer}\n{rest}{json.dumps({'cost': 'a quokka'})}\n")
    a.soul.forget("quokka", confirm=True)
    simulation.settle()
    assert a.soul.read(LOG).decode() == rest


def test_a_forget_knows_each_field_of_the_log():
    assert set(LogEntry.__struct_fields__) == LOG_FIELDS | {"text", "reasons"}


def test_episodes_go_with_their_log_after_a_rotation_too(house):
    device = house.add("laptop", {"SEED.md": SEED})
    SimulatedCompanion(device, echo)
    device.soul.say(NEWS)
    house.run_for(10)
    device.soul.say("Still there?")
    rotate(device)
    house.run_for(10)
    assert texts(device) == [f"About {NEWS}", "About Still there?"] and device.soul.recall("quokka", tier="episodic")
    device.soul.forget(path="conversations", confirm=True)
    assert device.soul.files() == ["SEED.md", "soul/psyche.jsonl"]


@pytest.mark.parametrize("was_said", [False, True])
def test_a_message_that_a_forget_would_erase_is_refused_with_the_reason(was_said):
    simulation, (a, b), _ = scene(script=lambda prompt: "Oh.")
    if was_said:
        b.soul.chat(NEWS)
    b.soul.forget("quokka", confirm=True)
    simulation.settle()
    with pytest.raises(UserError, match="words that were forgotten"):
        b.soul.say(NEWS, [Attachment("image/png", b"\0")])
    assert b.soul.chat("Hello").text == "Oh." and texts(a, "user") == ["Hello"]
    assert not [path for path in a.soul.files() if path.startswith("media/") or b"quokka" in a.soul.read(path)]


@pytest.mark.parametrize("how", ["forget", "restore"])
def test_nobody_waits_for_an_answer_that_was_removed(how):
    simulation, (a, b), _ = scene(script=lambda prompt: "A quokka.")
    a.stop()
    sent = b.soul.say("Name an animal")
    b.soul.snapshot("asked")
    a.start()
    simulation.run(10)
    a.soul.forget("quokka", confirm=True) if how == "forget" else a.soul.restore(snapshot="asked")
    simulation.settle()
    next(b.soul.follow_reply(sent.id))
    simulation.run(20)
    assert "was removed" in next(b.soul.follow_reply(sent.id)).failure


@pytest.mark.parametrize("said", [NEWS, "ok the quokka, at Anna's"], ids=["an episode", "only in the log"])
def test_an_answer_goes_with_its_question_and_with_what_was_recalled_for_it(said):
    answers = in_turn("A wallaby!", "Calm seas.", "At hers you met a wallaby.", "Good night.")
    simulation, (a, b), _ = scene(script=answers)
    for text in (said, "How are the tides?", "What happened with Anna?", "Bye"):
        b.soul.chat(text)
    preview = b.soul.forget("quokka").findings
    assert sum(each.is_derived and "wallaby" in each.text for each in preview) == 2
    b.soul.forget("quokka", confirm=True)
    simulation.settle()
    assert texts(a) == ["Calm seas.", "Good night."]
    assert texts(a, "user") == ["How are the tides?", "What happened with Anna?", "Bye"]


def test_the_whole_episode_goes_with_a_message_of_several_lines():
    _, (a,), _ = scene(1)
    a.soul.chat(f"{NEWS}\nIt was the wallaby of my life!")
    assert a.soul.recall("wallaby", tier="episodic")
    a.soul.forget("quokka", confirm=True)
    assert not [path for path in a.soul.files() if b"wallaby" in a.soul.read(path)]
