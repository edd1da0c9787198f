"""A moved file is the same file, and a file that only looks like it is not."""

import os
import shutil

import pytest

from soulchain.sync.folder.moves import looks_like_a_template
from soulchain.sync.replica import retention

OTHER = {"other.md": b"- stays\n"}
ANN = "# Ann\n- keeps bees\n- lives in Oslo\n- takes no sugar\n"
FORM = "# Person\n\n(nothing yet)\n"


def rename(device, old, new):
    (device.folder / new).parent.mkdir(exist_ok=True)
    (device.folder / old).rename(device.folder / new)


def move_between_disks(device, old, new):
    shutil.copy2(device.folder / old, device.folder / new)
    (device.folder / old).unlink()


def copy_then_delete(device, old, new):
    shutil.copyfile(device.folder / old, device.folder / new)
    (device.folder / old).unlink()


def copy_then_delete_later(device, old, new):
    shutil.copyfile(device.folder / old, device.folder / new)
    device.house.settle()
    device.house.run_for(5)
    (device.folder / old).unlink()


WAYS = [rename, move_between_disks, copy_then_delete, copy_then_delete_later]


def pair(house, files):
    laptop, server = house.pair(OTHER | files)
    house.run_for(2)  # so that the disk's clock has moved on
    return laptop, server


def met(house, *devices):
    tree = house.meet(*devices)
    assert all(device.tree() == tree and device.problems() == {} for device in devices)
    return {path: content.decode() for path, content in tree.items() if path not in OTHER}


def sides(device):
    return [(each.path, sorted(rival.text for rival in each.versions)) for each in device.soul.conflicts()]


@pytest.mark.parametrize("move", WAYS)
def test_late_edits_and_removals_follow_a_move(house, move):
    laptop, server = pair(house, {"ann.md": ANN})
    move(laptop, "ann.md", "anne.md")
    server.write("ann.md", ANN.replace("- lives in Oslo\n", "") + "- sails\n")
    assert met(house, laptop, server) == {"anne.md": "# Ann\n- keeps bees\n- takes no sugar\n- sails\n"}
    assert server.core.replica.open("anne.md").moved_from == ("ann.md",)


def test_a_file_that_is_moved_and_then_edited_has_moved(house):
    laptop, server = pair(house, {"ann.md": ANN})
    if laptop.disk.read("ann.md", 0).birth_ns is None:
        pytest.skip("this file system does not tell when a file was made")
    rename(laptop, "ann.md", "anne.md")
    laptop.append("anne.md", "- sails\n")
    server.write("ann.md", ANN.replace("- keeps bees\n", ""))
    assert met(house, laptop, server) == {"anne.md": "# Ann\n- lives in Oslo\n- takes no sugar\n- sails\n"}


def test_a_renamed_template_has_moved(house):
    laptop, server = pair(house, {"ann.md": FORM, "bob.md": FORM})
    rename(laptop, "ann.md", "anne.md")
    server.append("ann.md", "- sails\n")
    assert met(house, laptop, server) == {"anne.md": FORM + "- sails\n", "bob.md": FORM}


@pytest.mark.parametrize("is_deleted_first", [True, False])
@pytest.mark.parametrize(("template", "others"), [(FORM, {}), ("Write down what you know.\n", {"template.md"})])
def test_a_new_file_from_the_same_template_is_no_move(house, template, others, is_deleted_first):
    laptop, server = pair(house, dict.fromkeys(["ann.md", *others], template))
    before = (laptop.folder / "ann.md").stat()
    if is_deleted_first:
        (laptop.folder / "ann.md").unlink()
    laptop.write("carl.md", template)
    if laptop.disk.read("carl.md", 0).birth_ns is not None:
        os.utime(laptop.folder / "carl.md", ns=(before.st_atime_ns, before.st_mtime_ns))  # as "cp -p" would
    (laptop.folder / "ann.md").unlink(missing_ok=True)
    server.append("ann.md", "- allergic to nuts\n")
    tree = met(house, laptop, server)
    assert (tree["ann.md"], tree["carl.md"]) == (template + "- allergic to nuts\n", template)


@pytest.mark.parametrize(
    "content",
    [
        FORM,
        "",
        "# Today\n\n## Done\n\n## Learned\n",
        "# Identity\n\nFill this in.\n\n- **Name:**\n- **Manner:** _(describe it)_\n",
        "---\ntitle: {{title}}\n---\nNotes go here.\n",
        '{\n  "name": "",\n  "tags": []\n}\n',
        "# Tasks\n- [ ]\n",
    ],
)
def test_what_waits_to_be_filled_in_is_a_template(content):
    assert looks_like_a_template(content.encode())


@pytest.mark.parametrize("content", [ANN, "Bring:\n- tea\n", '{"name": "Ann", "tags": ["bees"]}', "# A\n## B\ntext\n"])
def test_what_is_filled_in_is_no_template(content):
    assert not looks_like_a_template(content.encode())


@pytest.mark.parametrize("move", WAYS)
@pytest.mark.parametrize(
    ("path", "form"), [("state.json", '{"plan": "%s"}'), ("plan.md", "# Plan\n%s\n"), ("plan.bin", "\0%s")]
)
def test_a_move_keeps_the_conflicts(house, move, path, form):
    laptop, server = pair(house, {path: form % "none"})
    laptop.write(path, form % "left")
    server.write(path, form % "right")
    shown = met(house, laptop, server)[path]
    (before,) = laptop.soul.conflicts()
    move(laptop, path, "old-" + path)
    assert met(house, laptop, server) == {"old-" + path: shown}
    (after,) = server.soul.conflicts()
    assert (after.path, after.versions) == ("old-" + path, before.versions)


def test_a_move_to_another_kind_keeps_the_hidden_side(house):
    laptop, server = pair(house, {"state.json": '{"plan": "none"}'})
    laptop.write("state.json", '{"plan": "left"}')
    server.write("state.json", '{"plan": "right"}')
    shown = met(house, laptop, server)["state.json"]
    rename(laptop, "state.json", "state.txt")
    assert met(house, laptop, server) == {"state.txt": shown}
    assert sides(server) == [("state.txt", ['{"plan": "left"}', '{"plan": "right"}'])]


@pytest.mark.parametrize(("suffix", "form"), [("json", '{"plan": "%s"}'), ("bin", "\0%s")])
def test_a_late_edit_that_clashes_is_a_conflict_of_the_moved_file(house, suffix, form):
    laptop, server = pair(house, {f"a.{suffix}": form % "none"})
    laptop.write(f"a.{suffix}", form % "left")
    house.settle()
    rename(laptop, f"a.{suffix}", f"b.{suffix}")
    server.write(f"a.{suffix}", form % "right")
    assert list(met(house, laptop, server)) == [f"b.{suffix}"]
    assert [(each.path, len(each.versions)) for each in server.soul.conflicts()] == [(f"b.{suffix}", 2)]


def test_a_late_binary_version_replaces_the_moved_one(house):
    laptop, server = pair(house, {"a.bin": "\0old" * 50_000})
    rename(laptop, "a.bin", "b.bin")
    server.write("a.bin", "\0new" * 50_000)
    assert met(house, laptop, server) == {"b.bin": "\0new" * 50_000}
    assert server.soul.conflicts() == []


@pytest.mark.parametrize(("old", "new"), [("a.md", "b.md"), ("a.md", "b.json"), ("a.bin", "b.bin")])
def test_a_file_that_is_deleted_while_it_is_moved_is_gone(house, old, new):
    laptop, server = pair(house, {old: "\0" + ANN if old == "a.bin" else ANN})
    rename(laptop, old, new)
    (server.folder / old).unlink()
    assert met(house, laptop, server) == {}
    records = laptop.record_count
    laptop.stop()
    laptop.start()
    assert (met(house, laptop, server), laptop.record_count) == ({}, records)


def test_an_edit_of_the_moved_file_beats_a_late_deletion(house):
    laptop, server = pair(house, {"a.md": ANN})
    rename(laptop, "a.md", "b.md")
    house.settle()
    laptop.append("b.md", "- sails\n")
    (server.folder / "a.md").unlink()
    assert met(house, laptop, server) == {"b.md": ANN + "- sails\n"}


@pytest.mark.parametrize("there", ["b.md", "c.md"])
def test_two_moves_of_one_file_lose_nothing_and_both_take_a_late_removal(house, there):
    laptop, server = pair(house, {"a.md": ANN})
    desktop = house.add("desktop")
    house.meet(laptop, desktop)
    rename(laptop, "a.md", "b.md")
    rename(server, "a.md", there)
    desktop.write("a.md", rest := ANN.replace("- keeps bees\n", ""))
    assert met(house, laptop, server, desktop) == {"b.md": rest, there: rest}


def test_the_same_move_that_is_not_seen_as_one_deletes_nothing(house):
    laptop, server = pair(house, {"a.md": FORM})
    rename(laptop, "a.md", "b.md")
    house.settle()
    server.stop()
    copy_then_delete(server, "a.md", "b.md")
    server.start()
    house.connect(laptop, server)
    assert met(house, laptop, server) == {"b.md": FORM}


def test_a_late_change_follows_the_file_and_not_its_successor(house):
    laptop, server = pair(house, {"today.md": "# Day\n- rain\n- wrong\n"})
    rename(laptop, "today.md", "monday.md")
    house.settle()
    laptop.write("today.md", "# Day\n- sun\n")
    server.write("today.md", "# Day\n- rain\n- late\n")
    assert met(house, laptop, server) == {"monday.md": "# Day\n- rain\n- late\n", "today.md": "# Day\n- sun\n"}


def test_a_late_change_follows_a_file_that_is_moved_back(house):
    laptop, server = pair(house, {"a.json": '{"wrong": 1, "right": 2}'})
    rename(laptop, "a.json", "b.json")
    house.settle()
    rename(laptop, "b.json", "a.json")
    server.write("a.json", '{"right": 2, "late": 3}')
    assert met(house, laptop, server) == {"a.json": '{"right": 2, "late": 3}'}


def test_a_late_change_follows_even_if_the_past_before_the_move_was_folded(house):
    laptop, server = pair(house, {"a.md": "# Ann\n"})
    laptop.write("a.md", ANN)
    house.meet(laptop, server)
    rename(laptop, "a.md", "b.md")
    retention.fold(server.core.replica, server.core.replica.open("a.md"), 2)
    server.write("a.md", rest := ANN.replace("- keeps bees\n", ""))
    assert met(house, laptop, server) == {"b.md": rest}


def test_a_backup_that_an_editor_makes_by_renaming_is_no_move(house):
    laptop, server = pair(house, {"a.md": ANN})
    rename(laptop, "a.md", "a-old.md")
    laptop.scan()
    house.run_for(0.3)
    laptop.write("a.md", "- first\n" + ANN)
    server.append("a.md", "- late\n")
    assert met(house, laptop, server) == {"a.md": "- first\n" + ANN + "- late\n", "a-old.md": ANN}


def test_a_checkpoint_repeats_where_the_file_came_from_unless_told_not_to(house):
    laptop, _ = pair(house, {"a.md": ANN})
    rename(laptop, "a.md", "b.md")
    house.settle()
    replica = laptop.core.replica
    replica.checkpoint(replica.open("b.md"))
    assert [change.body.moved_from for change in replica.open("b.md").applied] == [("a.md",)]
    replica.checkpoint(replica.open("b.md"), omits={"a.md"})
    assert replica.open("b.md").moved_from == ()


@pytest.mark.parametrize("is_folded", [False, True])
@pytest.mark.parametrize(
    ("path", "old", "new"),
    [("story.md", "# Story\nOld.\n", "# Story\nNew.\n"), ("state.json", '{"a": 1, "old": 1}', '{"a": 2, "new": 1}')],
)
def test_a_new_file_does_not_revive_a_deleted_one_that_its_author_never_saw(house, path, old, new, is_folded):
    laptop, server = pair(house, {})
    server.write(path, new)
    house.settle()
    laptop.write(path, old)
    house.settle()
    (laptop.folder / path).unlink()
    house.settle()
    if is_folded:
        retention.fold(laptop.core.replica, laptop.core.replica.open(path), 2)
    assert met(house, laptop, server) == {path: new}
    assert laptop.soul.conflicts() == []
