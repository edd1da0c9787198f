"""A file is deleted or moved, and then its path has a file again."""

import pytest

from tests.sync.simulated import fold, healed, notices, pair, save


def test_a_save_to_a_file_made_anew_is_not_taken_for_one_from_the_old_file():
    simulation, laptop, server = pair({"plan.md": "- dig\n", "other.md": "- rest\n"})
    laptop.folder.append("plan.md", "- sow\n")
    simulation.run(1)
    server.folder.delete("plan.md")
    simulation.run(2)
    server.folder.write("plan.md", "- weed\n- hoe\n")
    simulation.run(1)
    server.folder.write("plan.md", "- weed\n- water\n")
    assert healed(simulation)["plan.md"] == b"- weed\n- water\n"


@pytest.mark.parametrize("to", ["album/plan.md", "trip/plan.md"])
def test_a_move_within_one_tick_of_the_clock_is_known_whichever_name_sorts_first(to):
    simulation, laptop, server = pair({"plan.md": "- dig\n"})
    simulation.partition(server)
    laptop.folder.move("plan.md", to)
    server.folder.append("plan.md", "- sow\n")
    simulation.run(3)
    assert healed(simulation) == {to: b"- dig\n- sow\n"}


def test_a_new_file_does_not_follow_a_move_that_a_checkpoint_has_folded():
    simulation, laptop, server = pair({"plan.md": "- dig\n"})
    laptop.folder.move("plan.md", "trip/plan.md")
    healed(simulation)
    simulation.partition(server)
    fold(server, "plan.md")
    server.folder.write("plan.md", "- sow\n")
    simulation.run(1)
    assert healed(simulation) == {"trip/plan.md": b"- dig\n", "plan.md": b"- sow\n"}


def test_a_deletion_just_after_a_peers_change_can_be_undone():
    simulation, laptop, server = pair({"notes.md": "- one\n", "other.md": "- stays\n"})
    save(simulation, laptop, "notes.md", "- one\n- two\n")
    server.folder.delete("notes.md")
    simulation.run(2)
    assert "notes.md" not in healed(simulation)
    (notice,) = notices(server)
    server.soul.undo(notice.split()[-1])
    assert healed(simulation)["notes.md"] == b"- one\n- two\n"


def test_a_stale_save_does_not_revive_a_line_after_its_file_was_deleted_and_came_back():
    simulation, laptop, server = pair({"notes.md": "- one\n- two\n", "other.md": "- stays\n"})
    save(simulation, server, "notes.md", "- one\n")
    simulation.partition(laptop)
    laptop.folder.delete("notes.md")
    save(simulation, server, "notes.md", "- one\n- three\n")
    healed(simulation)
    save(simulation, laptop, "notes.md", "- zero\n- one\n- two\n")
    assert healed(simulation)["notes.md"] == b"- zero\n- one\n- three\n"


def test_a_rewrite_of_a_new_file_takes_nothing_from_the_one_that_was_moved_away():
    simulation, laptop, server = pair({"notes.md": "- one\n", "other.md": "- stays\n"})
    save(simulation, server, "notes.md", "- one\n- two\n")
    simulation.partition(server)
    laptop.folder.move("notes.md", "old.md")
    simulation.run(2)
    save(simulation, laptop, "notes.md", "- heron\n")
    healed(simulation)
    save(simulation, server, "notes.md", "- otter\n")
    assert healed(simulation)["old.md"] == b"- one\n- two\n"


def test_two_new_files_in_the_place_of_a_deleted_one_keep_their_items_apart():
    simulation, laptop, server = pair({"people.md": "- Ann is old\n", "other.md": "- stays\n"})
    laptop.folder.delete("people.md")
    healed(simulation)
    simulation.partition(laptop)
    save(simulation, laptop, "people.md", ours := "- Bo is new\n  - likes tea\n")
    save(simulation, server, "people.md", theirs := "- Cy is new\n  - likes bees\n")
    assert healed(simulation)["people.md"].decode() in (ours + theirs, theirs + ours)
    assert laptop.soul.conflicts() == []


def test_a_stale_save_keeps_the_edit_that_brought_its_deleted_file_back():
    lines = "".join(f"- fact {name}\n" for name in "abcdefgh")
    simulation, laptop, server = pair({"notes.md": lines, "other.md": "- stays\n"})
    simulation.partition(server)
    laptop.folder.delete("notes.md")
    save(simulation, server, "notes.md", lines + "- heron\n")
    simulation.run(3)
    healed(simulation)
    save(simulation, laptop, "notes.md", "- otter\n" + lines)
    assert healed(simulation)["notes.md"].decode() == "- otter\n" + lines + "- heron\n"


def deleted_by_a_peer(path, *versions):
    simulation, laptop, server = pair({"other.md": "- stays\n"})
    for version in versions:
        save(simulation, laptop, path, version)
    laptop.folder.delete(path)
    simulation.run(3)
    return simulation, server


def test_a_new_file_with_only_the_headings_of_a_deleted_one_brings_nothing_back():
    headings = "# Monday\n## Morning\n## Noon\n## Evening\n"
    simulation, server = deleted_by_a_peer("day.md", headings, headings + "- heron\n")
    save(simulation, server, "day.md", "- otter\n" + headings)
    assert healed(simulation)["day.md"].decode() == "- otter\n" + headings


def test_a_stale_save_of_a_deleted_file_does_not_bring_back_a_line_that_was_removed_before():
    simulation, server = deleted_by_a_peer("day.md", "- wrong\n", "# Monday\n", "# Monday\n- heron\n")
    save(simulation, server, "day.md", "- otter\n- wrong\n")
    assert sorted(healed(simulation)["day.md"].splitlines()) == [b"# Monday", b"- heron", b"- otter"]


def test_a_file_that_a_peer_deleted_can_be_put_back_as_it_was():
    simulation, server = deleted_by_a_peer("day.md", "- heron\n")
    save(simulation, server, "day.md", "- heron\n")
    assert healed(simulation)["day.md"] == b"- heron\n"


def test_a_deletion_does_not_take_a_file_that_a_checkpoint_folded_with_the_deleted_one():
    simulation, laptop, server = pair({"other.md": "- stays\n"})
    _, no_file = laptop.process.core.files.read_for_editing("day.md")
    save(simulation, server, "day.md", "- wrong\n")
    simulation.partition(server)
    laptop.soul.write("day.md", "- heron\n", base=no_file)
    fold(laptop, "day.md")
    server.soul.delete("day.md")
    healed(simulation)
    laptop.soul.write("day.md", "- otter\n", base=no_file)
    assert {b"- heron", b"- otter"} <= set(healed(simulation)["day.md"].splitlines())
