"""Creating and joining say what they take and what they leave out, and never swap folders."""

import pytest

from simulations.processes import Folder

WORKSPACE = {"AGENTS.md": "# Agents\n", "SOUL.md": "# Soul\n", "prod.env": "KEY=1\n", "skills/a/SKILL.md": "run\n"}


@pytest.fixture
def folder(tmp_path):
    def made(name, files):
        Folder(tmp_path / name).write_all(files)
        return tmp_path / name

    return made


def test_init_says_what_it_left_out_and_ignored_says_it_later(shell, folder):
    laptop = shell("laptop")
    assert "  secret: prod.env\n  code: skills\n" in laptop.run("init", folder("soul", WORKSPACE))
    assert "  prod.env  secret\n  skills    code\n" in laptop.run("ignored")
    assert laptop.ask("ignored")["ignored"][0] == {"path": "prod.env", "reason": "secret", "is_in_soul": False}


def test_a_fresh_clone_gets_no_starter_seed(shell, folder):
    clone = folder("clone", {"SEED_SPEC.md": "spec\n", "soul-engine/package.json": "{}\n"})
    assert shell("laptop").ask("init", clone)["files"] == 0
    assert not (clone / "SEED.md").exists()


def test_join_shows_what_it_will_add(shell, folder):
    token = shell("laptop").ask("init", folder("soul", {"a.md": "a\n"}))["token"]
    notes = {f"memory/{day:02}.md": "- x\n" for day in range(30)}
    said = shell("server").run("join", folder("other", {**WORKSPACE, **notes, "BOOTSTRAP.md": "hi\n"}), stdin=token)
    assert "in 32 files (136 bytes):\n  AGENTS.md\n  SOUL.md\n  memory/00.md\n" in said
    assert "  and 12 more\n" in said
    assert "Delete BOOTSTRAP.md here" in said
    assert "  code: BOOTSTRAP.md, skills\n" in said


def test_a_second_join_takes_no_other_folder(shell, folder, tmp_path):
    laptop, home, work = shell("laptop"), folder("soul", {"a.md": "a\n"}), folder("work", {"b.md": "b\n"})
    token = laptop.ask("init", home, "--name", "laptop")["token"]
    assert "soulchain attach" in laptop.refusal("join", work, "--name", "other", stdin=token)
    status = laptop.ask("status")
    assert (status["folder"], status["device"], [each.name for each in work.iterdir()]) == (
        str(home),
        "laptop",
        ["b.md"],
    )
    assert laptop.ask("join", home, stdin=token)["folder"] == laptop.ask("join", *token.split())["folder"] == str(home)
    moved = home.rename(tmp_path / "moved")
    assert laptop.ask("join", moved, stdin=token)["folder"] == str(moved)


def test_a_joiners_version_in_utf16_is_listed_as_text(house):
    laptop = house.add("laptop", {"IDENTITY.md": "- **Name:** Wren\n"})
    house.meet(laptop, house.add("server", {"IDENTITY.md": "- **Name:** Crow\n".encode("utf-16")}))
    (conflict,) = laptop.soul.conflicts()
    assert {version.text for version in conflict.versions} == {"- **Name:** Wren\n", "- **Name:** Crow\n"}
