from datetime import timedelta
from itertools import pairwise

import pytest

from soulchain.companion.mind.chores import QUIET_S
from soulchain.companion.mind.model import ModelError, ModelFault
from tests.companion.scene import scene, texts


def with_routine(count=1, **routine):
    simulation, devices, companions = scene(count, thinkers=count)
    for companion in companions:
        companion.routine = routine
        companion.crash()
    simulation.run(2 * QUIET_S)
    return simulation, devices[0]


def test_a_chore_is_looked_at_after_a_change_and_when_it_asked_to_be():
    looks = []

    async def chore(faculties):
        looks.append(faculties.body.now())
        return looks[-1] + timedelta(minutes=20)

    simulation, device = with_routine(2, chore=chore)
    simulation.run(300)
    before = len(looks)
    device.soul.write("note.md", "new\n")
    simulation.run(1200)
    assert len(looks) == before + 1
    simulation.run(300)
    assert len(looks) == before + 2


def test_a_message_ends_a_chore_at_once_and_it_is_taken_up_again():
    begun = []

    async def endless(faculties):
        begun.append(faculties.body.now())
        await faculties.body.sleep(1e6)

    simulation, device = with_routine(endless=endless)
    device.soul.say("Hello")
    simulation.run(2)
    assert (texts(device), len(begun)) == (["About Hello"], 1)
    simulation.run(2 * QUIET_S)
    assert len(begun) == 2


def test_a_failing_chore_rests_ever_longer_and_holds_up_no_other():
    looks = []

    async def failing(faculties):
        looks.append("failing")
        raise ModelError(ModelFault.PASSING, "Down.")

    async def other(faculties):
        looks.append("other")

    simulation, device = with_routine(failing=failing, other=other)
    for minute in range(60):
        device.soul.write("note.md", f"{minute}\n")
        simulation.run(60)
    assert looks.count("failing") == 3
    assert looks.count("other") > 50


def test_status_names_a_chore_that_fails_for_a_day_until_it_works():
    errors = [ModelError(ModelFault.REFUSED, "Try a larger model.")]

    async def chore(faculties):
        if errors:
            raise errors[0]

    simulation, device = with_routine(chore=chore)
    simulation.live(3600)
    assert device.soul.status().problems == []
    simulation.live(86400)
    assert "Try a larger model." in str(device.soul.status().problems)
    errors.clear()
    simulation.live(86400)
    assert device.soul.status().problems == []


def test_the_thinker_stays_the_same_when_all_devices_stand_still():
    simulation, devices, _ = scene(3, thinkers=3)
    simulation.run(60)
    thinker = devices[0].soul.thinking().thinker
    simulation.skip(3600)
    for _ in range(100):
        assert {device.soul.thinking().thinker for device in devices} == {thinker}
        simulation.run(0.002)


def test_living_skips_no_time_that_a_chore_asked_for():
    looks = []

    async def chore(faculties):
        looks.append(faculties.body.now())
        return looks[-1] + timedelta(hours=5)

    simulation, _ = with_routine(3, chore=chore)
    simulation.live(86400)
    gaps = [(later - earlier).total_seconds() for earlier, later in pairwise(looks[-5:])]
    assert gaps == pytest.approx([5 * 3600 + QUIET_S] * 4, abs=1)
