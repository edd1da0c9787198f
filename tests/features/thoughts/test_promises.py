from datetime import datetime, timedelta

import pytest

from soulchain import UserError
from soulchain.companion.mind.model import ModelError, ModelFault
from soulchain.features.thoughts.api import CancelReminder, ListReminders, NoteEvidence, Remind, Report
from tests.companion.channels.test_bridge import paired
from tests.companion.scene import all_of
from tests.features.thoughts.life import DAY, HOUR, MINUTE, START, Life

CALL = "\N{ALARM CLOCK} Call Ottilie"


def remind(life, seconds, device=None):
    return (device or life.device).call(Remind("Call Ottilie", life.now + timedelta(seconds=seconds), []))


def test_a_reminder_comes_on_time_and_once_in_quiet_hours_with_no_model_call():
    life = Life(3, daily_tokens=1)
    due = remind(life, 17 * HOUR).due
    life.live(3 * DAY)
    assert life.texts() == [CALL] and abs(life.arrived[0][0] - due) < timedelta(seconds=5) and due.hour == 2
    assert [[each.text for each in life.unprompted(device)] for device in life.devices] == [[CALL]] * 3
    assert not life.prompts() and not life.device.call(ListReminders())


@pytest.mark.parametrize(
    "script", [lambda prompt: "word " * 50, lambda prompt: ModelError(ModelFault.SETUP, "No key.")]
)
def test_a_reminder_waits_for_neither_a_slow_answer_nor_a_broken_model(script):
    life = Life(script=script)
    life.companions[0].model.word_s = 10
    remind(life, 45)
    life.soul.say("Hello")
    life.simulation.run(48)
    assert life.texts() == [CALL]


def test_a_reminder_comes_from_another_device_and_not_again_from_the_one_that_was_off():
    life = Life(2)
    due = remind(life, HOUR).due
    life.simulation.run(5)
    life.device.stop()
    life.live(2 * HOUR)
    assert abs(life.arrived[0][0] - due) < timedelta(seconds=5)
    life.simulation.partition(life.device)
    life.device.start()
    life.simulation.run(30)  # as long as it may take to find a peer
    life.simulation.heal()
    life.live(HOUR)
    assert life.texts() == [CALL] and len(life.unprompted()) == 1


def test_a_reminder_comes_late_if_every_device_was_off_and_says_so():
    life = Life(2, zone="Asia/Kolkata")
    life.device.call(Remind("Call Ottilie", datetime(2026, 3, 2, 18), []))
    life.simulation.run(5)
    for device in life.devices:
        device.crash()
    life.simulation.skip(DAY)
    for device in life.devices:
        device.start()
    life.live(2 * MINUTE)
    assert life.texts() == [f"{CALL} (2026-03-02 18:00)"]


def test_a_reminder_that_two_sides_have_written_is_shown_once():
    life = Life(2)
    remind(life, HOUR)
    life.simulation.run(5)
    life.simulation.partition(life.device)
    life.live(2 * HOUR)
    life.simulation.heal()
    life.live(HOUR)
    assert [len(life.unprompted(device)) for device in life.devices] == [1, 1]


def test_a_reminder_can_be_cancelled_on_any_device_and_set_again():
    life = Life(2)
    reminder = remind(life, HOUR)
    life.simulation.run(5)
    assert life.devices[1].call(ListReminders()) == [reminder]
    life.devices[1].call(CancelReminder(reminder.id))
    life.live(MINUTE)
    with pytest.raises(UserError, match="No reminder that waits"):
        life.device.call(CancelReminder(reminder.id))
    life.device.call(Remind("Call Kim", reminder.due, []))
    life.device.call(CancelReminder(life.device.call(Remind("Call Kim", reminder.due, [])).id))
    life.device.call(Remind("Call Kim", reminder.due, []))
    life.live(2 * HOUR)
    assert life.texts() == ["\N{ALARM CLOCK} Call Kim"]


@pytest.mark.parametrize("when", ["2026-03-01T09:00", "9999-12-31T23:59", "0001-01-01T00:00+05:00"])
def test_a_reminder_for_an_impossible_time_is_refused_with_the_time_of_day(when):
    with pytest.raises(UserError, match="It is 2026-03-02T09:00"):
        Life().device.call(Remind("Call Ottilie", datetime.fromisoformat(when), []))


def test_a_report_is_told_once_and_is_part_of_the_next_prompt():
    life = Life(2)
    for device in (*life.devices, life.device):
        device.call(Report("task 1", "The disk was full.", []))
        life.live(MINUTE)
    assert life.texts() == ["The disk was full."]
    assert "You asked for it" in life.soul.explain().reasons[0]
    life.soul.chat("Which disk?")
    roles = [each.role for each in life.prompts()[-1].utterances if each.text.strip()]
    assert "The disk was full." in all_of(life.prompts()[-1]) and roles == ["user", "assistant", "user"]


def test_a_report_waits_for_the_owners_morning_across_the_start_of_summer_time():
    life = Life(zone="America/New_York")
    life.until("2026-03-07T23:00-05:00")
    life.device.call(Report("task 1", "Done.", []))
    life.live(DAY)
    morning = datetime.fromisoformat("2026-03-08T08:00-04:00")
    assert [timedelta() <= time - morning < timedelta(minutes=2) for time, _ in life.arrived] == [True]


def test_a_delivery_that_is_delayed_into_the_night_waits_for_the_morning():
    life = Life(2)
    life.is_messenger_down = True
    life.device.call(Report("task 1", "Done.", []))
    life.until("2026-03-02T23:00Z")
    life.is_messenger_down = False
    life.until("2026-03-03T07:59Z")
    assert not life.arrived
    life.simulation.partition(life.device)
    life.live(3 * HOUR)
    life.simulation.heal()
    life.live(HOUR)
    assert life.texts() == ["Done."]


def test_a_report_that_waits_on_both_sides_of_a_partition_is_sent_by_one():
    life = Life(3)
    life.until("2026-03-02T23:00Z")
    life.devices[2].call(Report("task 1", "Done.", []))
    life.live(MINUTE)
    life.simulation.partition(life.devices[2], is_silent=True)
    life.live(DAY)
    assert life.texts() == ["Done."]


def test_a_report_comes_soon_after_its_device_is_back():
    life = Life(2)
    life.until("2026-03-03T07:00Z")
    life.devices[1].call(Report("task 1", "Done.", []))
    life.live(MINUTE)
    life.devices[1].stop()
    life.until("2026-03-03T08:01Z")
    life.devices[1].start()
    life.simulation.run(2 * MINUTE)
    assert life.texts() == ["Done."]


def test_neither_evidence_nor_a_waiting_reminder_is_recalled():
    life = Life(files={"thoughts/mine.md": "The heron is back.\n"})
    life.device.call(NoteEvidence("web", "example.org", "The heron is a bird.", []))
    life.device.call(Remind("Feed the heron", life.now + timedelta(days=1), []))
    assert [hit.path for hit in life.soul.recall("heron")] == ["thoughts/mine.md"]


def apart_with_one_messenger():
    chat = paired(2)
    chat.run(5 * MINUTE)
    chat.simulation.partition(chat.device)
    chat.run(30)
    chat.senior, chat.junior = sorted(chat.devices, key=lambda each: bool(each.soul.thoughts().obstacle))
    chat.simulation.heal()
    chat.run(30)
    chat.remind = lambda device: device.soul.remind(
        "Call Ottilie", START + timedelta(seconds=chat.simulation.now_s + 10 * MINUTE)
    )
    return chat


@pytest.mark.parametrize("author", ["senior", "junior"])
def test_a_reminder_reaches_a_messenger_once_that_both_sides_hold(author):
    chat = apart_with_one_messenger()
    chat.remind(getattr(chat, author))
    chat.run(3 * MINUTE)
    chat.simulation.partition(chat.device)
    chat.run(10 * MINUTE)
    assert chat.texts() == [CALL]
    chat.simulation.heal()
    chat.run(5 * MINUTE)
    assert chat.texts() == [CALL]


def test_the_junior_side_sends_a_reminder_that_only_it_knows_or_that_only_it_can_send():
    chat = apart_with_one_messenger()
    chat.simulation.partition(chat.device)
    chat.run(MINUTE)
    chat.remind(chat.junior)
    chat.run(13 * MINUTE)
    assert chat.texts() == [CALL]

    chat = apart_with_one_messenger()
    chat.remind(chat.senior)
    chat.run(MINUTE)
    chat.senior.stop()
    chat.run(9 * MINUTE + 10)
    assert chat.texts() == [CALL]


def test_the_companions_own_trimming_is_neither_a_wipe_nor_a_conflict():
    life = Life(2)
    for seconds in (HOUR, 2 * HOUR):
        remind(life, seconds)
    life.simulation.run(5)
    life.simulation.partition(life.device)
    life.devices[1].call(Report("task 1", "Done.", []))
    life.live(3 * HOUR)
    life.simulation.heal()
    life.live(HOUR)
    for device in life.devices:
        assert not (device.soul.status().notices or device.soul.conflicts() or device.soul.thoughts().reminders)
    for text in ("{}\n" * 50, "{}\n"):
        life.device.folder.write("thoughts/wishes.jsonl", text)
        life.simulation.run(30)
    assert "One save cut it" in str(life.soul.status().notices)


def test_a_forget_takes_a_reminder_that_waits_and_one_that_was_sent():
    life = Life(2)
    remind(life, MINUTE)
    life.live(HOUR)
    remind(life, HOUR)
    life.soul.forget("Ottilie", confirm=True)
    life.live(DAY)
    assert life.texts() == [CALL] and not life.unprompted(life.devices[1])
    assert not any(b"Ottilie" in life.devices[1].soul.read(path) for path in life.devices[1].soul.files())
