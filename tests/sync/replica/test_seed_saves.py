import re

from soulchain.testing import Simulation

SEED = "@STATE{\n  mood:new\n}\n\n@MEM{\n  [core]2026-03-01.founding:first_words\n}\n"


def condensed(seed, mood, memory):
    return re.sub(r"mood:\w+", f"mood:{mood}", seed).removesuffix("}\n") + f"  [active]2026-03-02.talk:{memory}\n}}\n"


def test_a_mood_in_an_earlier_overwrite_does_not_cost_a_later_memory():
    simulation = Simulation()
    laptop, server = simulation.add("laptop", {"SEED.md": SEED}), simulation.add("server")
    simulation.settle()

    def save(device, copy, mood, memory):
        device.folder.write("SEED.md", condensed(copy, mood, memory))
        simulation.run(5)
        return laptop.folder.read("SEED.md")

    save(server, SEED, "calm", "about_the_harbour")
    simulation.live(3 * 3600)
    overwritten = save(laptop, SEED, "glad", "about_the_garden")
    assert "overwritten by a save" in [each.where for each in laptop.soul.conflicts()]
    copy = save(laptop, overwritten, "calm", "about_the_attic")
    save(server, copy, "tired", "about_the_violin")
    merged = save(laptop, copy, "curious", "about_the_bees")
    assert "about_the_violin" in merged and "about_the_bees" in merged
