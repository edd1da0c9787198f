"""Folding history changes nothing that a user sees, on any device."""

import json
import random
from unittest.mock import patch

import pytest

from soulchain.sync.replica import retention
from soulchain.testing import Simulation
from tests.crdt.test_graph import entity, graph
from tests.sync import simulated

DAY_S = 86400


@pytest.fixture
def short_history(monkeypatch):
    monkeypatch.setattr(retention, "RECORDS_MAX", 10)
    monkeypatch.setattr(retention, "RECORDS_KEPT", 4)


def records_of(device, path):
    return device.core.store.of_document(device.core.replica.keys.tag(path), with_covered=True)


def let_replaced_files_go(house):
    """They pin the records that they derive from, for a few seconds by the time of day."""
    for device in house.devices:
        device.clock_offset_s += 60
    house.run_for(1)
    house.now_s += 60
    house.run_for(1)


def test_a_long_history_is_folded_and_an_absent_device_still_merges(house, short_history):
    laptop, server = house.pair({"log.md": "- start\n"})
    for number in range(25):
        laptop.soul.write("log.md", laptop.read("log.md") + f"- {number}\n")
    server.write("log.md", "- from the server\n- start\n")
    house.meet(laptop, server)
    expected = "- from the server\n- start\n" + "".join(f"- {number}\n" for number in range(25))
    assert house.meet(house.add("phone"), server) == laptop.tree() == {"log.md": expected.encode()}
    let_replaced_files_go(house)
    assert all(len(records_of(device, "log.md")) <= 11 for device in house.devices)


def test_an_unscanned_edit_survives_a_checkpoint_over_its_base(house, short_history):
    laptop, server = house.pair({"log.md": "- start\n- wrong\n"})
    for number in range(25):
        laptop.soul.write("log.md", laptop.read("log.md") + f"- {number}\n")
    server.write("log.md", "- start\n")
    house.connect(laptop, server)
    with patch.object(server.core, "work"):  # the records arrive before it looks at its folder
        house.run_for(1)
    house.settle()
    assert laptop.read("log.md") == "- start\n" + "".join(f"- {number}\n" for number in range(25))


SPELLINGS_OF_FACTS = {
    "memory.jsonl": lambda *facts: graph(entity("Wren", *facts)),
    "SEED.md": lambda *facts: "@MEM{\n" + "".join(f"  [aktiv]{fact}\n" for fact in facts) + "}\n",
    "state.json": lambda *facts: json.dumps({"facts": facts}),
}


@pytest.mark.parametrize(("path", "holding"), SPELLINGS_OF_FACTS.items(), ids=SPELLINGS_OF_FACTS)
def test_an_old_folder_that_joins_after_a_checkpoint_brings_back_no_deleted_fact(house, path, holding):
    laptop = house.add("laptop", {path: holding("tea", "wrong")})
    laptop.soul.write(path, holding("tea"))
    house.settle()
    laptop.core.replica.checkpoint(laptop.core.replica.open(path))
    server = house.add("server", {path: holding("tea", "wrong", "figs")})
    assert house.meet(laptop, server) == {path: holding("tea", "figs").encode()}
    assert server.soul.conflicts() == []


def test_a_file_that_keeps_changing_is_folded_once_a_day():
    simulation = Simulation()
    laptop, checkpoints = simulation.add("laptop"), set()
    laptop.soul.configure("retention-days", "1")
    for hour in range(0, 4 * 24, 3):
        laptop.soul.write("log.md", f"{hour}\n")
        simulation.live(3 * 3600)
        applied = laptop.process.core.replica.open("log.md").applied
        checkpoints |= {each.id for each in applied if each.envelope.is_checkpoint}
    assert len(checkpoints) == 3


def test_old_versions_of_a_large_file_leave_the_store_after_thirty_days(house):
    versions = [random.Random(seed).randbytes(100_000) for seed in range(3)]
    laptop, server = house.pair({"photo.bin": versions[0]})
    laptop.soul.write("photo.bin", versions[1])
    laptop.clock_offset_s = 31 * DAY_S
    laptop.soul.write("photo.bin", versions[2])
    house.now_s += DAY_S
    for _ in range(3):
        house.meet(laptop, server)
    let_replaced_files_go(house)
    for device in house.devices:
        assert [record.envelope.is_checkpoint for record in records_of(device, "photo.bin")].count(True) == 1
        assert device.core.database.one("SELECT count(*) FROM parts") == 2
        assert device.tree() == {"photo.bin": versions[2]}


@pytest.mark.parametrize("way", ["keep the other", "save again"])
def test_a_large_version_outlives_a_checkpoint_made_apart_that_lets_go_of_it(way):
    first, second, third, fourth = (b"\xff\xd8\0" + random.Random(n).randbytes(20_000) for n in range(4))
    simulation, laptop, server = simulated.pair({"plan.md": "- dig\n"})
    simulation.partition(laptop)
    simulated.save(simulation, laptop, "photo.jpg", first)
    simulated.save(simulation, server, "photo.jpg", second)
    assert simulated.healed(simulation)["photo.jpg"] == second

    simulation.partition(laptop)
    (conflict,) = server.soul.conflicts()
    server.soul.resolve(conflict.id, None)
    simulated.save(simulation, server, "photo.jpg", third)
    simulated.fold(server, "photo.jpg")
    if way == "keep the other":
        laptop.soul.resolve(conflict.id, 1)
    else:
        simulated.save(simulation, laptop, "photo.jpg", fourth)
    simulated.healed(simulation)
    simulation.run(120)
    for device in (laptop, server):
        assert {first, third} <= simulated.rivals(device)
