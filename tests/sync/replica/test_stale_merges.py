"""What a save that may be stale keeps, and what it lists as a conflict or reports."""

import json

import pytest

from soulchain import UserError
from tests.sync.simulated import fold, healed, notices, pair, rivals, save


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


def test_a_log_that_was_begun_before_the_first_sync_lists_the_one_that_it_replaces():
    simulation, _, server = pair({"today.md": "# Monday\n- heron\n- otter\n"})
    save(simulation, server, "today.md", "# Monday\n- stoat\n")
    assert any(b"- heron\n- otter" in rival for rival in rivals(server))


def test_the_folder_catches_up_after_a_stale_save_that_changes_nothing():
    simulation, laptop, server = pair({"notes.md": (older := "- one\n- two\n\n")})
    save(simulation, server, "notes.md", "- two\n\n- one\n")
    save(simulation, laptop, "notes.md", older)
    assert healed(simulation)["notes.md"] == laptop.soul.read("notes.md")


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


def test_a_file_made_anew_keeps_the_peers_values_from_before_an_earlier_stale_save():
    simulation, laptop, server = pair({"other.md": "- stays\n"})
    save(simulation, laptop, "a.json", '{"goal": "heron"}')
    save(simulation, laptop, "a.json", '{"goal": "heron", "mood": "crane"}')
    save(simulation, server, "a.json", '{"goal": "heron", "mood": "crane", "tags": ["dig", "sow", "weed"]}')
    save(simulation, server, "a.json", '{"goal": "heron", "plan": "otter"}')
    save(simulation, server, "a.json", '{"name": "stoat"}')
    assert json.loads(healed(simulation)["a.json"]).items() >= {"goal": "heron", "mood": "crane"}.items()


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
