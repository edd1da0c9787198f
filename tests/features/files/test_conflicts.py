"""Conflicts are listed with both versions, and never reach the folder as markers or copies."""

import pytest

from soulchain import UserError
from soulchain.features.files.api import ReopenConflict, ResolveConflict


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


@pytest.mark.parametrize("number", [1, 2, None])
def test_each_kind_of_choice_can_be_undone_and_made_anew(house, number):
    def files(word):
        return {
            "mood.md": f"# Mood\n{word}\n\nEnd\n",
            "state.json": f'{{"mood": "{word}"}}\n',
            "photo.bin": b"\0" + word.encode() * 50_000,
            "draft.json": '{"a": 1}\n' if word == "calm" else '{"a": 2}\n' if word == "happy" else "{torn",
        }

    def listed(device):
        return [(it.path, [(each.device, each.text) for each in it.versions]) for it in device.soul.conflicts()]

    laptop, server = house.pair(files("calm"))
    for device, word in ((laptop, "happy"), (server, "curious")):
        device.write_all(files(word))
        house.settle()
    tree, conflicts = house.meet(laptop, server), listed(laptop)
    assert {path for path, _ in conflicts} == files("").keys()
    for place, conflict in enumerate(conflicts):
        outcomes = []
        for _ in range(2):
            resolution = laptop.soul._ask(ResolveConflict(laptop.soul.conflicts()[place].id, number))
            outcomes.append(house.meet(laptop, server))
            assert conflict not in listed(server)
            laptop.soul._ask(ReopenConflict(resolution))
            assert (house.meet(laptop, server), listed(laptop), listed(server)) == (tree, conflicts, conflicts)
        assert outcomes[0] == outcomes[1]


def test_an_undo_keeps_what_was_written_after_the_choice(house, rivals):
    laptop, server, _ = rivals
    laptop.start()
    resolution = laptop.soul._ask(ResolveConflict(laptop.soul.conflicts()[0].id, 1))
    laptop.soul.write("mood.md", "Monday\n\n# Mood\nhappy\n")
    laptop.soul._ask(ReopenConflict(resolution))
    assert house.meet(laptop, server)["mood.md"] == b"Monday\n\n# Mood\nhappy\ncurious\n"


def test_an_undo_brings_back_nothing_that_was_forgotten(house, rivals):
    laptop, *_ = rivals
    laptop.start()
    resolution = laptop.soul._ask(ResolveConflict(laptop.soul.conflicts()[0].id, 1))
    laptop.soul.forget("curious", confirm=True)
    with pytest.raises(UserError, match="no longer be undone"):
        laptop.soul._ask(ReopenConflict(resolution))


def test_held_deletions_are_listed_and_restored(house, shell):
    laptop = house.add("laptop", notes := {f"{number}.md": b"x\n" for number in range(12)})
    laptop.stop()
    for path in notes:
        (laptop.folder / path).unlink()
    assert shell("laptop").ask("deletions") == {"held": sorted(notes)}
    assert shell("laptop").run("deletions", "--restore") == "12 files restored.\n"
    assert laptop.tree() == notes
