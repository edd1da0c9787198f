"""Replaced files on a system that cannot tell which files are open."""

from simulations.seeded.forgets import remains
from soulchain.sync.folder.displaced import IDLE_FILES_MAX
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


def test_a_forget_reaches_an_idle_log():
    simulation, laptop, server, _ = idle_log()
    pass_a_day(simulation)
    assert replaced(server)
    laptop.soul.forget("the secret", confirm=True)
    simulation.run(10)
    pass_a_day(simulation)  # for the file that the forget itself has replaced
    simulation.run(10)
    assert not replaced(server) and not any(b"the secret" in data for _, data in remains(server))
    assert laptop.soul.audit()[0].unconfirmed == []
