"""`soulchain.testing`, used as its manual page says."""

from pathlib import Path

import pytest

from soulchain import UserError
from soulchain.testing import NotSettledError, Simulation


@pytest.fixture
def simulation():
    simulation = Simulation()
    simulation.add("laptop", {"plan.md": "- dig\n"})
    simulation.add("server")
    simulation.settle()
    return simulation


def test_edits_made_apart_merge(simulation):
    laptop, server = simulation.devices
    simulation.partition(laptop)
    laptop.folder.write("plan.md", "- buy seeds\n- dig\n")
    server.folder.append("plan.md", "- sow\n")
    simulation.settle()
    assert server.folder.read("plan.md") == "- dig\n- sow\n"
    simulation.heal()
    simulation.settle()
    assert laptop.folder.files() == server.folder.files() == {"plan.md": b"- buy seeds\n- dig\n- sow\n"}


def test_a_headless_device_carries_changes_and_serves_the_api():
    simulation = Simulation()
    hub = simulation.add("hub", is_headless=True)
    left, right = simulation.add("left", peers=[hub]), simulation.add("right", peers=[hub])
    left.soul.write("tea.md", "green\n")
    simulation.settle()
    assert right.folder.read("tea.md") == "green\n"
    assert hub.soul.read("tea.md") == b"green\n"
    assert hub.folder.files() == {}
    assert [device.name for device in right.soul.devices() if device.is_connected] == ["hub"]


def test_a_device_that_joins_with_files_merges_them(simulation):
    simulation.add("phone", {"plan.md": "- dig\n- water\n"})
    simulation.settle()
    assert {device.folder.read("plan.md") for device in simulation.devices} == {"- dig\n- water\n"}


@pytest.mark.parametrize("steps", range(30))
@pytest.mark.slow
def test_a_power_loss_at_any_step_of_receiving_loses_nothing(simulation, steps):
    laptop, server = simulation.devices
    simulation.run(1)
    laptop.folder.append("plan.md", "- sow\n")
    server.interrupt(server.lose_power, after=steps)
    simulation.run(5)
    assert not server.is_running
    server.start()
    simulation.settle()
    assert laptop.folder.read("plan.md") == server.folder.read("plan.md") == "- dig\n- sow\n"


@pytest.mark.parametrize("seed", range(4))
def test_a_save_that_was_sent_outlives_a_power_loss_though_its_program_did_not_flush_it(seed):
    simulation = Simulation(seed)
    laptop, server = simulation.add("laptop", {"plan.md": "- dig\n"}), simulation.add("server")
    simulation.settle()
    for path in ("plan.md", "new.md"):
        laptop.folder.write(path, "- sow\n- dig\n", is_flushed=False)
    simulation.settle()
    laptop.lose_power()
    laptop.start()
    simulation.settle()
    assert server.folder.files() == {"plan.md": b"- sow\n- dig\n", "new.md": b"- sow\n- dig\n"}


def test_a_write_that_a_crash_cuts_short_raises_and_is_rolled_back(simulation):
    laptop, _ = simulation.devices
    laptop.interrupt(laptop.crash, among={"commit"})
    with pytest.raises(UserError, match="stopped before it answered"):
        laptop.soul.write("new.md", "lost\n")
    with pytest.raises(UserError, match="not running"):
        laptop.soul.files()
    laptop.start()
    assert laptop.soul.files() == ["plan.md"]


def test_a_restored_device_and_a_clone_catch_up(simulation):
    laptop, server = simulation.devices
    backup = laptop.backup()
    laptop.folder.append("plan.md", "- sow\n")
    simulation.settle()
    laptop.restore(backup)
    assert laptop.folder.read("plan.md") == "- dig\n"
    twin = simulation.clone(laptop, "twin")
    twin.folder.write("twin.md", "hello\n")
    simulation.settle()
    assert laptop.folder.files() == server.folder.files() == {"plan.md": b"- dig\n- sow\n", "twin.md": b"hello\n"}
    assert twin.soul.status().peer_id == laptop.soul.status().peer_id


def test_a_log_that_is_held_open_outlives_its_replacement(simulation):
    laptop, server = simulation.devices
    with laptop.folder.open("plan.md") as log:
        server.folder.write("plan.md", "- buy seeds\n- dig\n")
        simulation.run(10)
        log.append("- sow\n")
        assert log.read_bytes() == b"- dig\n- sow\n"
        simulation.run(1)
    simulation.settle()
    assert server.folder.read("plan.md") == "- buy seeds\n- dig\n- sow\n"


def test_a_silent_cut_is_noticed_by_the_timeout(simulation):
    laptop, _ = simulation.devices
    simulation.partition(laptop, is_silent=True)
    simulation.run(20)
    assert laptop.soul.devices()[1].is_connected
    simulation.run(10)
    assert not laptop.soul.devices()[1].is_connected


def test_settling_gives_up_on_a_device_that_cannot_catch_up(simulation, monkeypatch):
    monkeypatch.setattr("soulchain.testing.simulation.SETTLE_PATIENCE_S", 10)
    laptop, server = simulation.devices
    server.store.is_full = True
    laptop.folder.write("photo.jpg", bytes(range(256)) * 40 + str(list(range(9000))).encode())
    with pytest.raises(NotSettledError, match="laptop-server"):
        simulation.settle()
    server.store.is_full = False
    simulation.settle()
    assert server.folder.files() == laptop.folder.files()


def test_the_example_in_the_manual_runs():
    page = (Path(__file__).parents[2] / "docs/internals/simulator.md").read_text()
    exec(page.split("```python\n")[1].split("```")[0], {})


def test_skipped_hours_cost_few_steps_and_syncing_goes_on():
    simulation = Simulation()
    laptop, server = simulation.add("laptop", {"plan.md": "- dig\n"}), simulation.add("server")
    simulation.settle()
    began_s, steps = simulation.now_s, simulation.timeline.steps
    simulation.skip(10 * 3600)
    laptop.folder.append("plan.md", "- sow\n")
    simulation.settle()
    assert server.folder.read("plan.md") == "- dig\n- sow\n"
    assert simulation.now_s - began_s >= 10 * 3600
    assert simulation.timeline.steps - steps < 100
