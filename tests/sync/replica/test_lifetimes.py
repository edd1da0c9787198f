"""A file that one device deletes, while another makes a new one at its path."""

import json
import re

import pytest

from soulchain.testing import Simulation
from tests.sync.simulated import CROPPED, PHOTO, TINTED, fold, healed, rivals, save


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


def entities(*names):
    return "".join(f'{{"type":"entity","name":"{name}","entityType":"animal","observations":[]}}\n' for name in names)


@pytest.mark.parametrize("before", ["nothing", "a checkpoint", "a restart", "an edit that stays here"])
@pytest.mark.parametrize(
    ("path", "written"),
    [
        ("a.md", lambda *names: "".join(f"- {name}\n" for name in names)),
        ("a.json", lambda *names: json.dumps(dict.fromkeys(names, 1))),
        ("memory.jsonl", entities),
    ],
)
def test_an_edited_file_that_was_deleted_and_folded_with_a_new_one_goes_with_one_choice(path, written, before):
    simulation, laptop, server, desk = three({path: written("heron")})
    save(simulation, laptop, path, written("heron", "wren"))
    if before == "a checkpoint":
        fold(laptop, path)
        simulation.run(130)
    simulation.partition(laptop)
    if before == "an edit that stays here":
        save(simulation, laptop, path, written("heron", "wren", "newt"))
    laptop.folder.delete(path)
    save(simulation, desk, path, written("otter"))
    simulation.connect(server, desk).mend()
    simulation.run(60)
    fold(desk, path)
    simulation.run(130)
    if before == "a restart":
        laptop.stop()
        laptop.start()
    healed(simulation)
    (conflict,) = desk.soul.conflicts()
    desk.soul.resolve(conflict.id, len(conflict.versions))
    assert re.findall(b"heron|wren|newt|otter", healed(simulation)[path]) == [b"otter"]


def test_a_folded_edit_of_an_early_version_keeps_a_deleted_file_whole():
    simulation, laptop, server, desk = three({"a.md": "- heron\n"})
    simulation.heal()
    simulation.settle()
    simulation.partition(desk)
    save(simulation, laptop, "a.md", "- heron\n- wren\n")
    simulation.partition(laptop)
    laptop.folder.delete("a.md")
    save(simulation, desk, "a.md", "- otter\n- heron\n")
    simulation.connect(server, desk).mend()
    simulation.run(60)
    fold(desk, "a.md")
    simulation.run(130)
    assert healed(simulation)["a.md"] == b"- otter\n- heron\n- wren\n"


def test_a_deletion_by_a_device_without_a_folder_holds_after_such_a_fold():
    simulation, laptop, _, desk = three({"a.md": "- heron\n"})
    hub = simulation.add("hub", peers=[laptop], is_headless=True)
    simulation.settle()
    simulation.partition(hub)
    hub.soul.delete("a.md")
    save(simulation, desk, "a.md", "- otter\n")
    simulation.connect(laptop, desk).mend()
    simulation.run(60)
    fold(desk, "a.md")
    simulation.run(130)
    simulation.heal()
    simulation.run(1)
    simulation.settle()
    assert desk.folder.read("a.md") == "- otter\n"


@pytest.mark.parametrize("on_the_server", ["nothing", "a forget", "an edit"])
def test_a_deletion_holds_where_its_file_and_a_new_one_were_each_folded(on_the_server):
    simulation, laptop, server, desk = three({"a.md": "- heron\n- the secret\n"})
    simulation.partition(laptop)
    for text in ("- otter\n", "- otter\n- newt\n"):
        save(simulation, desk, "a.md", text)
    if on_the_server == "a forget":
        server.soul.forget("the secret", confirm=True)
    elif on_the_server == "an edit":
        server.folder.append("a.md", "- wren\n")
    laptop.folder.delete("a.md")
    simulation.run(5)
    for device in (laptop, desk):
        fold(device, "a.md")
    simulation.run(130)
    expected = [b"heron", b"newt", b"otter", b"wren"] if on_the_server == "an edit" else [b"newt", b"otter"]
    healed(simulation)
    if on_the_server == "a forget":  # which folds the two files together as soon as the new one arrives
        (conflict,) = desk.soul.conflicts()
        desk.soul.resolve(conflict.id, len(conflict.versions))
    assert sorted(re.findall(b"heron|wren|newt|otter", healed(simulation)["a.md"])) == expected


def test_a_folded_deletion_is_listed_where_its_file_was_folded_with_a_new_one():
    simulation, laptop, server, desk = three({"a.md": "- heron\n"})
    simulation.partition(laptop)
    laptop.folder.delete("a.md")
    save(simulation, desk, "a.md", "- otter\n")
    simulation.connect(server, desk).mend()
    simulation.run(60)
    for device in (laptop, desk):
        fold(device, "a.md")
    simulation.run(130)
    healed(simulation)
    assert b"- otter\n" in rivals(desk)
