"""Replaced files on a system that cannot tell which files are open."""

import os

import pytest

from simulations.seeded.forgets import remains
from soulchain.sync.folder import displaced
from soulchain.sync.folder.displaced import IDLE_FILES_MAX, RESTING_PER_LOOK
from soulchain.sync.folder.inbound import Inbound
from soulchain.sync.folder.journal import Journal
from soulchain.system import files
from tests.sync.simulated import healed, pair, save

DAY_S = 24 * 3600


def idle_log():
    """The server's log is open, and the laptop's line has replaced it."""
    simulation, laptop, server = pair({"log.md": "- the secret\n"}, tells_writers=False)
    log = server.folder.open("log.md")
    log.append(b"- early\n")
    simulation.run(2)
    save(simulation, laptop, "log.md", "- remote\n- the secret\n- early\n")
    return simulation, laptop, server, log


def pass_a_day(simulation):
    simulation.skip(DAY_S)
    simulation.run(2)


def replaced(device):
    return [name for name in device.folder.volume.inodes if name.endswith(".old")]


def test_a_log_that_is_open_and_idle_for_a_day_loses_no_line():
    simulation, _, server, log = idle_log()
    pass_a_day(simulation)
    server.stop()
    server.start()
    simulation.run(2)
    log.append(b"- late\n")
    assert healed(simulation)["log.md"] == b"- remote\n- the secret\n- early\n- late\n"


def test_a_busy_file_neither_piles_up_nor_crowds_out_an_idle_log():
    simulation, laptop, server, log = idle_log()
    for number in range(IDLE_FILES_MAX + 2):
        for device in (server, laptop):
            device.folder.append("busy.md", f"- {device.name} {number}\n")
            simulation.run(0.5)
    pass_a_day(simulation)
    assert len(replaced(server)) == IDLE_FILES_MAX
    log.append(b"- late\n")
    assert healed(simulation)["log.md"].endswith(b"- late\n")


def forget(simulation, device, *phrase, **subject):
    pass_a_day(simulation)
    device.soul.forget(*phrase, **subject, confirm=True)
    simulation.run(10)
    pass_a_day(simulation)  # for the file that the forget itself has replaced
    simulation.run(10)


@pytest.mark.parametrize("crash_at", [None, "empty"])
def test_a_forget_reaches_an_idle_log_and_loses_none_of_its_later_lines(crash_at):
    simulation, laptop, server, log = idle_log()
    if crash_at:
        server.interrupt(server.crash, among=[crash_at])
    forget(simulation, laptop, "the secret")
    if crash_at:
        assert not server.is_running
        server.start()
        simulation.run(10)
        pass_a_day(simulation)
        simulation.run(10)
    assert not any(b"the secret" in inode.content for inode in server.folder.volume.inodes.values())
    assert not any(b"the secret" in data for _, data in remains(server))
    assert laptop.soul.audit()[0].unconfirmed == []
    for line in (b"- late\n", b"- later\n"):
        log.append(line)
        simulation.run(5)
        pass_a_day(simulation)
    assert healed(simulation)["log.md"] == b"- remote\n- early\n- late\n- later\n"


def test_an_idle_log_goes_when_its_name_is_forgotten():
    simulation, laptop, server, _ = idle_log()
    forget(simulation, laptop, path="log.md")
    assert not replaced(server) and laptop.soul.audit()[0].unconfirmed == []


def test_a_replaced_file_does_not_keep_forgotten_records_for_a_name_that_the_disk_refuses():
    simulation, laptop, server = pair({"notes.md": "- one\n"}, tells_writers=False, ignores_case=True)
    laptop.folder.move("notes.md", "Notes.md")
    simulation.run(5)
    save(simulation, laptop, "notes.md", "- two\n- the secret\n")
    laptop.soul.forget("the secret", confirm=True)
    simulation.run(10)
    assert replaced(server) and not any(b"the secret" in data for _, data in remains(server))


@pytest.mark.parametrize("deleted", ["the other link", "the replaced file"])
def test_an_idle_log_with_a_hard_link_loses_no_line_and_holds_up_the_forget(house, tmp_path, monkeypatch, deleted):
    monkeypatch.setattr(files, "is_open_for_writing", lambda descriptor: None)
    monkeypatch.setattr(displaced, "KEPT_IF_UNSURE_S", 0)  # a real disk has the real time
    laptop, server = house.pair({"log.md": "- the secret\n- old\n"})
    os.link(server.folder / "log.md", backup := tmp_path / "backup.md")
    with (server.folder / "log.md").open("ab", buffering=0) as log:
        log.write(b"- early\n")
        house.meet(laptop, server)
        laptop.soul.forget("the secret", confirm=True)
        house.connect(laptop, server)
        house.run_for(10)
        log.write(b"- late\n")
        house.run_for(10)
    assert laptop.read("log.md") == "- old\n- early\n- late\n" and b"the secret" in backup.read_bytes()
    (kept,) = (server.folder / ".soulchain/work").iterdir()
    assert kept.name in server.problems()["log.md"] and laptop.soul.audit()[0].unconfirmed == ["server"]
    (backup if deleted == "the other link" else kept).unlink()
    house.run_for(10)
    assert not server.problems() and laptop.soul.audit()[0].unconfirmed == []
    assert not kept.exists() or kept.read_bytes() == b""


def test_a_forget_is_confirmed_within_a_minute_and_an_open_log_goes_on():
    simulation, laptop, server, log = idle_log()
    laptop.soul.forget("the secret", confirm=True)
    simulation.run(60)
    assert laptop.soul.audit()[0].unconfirmed == []
    assert not any(b"the secret" in inode.content for inode in server.folder.volume.inodes.values())
    log.append(b"- late\n")
    assert healed(simulation)["log.md"] == b"- remote\n- early\n- late\n"


def test_a_line_that_comes_as_a_log_is_about_to_be_emptied_is_kept(monkeypatch):
    def empty_after_a_line(journal, entry):
        if lines and b"- remote" not in server.folder.volume.inodes[entry.name].content:
            log.append(lines.pop())
        return empty(journal, entry)

    simulation, laptop, server, log = idle_log()
    empty, lines = Journal.empty, [b"- just now\n"]
    monkeypatch.setattr(Journal, "empty", empty_after_a_line)
    laptop.soul.forget("the secret", confirm=True)
    simulation.run(90)
    assert healed(simulation)["log.md"] == b"- remote\n- early\n- just now\n"
    assert laptop.soul.audit()[0].unconfirmed == []


def test_many_replaced_files_cost_few_looks_and_a_late_line_in_any_is_kept(monkeypatch):
    names = [f"{number}.md" for number in range(200)]
    simulation, laptop, server = pair(dict.fromkeys(names, "- one\n"), tells_writers=False)
    log = server.folder.open("100.md")
    for name in names:
        laptop.folder.write(name, "- zero\n- one\n")
    simulation.run(30)
    looks, look = [], Inbound.look
    monkeypatch.setattr(Inbound, "look", lambda inbound, name: looks.append(name) or look(inbound, name))
    simulation.run(2)
    assert len(replaced(server)) == len(names) and 0 < len(looks) <= 5 * RESTING_PER_LOOK
    log.append(b"- late\n")
    simulation.run(10)
    assert laptop.folder.read("100.md") == "- zero\n- one\n- late\n"
