"""Words that stand in no file: a folder's name and origin, and the path of a proposal."""

import pytest

from simulations.processes import Folder
from tests.sync.forgetting.remains import assert_gone

REMOTE = "git:example.org/quokka/api"


def assert_gone_everywhere(house, phrase):
    for device in house.devices:
        device.stop()
        assert_gone(phrase, device.home.directory, house.token)


def add(house, device, name, origin=""):
    (made := Folder(house.root / device.name / f"directory {len(device.soul.folders())}")).write("a.md", "- stays\n")
    device.soul.add_folder(made.folder, name, origin=origin)
    return made


def origins(device):
    return {each.name: each.origin for each in device.soul.folders()[1:]}


def test_a_git_remote_is_erased_and_its_folder_goes_on(house):
    laptop, server = house.pair({"plan.md": "- dig\n"})
    api = add(house, laptop, "api", REMOTE)
    add(house, laptop, "site", "git:example.org/site")
    house.meet(laptop, server)
    add(house, server, "late", f"{REMOTE}-late")
    add(house, house.add("desktop"), "unsynced", f"{REMOTE}-unsynced")
    (found,) = laptop.soul.forget("quokka", confirm=True).findings
    assert (found.path, found.where, found.text) == ("api://", "origin", REMOTE)
    api.append("a.md", "- more\n")
    house.meet(*house.devices)
    assert origins(laptop) == origins(server) == {"api": "", "late": "", "site": "git:example.org/site", "unsynced": ""}
    assert server.soul.read("api://a.md") == b"- stays\n- more\n"
    assert_gone_everywhere(house, "quokka")


def test_a_remote_that_another_devices_row_hides_is_erased_too(house):
    laptop, server = house.pair({"plan.md": "- dig\n"})
    add(house, laptop, "api", REMOTE)
    add(house, server, "api", "git:zebra.example/api")
    house.meet(laptop, server)
    laptop.soul.forget("quokka", confirm=True)
    house.meet(laptop, server)
    assert origins(server) == {"api": "git:zebra.example/api"}
    assert_gone_everywhere(house, "quokka")


def test_an_origin_that_is_given_afterwards_stays(house):
    laptop, server = house.pair({"plan.md": "- a quokka\n- dig\n"})
    laptop.soul.forget("quokka", confirm=True)
    add(house, laptop, "api", REMOTE)
    add(house, server, "late", f"{REMOTE}-late")
    house.meet(laptop, server)
    assert origins(server) == {"api": REMOTE, "late": ""}


@pytest.mark.parametrize("is_removed_first", [False, True])
def test_a_folders_name_is_erased_by_the_steps_that_the_forget_gives(house, is_removed_first):
    laptop, server = house.pair({"plan.md": "- dig\n"})
    old, new = add(house, laptop, "quokka-notes", REMOTE), add(house, laptop, "notes")
    house.meet(laptop, server)
    assert laptop.soul.recall("stays") and server.soul.recall("stays")
    if is_removed_first:
        laptop.soul.delete("quokka-notes://a.md")
        laptop.soul.remove_folder("quokka-notes")
    (notice,) = laptop.soul.forget("quokka", confirm=True).notices
    assert "forget --path quokka-notes://" in notice and ("folder remove" in notice) != is_removed_first
    assert is_removed_first or old.read("a.md")
    house.meet(laptop, server)
    assert server.soul.audit()[0].folders == ([] if is_removed_first else ["quokka-notes"])
    laptop.soul.forget(path="quokka-notes://", confirm=True)
    if not is_removed_first:
        laptop.soul.remove_folder("quokka-notes")
    house.meet(laptop, server)
    assert server.soul.audit()[0].folders == []
    assert laptop.soul.forget("quokka").notices == [] and new.read("a.md") == "- stays\n"
    assert_gone_everywhere(house, "quokka")


@pytest.mark.parametrize("subject", [{"text": "quokka"}, {"path": "quokka.md"}])
@pytest.mark.parametrize("course", ["open", "deletion", "approved", "unheard of"])
def test_the_name_of_a_file_goes_from_its_proposals(house, subject, course):
    laptop, server = house.pair({"quokka.md": "- one\n", "rules.md": "- one\n", "plan.md": "- dig\n"})
    for path in ("quokka.md", "rules.md"):
        laptop.soul.guard(path)
    house.meet(laptop, server)
    (server.folder / "quokka.md").unlink() if course == "deletion" else server.append("quokka.md", "- two\n")
    server.append("rules.md", "- two\n")
    house.settle() if course == "unheard of" else house.meet(laptop, server)
    (proposal,) = (each for each in server.soul.proposals() if each.path == "quokka.md")
    if course == "approved":
        server.soul.approve(proposal.id)
        house.meet(laptop, server)
    laptop.soul.forget(**subject, confirm=True)
    house.meet(laptop, server)
    assert [each.path for each in laptop.soul.proposals() + server.soul.proposals()] == ["rules.md"] * 2
    assert_gone_everywhere(house, "quokka")
