"""A forget takes no more than it must, brings nothing back, waits for the owner, and says what it cannot reach."""

import pytest

from soulchain import Soul
from soulchain.sync.forgetting import set_aside
from soulchain_crdt import File
from tests.sync.forgetting import remains
from tests.sync.forgetting.test_forget import CLEAN, GRAPH, NOTE, PHRASE, assert_gone_everywhere, entity


@pytest.mark.parametrize("has_heard", [False, True])
@pytest.mark.parametrize(
    ("path", "content"),
    [
        ("day.md", NOTE),
        ("s.json", f'{{"a": 1, "b": "{PHRASE}"}}'),
        ("broken.json", f"{{broken\n{PHRASE}\n"),
        (GRAPH, entity("Ada", "tea", PHRASE)),
    ],
)
@pytest.mark.slow
def test_a_file_that_was_deleted_meanwhile_stays_deleted(house, path, content, has_heard):
    laptop, server = house.pair({path: content, "other.md": ""})
    laptop.soul.forget(PHRASE, confirm=True)
    server.soul.delete(path)
    if has_heard:
        server.soul.forget(PHRASE, confirm=True)
    assert house.meet(laptop, server) == server.tree() == {"other.md": b""}
    assert_gone_everywhere(house)


@pytest.mark.parametrize("tainted", [0, 2])
@pytest.mark.parametrize(
    ("path", "form"),
    [
        ("s.json", '{"pet": "%s"}'),
        ("day.md", "# Pets\n- the pet is %s\n- end\n"),
        ("day.md", "---\npet: %s\n---\ntext\n"),
        ("broken.json", "{broken\n%s\n"),
    ],
)
@pytest.mark.slow
def test_the_other_sides_of_a_conflict_stay(house, path, form, tainted):
    devices = [*house.pair({path: form % "none"}), house.add("desk")]
    house.meet(*devices)
    values = ["a cat", "a dog"]
    values.insert(tainted, PHRASE)
    for n, (device, value) in enumerate(zip(devices, values, strict=True)):
        device.clock_offset_s = n
        device.soul.write(path, form % value)
    house.meet(*devices)
    devices[0].soul.forget(PHRASE, confirm=True)
    assert_gone_everywhere(house)
    (conflict,) = devices[1].soul.conflicts()
    assert [pet for pet in ("a cat", "a dog") for each in conflict.versions if pet in each.text] == ["a cat", "a dog"]


def test_a_whole_version_loses_only_its_line(house):
    laptop, server = house.pair({"s.json": "{}"})
    laptop.soul.write("s.json", f"{{broken\n{PHRASE}\nunrelated\n")
    server.clock_offset_s = 1
    server.soul.write("s.json", '{"a": 1}')
    house.meet(laptop, server)
    laptop.soul.forget(PHRASE, confirm=True)
    assert_gone_everywhere(house)
    assert [each.text for each in server.soul.conflicts()[0].versions] == ["{broken\nunrelated\n", '{"a": 1}']


def test_a_version_that_is_only_listed_loses_only_its_line(house):
    laptop = house.add("laptop", {"day.md": "- mine\n"})
    handle = laptop.core.replica.open("day.md")
    laptop.core.replica.edit(handle, lambda stamp: handle.document.offer(File(NOTE.encode()), stamp))
    laptop.soul.forget(PHRASE, confirm=True)
    assert_gone_everywhere(house)
    assert {each.text for each in laptop.soul.conflicts()[0].versions} == {"- mine\n", CLEAN}


@pytest.mark.parametrize("rule", [{"text": PHRASE}, {"path": "day.md"}])
def test_what_a_late_save_overwrote_stays_listed_without_the_subject(house, rule):
    laptop, server = house.pair({"day.md": "- one\n"})
    server.append("day.md", f"- met a {PHRASE}\n- unrelated\n")
    house.meet(laptop, server)
    house.now_s += 7200
    house.settle()
    laptop.write("day.md", "- one\n- late\n")
    house.meet(laptop, server)
    assert PHRASE in laptop.soul.conflicts()[0].versions[0].text
    laptop.soul.forget(**rule, confirm=True)
    assert_gone_everywhere(house)
    assert ["- unrelated" in each.versions[0].text for each in server.soul.conflicts()] == [True] * ("text" in rule)


@pytest.mark.parametrize("place", ["", "notes", ".."])
def test_it_says_that_it_cannot_reach_git(house, place):
    laptop = house.add("laptop", {"notes/day.md": NOTE})
    (git := (laptop.folder / place).resolve() / ".git").mkdir()
    for is_confirmed in (False, True):
        assert any(str(git) in notice for notice in laptop.soul.forget(PHRASE, confirm=is_confirmed).notices)


def test_every_device_deletes_the_stores_that_a_repair_set_aside(house):
    devices = laptop, server = house.pair({"day.md": NOTE})
    for device in devices:
        device.stop()
        with device.home.store.open("r+b") as store:
            store.write(bytes(16))
        Soul.verify_unopened(home=device.home.root, repair=True)
        device.start()
    house.meet(laptop, server)
    (damaged,), (elsewhere,) = (set_aside.stores(device.core.database) for device in devices)
    assert any(str(damaged) in notice for notice in laptop.soul.forget(PHRASE).notices)
    assert damaged.exists()
    laptop.soul.forget(PHRASE, confirm=True)
    assert_gone_everywhere(house)
    assert [*damaged.parent.glob("damaged*"), *elsewhere.parent.glob("damaged*")] == []


@pytest.mark.parametrize("is_approved", [True, False])
def test_a_proposed_forget_is_decided_on_any_device_and_keeps_no_phrase(house, is_approved):
    laptop, server = house.pair({"day.md": NOTE})
    asked = laptop.soul.propose_forget(PHRASE, reason="asked to")
    assert laptop.soul.propose_forget(PHRASE.upper(), reason="asked to").proposal == asked.proposal
    laptop.soul.propose_forget("a wombat in Perth")
    assert (house.meet(server, laptop), asked.id, server.soul.audit()) == ({"day.md": NOTE.encode()}, None, [])
    (proposal,) = (each for each in server.soul.status().proposals if each.id == asked.proposal)
    assert (proposal.kind, proposal.device) == ("forget", "laptop")
    assert f"- met a {PHRASE}" in server.soul.proposal_diff(proposal.id)
    server.soul.approve(proposal.id) if is_approved else server.soul.reject(proposal.id)
    assert house.meet(laptop, server) == {"day.md": (CLEAN if is_approved else NOTE).encode()}
    assert len(laptop.soul.proposals()) == 1
    assert [(each.device, each.reason) for each in laptop.soul.audit()] == [("server", "asked to")] * is_approved
    if is_approved:
        assert_gone_everywhere(house)
    laptop.stop()
    assert "wombat" not in remains.decrypted(laptop.home.store, house.token)
