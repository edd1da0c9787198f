import shutil
from datetime import date

import pytest

from simulations.processes import Folder, wait_until
from soulchain import Soul, SoulFolder, UserError
from tests.features.rotation.rig import bytes_under, rejoin, root_of, rotate

WORK = {"MEMORY.md": b"- the port is 8443\n", "notes/db.md": b"- postgres\n"}
HOME = {"MEMORY.md": b"- home\n"}


def test_each_device_mirrors_a_folder_where_it_likes_and_edits_merge_within_it(house, two_folders):
    laptop, server = two_folders
    assert server.soul.folders() == [
        SoulFolder("main", str(server.folder), 1),
        SoulFolder("work", str(server.work.folder), 2),
    ]
    laptop.work.append("MEMORY.md", "- left\n")
    server.work.append("MEMORY.md", "- right\n")
    assert house.meet(laptop, server) == server.tree() == HOME
    assert laptop.work.tree() == server.work.tree()
    assert sorted(server.work.read("MEMORY.md").splitlines()) == ["- left", "- right", "- the port is 8443"]


def test_a_directory_that_looks_like_a_folders_name_stays_in_its_own_folder(house, two_folders):
    laptop, server = two_folders
    laptop.write_all({"work/a.md": "1\n", "work:/a.md": "2\n"})
    laptop.work.write("main:/a.md", "3\n")
    assert house.meet(server, laptop) == HOME | {"work/a.md": b"1\n", "work:/a.md": b"2\n"}
    assert server.work.tree() == WORK | {"main:/a.md": b"3\n"}


def test_a_device_carries_a_folder_that_it_does_not_mirror(house, two_folders):
    laptop, server = two_folders
    relay = house.add("relay")
    laptop.work.write("new.md", "- new\n")
    house.meet(laptop, relay)
    assert house.meet(relay, server) == HOME
    assert server.work.read("new.md") == "- new\n"
    assert relay.soul.read("work://new.md") == b"- new\n" and relay.problems() == {}


def test_a_file_that_moves_to_another_folder_takes_no_late_edit_along(house, two_folders):
    laptop, server = two_folders
    (laptop.work.folder / "notes/db.md").rename(laptop.folder / "db.md")
    server.work.append("notes/db.md", "- only for work\n")
    assert house.meet(laptop, server) == HOME | {"db.md": b"- postgres\n"}
    assert laptop.work.read("notes/db.md") == "- postgres\n- only for work\n"


def test_detaching_takes_the_last_save_and_then_leaves_both_sides_alone(house, two_folders):
    laptop, server = two_folders
    server.work.write("last.md", "- just saved\n")
    server.soul.detach_folder("work")
    (server.work.folder / "MEMORY.md").unlink()
    server.work.append("notes/db.md", "- meanwhile\n")
    laptop.work.write("new.md", "- later\n")
    house.meet(laptop, server)
    assert laptop.work.tree() == WORK | {"last.md": b"- just saved\n", "new.md": b"- later\n"}
    assert server.work.read("new.md") is None
    server.soul.attach_folder("work", server.work.folder)
    house.meet(laptop, server)
    assert server.work.tree() == laptop.work.tree()
    assert laptop.work.read("notes/db.md") == "- postgres\n- meanwhile\n" and laptop.work.read("MEMORY.md") is None


def test_the_only_device_can_detach_every_folder_and_attach_one_again(house):
    laptop = house.add("laptop", HOME)
    laptop.soul.detach_folder("main")
    laptop.write("new.md", "- new\n")
    laptop.soul.attach_folder("main", laptop.folder)
    house.settle()
    assert laptop.soul.files() == ["MEMORY.md", "new.md"] and laptop.problems() == {}


def test_a_folder_attached_before_the_first_sync_brings_back_nothing_deleted(house, two_folders):
    laptop, _ = two_folders
    old = Folder(house.root / "old copy")
    old.write_all(WORK | {"own.md": "- own\n"})
    (laptop.work.folder / "notes/db.md").unlink()
    house.settle()
    desktop = house.add("desktop", is_headless=True)
    desktop.soul.attach_folder("work", old.folder)
    assert "synced once" in desktop.problems()["work://"]
    house.meet(laptop, desktop)
    assert old.tree() == laptop.work.tree() == {"MEMORY.md": WORK["MEMORY.md"], "own.md": b"- own\n"}


def test_a_folder_added_before_the_first_sync_is_listed_everywhere_after_it(house):
    laptop, desktop = house.add("laptop", HOME), house.add("desktop", {"own.md": "- own\n"})
    (diary := Folder(house.root / "diary")).write("day.md", "- rain\n")
    desktop.soul.add_folder(diary.folder, "diary")
    house.meet(laptop, desktop)
    assert [each.name for each in laptop.soul.folders()] == ["main", "diary"]
    assert laptop.soul.files() == ["MEMORY.md", "diary://day.md", "own.md"]


def test_a_missing_folder_stops_no_other_and_is_followed_to_its_new_place(house, two_folders):
    laptop, server = two_folders
    server.work.folder.rename(moved := house.root / "moved")
    laptop.append("MEMORY.md", "- still syncs\n")
    laptop.work.append("MEMORY.md", "- waits\n")
    assert house.meet(server, laptop) == laptop.tree()
    assert "folder attach work PATH" in server.problems()["work://"] and laptop.work.read("notes/db.md")
    (moved / "notes/db.md").unlink()
    server.soul.attach_folder("work", moved)
    house.meet(laptop, server)
    assert Folder(moved).tree() == laptop.work.tree() == {"MEMORY.md": b"- the port is 8443\n- waits\n"}


def test_a_wipe_is_judged_and_confirmed_folder_by_folder(house, two_folders):
    laptop, server = two_folders
    for path in (laptop.folder / "MEMORY.md", *(laptop.work.folder / each for each in WORK)):
        path.unlink()
    house.meet(laptop, server)
    assert (server.tree(), server.work.tree()) == (HOME, WORK)
    with pytest.raises(UserError, match="main, work"):
        laptop.soul.confirm_deletions()
    (soul := laptop.soul).use_folder("work")
    assert soul.confirm_deletions() == ["work://MEMORY.md", "work://notes/db.md"]
    assert laptop.soul.restore_deletions() == ["MEMORY.md"]
    assert (house.meet(laptop, server), server.work.tree()) == (HOME, {})


def test_each_folder_has_its_own_rules_for_what_stays_home(house, two_folders):
    laptop, server = two_folders
    workspace = {"AGENTS.md": "# Agents\n", "SOUL.md": "# Soul\n", ".soulignore": "draft.md\n"}
    both = {"draft.md": "- draft\n", "BOOT.md": "- run\n", "prod.env": "KEY=1\n"}
    laptop.work.write_all(workspace | both)
    laptop.write_all(both)
    assert house.meet(server, laptop).keys() == {"MEMORY.md", "draft.md", "BOOT.md"}
    assert server.work.tree().keys() == WORK.keys() | workspace.keys()
    assert [(each.path, each.reason) for each in laptop.soul.ignored()] == [
        ("prod.env", "secret"),
        ("work://BOOT.md", "code"),
        ("work://draft.md", "in .soulignore"),
        ("work://prod.env", "secret"),
    ]


def test_a_blank_template_does_not_merge_into_a_further_folders_identity(house, two_folders):
    laptop, server = two_folders
    laptop.work.write("IDENTITY.md", own := "- **Name:** Wren\n")
    house.meet(laptop, server)
    (fresh := Folder(house.root / "fresh")).write("IDENTITY.md", "- **Name:** _(pick one)_\n")
    server.soul.attach_folder("work", fresh.folder)
    house.meet(laptop, server)
    assert laptop.work.read("IDENTITY.md") == fresh.read("IDENTITY.md") == own
    assert [each.path for each in laptop.soul.conflicts()] == ["work://IDENTITY.md"]


def test_a_phrase_is_forgotten_in_every_folder_but_a_folders_name_is_no_match(house, two_folders):
    laptop, server = two_folders
    laptop.append("MEMORY.md", "- work is on 8443\n")
    house.meet(laptop, server)
    assert {each.path for each in laptop.soul.forget("work").findings} == {"MEMORY.md"}
    laptop.work.append("MEMORY.md", "- stays\n")
    laptop.soul.forget("8443", confirm=True)
    assert house.meet(server, laptop) == HOME and server.work.read("MEMORY.md") == "- stays\n"


def test_a_folder_is_erased_whole_and_only_then_removed(house, two_folders):
    laptop, server = two_folders
    laptop.write("work/a.md", "- a directory of the first folder\n")
    with pytest.raises(UserError, match="holds 2 files"):
        laptop.soul.remove_folder("work")
    server.soul.detach_folder("work")
    laptop.soul.forget(path="work://", confirm=True)
    house.settle()
    laptop.soul.remove_folder("work")
    assert house.meet(server, laptop).keys() == {"MEMORY.md", "work/a.md"}
    assert (laptop.work.tree(), server.work.tree()) == ({}, WORK)
    assert [each.name for each in server.soul.folders()] == ["main"]


def test_a_chosen_folder_takes_plain_paths_and_an_unknown_one_takes_nothing(two_folders):
    laptop, _ = two_folders
    (soul := laptop.soul).use_folder("work")
    soul.write("MEMORY.md", soul.read("MEMORY.md") + soul.read("main://MEMORY.md"))
    assert laptop.work.read("MEMORY.md") == "- the port is 8443\n- home\n" and laptop.tree() == HOME
    assert soul.files() == ["work://MEMORY.md", "work://notes/db.md"]
    for mistake in (lambda: soul.use_folder("wrok"), lambda: soul.write("wrok://a.md", "")):
        with pytest.raises(UserError, match="only main, work"):
            mistake()
    with pytest.raises(UserError, match="cannot take the whole soul"):
        soul.forget(path="")


def test_directories_that_would_mix_are_refused_with_the_reason(house, two_folders):
    laptop, _ = two_folders
    (link := house.root / "link").symlink_to(laptop.work.folder)
    shutil.copytree(laptop.work.folder, copy := house.root / "copy")
    Soul.init(stranger := house.root / "stranger", home=house.root / "another home").close()
    for directory, reason in [
        (Folder(stranger / "notes").folder, "another soul's folder"),
        (laptop.work.folder / "notes", 'lies inside the folder "work"'),
        (laptop.work.folder.parent, 'contains the folder "work"'),
        (link, 'is the folder "work" already'),
        (laptop.folder, 'is the folder "main" already'),
        (copy, 'holds the soul\'s folder "work"'),
        (house.root / "typo", "There is no directory"),
    ]:
        with pytest.raises(UserError, match=reason):
            laptop.soul.add_folder(directory, "other")
    with pytest.raises(UserError, match='lies inside the folder "work"'):
        laptop.soul.attach_folder("main", laptop.work.folder / "notes")
    assert [each.name for each in laptop.soul.folders()] == ["main", "work"]


def test_a_name_that_is_taken_attaches_only_a_directory_of_the_same_origin(house):
    laptop, desktop = house.pair(HOME)
    here, there = Folder(house.root / "here"), Folder(house.root / "there")
    here.write("a.md", "- a\n")
    laptop.soul.add_folder(here.folder, "api", origin="example.org/api")
    house.meet(laptop, desktop)
    for origin in ("", "example.org/other"):
        with pytest.raises(UserError, match="already"):
            desktop.soul.add_folder(there.folder, "api", origin=origin)
    desktop.soul.add_folder(there.folder, "api", origin="example.org/api")
    house.settle()
    assert there.tree() == here.tree()


def test_a_folders_name_is_nowhere_unencrypted_in_the_store(house):
    laptop = house.add("laptop", HOME)
    (diary := Folder(house.root / "diary")).write("a.md", "- a\n")
    laptop.soul.add_folder(diary.folder, "telltale")
    laptop.stop()
    assert b"telltale" not in bytes_under(laptop.home.directory)


def test_every_folder_and_its_unsynced_edits_survive_a_rotation(house, two_folders):
    laptop, server = two_folders
    words = rotate(laptop)
    laptop.work.append("notes/db.md", "- after\n")
    server.work.append("MEMORY.md", "- before\n")
    rejoin(server, words)
    house.meet(laptop, server)
    house.meet(laptop, server)
    expected = {"MEMORY.md": b"- the port is 8443\n- before\n", "notes/db.md": b"- postgres\n- after\n"}
    assert laptop.work.tree() == server.work.tree() == expected and server.problems() == {}


def test_verify_compares_every_folder(two_folders):
    laptop, _ = two_folders
    assert (verdict := laptop.soul.verify()).files == 3 and not verdict.faults
    shutil.rmtree(laptop.work.folder)
    assert [each.path for each in laptop.soul.verify().faults] == ["work://"]


def test_a_damaged_file_index_of_a_further_folder_is_repaired_and_deletes_nothing(house, two_folders):
    laptop, server = two_folders
    laptop.core.database.write("UPDATE notes SET sealed = x'00' WHERE shelf LIKE 'files %'")
    laptop.stop()
    laptop.work.append("MEMORY.md", "- meanwhile\n")
    assert Soul.verify_unopened(home=root_of(laptop), repair=True).mended
    laptop.start()
    house.meet(laptop, server)
    house.meet(laptop, server)
    assert server.work.tree() == WORK | {"MEMORY.md": b"- the port is 8443\n- meanwhile\n"}


def test_a_running_node_watches_a_folder_from_when_it_is_added(process, tmp_path):
    laptop, server = process("laptop"), process("server")
    server.join(laptop.init())
    laptop.start()
    server.start(laptop)
    here, there = Folder(tmp_path / "here"), Folder(tmp_path / "there")
    laptop.run("folder", "add", here.folder, "--as", "work")
    wait_until(lambda: "work" in server.run("folder", "list"), "the server hears of the folder")
    server.run("folder", "attach", "work", there.folder)
    there.write("deep/a.md", "- a\n")
    wait_until(lambda: here.read("deep/a.md") == "- a\n", "the file arrives")
    here.append("deep/a.md", "- b\n")
    wait_until(lambda: there.read("deep/a.md") == "- a\n- b\n", "the edit arrives")


@pytest.mark.parametrize("subject", [{"path": "work://"}, {"text": "postgres"}, {"before": date(2026, 1, 1)}])
def test_an_earlier_forget_takes_only_its_own_text_from_a_new_folder(house, two_folders, subject):
    laptop, server = two_folders
    laptop.work.write("2025-03-01.md", "- an old day\n")
    laptop.soul.forget(**subject, confirm=True)
    house.meet(laptop, server)
    if "path" in subject:
        server.soul.detach_folder("work")
        laptop.soul.remove_folder("work")
    files = {"2025-06-01.md": b"- a day of another agent's\n", "notes/db.md": b"- we moved to postgres 17\n"}
    (other := Folder(house.root / "other")).write_all(files | {"notes/db.md": b"- postgres\n" + files["notes/db.md"]})
    laptop.soul.add_folder(other.folder, name := "work" if "path" in subject else "other")
    house.meet(laptop, server)
    kept = other.tree()
    assert kept["2025-06-01.md"] == server.soul.read(f"{name}://2025-06-01.md") == files["2025-06-01.md"]
    assert kept["notes/db.md"] == b"- postgres\n" * ("before" in subject) + files["notes/db.md"]


@pytest.mark.parametrize("is_added_first_elsewhere", [False, True])
def test_an_earlier_forget_spares_a_later_folder_on_a_device_that_has_never_synced(house, is_added_first_elsewhere):
    laptop = house.add("laptop", HOME | {"memory/2020-01-01.md": "- old\n"})
    laptop.soul.forget(before="2025-01-01", confirm=True)
    if is_added_first_elsewhere:
        (here := Folder(house.root / "here")).write("2021-06-01.md", "# June\n")
        laptop.soul.add_folder(here.folder, "diary", origin="diary")
    desktop, diary = house.add("desktop"), Folder(house.root / "there")
    diary.write_all(kept := {"2021-06-01.md": b"# June\n- the soul has never had this\n"})
    assert desktop.soul.add_folder(diary.folder, "diary", origin="diary").origin == "diary"
    house.meet(laptop, desktop)
    house.meet(laptop, desktop)
    assert diary.tree() == kept and laptop.soul.files() == ["MEMORY.md", "diary://2021-06-01.md"]
    assert laptop.soul.folders()[1].origin == "diary"


def test_a_later_forget_reaches_an_old_copy_of_a_further_folder(house, two_folders):
    laptop, _ = two_folders
    laptop.soul.forget("8443", confirm=True)
    desktop, old = house.add("desktop"), Folder(house.root / "old copy")
    old.write("other.md", "- stays\n- once more, 8443\n")
    desktop.soul.add_folder(old.folder, "work", origin="guessed")
    house.meet(laptop, desktop)
    house.meet(laptop, desktop)
    assert old.read("other.md") == "- stays\n"


@pytest.mark.parametrize("is_edited_meanwhile", [False, True])
def test_attaching_again_brings_back_nothing_that_others_removed(house, two_folders, is_edited_meanwhile):
    laptop, server = two_folders
    laptop.work.write("list.md", "- dig\n- sow\n- water\n")
    house.meet(laptop, server)
    server.soul.detach_folder("work")
    laptop.work.write("list.md", "- dig\n- water\n")
    (laptop.work.folder / "notes/db.md").unlink()
    if is_edited_meanwhile:
        server.work.append("list.md", "- reap\n")
    house.meet(laptop, server)
    house.now_s += 3600
    house.settle()
    server.soul.attach_folder("work", server.work.folder)
    house.meet(laptop, server)
    expected = {"MEMORY.md": WORK["MEMORY.md"], "list.md": b"- dig\n- water\n" + b"- reap\n" * is_edited_meanwhile}
    assert laptop.work.tree() == server.work.tree() == expected
