"""Conflicts are listed with both versions, and never reach the folder as markers or copies."""

import pytest


@pytest.fixture
def rivals(house, shell):
    laptop, server = house.pair({"mood.md": "# Mood\ncalm\n", "photo.bin": b"\0old"})
    laptop.write_all({"mood.md": "# Mood\nhappy\n", "photo.bin": b"\0from the laptop"})
    house.settle()
    server.write_all({"mood.md": "# Mood\ncurious\n", "photo.bin": b"\0from the server"})
    assert house.meet(laptop, server) == {"mood.md": b"# Mood\nhappy\ncurious\n", "photo.bin": b"\0from the server"}
    laptop.stop()
    return laptop, server, shell("laptop")


def test_both_versions_show_with_their_devices(rivals):
    _, _, shell = rivals
    mood, photo = shell.ask("conflicts")["conflicts"]
    assert [(each["device"], each["text"]) for each in mood["versions"]] == [("laptop", "happy"), ("server", "curious")]
    assert mood["versions"][0]["time"] < mood["versions"][1]["time"]
    assert shell.run("conflicts", photo["id"], "--show", 1) == "\0from the laptop"
    assert f"{mood['id']}  mood.md, line 2\n  1. laptop, " in shell.run("conflicts")
    assert "2 conflicts" in shell.run("status")
    assert "versions 1 to 2" in shell.refusal("conflicts", mood["id"], "--keep", 3)
    assert "No conflict abc" in shell.refusal("conflicts", "abc", "--keep", 1)


@pytest.mark.parametrize("how", ["by choice", "by editing"])
def test_a_resolution_reaches_every_device(house, rivals, how):
    laptop, server, shell = rivals
    expected = {"mood.md": b"# Mood\nhappy\n", "photo.bin": b"\0from the laptop"}
    if how == "by editing":
        laptop.write_all(expected)
        # A program's stale copy of the photo would look the same, so the version that it replaced stays listed.
        (photo,) = shell.ask("conflicts")["conflicts"]
        assert shell.run("conflicts", photo["id"], "--show", 1) == "\0from the server"
        shell.run("conflicts", photo["id"], "--keep", "current")
    else:
        for conflict in shell.ask("conflicts")["conflicts"]:
            shell.run("conflicts", conflict["id"], "--keep", 1)
    assert (laptop.tree(), shell.run("conflicts")) == (expected, "No conflicts.\n")
    laptop.start()
    assert (house.meet(server, laptop), server.soul.conflicts()) == (expected, [])


def test_held_deletions_are_listed_and_restored(house, shell):
    laptop = house.add("laptop", notes := {f"{number}.md": b"x\n" for number in range(12)})
    laptop.stop()
    for path in notes:
        (laptop.folder / path).unlink()
    assert shell("laptop").ask("deletions") == {"held": sorted(notes)}
    assert shell("laptop").run("deletions", "--restore") == "12 files restored.\n"
    assert laptop.tree() == notes
