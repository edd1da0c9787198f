"""What follows from talk: the mood, the bond and the self-model."""

from dataclasses import replace
from datetime import UTC, date, datetime, timedelta, timezone
from itertools import pairwise
from random import Random

import pytest

from soulchain import Mood, Traits
from soulchain.base import json_lines
from soulchain.features.learning.api import Belief, LearnPlainly, Remark
from soulchain.features.learning.remarks import Saying, each_once, end_of, latest
from soulchain.features.psyche.api import BASELINE
from soulchain.features.psyche.journal import PsycheJournal, Talk
from soulchain.features.psyche.mood import Stir, baseline_of, mood_after
from soulchain.features.psyche.self_model import evidence_in, images_of
from tests.companion.scene import all_of, scene

DAY_S = 86400
START = datetime(2026, 1, 1, tzinfo=UTC)
SAD = "I am so sad and miserable, my dog Biscuit died today."
GLAD = "I am thrilled, I got the wonderful job at Fernlight!"


def bond_after(days, today):
    talks = [Talk(date(2026, 1, 1) + timedelta(day)) for day in days]
    return PsycheJournal(json_lines.appended(b"", talks)).bond_on(date(2026, 1, 1) + timedelta(today)).strength


@pytest.mark.parametrize("seed", range(5))
def test_no_talk_moves_the_mood_far_in_a_step(seed):
    chance, times = Random(seed), [START + timedelta(seconds=number) for number in range(60)]
    stirs = [Stir(time, chance.choice([-1, 1, -9, 0.2]), chance.random()) for time in times]
    moods = [BASELINE, *(mood_after(stirs[: number + 1], BASELINE, time) for number, time in enumerate(times))]
    assert max(abs(new.valence - old.valence) for old, new in pairwise(moods)) <= 0.31
    assert max(each.valence for each in moods) - min(each.valence for each in moods) <= 0.61
    elsewhere = [each._replace(time=each.time.astimezone(timezone(timedelta(hours=5.5)))) for each in stirs[::-1]]
    assert mood_after(elsewhere, BASELINE, times[-1]) == moods[-1]


def test_a_flood_takes_hours_to_bring_it_down_and_it_returns():
    flood = [Stir(START + timedelta(minutes=2 * number), -1, 1) for number in range(90)]
    assert mood_after(flood[:30], BASELINE, flood[29].time).valence >= -0.3
    assert mood_after(flood, BASELINE, flood[-1].time).valence < -0.8
    assert mood_after(flood, BASELINE, START + timedelta(days=3)) == BASELINE


def test_the_baseline_follows_the_traits():
    assert baseline_of(Traits()) == BASELINE
    assert baseline_of(Traits(neuroticism=1, extraversion=0)) == Mood(0.1, 0.3)


def test_the_bond_grows_slowly_and_fades_with_neglect():
    assert [round(bond_after(range(days), days)) for days in (0, 30, 365)] == [50, 63, 99]
    assert bond_after(range(365), 364 + 7) == bond_after(range(365), 364)
    assert round(bond_after(range(365), 364 + 183)) == 50
    assert 50 < bond_after(range(0, 365, 7), 365) < bond_after(range(365), 365)
    assert bond_after([0, 1, 1, 0, 5000], 2) == bond_after([0, 1], 2)


def test_an_agent_drives_both_through_observe():
    simulation, (a,), _ = scene(1, thinkers=0)
    assert (a.soul.psyche().bond, a.soul.psyche().days_silent) == (50, None)
    a.soul.observe(SAD, "I am sorry.")
    for _ in range(20):
        a.soul.observe("ok")
    psyche = a.soul.psyche()
    assert 0 <= psyche.mood.valence < 0.2 and (psyche.bond, psyche.days_talked) == (50.5, 1)
    simulation.skip(187 * DAY_S)
    a.soul.observe("Read HEARTBEAT.md if it exists. If nothing needs attention, reply HEARTBEAT_OK.", "HEARTBEAT_OK")
    psyche = a.soul.psyche()
    assert (psyche.mood, psyche.bond, psyche.days_silent) == (BASELINE, 25.2, 187)


def test_a_message_that_two_devices_answer_is_felt_once():
    def after(thinkers):
        simulation, (a, b), companions = scene(thinkers=thinkers)
        for each in companions:
            each.model.word_s = 2
        a.soul.say(SAD)
        simulation.run(1)
        simulation.partition(a)
        simulation.run(120)
        simulation.heal()
        simulation.settle()
        assert sum(SAD in all_of(prompt) for each in companions for prompt in each.model.prompts) >= thinkers
        assert a.soul.psyche() == b.soul.psyche()
        return a.soul.psyche()

    once, twice = after(1), after(2)
    assert (twice.mood, twice.bond) == (once.mood, 50.5) and once.mood != BASELINE


@pytest.mark.parametrize("offsets_s", [(0, 0, 0), (0, 5 * 3600), (0, -9 * 3600, 3 * DAY_S), (0, 0, 4000 * DAY_S)])
def test_devices_agree_after_a_partition_whatever_their_clocks(offsets_s):
    simulation, devices, _ = scene(len(offsets_s), thinkers=0)
    simulation.partition(devices[0])
    for device, offset_s in zip(devices, offsets_s, strict=True):
        device.stop()
        device.clock_offset_s = offset_s
        device.start()
    for day in range(3):
        simulation.skip(DAY_S)
        for device, said in zip(devices, (SAD, GLAD, "I hate my awful new neighbour Quill!"), strict=False):
            device.soul.observe(f"{said} It was in room {day}{device.name}.")
    simulation.heal()
    simulation.settle()
    first, *others = (device.soul.psyche() for device in devices)
    assert others == [first] * len(others) and first.mood != BASELINE and 3 <= first.days_talked <= 5


@pytest.mark.parametrize("limit", [1, 30, 500])
def test_the_latest_remarks_need_not_be_picked_from_all(limit):
    chance = Random(limit)
    said = [Saying(Remark(str(order), "words", START, 0, 0), order) for order in chance.sample(range(9999), 300)]
    files = [said[start : start + 3] for start in range(0, 300, 3)]
    assert latest(iter(sorted([*files, []], key=end_of, reverse=True)), limit) == each_once(files)[-limit:]


def test_asking_writes_nothing():
    simulation, (a,), _ = scene(1, thinkers=0)
    a.soul.psyche()
    simulation.settle()
    assert a.soul.files() == ["SEED.md"]


def test_the_mind_is_told_of_a_long_silence():
    simulation, (a,), (companion,) = scene(1)
    a.soul.chat("Hello")
    simulation.skip(200 * DAY_S)
    a.soul.chat("Hello again")
    notes = next(each for each in reversed(companion.model.prompts) if not each.schema).utterances[-1].text
    assert "200 days ago" in notes and "grown apart" in notes


def test_the_self_model_grows_from_what_is_learned_and_shrinks_with_a_forget():
    simulation, (a,), _ = scene(1, thinkers=0)
    for job in ("nurse", "teacher", "baker"):
        a.soul.observe(f"I work as a {job} now.")
        simulation.skip(DAY_S)
    a.call(LearnPlainly())
    assert [(each.domain, each.evidence) for each in a.soul.psyche().self_model] == [("occupation", 3)]
    a.soul.forget("teacher", confirm=True)
    simulation.settle()
    assert [each.evidence for each in a.soul.psyche().self_model] == [2]


def test_the_self_model_counts_each_remark_once_for_its_topic():
    one = Belief("1", "fact", "", "Work", "I nurse", "I nurse", ["r1"], "", START, None, "", 1, START)
    beliefs = [
        *(one, replace(one, id="2"), replace(one, id="3", topic="work", sources=["r2"])),
        replace(one, kind="interest", topic="sailing", mentions=10),
        replace(one, topic="work", sources=["r3"], ending="withdrawn"),
        *(replace(one, topic="home"), replace(one, topic="", mentions=9)),
    ]
    images = images_of(evidence_in(beliefs), {"sailing": 4})
    assert [(each.domain, each.evidence) for each in images] == [("sailing", 10), ("work", 2)]
    assert images[0].confidence > images[1].confidence
