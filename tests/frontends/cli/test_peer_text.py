"""What a peer writes reaches a terminal without control characters."""

import re
import subprocess

from simulations.processes import wait_until
from soulchain import Soul
from soulchain.sync.replica.roster import ROSTER
from soulchain_crdt import File

NASTY = "\x1b]0;title\x07\x1b[2J\x9b31m\r\x08\u202e"
CONTROL = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202e]")


def test_names_paths_and_conflicts_are_shown_escaped(house, process):
    path = f"path{NASTY}\nforged.md"
    laptop, rogue = house.pair({path: "- mood: calm\n"})
    laptop.soul.write(path, "- mood: glad\n")
    rogue.soul.write(path, f"- mood: text{NASTY}\n")
    # These go below the checks that an honest device makes of its own input.
    replica, invented = rogue.core.replica, "00" * 32
    rogue.core.roster.set_own_name(f"name{NASTY}\nforged")
    replica.put(ROSTER, {f"{invented}.name": "ghost", f"{invented}.addresses": "address\x1b[2J"})
    replica.save(replica.open(f"../outside{NASTY}"), File(b"out\n"))
    laptop.stop()
    rogue.stop()

    laptop, rogue = process(laptop.name), process(rogue.name)
    laptop.start()
    rogue.start(laptop)
    wait_until(lambda: all(word in laptop.log.read_text() for word in ("Conflict", "outside")), "the feed has told")

    with Soul.open(home=laptop.home) as soul:
        assert any(NASTY in device.name for device in soul.devices())
    shown = {command: raw_output(laptop, command) for command in ("status", "devices", "conflicts")}
    shown["json"] = raw_output(laptop, "status", "--json")
    laptop.stop()
    shown["feed"] = laptop.log.read_bytes().decode()
    expected = {
        "status": ["name", "outside"],
        "devices": ["name", "address"],
        "conflicts": ["name", "path", "text"],
        "json": ["name", "path", "text", "outside", "address"],
        "feed": ["name", "path", "outside"],
    }
    for where, output in shown.items():
        assert not CONTROL.search(output) and "\nforged" not in output, where
        assert all(f"{word}\\" in output for word in expected[where]), output


def raw_output(device, *arguments):
    """Read as bytes, since text mode would turn a carriage return into a line break."""
    return subprocess.check_output(device.command(*arguments), env=device.environment).decode()
