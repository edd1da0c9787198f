"""Which version a stale save is taken to come from, and when keeping both would do more harm than a conflict."""

import json

import pytest

from soulchain.testing import FileSystem, Simulation
from tests.sync.replica.test_stale_saves import HOUR_S, NOTE, Pair, seed
from tests.sync.simulated import fold, healed, pair, rivals, save

OPENING = "It was a long winter, " + "and the sky lay low on the roofs, " * 5 + "and we stayed in."


def lines(*words):
    return "".join(f"- {word}\n" for word in words)


def flags(*keys):
    return json.dumps({"seen": dict.fromkeys(keys, True)})


def listed(pair):
    return b" ".join(rivals(pair.laptop)).decode()


def test_a_sentence_that_both_added_stands_once():
    pair = Pair({"story.md": f"{OPENING} Ada came.\n"})
    pair.arrive("story.md", f"{OPENING} Ada came. Bo sang. A heron flew by.\n")
    text = pair.save("story.md", f"{OPENING} Ada came. Bo sang. We saw no otter.\n")
    assert [text.count(word) for word in ("Bo sang", "heron", "otter")] == [1, 1, 1]


def test_a_line_that_the_save_has_under_another_heading_stands_once():
    pair = Pair({"a.md": "## Ada\n## Bo\n"})
    pair.arrive("a.md", "## Ada\n- likes tea\n- heron\n## Bo\n")
    text = pair.save("a.md", "## Ada\n## Bo\n- likes tea\n- otter\n")
    assert text.count("likes tea") == 1 and "heron" in text + listed(pair)


def test_a_line_is_not_kept_without_its_parent():
    pair = Pair({"a.md": "- Ada\n- Bo\n  - rows\n"})
    pair.arrive("a.md", "- Ada\n  - sings\n- Bo\n  - rows\n  - heron\n")
    assert pair.save("a.md", "- Ada\n  - sings\n  - otter\n") == "- Ada\n  - sings\n  - otter\n"
    assert "heron" in listed(pair)


def test_a_line_that_the_peer_added_and_removed_does_not_pass_for_the_savers_own():
    pair = Pair({"a.md": lines("one")})
    for version in (("one", "two"), ("one", "two", "wren"), ("one", "two", "heron")):
        pair.arrive("a.md", lines(*version))
    text = pair.save("a.md", lines("one", "otter", "wren"))
    assert "wren" not in text or "wren" in listed(pair)


def test_a_line_that_the_peer_only_moved_is_still_ours_to_replace():
    pair = Pair({"a.md": lines("one")})
    pair.arrive("a.md", lines("one", "two"))
    pair.think(2 * HOUR_S)
    pair.save("a.md", lines("one", "two", "ours"))
    pair.arrive("a.md", lines("ours", "one", "two"))
    assert "ours" not in pair.save("a.md", lines("one", "two", "otter"))


def test_sorting_a_seed_adds_nothing_anew():
    pair = Pair({"SEED.md": seed("a:tea")})
    pair.arrive("SEED.md", seed("a:tea", "b:heron_1", "c:otter_2", "d:wren_3"))
    pair.simulation.partition(pair.server)
    pair.server.folder.write("SEED.md", seed("a:tea", "b:heron_1", "d:wren_3"))
    pair.laptop.folder.write("SEED.md", seed("d:wren_3", "c:otter_2", "b:heron_1", "a:tea", "e:jay_4"))
    pair.simulation.run(3)
    pair.simulation.heal()
    assert "otter" not in pair.text("SEED.md") and pair.is_quiet


def test_a_stale_save_removes_no_side_of_a_conflict():
    pair = Pair({"a.json": json.dumps({"mood": "glad 1"})})
    pair.simulation.run(5)
    pair.simulation.partition(pair.server)
    desk = pair.simulation.add("desk", peers=[])
    desk.soul.write("a.json", json.dumps({"mood": "calm 2", "goal": "rest 3"}))
    pair.simulation.connect(desk, pair.laptop)
    pair.simulation.heal()
    pair.simulation.settle()
    assert "glad 1" in pair.save("a.json", json.dumps({"task": "row 4"})) + listed(pair)


def test_a_file_of_the_first_sync_is_protected_after_a_checkpoint():
    pair = Pair({"a.md": lines("heron", "wren", "jay")})
    pair.simulation.partition(pair.server)
    pair.server.folder.write("a.md", lines("heron", "wren"))
    pair.simulation.run(3)
    fold(pair.server, "a.md")
    pair.simulation.heal()
    pair.simulation.settle()
    assert "heron" in pair.save("a.md", lines("otter")) + listed(pair)


def test_a_file_of_the_first_sync_is_protected_from_a_save_that_shares_one_later_line():
    pair = Pair({"a.md": lines("heron", "wren")})
    pair.arrive("a.md", lines("woke up", "heron", "wren"))
    assert "heron" in pair.save("a.md", lines("woke up", "otter", "stoat")) + listed(pair)


def test_two_programs_that_found_no_file_and_filled_in_one_template_both_keep_their_words():
    pair = Pair({})
    pair.arrive("day.md", "Then Ada came by for tea.\n")
    pair.think(2 * HOUR_S)
    assert "Ada" in pair.save("day.md", "Then Bo came by for tea.\n") + listed(pair)


def test_an_edit_to_an_old_copy_counts_even_after_a_crash():
    pair = Pair({"a.md": lines("one", "two")})
    pair.arrive("a.md", lines("one", "two", "heron"))
    fold(pair.laptop, "a.md")
    pair.simulation.run(130)
    pair.laptop.folder.is_full = True
    pair.laptop.folder.write("a.md", lines("one", "two", "otter"))
    pair.simulation.run(3)
    pair.laptop.crash()
    pair.laptop.folder.write("a.md", lines("two", "otter"))
    pair.laptop.folder.is_full = False
    pair.laptop.start()
    assert sorted(pair.text("a.md").splitlines()) == ["- heron", "- otter", "- two"]


def test_a_stale_save_that_is_moved_at_once_keeps_the_peers_line():
    pair = Pair({"a.md": NOTE})
    pair.arrive("a.md", NOTE + "- heron\n")
    pair.laptop.folder.write("a.md", NOTE + "- otter\n")
    pair.laptop.folder.move("a.md", "b.md")
    text = pair.text("b.md")
    assert "heron" in text and "otter" in text and not pair.server.folder.exists("a.md")


def test_a_stale_save_to_a_moved_file_reverts_nothing_unlisted():
    pair = Pair({"a.md": lines("one", "two", "wren")})
    pair.arrive("a.md", lines("one", "two", "heron"))
    pair.server.folder.move("a.md", "b.md")
    pair.simulation.settle()
    pair.laptop.folder.write("a.md", lines("one", "two", "wren"))
    assert "heron" in pair.text("b.md") + listed(pair)


def test_a_stale_save_under_a_files_old_spelling_keeps_the_peers_line():
    simulation = Simulation()
    server = simulation.add("server", {"notes.md": lines(*"abcdefgh"), "other.md": "x\n"})
    laptop = simulation.add("laptop", file_system=FileSystem(ignores_case=True))
    simulation.settle()
    server.folder.append("notes.md", "- heron\n")
    simulation.settle()
    server.folder.move("notes.md", "Notes.md")
    simulation.settle()
    laptop.folder.write("notes.md", lines(*"abcdefgh", "otter"))
    simulation.settle()
    assert b"heron" in server.folder.read_bytes("Notes.md") + b" ".join(rivals(server))


def test_a_file_that_was_deleted_and_made_anew_is_still_known_by_its_old_copies():
    pair = Pair({"a.md": lines("one", "two", "wren")})
    pair.arrive("a.md", lines("one", "two"))
    pair.laptop.folder.delete("a.md")
    pair.simulation.settle()
    pair.save("a.md", lines("jay"))
    assert "wren" not in pair.save("a.md", lines("one", "two", "wren", "otter"))


@pytest.mark.parametrize(
    ("path", "form"), [("a.md", "# Plan\nOur next aim is to {}.\n"), ("a.json", '{{"aim": "to {} the old boat"}}')]
)
def test_bringing_back_an_overwritten_change_loses_no_later_edit(path, form):
    pair = Pair({path: form.format("dig")})
    pair.arrive(path, form.format("sow"))
    pair.save(path, form.format("row"))
    pair.save(path, form.format("paint"))
    (conflict,) = pair.laptop.soul.conflicts()
    pair.laptop.soul.resolve(conflict.id, keep=1)
    assert "sow" in pair.text(path) and "paint" in pair.text(path) + listed(pair)


def test_a_seed_is_protected_after_a_forget():
    memories = [f"m{n}:fact_{n}" for n in range(8)]
    pair = Pair({"SEED.md": seed("a:tea")})
    pair.arrive("SEED.md", seed("a:secret"))
    pair.arrive("SEED.md", seed(*memories))
    pair.server.soul.forget("secret", confirm=True)
    pair.think(120)
    pair.arrive("SEED.md", seed(*memories, "b:heron"))
    assert "heron" in pair.save("SEED.md", seed(*memories, "c:otter"))


def test_an_old_copy_of_a_file_that_we_deleted_does_not_silently_undo_a_peers_removal():
    pair = Pair({"a.md": lines("one", "two", "three", "wren")})
    pair.arrive("a.md", lines("one", "two", "three"))
    pair.laptop.folder.delete("a.md")
    pair.think(5)
    text = pair.save("a.md", lines("one", "two", "three", "wren", "otter"))
    assert "otter" in text and ("wren" not in text or "wren" in listed(pair))


def test_a_file_that_returns_after_a_deletion_and_a_forget_is_protected():
    words = [f"word {n}" for n in range(10)]
    pair = Pair({"a.md": lines(*words)})
    pair.arrive("a.md", lines(*words, "secret"))
    pair.simulation.partition(pair.server)
    pair.server.folder.append("a.md", "- heron\n")
    pair.laptop.folder.delete("a.md")
    pair.simulation.run(5)
    pair.laptop.soul.forget("secret", confirm=True)
    pair.simulation.run(5)
    pair.simulation.heal()
    pair.think(5)
    assert "heron" in pair.save("a.md", lines(*words, "otter")) + listed(pair)


def test_a_value_that_an_old_copy_reverts_is_listed_after_rewrites_on_both_devices():
    pair = Pair({"a.json": '{"tags": ["wren"]}'})
    pair.arrive("a.json", '{"tags": ["wren"], "goal": "row"}')
    pair.save("a.json", '{"tags": ["tern"], "goal": "row"}')
    pair.arrive("a.json", '{"tags": ["heron"], "goal": "row"}')
    pair.arrive("a.json", '{"tags": ["heron"]}')
    assert "heron" in pair.save("a.json", '{"tags": ["wren"], "mood": "calm"}') + listed(pair)


def test_a_line_of_the_same_pattern_in_a_wholly_new_text_is_no_rewording():
    pair = Pair({"a.md": lines("one")})
    pair.save("a.md", lines("two", "three"))
    pair.arrive("a.md", "Met Ada at the café.\n" + lines("two", "three"))
    pair.think(2 * HOUR_S)
    pair.save("a.md", lines("otter") + "Met Bo at the café.\n")
    assert "Met Ada" in listed(pair)


def test_a_removal_that_brought_a_deleted_file_back_is_protected():
    simulation = Simulation()
    laptop = simulation.add("laptop", {"a.md": lines("one", "two", "wren"), "b.md": lines("one")})
    server = simulation.add("server")
    simulation.settle()
    simulation.partition(server)
    laptop.folder.delete("a.md"), server.folder.write("a.md", lines("one", "two"))
    simulation.run(5)
    simulation.heal()
    simulation.settle()
    laptop.folder.write("a.md", lines("one", "two", "wren", "otter"))
    simulation.settle()
    assert server.folder.read("a.md") == lines("one", "two", "otter")


def test_an_edit_that_followed_a_move_is_protected_as_the_peers():
    pair = Pair({"a.md": lines("one", "two")})
    pair.simulation.partition(pair.server)
    pair.laptop.folder.move("a.md", "b.md"), pair.server.folder.append("a.md", "- heron\n")
    pair.simulation.run(5)
    pair.simulation.heal()
    assert "heron" in pair.text("b.md")
    assert pair.save("b.md", lines("one", "two")) == lines("one", "two")
    assert "heron" in pair.follow_the_notice()


def test_a_seed_that_is_saved_from_an_old_copy_and_moved_at_once_keeps_the_peers_entry():
    versions = seed("a:tea"), seed("a:tea", "b:heron"), seed("a:tea", "c:otter")
    read, theirs, ours = (each.replace("@KERN{1:care}\n", "") for each in versions)  # one with axioms cannot move
    pair = Pair({"SEED.md": read})
    pair.arrive("SEED.md", theirs)
    pair.laptop.folder.write("SEED.md", ours)
    pair.laptop.folder.move("SEED.md", "old/SEED.md")
    pair.think(5)
    assert all(word in pair.text("old/SEED.md") for word in ("heron", "otter"))


def test_an_arrival_after_an_api_write_is_protected_once_both_are_folded():
    pair = Pair({"a.md": lines("one")})
    pair.arrive("a.md", lines("one", "two", "three"))
    pair.save("a.md", lines("one", "two", "three", "wren"), "api")
    pair.arrive("a.md", lines("one", "two", "three", "wren", "heron"))
    fold(pair.laptop, "a.md")
    pair.think(120)
    assert pair.save("a.md", lines("one", "two", "three")) == lines("one", "two", "three")
    assert "heron" in pair.follow_the_notice()


def test_an_old_copy_at_a_path_that_has_a_new_file_removes_nothing_from_the_moved_one():
    read = f"{OPENING} Ada came. Bo sang.\n"
    pair = Pair({"a.md": f"{OPENING} Ada came.\n"})
    for version in (read, f"{read}{OPENING} A heron flew by.\n"):
        pair.arrive("a.md", version)
    pair.server.folder.move("a.md", "b.md")
    pair.think(5)
    pair.arrive("a.md", f"{OPENING} A wren sang.\n")
    pair.laptop.folder.write("a.md", f"{read}{OPENING} An otter swam.\n")
    assert all(word in pair.text("a.md") + pair.text("b.md") + listed(pair) for word in ("heron", "wren", "otter"))


def test_a_file_that_returns_after_a_checkpoint_and_a_deletion_is_protected():
    words = [f"word {n}" for n in range(10)]
    pair = Pair({"a.md": lines("one")})
    pair.arrive("a.md", lines(*words))
    fold(pair.laptop, "a.md")
    pair.simulation.settle()
    pair.simulation.partition(pair.server)
    pair.server.folder.append("a.md", "- heron\n"), pair.laptop.folder.delete("a.md")
    pair.simulation.run(130)
    pair.simulation.heal()
    pair.think(5)
    assert "heron" in pair.save("a.md", lines(*words, "otter")) + listed(pair)


def test_a_line_that_was_written_through_the_api_shows_that_its_base_was_seen():
    pair = Pair({"a.md": lines("one")})
    pair.arrive("a.md", lines("one", "two", "wrong"))
    _, version = pair.laptop.soul.read_versioned("a.md")
    pair.save("a.md", lines("one", "two", "wrong", "three"))
    pair.laptop.soul.write("a.md", lines("aside", "one", "two", "wrong"), base=version)
    pair.think(10)
    assert pair.save("a.md", lines("aside", "one", "two", "otter")) == lines("aside", "one", "two", "otter")


def test_a_deletion_right_after_a_save_that_seemed_stale_holds_and_can_be_undone():
    pair = Pair({"a.md": lines("one")})
    pair.arrive("a.md", lines("one", "heron"))
    pair.think(10)
    pair.laptop.interrupt(lambda: pair.laptop.folder.delete("a.md"), among=["committed"])
    pair.laptop.folder.write("a.md", lines("one", "otter"))
    pair.simulation.run(5)
    assert not pair.server.folder.exists("a.md") and not pair.laptop.folder.exists("a.md")
    assert sorted(pair.follow_the_notice().split()) == sorted(lines("one", "heron", "otter").split())


def test_a_line_of_a_file_that_was_made_anew_during_a_hold_is_no_arrival():
    simulation = Simulation()
    laptop, server = simulation.add("laptop"), simulation.add("server")
    simulation.settle()
    laptop.folder.write("a.md", lines("one"))
    simulation.settle()
    server.folder.write("a.md", lines("one", "two"))
    simulation.settle()
    server.folder.delete("a.md")
    simulation.run(3)
    assert server.soul.held_deletions()
    server.interrupt(lambda: server.folder.write("a.md", lines("otter")), among=["stage"])
    server.folder.write("a.md", lines("wrong"))
    simulation.run(5)
    assert sorted(laptop.folder.read("a.md").splitlines()) == ["- one", "- otter", "- two"]


@pytest.mark.parametrize("is_restarted", [False, True])
def test_a_write_keeps_what_a_clone_of_its_device_wrote(is_restarted):
    pair = Pair({"a.md": lines("one")})
    clone = pair.simulation.clone(pair.laptop, "clone", peers=[pair.server])
    pair.save("a.md", lines("one", "two"))
    pair.think(2 * HOUR_S)
    clone.folder.write("a.md", lines("one", "two", "heron"))
    pair.simulation.settle()
    if is_restarted:
        pair.laptop.stop()
        pair.laptop.start()
    assert "heron" in pair.save("a.md", lines("one", "two", "otter"), "api")
    assert pair.follow_the_notice() == lines("one", "two", "otter")


def test_a_late_save_lists_what_a_clone_of_its_device_wrote():
    pair = Pair({"a.md": lines("one")})
    clone = pair.simulation.clone(pair.laptop, "clone", peers=[pair.server])
    clone.folder.write("a.md", lines("one", "heron"))
    pair.simulation.settle()
    pair.think(2 * HOUR_S)
    assert pair.save("a.md", lines("one", "otter")) == lines("one", "otter")
    assert "heron" in listed(pair)


def test_a_file_of_the_first_sync_is_still_the_peers_after_a_forget():
    pair = Pair({"a.md": lines("heron", "the secret")})
    pair.server.stop()
    pair.laptop.soul.forget("the secret", confirm=True)
    pair.simulation.run(10)
    pair.laptop.folder.write("a.md", lines("otter", "wren"))
    pair.simulation.run(10)
    (conflict,) = pair.laptop.soul.conflicts()
    assert (conflict.versions[0].device, "heron" in listed(pair)) == ("server", True)


def test_a_save_with_both_an_api_write_and_what_that_lacked_has_seen_their_merge():
    pair = Pair({"a.md": lines("one")})
    _, version = pair.laptop.soul.read_versioned("a.md")
    pair.arrive("a.md", lines("zero", "one"))
    pair.arrive("a.md", lines("zero", "one", "two", "wrong"))
    pair.laptop.soul.write("a.md", lines("aside", "beside", "one"), base=version)
    saved = pair.text("a.md").replace("wrong", "otter")
    assert pair.save("a.md", saved) == saved


def test_a_line_is_not_doubled_by_a_file_that_only_seems_new_after_a_forget():
    simulation, laptop, server = pair({"other.md": "- one\n"})
    save(simulation, laptop, "people.md", "- Ada is a rower\n  - the secret\n")
    server.interrupt(server.crash, among=["exchange"])
    laptop.soul.forget("the secret", confirm=True)
    simulation.run(1)
    server.folder.replace("people.md", "- Ada is a rower\n  - likes figs\n")
    server.start()
    simulation.run(10)
    save(simulation, server, "people.md", "- Ada sings\n  - likes figs\n")
    assert healed(simulation)["people.md"].count(b"figs") == 1


def test_new_keys_show_that_their_arrival_was_seen_however_common_their_values():
    pair = Pair({"a.json": flags()})
    pair.arrive("a.json", flags("owl"))
    pair.arrive("a.json", flags("heron", "wren", "swift"))
    assert pair.save("a.json", flags("heron", "otter", "swift")) == flags("heron", "otter", "swift")


@pytest.mark.parametrize("keep", [None, 2])
@pytest.mark.parametrize("think_s", [0, 2 * HOUR_S])
def test_an_old_copy_does_not_silently_undo_the_choice_of_a_save_over_what_it_overwrote(keep, think_s):
    pair = Pair({"a.md": lines("one")})
    pair.arrive("a.md", lines("heron", "one"))
    pair.think(2 * HOUR_S)
    pair.save("a.md", lines("one", "otter"))
    pair.server.soul.resolve(pair.server.soul.conflicts()[0].id, keep=keep)
    pair.think(think_s)
    text = pair.save("a.md", lines("heron", "one", "stoat"))
    assert "stoat" in text and ("heron" in text) == ("heron" in listed(pair)) == bool(think_s)


def test_a_save_may_bring_back_what_is_still_listed_as_overwritten():
    pair = Pair({"a.md": lines("one")})
    pair.arrive("a.md", lines("heron", "one"))
    pair.think(2 * HOUR_S)
    pair.save("a.md", lines("one", "otter"))
    assert pair.save("a.md", saved := lines("heron", "one", "otter", "stoat")) == saved and pair.is_quiet


def test_no_save_is_taken_to_come_from_a_version_that_the_folder_never_showed():
    simulation, laptop, server = pair({"a.md": lines("one"), "other.md": lines("one")})
    server.interrupt(lambda: server.folder.delete("a.md"), among=["stage"])
    laptop.folder.write("a.md", lines("one", "two"))
    simulation.run(0.2)
    save(simulation, laptop, "a.md", lines("one", "two", "three", "wrong"))
    assert healed(simulation)["a.md"] == lines("one", "two", "three", "wrong").encode()
    save(simulation, server, "a.md", saved := lines("one", "two", "three", "otter"))
    assert healed(simulation)["a.md"] == saved.encode()


def test_no_save_is_taken_to_come_from_a_version_that_the_disk_refused():
    simulation, laptop, server = pair({"A.md": lines("twin"), "other.md": lines("one")}, ignores_case=True)
    for version in (("one", "two"), ("one", "two", "three", "wrong")):
        save(simulation, laptop, "a.md", lines(*version))
    laptop.folder.delete("A.md")
    assert healed(simulation)["a.md"] == lines("one", "two", "three", "wrong").encode()
    save(simulation, server, "a.md", saved := lines("one", "two", "three", "otter"))
    assert healed(simulation)["a.md"] == saved.encode()


def test_a_removed_key_shows_that_it_was_read_however_common_its_value():
    pair = Pair({})
    pair.arrive("a.json", flags("owl", "wren", "heron"))
    pair.arrive("a.json", flags("owl", "wren"))
    assert pair.save("a.json", flags("otter", "wren", "heron")) == flags("otter", "wren")


@pytest.mark.parametrize(
    ("path", "versions"),
    [
        ("a.md", ["- wren\n## Today\n- heron\n", "- wren\n", "- wren\n- otter\n", "- wren\n## Today\n- badger\n"]),
        ("a.json", ['{"today": ["heron"]}', "{}", '{"seen": ["otter"]}', '{"today": ["badger"]}']),
    ],
)
def test_a_heading_that_is_written_again_over_a_new_line_does_not_make_a_save_stale(path, versions):
    first, theirs, own, last = versions
    pair = Pair({path: first})
    pair.arrive(path, theirs)
    pair.save(path, own)
    assert pair.save(path, last) == last
    assert pair.is_quiet
