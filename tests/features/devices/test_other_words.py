"""What each side of a rotation says of the other. Only a real transport proves who is calling."""

import pytest

from simulations.processes import wait_until
from tests.shell import Shell

LOOPBACK = ("--listen", "/ip4/127.0.0.1/tcp/0")


def said(device, kind):
    return " ".join(each["message"] for each in Shell(device.home).ask("status")[kind])


@pytest.fixture
def rotated(house, process):
    """A desktop that has rotated, and a laptop and a keeper that have missed that."""
    desktop, laptop = house.add("desktop", {"plan.md": "- dig\n"}), house.add("laptop")
    house.meet(desktop, laptop, house.add_keeper(desktop.soul.keeper_credential()))
    for device in house.devices:
        device.stop()
    desktop = process("desktop")
    desktop.words = Shell(desktop.home).ask("rotate", "--yes")["token"]
    return desktop, process("laptop"), process("keeper")


def test_a_device_that_calls_with_the_old_words_says_so_until_it_has_joined(rotated):
    desktop, laptop, _ = rotated
    desktop.start()
    failed = laptop.attempt("sync", *LOOPBACK, "--peer", desktop.address)
    assert failed.returncode == 1 and "missed a rotation" in failed.stderr
    assert '"desktop" no longer accepts' in said(laptop, "problems")
    assert '"laptop" has yet to take the new words' in said(desktop, "notices")
    assert said(desktop, "problems") == ""
    laptop.join(desktop.words)
    laptop.run("sync", *LOOPBACK, "--peer", desktop.address)
    assert (said(laptop, "problems"), said(desktop, "notices")) == ("", "")


def test_a_device_and_a_keeper_that_are_called_with_the_new_words_say_so(rotated):
    desktop, laptop, keeper = rotated
    laptop.start()
    keeper.start()
    desktop.start(laptop, keeper)
    wait_until(lambda: "missed a rotation" in said(laptop, "problems"), "the laptop knows")
    wait_until(lambda: "new credential" in said(keeper, "problems"), "the keeper knows")


def test_a_stranger_is_taken_for_no_rotation(process):
    laptop, stranger = process("laptop"), process("stranger")
    laptop.init()
    stranger.init()
    laptop.start()
    stranger.start(laptop)
    wait_until(lambda: "Refused" in laptop.log.read_text(), "the stranger has called")
    assert said(laptop, "problems") + said(laptop, "notices") == ""
