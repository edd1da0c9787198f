"""The shortest story of each fault that the seeds have found. Seeds shift with the code, and these do not."""

import json

import pytest

from simulations.seeded.forgets import remains
from soulchain import UserError
from soulchain.sync.forgetting.erasure import ERASED
from soulchain.sync.replica import retention
from soulchain.testing import FileSystem, Simulation

PHOTO, CROPPED, TINTED, BLURRED = (b"\xff\xd8\0" + name for name in (b"photo", b"cropped", b"tinted", b"blurred"))


def pair(files=None, **server_system):
    simulation = Simulation()
    laptop = simulation.add("laptop", files)
    server = simulation.add("server", file_system=FileSystem(**server_system))
    simulation.settle()
    return simulation, laptop, server


def healed(simulation):
    """The files on which all devices agree in the end."""
    simulation.heal()
    simulation.run(1)
    simulation.settle()
    first, *others = (device.folder.files() for device in simulation.devices)
    assert all(files == first for files in others)
    return first


def rivals(device):
    soul = device.soul
    return {soul.conflict_version(each.id, n + 1) for each in soul.conflicts() for n in range(len(each.versions))}


def fold(device, path):
    replica = device.process.core.replica
    handle = replica.open(path)
    device.process.run(lambda: retention.fold(replica, handle, len(handle.applied)))


def graph(**entities):
    lines = ({"type": "entity", "name": n, "entityType": "bird", "observations": seen} for n, seen in entities.items())
    return "\n".join(json.dumps(line, separators=(",", ":")) for line in lines)


@pytest.mark.parametrize(
    ("path", "older", "theirs", "stale"),
    [
        ("log.md", "- dig\n", "- dig\n## Today\n- sow\n", "- dig\n## Today\n- water\n"),
        ("state.json", '{"a": 1}', '{"a": 1, "tags": ["sow"]}', '{"a": 1, "tags": ["water"]}'),
        ("memory.jsonl", graph(Wren=["dig"]), graph(Wren=["dig"], Jay=["sow"]), graph(Wren=["dig"], Jay=["water"])),
    ],
    ids=["heading", "list", "entity"],
)
def test_a_stale_save_that_opens_the_same_container_keeps_the_peers_edit(path, older, theirs, stale):
    simulation, laptop, server = pair({path: older})
    laptop.folder.write(path, theirs)
    simulation.run(1)
    assert server.folder.read(path) == theirs
    server.folder.write(path, stale)
    merged = healed(simulation)[path]
    assert merged.count(b"sow") == merged.count(b"water") == 1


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


@pytest.mark.parametrize("read", range(3))
def test_a_stale_save_is_matched_with_the_one_of_several_versions_that_it_came_from(read):
    versions = [["dig"], ["dig", "sow"], ["dig", "rake"], ["dig", "reap"]]
    simulation, laptop, server = pair({"memory.jsonl": graph(Wren=versions[0])})
    for version in versions[1:]:
        laptop.folder.write("memory.jsonl", graph(Wren=version))
        simulation.run(1)
    server.folder.write("memory.jsonl", graph(Wren=[*versions[read], "water"]))
    assert sorted(json.loads(healed(simulation)["memory.jsonl"])["observations"]) == ["dig", "reap", "water"]


def test_a_stale_save_that_rewrites_the_same_line_keeps_what_else_arrived():
    simulation, laptop, server = pair({"plan.md": "mood: calm\n\n- dig\n"})
    laptop.folder.write("plan.md", "mood: glad\n\n- dig\n- sow\n")
    simulation.run(2)
    server.folder.write("plan.md", "mood: wary\n\n- dig\n")
    assert b"- sow" in healed(simulation)["plan.md"]
    assert rivals(laptop) == {b"mood: glad", b"mood: wary"}


@pytest.mark.parametrize(("is_held_open", "is_folded_twice"), [(False, False), (True, False), (False, True)])
def test_a_forget_reaches_records_that_a_checkpoint_has_replaced(is_held_open, is_folded_twice):
    simulation, laptop, server = pair({"log.md": "- dig\n"})
    if is_held_open:
        server.folder.open("log.md")
    for text in ("- dig\n- met a quokka\n", "- dig\n"):
        laptop.folder.write("log.md", text)
        simulation.run(1)
    fold(laptop, "log.md")
    if is_folded_twice:
        laptop.folder.append("log.md", "- sow\n")
        simulation.run(1)
        fold(laptop, "log.md")
    simulation.run(1)
    laptop.soul.forget("met a quokka", confirm=True)
    simulation.run(10)
    for device in (laptop, server):
        assert [place for place, data in remains(device) if b"quokka" in data] == []


def test_an_old_forget_leaves_an_open_log_its_base():
    simulation, laptop, server = pair({"a.md": "- met a quokka\n- tea\n"})
    laptop.soul.forget("met a quokka", confirm=True)
    simulation.run(10)
    laptop.folder.write("log.md", "- dig\n")
    simulation.run(1)
    log = server.folder.open("log.md")
    for line in ("- sow\n", "- water\n"):
        laptop.folder.append("log.md", line)
        simulation.run(1)
        fold(laptop, "log.md")
        simulation.run(11)
    log.append("- dig\n")
    assert sorted(healed(simulation)["log.md"].splitlines()) == [b"- dig", b"- dig", b"- sow", b"- water"]
    assert server.process.core.store.marked(ERASED) == []


def notices(device):
    return [notice.message for notice in device.soul.status().notices]


def save(simulation, device, path, content):
    device.folder.write(path, content)
    simulation.run(2)


def test_a_deletion_just_after_a_peers_change_can_be_undone():
    simulation, laptop, server = pair({"notes.md": "- one\n", "other.md": "- stays\n"})
    save(simulation, laptop, "notes.md", "- one\n- two\n")
    server.folder.delete("notes.md")
    simulation.run(2)
    assert "notes.md" not in healed(simulation)
    (notice,) = notices(server)
    server.soul.undo(notice.split()[-1])
    assert healed(simulation)["notes.md"] == b"- one\n- two\n"


def test_a_write_after_a_read_that_found_no_file_keeps_what_was_saved_since():
    simulation, laptop, _ = pair()
    soul = laptop.soul
    with pytest.raises(UserError, match="no file"):
        soul.read("notes.md")
    save(simulation, laptop, "notes.md", "- saved meanwhile\n")
    soul.write("notes.md", "- written\n")
    assert sorted(healed(simulation)["notes.md"].splitlines()) == [b"- saved meanwhile", b"- written"]


def test_a_sort_that_moves_equal_lines_is_no_stale_save():
    simulation, laptop, server = pair({"notes.md": "## Today\n- bees\n"})
    save(simulation, laptop, "notes.md", "## Today\n- bees\n## Today\n- ants\n")
    save(simulation, server, "notes.md", in_order := "- ants\n- bees\n## Today\n## Today\n")
    assert healed(simulation) == {"notes.md": in_order.encode()}
    assert notices(server) == []


@pytest.mark.parametrize("is_swept", [False, True])
def test_an_overwrite_is_listed_after_this_device_has_folded_the_peers_changes(is_swept):
    simulation, laptop, server = pair({"notes.md": "- one\n"})
    save(simulation, server, "notes.md", "- one\n- two\n")
    save(simulation, server, "notes.md", "- one\n- two\n- three\n")
    fold(laptop, "notes.md")
    simulation.run(130 if is_swept else 0)
    save(simulation, laptop, "notes.md", "- one\n")
    assert any(b"- two\n- three" in rival for rival in rivals(laptop))
    assert "from server" in notices(laptop)[0]


def test_a_line_that_a_stale_save_shares_with_the_change_stands_once():
    simulation, laptop, server = pair({"notes.md": "- one\n"})
    save(simulation, server, "notes.md", "- one\n- heron\n- otter\n")
    save(simulation, laptop, "notes.md", "- heron\n- one\n- stoat\n")
    assert sorted(healed(simulation)["notes.md"].split()[1::2]) == [b"heron", b"one", b"otter", b"stoat"]
    laptop.soul.undo(notices(laptop)[0].split()[-1])
    assert healed(simulation)["notes.md"] == b"- heron\n- one\n- stoat\n"


def test_a_removal_of_an_old_line_and_one_of_two_new_ones_works_at_once():
    simulation, laptop, server = pair({"notes.md": "- one\n"})
    save(simulation, server, "notes.md", "- one\n- heron\n- otter\n")
    save(simulation, laptop, "notes.md", "- otter\n")
    assert healed(simulation) == {"notes.md": b"- otter\n"}


def test_the_first_file_that_reaches_the_creator_is_kept_from_a_stale_save():
    simulation, laptop, server = pair()
    simulation.run(10)
    save(simulation, server, "notes.md", "- likes tea\n")
    save(simulation, laptop, "notes.md", "- likes bees\n")
    assert sorted(healed(simulation)["notes.md"].splitlines()) == [b"- likes bees", b"- likes tea"]


def test_an_old_copy_that_takes_back_a_peers_change_and_a_later_local_one_is_reported():
    simulation, laptop, server = pair({"notes.md": "- one\n"})
    save(simulation, server, "notes.md", "- one\n- two\n")
    save(simulation, laptop, "notes.md", "- one\n- two\n- three\n")
    save(simulation, laptop, "notes.md", "- one\n")
    (notice,) = notices(laptop)
    laptop.soul.undo(notice.split()[-1])
    assert b"- two" in healed(simulation)["notes.md"]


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


def test_a_log_that_was_begun_before_the_first_sync_lists_the_one_that_it_replaces():
    simulation, _, server = pair({"today.md": "# Monday\n- heron\n- otter\n"})
    save(simulation, server, "today.md", "# Monday\n- stoat\n")
    assert any(b"- heron\n- otter" in rival for rival in rivals(server))


def test_the_folder_catches_up_after_a_stale_save_that_changes_nothing():
    simulation, laptop, server = pair({"notes.md": (older := "- one\n- two\n\n")})
    save(simulation, server, "notes.md", "- two\n\n- one\n")
    save(simulation, laptop, "notes.md", older)
    assert healed(simulation)["notes.md"] == laptop.soul.read("notes.md")


def test_a_stale_save_after_one_that_raced_the_swap_keeps_the_peers_line():
    simulation, laptop, server = pair({"notes.md": "- one\n- two\n"})
    laptop.interrupt(lambda: laptop.folder.write("notes.md", "- two\n"), among=["exchange"])
    save(simulation, server, "notes.md", "- one\n- two\n- heron\n")
    save(simulation, laptop, "notes.md", "- zero\n- one\n- two\n")
    assert b"- heron" in healed(simulation)["notes.md"]


def test_a_new_line_that_is_removed_with_its_old_heading_goes_at_once():
    simulation, laptop, server = pair({"notes.md": "- one\n## Birds\n"})
    save(simulation, server, "notes.md", "- one\n## Birds\n- heron\n")
    save(simulation, laptop, "notes.md", "- one\n")
    assert healed(simulation) == {"notes.md": b"- one\n"}


@pytest.mark.parametrize("think_s", [2, 7200])
@pytest.mark.parametrize(
    ("path", "empty", "form"),
    [
        ("SEED.md", "#SEED v0.3\n\n@MEM{\n}\n", "#SEED v0.3\n\n@MEM{\n  [active|c:0.8]walk:met_%s\n}\n"),
        ("memory.jsonl", "", '{"type":"relation","from":"Wren","to":"Ann","relationType":"%s"}'),
    ],
)
def test_the_fields_that_two_entries_share_do_not_show_that_a_writer_saw_the_other(path, empty, form, think_s):
    simulation, laptop, server = pair({path: empty})
    save(simulation, server, path, form % "heron")
    simulation.skip(think_s)
    simulation.run(61)
    save(simulation, laptop, path, form % "otter")
    kept = healed(simulation)[path]
    assert b"heron" in (kept if think_s == 2 else b" ".join(rivals(laptop)))
    assert b"otter" in kept


def test_a_name_in_other_case_does_not_take_the_place_of_a_file_that_is_being_saved():
    simulation, laptop, server = pair({"Notes.md": "- one\n", "other.md": "- stays\n"}, ignores_case=True)
    server.folder.delete("Notes.md")
    laptop.folder.write("notes.md", "- heron\n")
    simulation.run(0.2)
    save(simulation, server, "Notes.md", "- one\n- two\n")
    assert laptop.folder.files() == {"Notes.md": b"- one\n- two\n", "notes.md": b"- heron\n", "other.md": b"- stays\n"}


def test_a_late_save_lists_what_it_brings_back_as_well_as_what_it_removes():
    simulation, laptop, server = pair({"notes.md": "- zero\n"})
    for lines in (
        "- ants\n",
        "- ants\n- bees\n- owls\n",
        "- ants\n- bees\n- owls\n- gone\n",
        "- ants\n- bees\n- owls\n",
    ):
        save(simulation, server, "notes.md", lines)
    simulation.skip(7200)
    simulation.run(61)
    save(simulation, laptop, "notes.md", "- owls\n- gone\n")
    assert any(b"- gone" in rival for rival in rivals(laptop))


def test_an_item_that_is_moved_after_a_peers_sort_stays_where_it_was_put():
    simulation, laptop, server = pair({"people.md": "- Dan\n- Cy\n- Bo\n- Ann\n  - likes tea\n"})
    save(simulation, server, "people.md", "- Ann\n  - likes tea\n- Bo\n- Cy\n- Dan\n")
    save(simulation, laptop, "people.md", moved := "- Ann\n- Bo\n- Cy\n- Dan\n  - likes tea\n")
    assert healed(simulation) == {"people.md": moved.encode()}
    assert notices(laptop) == []


def test_two_new_files_in_the_place_of_a_deleted_one_keep_their_items_apart():
    simulation, laptop, server = pair({"people.md": "- Ann is old\n", "other.md": "- stays\n"})
    laptop.folder.delete("people.md")
    healed(simulation)
    simulation.partition(laptop)
    save(simulation, laptop, "people.md", ours := "- Bo is new\n  - likes tea\n")
    save(simulation, server, "people.md", theirs := "- Cy is new\n  - likes bees\n")
    assert healed(simulation)["people.md"].decode() in (ours + theirs, theirs + ours)
    assert laptop.soul.conflicts() == []


def test_a_file_made_anew_keeps_the_peers_values_from_before_an_earlier_stale_save():
    simulation, laptop, server = pair({"other.md": "- stays\n"})
    save(simulation, laptop, "a.json", '{"goal": "heron"}')
    save(simulation, laptop, "a.json", '{"goal": "heron", "mood": "crane"}')
    save(simulation, server, "a.json", '{"goal": "heron", "mood": "crane", "tags": ["dig", "sow", "weed"]}')
    save(simulation, server, "a.json", '{"goal": "heron", "plan": "otter"}')
    save(simulation, server, "a.json", '{"name": "stoat"}')
    assert json.loads(healed(simulation)["a.json"]).items() >= {"goal": "heron", "mood": "crane"}.items()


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


def test_a_line_that_a_save_brings_back_from_before_a_checkpoint_is_listed():
    simulation, laptop, server = pair({"notes.md": "- one\n- two\n- wrong\n"})
    save(simulation, server, "notes.md", "- heron\n- one\n- two\n")
    fold(server, "notes.md")
    for _ in range(2):
        simulation.run(1)
        simulation.skip(7200)
    save(simulation, laptop, "notes.md", "- one\n- two\n- wrong\n- otter\n")
    assert sorted(b"- wrong" in rival for rival in rivals(laptop)) == [False, True]


def test_two_writes_in_one_millisecond_are_two_saves():
    simulation, laptop, _ = pair({"people.md": "- Mira\n  - tea\n- Jonas\n  - milk\n"})
    simulation.run(1)
    read, version = laptop.soul.read_versioned("people.md")
    laptop.soul.write("people.md", "- Jonas\n  - milk\n", base=version)
    laptop.soul.write("people.md", read.replace(b"tea\n", b"tea\n  - herons\n"), base=version)
    assert b"  - herons" in rivals(laptop)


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


def test_a_write_from_before_a_forget_says_that_it_may_bring_a_line_back():
    simulation, laptop, server = pair({"notes.md": "- one\n- wrong\n"})
    read, version = laptop.soul.read_versioned("notes.md")
    save(simulation, server, "notes.md", "- one\n- secret\n")
    laptop.soul.forget("secret", confirm=True)
    simulation.run(5)
    laptop.soul.write("notes.md", read + b"- otter\n", base=version)
    assert [notice.path for notice in laptop.soul.status().notices] == ["notes.md"]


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
