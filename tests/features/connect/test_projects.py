"""Which folders `connect` and the hooks take, and how they meet their counterparts on another device."""

import json
import shutil
from pathlib import Path

import pytest

from soulchain.features.connect.agents.claude_projects import slug
from tests.features.connect.computer import git

API, API_ORIGIN = "git@example.org:ada/api.git", "git:example.org/ada/api"


@pytest.mark.parametrize("has_synced", [False, True])
def test_five_folders_meet_under_other_paths(laptop, desktop, has_synced):
    laptop.write(".openclaw/workspace/MEMORY.md", "- the cat is Puffin\n")
    desktop.write(".openclaw/openclaw.json", "{agents: {defaults: {workspace: '~/claw'}}}")
    names = "api", "web.site", "my-app"
    here = [laptop.project(f"src/{name}", f"git@example.org:ada/{name}.git", f"- {name}\n") for name in names]
    there = [
        desktop.project(f"my code/{name}2", f"https://ada:s3cret@example.org/ada/{name}", notes)
        for name, notes in zip(names, ("- desk\n", "", ""), strict=True)
    ]
    laptop.connect()
    if has_synced:
        laptop.meet(desktop)
    assert "s3cret" not in desktop.connect()
    laptop.meet(desktop)
    assert len(desktop.attached()) == 4 and desktop.attached() == laptop.attached()
    assert desktop.read("soul/SEED.md") and desktop.read("claw/MEMORY.md") == "- the cat is Puffin\n"
    notes = [desktop.read(f"{memory}/MEMORY.md") for memory in there]
    assert [sorted(each.splitlines()) for each in notes] == [["- api", "- desk"], ["- web.site"], ["- my-app"]]
    assert [laptop.read(f"{memory}/MEMORY.md") for memory in here] == notes
    assert "Nothing found" in desktop.run("recall", "transcript")


def test_a_new_project_is_picked_up_and_has_its_memory_in_the_first_session(laptop, desktop):
    laptop.connect("claude-code")
    desktop.connect("claude-code")
    here, there = laptop.project("api", API), desktop.project("work/backend", API)
    laptop.hook("SessionStart", "api")
    laptop.write(f"{here}/MEMORY.md", index := "".join(f"- note {at} {'x' * 50}\n" for at in range(210)))
    laptop.meet(desktop)
    said = desktop.hook("SessionStart", "work/backend")
    assert "note 0 " in said and "note 209 " in said
    assert desktop.read(f"{there}/MEMORY.md") == index


def test_a_worktree_uses_its_repositorys_folder(laptop):
    memory = laptop.project("api", API, "- a note\n")
    git(laptop.folder / "api", "commit", "--allow-empty", "-m", "first")
    git(laptop.folder / "api", "worktree", "add", "../fix")
    laptop.project("fix", notes="")
    laptop.connect()
    laptop.converse("fix", "We deploy the billing service from Lisbon on Tuesdays")
    assert laptop.attached() == [API_ORIGIN] and "Lisbon" in laptop.episodes(memory)


def test_a_project_with_no_remote_goes_by_its_path_once_it_has_notes(laptop, desktop):
    laptop.connect("claude-code")
    here, there = laptop.project("thesis"), desktop.project("thesis", notes="")
    laptop.hook("SessionStart", "thesis")
    assert laptop.attached() == []
    laptop.write(f"{here}/MEMORY.md", "- due in May\n")
    laptop.hook("Stop", "thesis")
    laptop.meet(desktop)
    desktop.connect()
    assert desktop.attached() == ["claude-code:~/thesis"] and desktop.read(f"{there}/MEMORY.md") == "- due in May\n"


def test_a_project_that_gains_a_remote_takes_its_memory_along(laptop, desktop):
    laptop.project("api", notes="- from the start\n")
    laptop.connect()
    laptop.project("api", API)
    laptop.hook("SessionStart", "api")
    there = desktop.project("elsewhere", API, "")
    desktop.connect()
    laptop.meet(desktop)
    assert laptop.attached() == [API_ORIGIN] and desktop.read(f"{there}/MEMORY.md") == "- from the start\n"


def test_a_moved_project_keeps_its_memory(laptop):
    laptop.project("api", API, "- a note\n")
    laptop.connect()
    (laptop.folder / "api").rename(laptop.folder / "moved")
    laptop.hook("SessionStart", "moved")
    assert laptop.read(f"{laptop.project('moved')}/MEMORY.md") == "- a note\n"


def test_a_second_clone_does_not_take_the_first_ones_folder(laptop):
    first, second = laptop.project("api", API, "- first\n"), laptop.project("api2", API, "- second\n")
    laptop.connect()
    laptop.hook("SessionStart", "api2")
    assert laptop.attached() == ["claude-code:~/api2", API_ORIGIN]
    assert [laptop.read(f"{each}/MEMORY.md") for each in (first, second)] == ["- first\n", "- second\n"]


def test_a_detached_project_stays_detached(laptop):
    laptop.project("api", API, "- a note\n")
    laptop.connect()
    laptop.run("folder", "detach", laptop.name_of(API_ORIGIN))
    laptop.hook("SessionStart", "api")
    assert "you detached it" in laptop.connect()
    assert laptop.attached() == []


def test_undoing_keeps_the_memory_and_picks_up_nothing_more(laptop):
    memory = laptop.project("api", API, "- a note\n")
    laptop.connect()
    laptop.connect("--undo")
    laptop.hook("SessionStart", "api")
    assert laptop.attached() == [] and laptop.read(f"{memory}/MEMORY.md") == "- a note\n"
    laptop.connect()
    assert laptop.attached() == [API_ORIGIN]


@pytest.mark.parametrize("setting", [{"autoMemoryDirectory": "~/Documents"}, {"autoMemoryEnabled": False}])
def test_a_projects_own_settings_can_keep_it_out_but_bring_nothing_in(laptop, setting):
    laptop.project("api", API, "")
    laptop.write_all({"api/.claude/settings.json": json.dumps(setting), "Documents/tax.md": "private\n"})
    laptop.connect()
    laptop.hook("SessionStart", "api")
    assert laptop.attached() == []


def test_the_users_one_memory_directory_is_one_folder(laptop):
    laptop.project("api", API, "")
    laptop.project("web", notes="")
    laptop.write(".claude/settings.json", '{"autoMemoryDirectory": "~/notes"}')
    assert f'{laptop.folder}/notes as "claude-code"' in laptop.connect()
    assert len(laptop.attached()) == 1


def test_memory_whose_project_is_gone_is_named(laptop):
    laptop.write(".claude/projects/-no-such-place/memory/MEMORY.md", "- old\n")
    assert "-no-such-place/memory is left out" in laptop.connect()


def test_slugs_are_those_that_claude_code_makes():
    """Both are from Claude Code 2.1.358."""
    assert slug(Path("/srv/my prö.j😀")) == "-srv-my-pr--j--"
    assert slug(Path(f"/srv/{'l' * 120}/{'m' * 120}")) == f"-srv-{'l' * 120}-{'m' * 74}-7xolhk"


def test_connect_brings_back_a_memory_folder_that_was_deleted(laptop):
    memory = laptop.project("api", "git@example.org:ada/api.git", "- the port is 8443\n")
    laptop.connect()
    shutil.rmtree(laptop.folder / memory)
    laptop.write(f"{memory}/fresh.md", "- it uses gRPC\n")
    laptop.connect()
    assert laptop.read(f"{memory}/MEMORY.md") == "- the port is 8443\n"
    assert laptop.run("cat", laptop.folder / memory / "fresh.md") == "- it uses gRPC\n"
    assert laptop.connect().endswith("Nothing to change.\n")
