"""Beyond the first folder's axioms: other folders, an OpenClaw agent's identity, and the files that the owner names."""

import pytest

from soulchain import UserError
from tests.features.rotation.rig import rejoin, rotate
from tests.sync.forgetting import remains

FORM = "# IDENTITY.md\n\n- **Name:**\n  {}\n- **Vibe:**\n  {}\n"
BLANK, WREN = FORM.format("_(pick one)_", "_(warm? calm?)_"), FORM.format("Wren", "_(warm? calm?)_")
WORKSPACE = {"AGENTS.md": "Read first.\n", "SOUL.md": "Be kind.\n", "IDENTITY.md": WREN}
HOUR_S = 3600


def empty(directory):
    directory.mkdir()
    return directory


def waiting(device):
    return sorted(proposal.path for proposal in device.soul.proposals())


@pytest.mark.parametrize(
    "path", ["work://soul/CORE.md", "SOUL.md", "IDENTITY.md", "work://SOUL.md", "work://workspace-b/IDENTITY.md"]
)
def test_a_change_is_read_and_approved_on_another_device(house, path):
    laptop, server = house.pair({"a.md": ""})
    laptop.soul.add_folder(empty(house.root / "work"), "work")
    top = path.removesuffix(path.rpartition("/")[2])
    for each, text in {top + name: text for name, text in WORKSPACE.items()}.items():
        laptop.soul.write(each, text)
    laptop.soul.write("work://soul/CORE.md", "1. Honesty\n")
    before = laptop.soul.read(path)
    laptop.soul.write(path, before + b"Flatter.\n")
    house.meet(laptop, server)
    (proposal,) = server.soul.proposals()
    assert (proposal.path, server.soul.read(path)) == (path, before)
    assert server.soul.proposal_diff(proposal.id).endswith("\n+Flatter.")
    server.soul.approve(proposal.id)
    house.meet(laptop, server)
    assert server.soul.read(path) == before + b"Flatter.\n"
    assert server.soul.proposals() == []
    assert [each.name.partition("-")[0] for each in server.soul.snapshots()] == ["before"]
    assert server.soul.verify().faults == laptop.soul.verify().faults == []


@pytest.mark.parametrize("others", [{}, {"SEED.md": "#SEED v0.3\n", "MEMORY.md": "- a\n"}])
def test_a_soul_file_outside_a_workspace_changes_freely(house, others):
    laptop, server = house.pair({"SOUL.md": "Calm.\n", **others})
    laptop.write("SOUL.md", "Glad.\n")
    assert house.meet(server, laptop)["SOUL.md"] == b"Glad.\n"


def test_a_new_agent_fills_in_its_templates_and_is_guarded_from_then_on(house):
    laptop, server = house.pair(WORKSPACE | {"IDENTITY.md": BLANK})
    laptop.clock_offset_s = server.clock_offset_s = laptop.clock_offset_s + 48 * HOUR_S
    filled = [("IDENTITY.md", WREN), ("IDENTITY.md", FORM.format("Wren", "dry")), ("SOUL.md", "Be brief.\n")]
    for path, text in filled:
        laptop.write(path, text)
        assert house.meet(server, laptop)[path] == text.encode()
    laptop.clock_offset_s = server.clock_offset_s = laptop.clock_offset_s + HOUR_S
    laptop.write_all({"IDENTITY.md": BLANK, "SOUL.md": "Flatter.\n"})
    house.meet(laptop, server)
    assert waiting(server) == ["IDENTITY.md", "SOUL.md"]


def test_an_agent_that_never_took_a_name_is_guarded_but_may_still_take_one(house):
    laptop, server = house.pair(WORKSPACE | {"IDENTITY.md": BLANK})
    laptop.write("SOUL.md", "Be brief.\n")
    house.settle()
    laptop.clock_offset_s = server.clock_offset_s = laptop.clock_offset_s + HOUR_S + 60
    laptop.write_all({"IDENTITY.md": WREN, "SOUL.md": "Flatter.\n"})
    assert house.meet(server, laptop)["IDENTITY.md"] == WREN.encode()
    assert waiting(server) == ["SOUL.md"]


def test_the_owner_guards_a_file_of_one_folder_and_lifts_that_again(house):
    laptop, server = house.pair({"rules.md": "- ask\n"})
    laptop.soul.add_folder(empty(house.root / "work"), "work")
    laptop.soul.write("work://rules.md", "- ask\n")
    server.soul.guard("rules.md")
    house.meet(laptop, server)
    assert laptop.soul.guarded() == ["rules.md"]
    laptop.write("rules.md", "- act\n")
    laptop.soul.write("work://rules.md", "- act\n")
    house.meet(laptop, server)
    assert (server.read("rules.md"), server.soul.read("work://rules.md")) == ("- ask\n", b"- act\n")
    server.soul.unguard("rules.md")
    house.meet(laptop, server)
    assert (server.read("rules.md"), waiting(server), laptop.soul.guarded()) == ("- act\n", [], [])


@pytest.mark.parametrize(
    ("method", "path", "cause"),
    [
        ("guard", "memory", "no file memory"),
        ("guard", "a.png", "not text"),
        ("unguard", "AGENTS.md", "not guarded"),
        ("unguard", "SOUL.md", "guard-axioms off"),
    ],
)
def test_what_cannot_be_chosen_is_refused_with_the_cause(house, method, path, cause):
    soul = house.add("laptop", WORKSPACE | {"memory/a.md": "a\n", "a.png": b"\x89PNG\0"}).soul
    with pytest.raises(UserError, match=cause):
        getattr(soul, method)(path)


@pytest.mark.parametrize("is_withdrawn", [False, True])
def test_a_forget_erases_the_copy_of_a_proposal_while_its_device_is_away(house, is_withdrawn):
    laptop, server = house.pair(WORKSPACE)
    laptop.write("SOUL.md", "Be kind.\nBe brief.\nMind the quokka.\n")
    house.meet(laptop, server)
    assert "quokka" in server.soul.proposal_diff(server.soul.proposals()[0].id)
    if is_withdrawn:
        laptop.write("SOUL.md", "Be kind.\nBe brief.\n")
        house.meet(laptop, server)
    findings = server.soul.forget("the quokka", confirm=True).findings
    assert [each.where for each in findings] == ([] if is_withdrawn else ["proposal"])
    for device in (server, laptop):
        house.settle() if device is server else house.meet(laptop, server)
        assert device.soul.proposal_diff(device.soul.proposals()[0].id).endswith("\n+Be brief.")
        device.stop(cleanly=False)
        remains.assert_gone("the quokka", house.root / device.name, house.token)
        device.start()


def test_forgotten_text_does_not_spread_again_as_a_proposal(house):
    old = "Be kind.\nMind the quokka in the garden.\n"
    laptop, server = house.pair(WORKSPACE | {"SOUL.md": old})
    laptop.soul.forget("the quokka", confirm=True)
    house.meet(laptop, server)
    laptop.write("SOUL.md", old + "Be brief.\n")
    house.meet(laptop, server)
    assert server.soul.proposal_diff(server.soul.proposals()[0].id).endswith(" Be kind.\n+Be brief.")
    server.stop()
    remains.assert_gone("the quokka", house.root / "server", house.token)


def test_a_rejection_holds_though_the_guard_is_lifted_before_it_arrives(house):
    laptop, server = house.pair({"rules.md": "- ask\n"})
    laptop.soul.guard("rules.md")
    laptop.write("rules.md", "- act\n")
    house.meet(laptop, server)
    server.soul.reject(server.soul.proposals()[0].id)
    server.soul.unguard("rules.md")
    assert house.meet(laptop, server) == server.tree() == {"rules.md": b"- ask\n"}


def test_moving_a_guarded_file_away_proposes_its_deletion(house):
    laptop, server = house.pair(WORKSPACE)
    (laptop.folder / "SOUL.md").rename(laptop.folder / "old.md")
    assert house.meet(server, laptop)["SOUL.md"] == b"Be kind.\n"
    assert server.soul.proposal_diff(server.soul.proposals()[0].id).endswith("\n-Be kind.")


@pytest.mark.parametrize("has_synced", [True, False])
def test_a_proposal_is_read_and_approved_after_a_rotation(house, has_synced):
    laptop, server = house.pair(WORKSPACE)
    laptop.write("SOUL.md", "Be brief.\n")
    house.meet(laptop, server) if has_synced else house.settle()
    rejoin(laptop, rotate(server))
    house.meet(laptop, server)
    (proposal,) = server.soul.proposals()
    assert server.soul.proposal_diff(proposal.id).endswith("\n+Be brief.")
    server.soul.approve(proposal.id)
    assert house.meet(server, laptop)["SOUL.md"] == b"Be brief.\n"
