"""A program saves while the node's own write of that file is under way, or has to wait."""

import pytest

from tests.sync.simulated import CROPPED, PHOTO, TINTED, healed, pair, rivals, save


def test_a_file_made_while_a_peers_waits_to_be_written_is_edited_like_any_other():
    simulation, laptop, server = pair()
    server.folder.is_full = True
    laptop.folder.write("plan.md", "- dig\n")
    simulation.run(1)
    server.folder.write("plan.md", "- sow\n- weed\n")
    simulation.run(1)
    server.folder.write("plan.md", "- sow\n- water\n")
    simulation.run(1)
    server.folder.is_full = False
    simulation.run(31)
    assert sorted(healed(simulation)["plan.md"].splitlines()) == [b"- dig", b"- sow", b"- water"]


def test_an_append_between_the_two_renames_of_a_swap_deletes_nothing():
    simulation, laptop, server = pair({"log.md": "- dig\n"}, can_exchange=False)
    server.interrupt(server.crash, after=1, among=["move"])
    laptop.folder.append("log.md", "- sow\n")
    simulation.run(1)
    assert not server.folder.exists("log.md")
    server.folder.append("log.md", "- water\n")
    server.start()
    assert sorted(healed(simulation)["log.md"].splitlines()) == [b"- dig", b"- sow", b"- water"]


def test_a_file_truncated_just_now_is_not_quiet_on_a_disk_with_coarse_times():
    lines = "- dig\n- sow\n"
    simulation, laptop, server = pair({"plan.md": lines}, tells_writers=False, tick_ns=10**9)
    simulation.run(20 - simulation.now_s + 0.6)  # late in a second, so that the file's time is well in the past
    server.folder.write("plan.md", "")
    simulation.run(0.2)
    assert laptop.folder.read("plan.md") == lines
    server.folder.append("plan.md", "- dig\n")
    assert healed(simulation) == {"plan.md": b"- dig\n"}


def test_a_save_that_lands_during_a_swap_is_not_added_again_by_the_next():
    simulation, laptop, server = pair({"plan.md": "- dig\n- rake\n"})
    server.interrupt(lambda: server.folder.write("plan.md", "- hoe\n- rake\n"), among=["exchange"])
    laptop.folder.append("plan.md", "- sow\n")
    simulation.run(1)
    assert server.folder.read("plan.md") == "- hoe\n- rake\n- sow\n"
    server.folder.write("plan.md", "- hoe\n- weed\n- rake\n")
    assert healed(simulation)["plan.md"].count(b"- hoe\n") == 1


def test_a_conflict_is_listed_where_its_file_cannot_be_written():
    simulation, laptop, server = pair({"photo.jpg": PHOTO})
    phone = simulation.add("phone")
    simulation.settle()
    phone.folder.is_full = True
    laptop.folder.write("photo.jpg", CROPPED)
    server.folder.write("photo.jpg", TINTED)
    simulation.run(3)
    assert phone.folder.read_bytes("photo.jpg") == PHOTO
    assert rivals(phone) == {CROPPED, TINTED}


def test_a_stale_save_after_one_that_raced_the_swap_keeps_the_peers_line():
    simulation, laptop, server = pair({"notes.md": "- one\n- two\n"})
    laptop.interrupt(lambda: laptop.folder.write("notes.md", "- two\n"), among=["exchange"])
    save(simulation, server, "notes.md", "- one\n- two\n- heron\n")
    save(simulation, laptop, "notes.md", "- zero\n- one\n- two\n")
    assert b"- heron" in healed(simulation)["notes.md"]


def test_a_name_in_other_case_does_not_take_the_place_of_a_file_that_is_being_saved():
    simulation, laptop, server = pair({"Notes.md": "- one\n", "other.md": "- stays\n"}, ignores_case=True)
    server.folder.delete("Notes.md")
    laptop.folder.write("notes.md", "- heron\n")
    simulation.run(0.2)
    save(simulation, server, "Notes.md", "- one\n- two\n")
    assert laptop.folder.files() == {"Notes.md": b"- one\n- two\n", "notes.md": b"- heron\n", "other.md": b"- stays\n"}


@pytest.mark.parametrize("stats", range(8))
def test_a_save_that_raced_the_swap_outlasts_an_unplugged_disk(stats):
    simulation, laptop, server = pair({"notes.md": "- one\n"})

    def save_and_unplug():
        server.folder.replace("notes.md", "- otter\n- one\n")
        server.interrupt(lambda: setattr(server.folder, "is_unplugged", True), after=stats, among=["stat"])

    server.interrupt(save_and_unplug, among=["exchange"])
    save(simulation, laptop, "notes.md", "- one\n- heron\n")
    server.cancel_interruptions()
    server.folder.is_unplugged = False
    simulation.run(31)
    assert healed(simulation)["notes.md"] == b"- otter\n- one\n- heron\n"


def test_a_file_that_is_deleted_in_the_instant_of_its_arrival_stays_deleted():
    simulation, laptop, server = pair({"other.md": "- stays\n"})

    def delete_once_it_is_there():
        if server.folder.exists("day.md"):
            server.folder.delete("day.md")
        else:
            server.interrupt(delete_once_it_is_there)

    server.interrupt(delete_once_it_is_there)
    save(simulation, laptop, "day.md", "- heron\n")
    assert "day.md" not in healed(simulation)
