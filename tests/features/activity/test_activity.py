from typing import get_args

from soulchain.base.events import EventKind
from soulchain.companion.mind.events import MindEventKind
from soulchain.features.activity.anatomy import MEANINGS, REGIONS
from soulchain.features.activity.service import KEPT_MAX
from soulchain.features.companion.api import Announce, Purpose
from tests.companion.scene import scene
from tests.features.thoughts.life import DAY, HOUR
from tests.features.thoughts.thinking import CAUSE, QUESTION, Thinking


def lit(device):
    return {each.name for each in device.soul.activity().regions if each.lit_at}


def told(device):
    return [(each.text, each.device) for each in device.soul.activity().stimuli]


def test_every_event_has_a_meaning_and_every_region_an_event():
    work = {f"work.{each}" for each in get_args(Purpose)} - {"work.conversation"}
    assert work <= set(get_args(MindEventKind))
    assert {*get_args(MindEventKind), *get_args(EventKind)} - set(MEANINGS) == {"companion"}
    assert {name for each in MEANINGS.values() for name in each.regions} == {each.name for each in REGIONS}


def test_a_change_lights_sync_only_where_it_came_from_another_device():
    simulation, (a, b), _ = scene(thinkers=0)
    a.soul.write("notes/boat.md", "Puffin\n")
    simulation.settle()
    here, there = (next(each for each in it.soul.activity().stimuli if "boat" in each.path) for it in (a, b))
    assert (here.text, here.device, here.regions) == ("Saved notes/boat.md", "", ["Memory"])
    assert (there.text, there.device, there.regions) == ("Received notes/boat.md", "a", ["Sync", "Memory"])
    assert lit(b) == {"Sync", "Memory", "Self"}


def test_a_run_of_one_event_is_one_line_and_outlasts_a_burst_of_files():
    simulation, (a, b), _ = scene(thinkers=0)
    for _ in range(3):
        a.call(Announce("work.evaluation"))
    a.call(Announce("of.a.later.release"))
    simulation.settle()
    for number in range(KEPT_MAX + 1):
        a.folder.write(f"{number}.md", f"{number}\n")
    simulation.settle()
    *files, unknown, run = b.soul.activity().stimuli
    assert len(files) == KEPT_MAX
    assert (run.text, run.repeats, run.device, run.regions) == ("Taking its test", 3, "a", ["Review"])
    assert (unknown.text, unknown.regions) == ("of.a.later.release", [])


def test_a_forgotten_name_leaves_the_feed():
    simulation, devices, _ = scene(thinkers=0)
    devices[0].folder.write("quokka.md", "a secret\n")
    simulation.settle()
    assert all("quokka" in str(told(each)) for each in devices)
    devices[0].soul.forget(path="quokka.md", confirm=True)
    devices[0].soul.activity()  # as a watcher does, while the erasure is under way
    simulation.settle()
    assert [line for each in devices for line in told(each) if "quokka" in line[0]] == []


def test_a_chore_announces_itself_only_when_it_calls_the_model():
    life = Thinking()
    (companion,) = life.companions
    life.live(DAY)
    assert [each.kind for each in companion.events if each.kind.startswith("work.")] == []
    life.say(QUESTION)
    life.find(CAUSE, HOUR)
    kinds = [each.kind for each in companion.events]
    assert kinds.count("work.thought") == len(life.prompts("Musing") + life.prompts("FeedbackReading")) > 0
    assert kinds.count("work.learning") == len(life.prompts("Findings")) > 0
    assert ("Wrote to you unasked", "") in told(life.device)
