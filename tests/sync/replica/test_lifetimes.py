"""A file that one device deletes, while another makes a new one at its path."""

import pytest

from soulchain.testing import Simulation
from tests.sync.simulated import CROPPED, PHOTO, TINTED, healed, rivals


def three(files=None):
    simulation = Simulation()
    laptop = simulation.add("laptop", {"other.md": "- one\n"})
    server, desk = simulation.add("server"), simulation.add("desk")
    simulation.settle()
    simulation.partition(desk)
    for path, content in (files or {}).items():
        laptop.folder.write(path, content)
    simulation.settle()
    return simulation, laptop, server, desk


def test_a_late_edit_brings_back_a_file_that_had_given_way_to_a_new_one():
    simulation, laptop, server, desk = three({"a.md": "- Ada\n  - rows\n"})
    simulation.partition(server)
    desk.folder.write("a.md", "- Bo\n")
    server.folder.append("a.md", "  - sings\n")
    laptop.folder.delete("a.md")
    simulation.run(3)
    simulation.connect(laptop, desk).mend()
    simulation.settle()
    assert laptop.folder.read("a.md") == "- Bo\n"
    text = healed(simulation)["a.md"].decode()
    assert text.replace("- Bo\n", "") == "- Ada\n  - rows\n  - sings\n" and "- Bo\n" in text


def test_the_unseen_side_of_a_deleted_file_stays_listed_beside_a_new_one():
    simulation, laptop, server, desk = three()
    simulation.partition(server)
    server.folder.write("a.jpg", CROPPED)
    simulation.run(3)
    laptop.folder.write("a.jpg", TINTED)
    simulation.connect(laptop, server).mend()
    simulation.settle()
    laptop.folder.delete("a.jpg")
    desk.folder.write("a.jpg", PHOTO)
    simulation.run(3)
    assert healed(simulation)["a.jpg"] == PHOTO and CROPPED in rivals(laptop)


def test_a_forget_in_the_new_file_brings_the_deleted_one_not_back():
    simulation, laptop, _, desk = three({"a.md": "- heron\n"})
    laptop.folder.delete("a.md")
    desk.folder.write("a.md", "- otter\n- the secret\n")
    simulation.run(3)
    desk.soul.forget("the secret", confirm=True)
    assert healed(simulation)["a.md"] == b"- otter\n"


def test_a_late_edit_outlives_the_moved_files_deletion_though_a_clone_saved_in_the_same_instant():
    simulation = Simulation()
    laptop = simulation.add("laptop", {"a.md": "- one\n- two\n", "other.md": "- one\n"})
    server = simulation.add("server")
    simulation.settle()
    clone = simulation.clone(server, "clone", peers=[laptop])
    simulation.settle()
    simulation.partition(server)
    laptop.folder.move("a.md", "b.md")
    server.folder.append("a.md", "- heron\n"), clone.folder.append("a.md", "- otter\n")
    simulation.run(10)
    laptop.folder.delete("b.md")
    simulation.run(10)
    simulation.heal()
    simulation.settle()
    assert "heron" in laptop.folder.read("b.md")


@pytest.mark.parametrize("is_edited", [False, True])
def test_a_deletion_holds_after_a_forget_has_folded_its_file_with_a_new_one(is_edited):
    simulation, laptop, server, desk = three({"a.md": "- heron\n"})
    simulation.partition(laptop)
    laptop.folder.delete("a.md")
    desk.folder.write("a.md", "- otter\n- the secret\n")
    if is_edited:
        server.folder.append("a.md", "- wren\n")
    simulation.connect(server, desk).mend()
    simulation.run(60)
    desk.soul.forget("the secret", confirm=True)
    simulation.run(3)
    expected = [b"- heron", b"- otter", b"- wren"] if is_edited else [b"- otter"]
    assert sorted(healed(simulation)["a.md"].splitlines()) == expected
