import json
import re

import pytest

from soulchain.testing import Simulation
from tests.sync.simulated import rivals

SEED = "@STATE{\n  mood:new\n}\n\n@MEM{\n  [core]2026-03-01.founding:first_words\n}\n"


def condensed(seed, mood, memory):
    return re.sub(r"mood:\w+", f"mood:{mood}", seed).removesuffix("}\n") + f"  [active]2026-03-02.talk:{memory}\n}}\n"


@pytest.mark.parametrize("calm", ["calm", "calm_at_last"])
def test_a_mood_in_an_earlier_overwrite_does_not_cost_a_later_memory(calm):
    simulation = Simulation()
    laptop, server = simulation.add("laptop", {"SEED.md": SEED}), simulation.add("server")
    simulation.settle()

    def save(device, copy, mood, memory):
        device.folder.write("SEED.md", condensed(copy, mood, memory))
        simulation.run(5)
        return laptop.folder.read("SEED.md")

    save(server, SEED, calm, "about_the_harbour")
    simulation.live(3 * 3600)
    overwritten = save(laptop, SEED, "glad", "about_the_garden")
    assert "overwritten by a save" in [each.where for each in laptop.soul.conflicts()]
    copy = save(laptop, overwritten, calm, "about_the_attic")
    save(server, copy, "tired", "about_the_violin")
    merged = save(laptop, copy, "curious", "about_the_bees")
    assert "about_the_violin" in merged and "about_the_bees" in merged


def saving(simulation, path="SEED.md"):
    def save(device, text):
        device.folder.write(path, text)
        simulation.run(5)
        return device.folder.read(path)

    return save


def three(files):
    simulation = Simulation()
    devices = simulation.add("laptop", files), simulation.add("server"), simulation.add("desk")
    simulation.settle()
    simulation.live(3 * 3600)
    return simulation, *devices


@pytest.mark.parametrize("mood", ["tired", "glad", "glad_of_rain"], ids=["its own", "the shown one", "several words"])
@pytest.mark.parametrize("hidden", ["curious", "lost_in_thought"])
def test_a_copy_with_the_mood_that_a_conflict_now_hides_costs_no_memory_and_no_mood(hidden, mood):
    simulation, laptop, server, desk = three({"SEED.md": SEED})
    save = saving(simulation)
    simulation.partition(desk)
    copy = save(server, condensed(SEED, hidden, "about_the_harbour"))
    save(desk, condensed(SEED, "glad", "about_the_garden"))
    simulation.heal()
    simulation.settle()
    assert "mood:glad" in laptop.folder.read("SEED.md")
    merged = save(laptop, condensed(copy, mood, "about_the_bees"))
    assert all(f"about_the_{each}" in merged for each in ("harbour", "garden", "bees"))
    everything = merged + b" ".join(rivals(laptop)).decode()
    assert all(f"mood:{each}" in everything for each in (hidden, "glad", mood))


def test_a_mood_that_recurs_does_not_make_a_stale_save_seem_newer_than_it_is():
    simulation, laptop, server, _ = three({"SEED.md": SEED})
    save, text = saving(simulation), SEED
    for mood, memory in [("curious", "about_the_harbour"), ("new", "about_the_garden")]:
        text = save(server, condensed(text, mood, memory))
    merged = save(laptop, condensed(SEED, "curious", "about_the_bees"))
    assert all(f"about_the_{each}" in merged for each in ("harbour", "garden", "bees"))


def test_a_header_that_each_save_rewrites_does_not_make_a_stale_save_seem_a_new_file():
    def stamped(text, sessions):
        return f"#SEED v0.1\n#born:2026-03-01 #sessions:{sessions}\n\n{text}"

    simulation, laptop, server, _ = three({})
    save = saving(simulation)
    save(server, stamped(SEED, 1))
    save(server, stamped(condensed(SEED, "curious", "about_the_harbour"), 3))
    merged = save(laptop, stamped(condensed(SEED, "curious", "about_the_bees"), 2))
    assert "about_the_harbour" in merged and "about_the_bees" in merged


def test_a_flag_that_every_entry_has_does_not_show_that_a_change_was_seen():
    def tasks(**done):
        return json.dumps([{"id": f"task {name}", "done": is_done} for name, is_done in done.items()], indent=2)

    simulation, laptop, server, _ = three({"tasks.json": tasks(dig=False)})
    save = saving(simulation, "tasks.json")
    save(server, tasks(dig=False, sow=False))
    save(server, tasks(dig=False, sow=False, weed=True))
    merged = save(laptop, tasks(dig=False, water=True))
    assert {task["id"] for task in json.loads(merged)} == {"task dig", "task sow", "task weed", "task water"}
