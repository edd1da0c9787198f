"""Whichever device is spoken to, and whatever happens meanwhile, a message gets one answer."""

import pytest

from soulchain import UserError
from soulchain.features.companion.api import GetThinking, Prefer
from soulchain.testing import SimulatedCompanion, Simulation
from tests.companion.scene import SEED, echo, scene, texts

LONG = " ".join(["word"] * 200)


def thinking(companions):
    (found,) = [each for each in companions if each.model.prompts]
    return found


def test_a_device_without_a_model_sees_the_answer_grow_with_no_record_for_each_word():
    simulation, (_, b), _ = scene(script=lambda prompt: LONG)
    simulation.run(10)
    records = b.process.core.store.last_seq
    states = list(b.soul.follow_reply(b.soul.say("Hello").id))
    assert len({state.draft for state in states}) > 100
    assert all(LONG.startswith(state.draft) for state in states)
    assert (states[-1].answer.text, states[-1].answer.device) == (LONG, "a")
    assert b.process.core.store.last_seq - records < 8


def test_of_three_models_only_one_is_asked():
    simulation, devices, companions = scene(3, thinkers=3)
    for number in range(6):
        assert devices[number % 3].soul.chat(f"harbour {number}").text == f"About harbour {number}"
    simulation.settle()
    assert len(thinking(companions).model.prompts) == 6
    assert texts(devices[0]) == texts(devices[2]) == [f"About harbour {number}" for number in range(6)]
    assert devices[0].soul.status().conflicts == []


def test_models_that_meet_only_through_a_third_device_agree():
    simulation = Simulation()
    middle = simulation.add("middle", {"SEED.md": SEED})
    companions = [SimulatedCompanion(simulation.add(name, peers=[middle]), echo) for name in "ab"]
    for each in companions:
        each.device.soul.chat("Hello")
    assert len(thinking(companions).model.prompts) == 2


def test_a_keeper_relays_the_lease_and_the_draft(house, keeper_of):
    a = house.add("a", {"SEED.md": SEED})
    b = house.add("b")
    keeper = keeper_of(a)
    for device in (a, b):
        house.simulation.connect(device, keeper)
        device.assembly.start_running()
    companions = [SimulatedCompanion(each, lambda prompt: LONG) for each in (a, b)]
    house.simulation.run(10)
    for device in (a, b):
        assert len({state.draft for state in device.soul.follow_reply(device.soul.say("Hello").id)}) > 100
    assert len(thinking(companions).model.prompts) == 2


@pytest.mark.parametrize(("how", "within_s"), [("crash", 5), ("lose_power", 18)])
def test_another_device_takes_over_in_the_middle_of_an_answer(how, within_s):
    simulation, (*_, c), companions = scene(3, thinkers=2, script=lambda prompt: LONG)
    c.soul.say("Still there?")
    simulation.run(8)
    gone = thinking(companions)
    getattr(gone.device, how)()
    simulation.run(within_s)
    assert all(each.model.prompts for each in companions)
    simulation.run(30)
    gone.device.start()
    simulation.run(30)
    assert texts(gone.device) == texts(c) == [LONG]
    assert len(gone.model.prompts) == 1


def test_a_message_written_offline_is_answered_later_and_shown_where_it_was_answered():
    simulation, (a, b), _ = scene()
    simulation.settle()
    simulation.partition(b)
    state = next(b.soul.follow_reply(b.soul.say("on the train").id))
    assert (state.thinker, state.failure) == (None, None)
    simulation.run(5)
    a.soul.chat("at home")
    simulation.heal()
    simulation.run(5)
    assert texts(a) == texts(b) == ["About at home", "About on the train"]


def test_when_both_sides_have_answered_all_show_the_same_one():
    simulation, (a, b), companions = scene(thinkers=2)
    for each in companions:
        each.model.script = lambda prompt, name=each.device.name: f"{name} {LONG}"
    a.soul.say("Hello")
    simulation.run(6)
    simulation.partition(a)
    simulation.run(40)
    assert texts(a) != texts(b)
    simulation.heal()
    simulation.run(40)
    assert texts(a) == texts(b) and len(texts(a)) == 1
    assert [len(each.model.prompts) for each in companions] == [1, 1]


@pytest.mark.parametrize("offset_s", [-4e8, -90_000, 90_000, 4e8])
def test_a_wrong_clock_does_not_reorder_the_conversation(offset_s):
    simulation, (a, b), (companion,) = scene()
    b.clock_offset_s = offset_s
    for number in range(4):
        (b, a)[number % 2].soul.chat(str(number))
        simulation.settle()
    assert texts(a, "user") == texts(b, "user") == ["0", "1", "2", "3"]
    assert [each.text for each in b.soul.conversation(3)] == ["About 2", "3", "About 3"]
    assert [each.text for each in companion.model.prompts[-1].utterances[:-1:2]] == ["0", "1", "2"]


@pytest.mark.parametrize("preferred", ["a", "b"])
def test_the_preferred_device_thinks(preferred):
    simulation, (a, b), _ = scene(thinkers=2)
    a.soul.chat("Hello")
    b.call(Prefer(preferred))
    simulation.run(3)
    assert a.soul.chat("Again").device == b.call(GetThinking()).thinker == preferred


def test_the_lease_is_not_handed_over_in_the_middle_of_an_answer():
    simulation, (a, _), companions = scene(thinkers=2, script=lambda prompt: LONG)
    a.soul.say("Hello")
    simulation.run(8)
    busy = thinking(companions)
    a.call(Prefer(other := "b" if busy.device is a else "a"))
    simulation.run(30)
    assert thinking(companions) is busy and a.call(GetThinking()).thinker == other


def test_stopping_on_another_device_keeps_what_was_said_and_ends_the_call():
    simulation, (a, b), (companion,) = scene(script=lambda prompt: LONG)
    sent = b.soul.say("Go on and on")
    next(state for state in b.soul.follow_reply(sent.id) if len(state.draft) > 50)
    b.soul.stop_answer(sent.id)
    simulation.run(30)
    answer = a.soul.conversation()[-1]
    assert answer.is_cut and 50 < len(answer.text) < 100
    assert "message.responded" not in [event.kind for event in companion.events]


def test_a_kill_at_any_step_loses_no_message_and_doubles_no_answer():
    for steps in range(0, 200, 3):
        simulation, (a,), (companion,) = scene(1)
        a.soul.say("I keep bees in Lyon.")
        left = iter(range(steps, -1000, -1))
        companion.on_step = lambda a=a, left=left: next(left) or a.lose_power()
        simulation.run(10)
        if a.is_running:
            break
        a.start()
        simulation.run(10)
        assert texts(a) == ["About I keep bees in Lyon."], steps
    assert 20 < steps < 190


def test_with_no_model_anywhere_the_message_is_kept():
    simulation, (a,), _ = scene(1, thinkers=0)
    with pytest.raises(UserError, match="No device has a model"):
        a.soul.chat("Anyone?")
    SimulatedCompanion(a, echo)
    simulation.run(5)
    assert texts(a) == ["About Anyone?"]


def test_a_soul_with_no_model_sends_no_broadcast():
    simulation, (a, _), _ = scene(thinkers=0)
    simulation.run(60)
    assert not a.process.core.peers._broadcast_digests


def test_a_timeout_goes_by_the_simulations_clock():
    simulation, (a, b), _ = scene()
    a.stop()
    with pytest.raises(UserError, match="No answer came in 100 s"):
        b.soul.chat("Anyone?", timeout_s=100)
    assert 99 < simulation.now_s < 130
