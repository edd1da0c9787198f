"""Real disks that are full, read-only or blind to case. Mounting them needs root."""

import os
import random
import shutil
import subprocess
from contextlib import ExitStack

import pytest

from simulations.processes import wait_until

pytestmark = pytest.mark.slow


@pytest.fixture
def mount(tmp_path):
    with ExitStack() as mounted:

        def mount_one(options, kind="tmpfs", source="tmpfs"):
            (point := tmp_path / "disk").mkdir()
            if subprocess.run(["mount", "-t", kind, "-o", options, source, point], capture_output=True).returncode:
                pytest.skip(f"cannot mount {kind} here")
            mounted.callback(subprocess.run, ["umount", "--lazy", point], check=True)
            return point

        yield mount_one


def remount(point, options):
    subprocess.run(["mount", "-o", f"remount,{options}", point], check=True)


def test_a_full_disk_publishes_no_partial_file_and_resumes(house, mount):
    laptop, server = (
        house.add("laptop", {"log.bin": b"\0old"}),
        house.add("server", folder=(disk := mount("size=256k"))),
    )
    house.meet(laptop, server)
    laptop.write_all({"log.bin": (large := random.Random(1).randbytes(400_000)), "small.md": "fits\n"})
    assert house.meet(laptop, server)["log.bin"] == large
    assert server.tree() == {"log.bin": b"\0old", "small.md": b"fits\n"}
    assert "Free some space" in server.problems()["log.bin"]
    remount(disk, "size=2m")
    house.run_for(1)
    assert (server.tree(), server.problems()) == (laptop.tree(), {})


def test_a_read_only_disk_is_reported_and_resumes(house, mount):
    laptop = house.add("laptop", {"a.md": "a\n", "b.md": "b\n"})
    server = house.add("server", folder=(disk := mount("size=1m")))
    house.meet(laptop, server)
    remount(disk, "ro")
    laptop.append("a.md", "more\n")
    (laptop.folder / "b.md").unlink()
    assert house.meet(laptop, server) == {"a.md": b"a\nmore\n"}
    assert all("Make the folder's disk writable" in server.problems()[path] for path in ("a.md", "b.md"))
    remount(disk, "rw")
    house.run_for(1)
    assert (server.tree(), server.problems()) == (laptop.tree(), {})


@pytest.fixture
def caseless(house, mount):
    """exFAT also lacks modes, links, fine times and an atomic exchange."""
    if not shutil.which("mkfs.exfat"):
        pytest.skip("a disk that ignores case needs exfatprogs and exfat-fuse")
    (image := house.root / "exfat.img").write_bytes(bytes(8 << 20))
    subprocess.run(["mkfs.exfat", image], check=True, capture_output=True)
    folder = mount("loop", "exfat-fuse", image)
    laptop, mac = house.add("laptop", {"Plan.md": "- dig\n", "Notes/a.md": "a\n"}), house.add("mac", folder=folder)
    house.meet(laptop, mac)
    return laptop, mac


@pytest.mark.parametrize("renamer", [0, 1], ids=["on the other device", "on this one"])
def test_a_rename_of_case_alone_leaves_one_file(house, caseless, renamer):
    folder = caseless[renamer].folder
    for old, new in (("Plan.md", "plan.md"), ("Notes", "notes")):
        (folder / old).rename(folder / "between")
        (folder / "between").rename(folder / new)
    expected = {"plan.md": b"- dig\n", "notes/a.md": b"a\n"}
    # The kernel remembers a FUSE disk's old names for a second of real time, and until then the write is retried.
    wait_until(lambda: house.meet(*caseless) == caseless[1].tree() == expected, "both have the new names alone")


def test_twins_by_case_are_both_kept_and_reported(house, caseless):
    laptop, mac = caseless
    laptop.write_all({"plan.md": "- another plan\n", "notes/b.md": "b\n"})
    house.meet(laptop, mac)
    assert len(house.meet(laptop, mac)) == 4
    assert mac.tree() == {"Plan.md": b"- dig\n", "Notes/a.md": b"a\n"}
    assert all("differs only by case" in mac.problems()[path] for path in ("plan.md", "notes/b.md"))


def test_a_disk_without_modes_or_some_names_changes_neither(house, caseless):
    laptop, mac = caseless
    laptop.write("why?.md", "because\n")
    mac.append("Plan.md", "- sow\n")
    house.meet(laptop, mac)
    assert house.meet(laptop, mac) == {"Plan.md": b"- dig\n- sow\n", "Notes/a.md": b"a\n", "why?.md": b"because\n"}
    assert not (laptop.folder / "Plan.md").stat().st_mode & 0o100
    assert "cannot hold the name" in mac.problems()["why?.md"]


def test_a_rename_of_case_shows_where_the_folder_keeps_its_time(house, caseless):
    """As it does within one tick of the disk's clock, and always on some FAT drivers."""
    laptop, mac = caseless
    os.utime(mac.folder / "Notes", (86400, 86400 * 365 * 30))
    assert mac.disk.stat("Notes/a.md")
    (mac.folder / "Notes/a.md").rename(mac.folder / "Notes/between")
    (mac.folder / "Notes/between").rename(mac.folder / "Notes/A.md")
    os.utime(mac.folder / "Notes", (86400, 86400 * 365 * 30))
    assert house.meet(laptop, mac) == {"Plan.md": b"- dig\n", "Notes/A.md": b"a\n"}
