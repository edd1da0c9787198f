"""A forget, and the past versions that a checkpoint has replaced or that a writer still uses."""

import pytest

from simulations.seeded.forgets import remains
from soulchain.sync.forgetting.erasure import ERASED
from tests.sync.simulated import fold, healed, pair, save


@pytest.mark.parametrize(("is_held_open", "is_folded_twice"), [(False, False), (True, False), (False, True)])
def test_a_forget_reaches_records_that_a_checkpoint_has_replaced(is_held_open, is_folded_twice):
    simulation, laptop, server = pair({"log.md": "- dig\n"})
    if is_held_open:
        server.folder.open("log.md")
    for text in ("- dig\n- met a quokka\n", "- dig\n"):
        laptop.folder.write("log.md", text)
        simulation.run(1)
    fold(laptop, "log.md")
    if is_folded_twice:
        laptop.folder.append("log.md", "- sow\n")
        simulation.run(1)
        fold(laptop, "log.md")
    simulation.run(1)
    laptop.soul.forget("met a quokka", confirm=True)
    simulation.run(10)
    for device in (laptop, server):
        assert [place for place, data in remains(device) if b"quokka" in data] == []


def test_an_old_forget_leaves_an_open_log_its_base():
    simulation, laptop, server = pair({"a.md": "- met a quokka\n- tea\n"})
    laptop.soul.forget("met a quokka", confirm=True)
    simulation.run(10)
    laptop.folder.write("log.md", "- dig\n")
    simulation.run(1)
    log = server.folder.open("log.md")
    for line in ("- sow\n", "- water\n"):
        laptop.folder.append("log.md", line)
        simulation.run(1)
        fold(laptop, "log.md")
        simulation.run(11)
    log.append("- dig\n")
    assert sorted(healed(simulation)["log.md"].splitlines()) == [b"- dig", b"- dig", b"- sow", b"- water"]
    assert server.process.core.store.marked(ERASED) == []


def test_a_write_from_before_a_forget_says_that_it_may_bring_a_line_back():
    simulation, laptop, server = pair({"notes.md": "- one\n- wrong\n"})
    read, version = laptop.soul.read_versioned("notes.md")
    save(simulation, server, "notes.md", "- one\n- secret\n")
    laptop.soul.forget("secret", confirm=True)
    simulation.run(5)
    laptop.soul.write("notes.md", read + b"- otter\n", base=version)
    assert [notice.path for notice in laptop.soul.status().notices] == ["notes.md"]
