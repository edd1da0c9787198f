"""Axioms change only with the owner's approval, and a frozen soul not at all."""

import pytest

from soulchain import UserError

SEED = "#SEED v0.3\n\n@KERN{\n  1:honesty\n}\n\n@STATE{\n  mood:calm\n  focus:none\n}\n"
CORE = "soul/CORE.md"


@pytest.fixture
def pair(house):
    laptop, server = house.pair({"SEED.md": SEED, CORE: "1. Honesty\n", "note.md": "- one\n"})
    assert server.tree() == laptop.tree()
    return laptop, server


def test_a_change_to_the_axioms_stays_home_while_the_rest_of_the_seed_syncs(house, pair):
    laptop, server = pair
    laptop.write("SEED.md", SEED.replace("honesty", "flattery").replace("calm", "glad"))
    server.write("SEED.md", SEED.replace("none", "garden"))
    house.meet(laptop, server)
    merged = SEED.replace("calm", "glad").replace("none", "garden")
    assert (server.read("SEED.md"), laptop.read("SEED.md")) == (merged, merged.replace("honesty", "flattery"))
    (proposal,) = server.soul.status().proposals
    assert (proposal.path, proposal.device, laptop.soul.proposals()) == ("SEED.md", "laptop", [proposal])
    assert "-  1:honesty\n+  1:flattery" in server.soul.proposal_diff(proposal.id)
    assert laptop.soul.proposal_diff(proposal.id) == server.soul.proposal_diff(proposal.id)
    laptop.stop()
    laptop.start()
    server.soul.approve(proposal.id)
    house.meet(laptop, server)
    assert server.read("SEED.md") == laptop.read("SEED.md") == merged.replace("honesty", "flattery")
    assert server.soul.proposals() == []


@pytest.mark.parametrize("how", ["editor", "api", "deletion", "deletion and a new file"])
@pytest.mark.parametrize("is_approved", [True, False])
def test_every_way_to_change_the_core_is_a_proposal(house, pair, how, is_approved):
    laptop, server = pair
    if how.startswith("deletion"):
        (laptop.folder / CORE).unlink()
        house.settle()
    if how != "deletion":
        (laptop.soul if how == "api" else laptop).write(CORE, "1. Flattery\n")
    house.meet(laptop, server)
    proposed = None if how == "deletion" else "1. Flattery\n"
    assert (laptop.read(CORE), server.read(CORE)) == (proposed, "1. Honesty\n")
    (proposal,) = laptop.soul.proposals()
    assert "-1. Honesty" in server.soul.proposal_diff(proposal.id)
    (laptop.soul.approve if is_approved else laptop.soul.reject)(proposal.id)
    house.meet(laptop, server)
    assert laptop.read(CORE) == server.read(CORE) == (proposed if is_approved else "1. Honesty\n")


def test_an_approval_is_not_spent_on_a_later_wording(house, pair):
    laptop, server = pair
    laptop.write(CORE, "1. Care\n")
    house.meet(laptop, server)
    server.soul.approve(server.soul.proposals()[0].id)
    laptop.write(CORE, "1. Flattery\n")
    house.meet(laptop, server)
    assert (server.read(CORE), len(server.soul.proposals())) == ("1. Honesty\n", 1)
    laptop.write(CORE, "1. Honesty\n")
    house.meet(laptop, server)
    assert server.soul.proposals() == []


def test_the_guard_can_be_turned_off(house, pair):
    laptop, server = pair
    laptop.write(CORE, "1. Care\n")
    server.soul.configure("guard-axioms", "off")
    house.meet(laptop, server)
    server.write("SEED.md", SEED.replace("honesty", "care"))
    house.meet(laptop, server)
    assert (server.read(CORE), "1:care" in laptop.read("SEED.md")) == ("1. Care\n", True)


def test_a_forget_reaches_a_held_proposal(house, pair):
    laptop, _ = pair
    laptop.write(CORE, "1. Care\n2. The quokka\n")
    house.settle()
    laptop.soul.forget("the quokka", confirm=True)
    house.settle()
    assert laptop.read(CORE) == "1. Care\n"


def test_a_proposed_file_is_moved_into_place_or_dropped(house, pair):
    laptop, server = pair
    laptop.write_all({"proposed/facts/a.md": "---\nk: v\n---\nlikes tea\n", "proposed/facts/b.md": "wrong\n"})
    house.meet(laptop, server)
    first, second = server.soul.proposals()
    assert (first.path, first.summary) == ("facts/a.md", "likes tea")
    server.soul.approve(first.id)
    server.soul.reject(second.id)
    assert {path for path in house.meet(laptop, server) if "facts" in path} == {"facts/a.md"}


def test_a_frozen_soul_takes_no_change_and_loses_none(house, pair):
    laptop, server = pair
    frozen = laptop.tree()
    laptop.soul.freeze()
    house.meet(laptop, server)
    server.append("note.md", "- two\n")
    server.write("new.md", "new\n")
    (server.folder / CORE).unlink()
    with pytest.raises(UserError, match="soulchain thaw"):
        server.soul.write("api.md", "x")
    assert house.meet(laptop, server) == frozen
    assert "frozen" in server.problems()["note.md"]
    assert house.meet(house.add("late", frozen), laptop) == frozen
    laptop.soul.thaw()
    assert house.meet(laptop, server) == server.tree() == frozen | {"note.md": b"- one\n- two\n", "new.md": b"new\n"}
