import os

import pytest

from simulations.processes import Folder

FILES = {"plan.md": "- dig\n", ".env": "KEY=1", "cache.db": "", ".soulignore": "drafts/\n", "drafts/a.md": "a"}
WORKSPACE = {"SOUL.md": "calm", "AGENTS.md": "", "skills/x/SKILL.md": "run", "memory/day.md": "- tea\n"}


@pytest.mark.parametrize("files", [FILES, WORKSPACE])
def test_a_dry_run_writes_nothing_and_foretells_init(shell, tmp_path, files):
    (folder := Folder(tmp_path / "soul")).write_all(files)
    laptop, before = shell("laptop"), sorted(tmp_path.rglob("*"))
    foretold = laptop.ask("init", folder.folder, "--dry-run")
    assert sorted(tmp_path.rglob("*")) == before
    assert laptop.ask("init", folder.folder)["ignored"] == foretold["ignored"] != []
    assert laptop.ask("ls")["files"] == [each["path"] for each in foretold["files"]]
    assert "already has a soul" in laptop.refusal("init", folder.folder, "--dry-run")


def test_init_says_all_that_it_left_out(shell, tmp_path):
    (folder := Folder(tmp_path / "soul")).write_all(FILES)
    said = shell("laptop").run("init", folder.folder)
    assert "  secret: .env\n  litter: cache.db\n  in .soulignore: drafts\n" in said


def test_a_dry_run_names_what_cannot_sync(shell, tmp_path):
    (folder := Folder(tmp_path / "soul")).write(os.fsdecode(b"caf\xe9.md"), "")
    (folder.folder / "link.md").symlink_to("elsewhere")
    assert "It is a symbolic link" in shell("laptop").run("init", folder.folder, "--dry-run")
    foretold = shell("laptop").ask("init", folder.folder, "--dry-run")
    assert (foretold["files"], len(foretold["problems"])) == ([], 2)


def test_a_dry_run_makes_no_folder(shell, tmp_path):
    assert "has 0 files" in shell("laptop").run("init", tmp_path / "new", "--dry-run")
    assert not (tmp_path / "new").exists()
