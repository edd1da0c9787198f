"""Changes that race a move or a crash, in orders that only the simulator can arrange."""

import json

import pytest

from soulchain.testing import FileSystem, Simulation
from tests.sync import simulated
from tests.sync.simulated import CROPPED, PHOTO, TINTED, fold, rivals

OTHER = "other.md"


def soul(files, names=("laptop", "server"), **system):
    simulation = Simulation()
    simulation.add(names[0], {OTHER: "- stays\n", **files})
    for name in names[1:]:  # one by one, so that each gets these files in its first sync
        simulation.add(name, file_system=FileSystem(**system))
        simulation.settle()
    simulation.run(2)
    return simulation, *simulation.devices


def healed(simulation):
    return {path: content for path, content in simulated.healed(simulation).items() if path != OTHER}


@pytest.mark.parametrize("is_folded", [False, True])
@pytest.mark.parametrize("to", [None, "album/plan.md"], ids=["deleted", "moved"])
def test_a_new_file_does_not_follow_a_move_that_raced_the_end_of_the_old_one(to, is_folded):
    simulation, laptop, server = soul({"plan.md": "- dig\n"})
    simulation.partition(server)
    laptop.folder.move("plan.md", "trip/plan.md")
    server.folder.move("plan.md", to) if to else server.folder.delete("plan.md")
    simulation.run(3)
    server.folder.write("plan.md", "- sow\n")
    simulation.run(1)
    if is_folded:
        fold(server, "plan.md")
    files = healed(simulation)
    assert files["plan.md"] == b"- sow\n"
    if to:
        assert files["trip/plan.md"] == files[to] == b"- dig\n"
    elif not is_folded:
        assert list(files) == ["plan.md"]


def test_a_new_file_does_not_follow_a_move_along_with_a_late_edit():
    simulation, laptop, server, phone = soul({"plan.md": "- dig\n"}, ("laptop", "server", "phone"))
    simulation.partition(phone)
    phone.folder.append("plan.md", "- weed\n")
    laptop.folder.move("plan.md", "trip/plan.md")
    simulation.run(3)
    laptop.stop()
    server.folder.write("plan.md", "- sow\n")
    simulation.heal()
    simulation.run(60)
    laptop.start()
    assert healed(simulation) == {"trip/plan.md": b"- dig\n- weed\n", "plan.md": b"- sow\n"}


@pytest.mark.parametrize(
    ("moved", "late"), [(b'{"a": 1, "b": 2}', b'{"a": 1,'), (b'{"a": 1,', b'{"a": 1, "b": 2}')], ids=["late", "moved"]
)
def test_a_raw_version_is_a_rival_of_the_one_that_it_never_saw(moved, late):
    simulation, laptop, server = soul({"a.json": b'{"a": 1}'})
    simulation.partition(server)
    laptop.folder.write("a.json", moved)
    simulation.run(2)
    laptop.folder.move("a.json", "b.json")
    simulation.run(2)
    server.folder.write("a.json", late)
    assert list(healed(simulation)) == ["b.json"]
    assert rivals(server) == {moved, late}


def test_late_rivals_keep_their_conflict_when_they_follow_one_by_one():
    simulation, laptop, server, phone = soul({"a.jpg": PHOTO}, ("laptop", "server", "phone"))
    server.stop()
    phone.stop()
    laptop.folder.move("a.jpg", "b.jpg")
    server.folder.write("a.jpg", CROPPED)
    phone.folder.write("a.jpg", TINTED)
    simulation.run(3)
    server.start()
    simulation.run(60)
    assert laptop.folder.read_bytes("b.jpg") == CROPPED
    phone.start()
    assert list(healed(simulation)) == ["b.jpg"]
    assert rivals(laptop) == {CROPPED, TINTED}


def test_a_late_removal_follows_a_move_that_its_device_has_forgotten_making():
    simulation, laptop, _, phone = soul({"a.md": "- dig\n- wrong\n"}, ("laptop", "server", "phone"))
    backup = laptop.backup()
    simulation.partition(phone)
    phone.folder.write("a.md", "- dig\n")
    laptop.folder.move("a.md", "b.md")
    simulation.run(3)
    laptop.restore(backup)
    assert healed(simulation) == {"b.md": b"- dig\n"}


@pytest.mark.parametrize("can_exchange", [True, False])
@pytest.mark.parametrize("cut", ["crash", "lose_power"])
@pytest.mark.parametrize("files", [{}, {"plan.md": "- dig\n"}], ids=["new", "replaced"])
@pytest.mark.slow
def test_a_file_that_is_deleted_after_a_crash_in_its_write_stays_deleted(files, cut, can_exchange):
    deletions = 0
    for step in range(30):
        simulation, laptop, server = soul(files, can_exchange=can_exchange)
        server.interrupt(getattr(server, cut), after=step)
        laptop.folder.write("plan.md", "- dig\n- sow\n")
        simulation.run(0.3)
        server.cancel_interruptions()
        if server.is_running:
            break
        if is_deleted := server.folder.files().get("plan.md") == b"- dig\n- sow\n":
            server.folder.delete("plan.md")
            deletions += 1
        server.start()
        assert healed(simulation) == ({} if is_deleted else {"plan.md": b"- dig\n- sow\n"}), step
    assert deletions


def test_an_edit_before_a_move_stays_when_a_later_file_at_that_path_ends_too():
    simulation, laptop, server = soul({"plan.md": "- dig\n"})
    simulation.partition(server)
    server.folder.append("plan.md", "- weed\n")
    for text, to in (("- buy\n- dig\n", "trip/plan.md"), ("- sow\n", "garden/plan.md")):
        laptop.folder.write("plan.md", text)
        simulation.run(2)
        laptop.folder.move("plan.md", to)
        simulation.run(3)
    assert healed(simulation) == {"trip/plan.md": b"- buy\n- dig\n- weed\n", "garden/plan.md": b"- sow\n"}


def test_a_late_removal_follows_a_move_though_the_file_has_merged_with_one_made_apart():
    simulation, laptop, server, phone = soul({}, ("laptop", "server", "phone"))
    simulation.partition(phone)
    phone.folder.write("a.md", "- sow\n")
    laptop.folder.write("a.md", "- dig\n- wrong\n")
    simulation.run(3)
    laptop.stop()
    simulation.heal()
    simulation.run(60)
    server.folder.write("a.md", server.folder.read("a.md").replace("- wrong\n", ""))
    laptop.folder.move("a.md", "b.md")
    simulation.run(3)
    laptop.start()
    assert {path: sorted(text.splitlines()) for path, text in healed(simulation).items()} == {
        "b.md": [b"- dig", b"- sow"]
    }


def test_a_deletion_holds_though_a_move_of_the_file_arrives_before_it_is_recorded():
    simulation, laptop, server = soul({"a.md": "- dig\n"})
    server.folder.append("a.md", "- sow\n")
    simulation.run(3)
    laptop.folder.move("a.md", "b.md")
    simulation.run(0.5)
    server.folder.delete("a.md")
    assert healed(simulation) == {}


def test_a_new_file_that_has_merged_with_a_late_edit_does_not_replace_the_moved_one():
    simulation, laptop, server = soul({"a.md": "- dig\n"})
    _, version = server.soul.read_versioned("a.md")
    laptop.folder.move("a.md", "b.md")
    simulation.run(3)
    laptop.folder.write("a.md", "- sow\n")
    simulation.run(3)
    laptop.stop()
    server.soul.write("a.md", "- dig\n- weed\n", base=version)
    simulation.run(3)
    server.folder.append("a.md", "- reap\n")
    simulation.run(3)
    laptop.start()
    files = healed(simulation)
    assert files["b.md"] == b"- dig\n- weed\n" and b"- sow\n" in files["a.md"] and b"- reap\n" in files["a.md"]


def test_a_new_file_that_shares_one_line_with_a_moved_one_removes_nothing_from_it():
    moved = "- slept well\n- dig\n- weed\n"
    simulation, laptop, server, phone = soul({}, ("laptop", "server", "phone"))
    simulation.partition(phone)
    phone.folder.write("a.md", "- sow\n- water\n")
    laptop.folder.write("a.md", moved)
    simulation.run(3)
    laptop.stop()
    simulation.heal()
    simulation.run(60)
    laptop.folder.move("a.md", "b.md")
    laptop.start()
    assert healed(simulation)["a.md"] == b"- sow\n- water\n"
    server.folder.append("a.md", "- slept well\n- reap\n")
    files = healed(simulation)
    assert files["b.md"] == moved.encode() and b"- reap\n" in files["a.md"]


@pytest.mark.parametrize(("old", "new"), [(b"- dig\n- sow\n", b"- rest\n"), (PHOTO, CROPPED)])
def test_a_new_file_does_not_follow_a_move_that_a_restored_backup_had_yet_to_read(old, new):
    simulation, _, server = soul({"plan.md": old})
    server.folder.move("plan.md", "garden.md")
    backup = server.backup()
    simulation.run(5)
    server.restore(backup)
    server.folder.replace("plan.md", new)
    assert healed(simulation) == {"garden.md": old, "plan.md": new}


@pytest.mark.parametrize("is_apart", [False, True])
@pytest.mark.parametrize("pause_s", [0, 0.3])
@pytest.mark.parametrize(
    ("suffix", "old", "new"), [("md", b"- dig\n- sow\n", b"- rest\n"), ("json", b'["dig", "sow"]', b'["rest"]')]
)
def test_a_file_that_both_moved_is_not_lost_to_the_one_that_took_its_name(suffix, old, new, pause_s, is_apart):
    plan, garden = f"plan.{suffix}", f"garden.{suffix}"
    simulation, server, laptop = soul({plan: old}, names=("server", "laptop"))
    if is_apart:
        simulation.partition(laptop)
    laptop.folder.move(plan, garden)
    simulation.run(2 * pause_s)
    server.folder.move(plan, garden)
    simulation.run(pause_s)
    server.folder.write(plan, new)
    simulation.run(5)
    assert healed(simulation) == {garden: old, plan: new} and not server.soul.conflicts()


def test_late_edits_of_two_files_that_had_become_one_each_follow_its_move():
    simulation, laptop, server = soul({})
    simulation.partition(server)
    agents = {"- dig\n": laptop.soul, "- sow\n": server.soul}
    for line, agent in agents.items():
        agent.write("plan.md", line)
    versions = [agent.read_versioned("plan.md")[1] for agent in agents.values()]
    healed(simulation)
    simulation.partition(server)
    laptop.folder.move("plan.md", "garden.md")
    simulation.run(3)
    laptop.soul.write("plan.md", "- dig\n- weed\n", base=versions[0])
    simulation.run(3)
    server.soul.write("plan.md", "- sow\n- water\n", base=versions[1])
    files = healed(simulation)
    assert list(files) == ["garden.md"]
    assert sorted(files["garden.md"].splitlines()) == [b"- dig", b"- sow", b"- water", b"- weed"]


def test_a_late_removal_follows_a_move_after_a_late_edit_of_the_file_that_was_there_before():
    simulation, laptop, server = soul({"plan.md": "- dig\n"})
    (agent := laptop.soul).read("plan.md")
    simulation.partition(server)
    laptop.folder.append("plan.md", "- sow\n")
    server.folder.delete("plan.md")
    simulation.run(3)
    server.folder.write("plan.md", "- rest\n- read\n")
    healed(simulation)
    simulation.partition(server)
    laptop.folder.move("plan.md", "garden.md")
    simulation.run(3)
    agent.write("plan.md", "- dig\n- weed\n")
    server.folder.write("plan.md", server.folder.read("plan.md").replace("- rest\n", ""))
    simulation.run(3)
    files = healed(simulation)
    assert list(files) == ["garden.md"]
    assert {b"- sow", b"- read", b"- weed"} <= set(files["garden.md"].splitlines())
    assert b"- rest" not in files["garden.md"]


@pytest.mark.parametrize("is_reused", [False, True])
@pytest.mark.parametrize("suffix", ["md", "json"])
def test_clearing_the_old_path_for_another_file_removes_nothing_from_the_moved_one(suffix, is_reused):
    def text(*words):
        return json.dumps(dict.fromkeys(words, 1)) if suffix == "json" else "".join(f"- {word}\n" for word in words)

    plan, garden = f"plan.{suffix}", f"garden.{suffix}"
    simulation, laptop, server, desk = soul({}, ("laptop", "server", "desk"))
    simulation.partition(server)
    simulation.partition(desk)
    server.folder.write(plan, text("sow"))
    laptop.folder.write(plan, text("dig"))
    simulation.run(3)
    simulation.connect(server, desk).mend()
    simulation.settle()
    simulation.partition(desk)
    twin = simulation.clone(laptop, "twin", peers=[server])
    simulation.settle()
    twin.stop()
    server.folder.write(plan, text("dig", "sow", "weed"))
    laptop.folder.write(plan, text("dig", "rake"))
    simulation.run(3)
    laptop.folder.move(plan, garden)
    simulation.run(3)
    if is_reused:
        laptop.folder.write(plan, text("rest"))
        simulation.run(3)
    simulation.connect(laptop, desk).mend()
    simulation.settle()
    twin.start()
    files = healed(simulation)
    assert all(files[garden].count(word) == 1 for word in (b"dig", b"rake", b"sow", b"weed"))
    assert (b"rest" in files.get(plan, b"")) == is_reused
