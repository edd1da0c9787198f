import io
import sys
from base64 import b64decode

import pytest

from simulations.processes import Folder
from soulchain.frontends.cli.output import say_file

PICTURE = bytes(range(256))


@pytest.fixture
def laptop(shell, tmp_path):
    laptop = shell("laptop")
    laptop.files = Folder(tmp_path / "soul")
    laptop.files.write_all({"plan.md": "- dig\r\n", "notes/a.png": PICTURE, "notes/.env": "KEY=1", "notes2.md": ""})
    laptop.files.write("node_modules/left/index.js", "")
    laptop.run("init", laptop.files.folder)
    return laptop


def test_ls_lists_all_files_or_those_under_a_path(laptop):
    assert laptop.run("ls") == "notes/a.png\nnotes2.md\nplan.md\n"
    assert laptop.ask("ls", "notes/") == {"files": ["notes/a.png"]}
    assert "The nearest: plan.md" in laptop.refusal("ls", "plna.md")


def test_ls_gives_the_reason_for_each_that_is_left_out(laptop):
    assert laptop.run("ls", "--ignored").split() == ["node_modules", "litter", "notes/.env", "secret"]
    assert laptop.run("ls", "--ignored", "notes").split() == ["notes/.env", "secret"]
    assert laptop.run("ls", "--ignored", "node_modules/left").split() == ["node_modules", "litter"]


def test_cat_gives_a_pipe_the_exact_bytes(laptop):
    assert laptop.attempt("cat", "notes/a.png").stdout_bytes == PICTURE
    assert b64decode(laptop.ask("cat", "notes/a.png")["base64"]) == PICTURE
    assert laptop.ask("cat", "plan.md") == {"path": "plan.md", "text": "- dig\r\n", "base64": None}


def test_cat_shows_the_past(laptop):
    laptop.run("snapshot", "before")
    laptop.files.write_all({"plan.md": "- sow\n", "new.md": "- new\n"})
    assert laptop.attempt("cat", "plan.md", "--snapshot", "before").stdout_bytes == b"- dig\r\n"
    assert laptop.run("cat", "plan.md") == "- sow\n"
    assert "had no file new.md then" in laptop.refusal("cat", "new.md", "--snapshot", "before")


def test_cat_says_why_there_is_no_such_file(laptop):
    assert "left out of the soul (secret)" in laptop.refusal("cat", "notes/.env")
    assert "is a folder" in laptop.refusal("cat", "notes")
    assert "The nearest: plan.md" in laptop.refusal("cat", "plna.md")


def test_neither_a_name_nor_a_file_can_command_a_terminal(laptop, monkeypatch):
    laptop.files.write("a\x1b[2J\nb.md", "text")
    assert "a\\x1b[2J\\nb.md\n" in laptop.run("ls")

    class Terminal(io.StringIO):
        def isatty(self):
            return True

    monkeypatch.setattr(sys, "stdout", terminal := Terminal())
    say_file(b"one\x1b]0;title\x07\r\ntwo\rthree\n")
    assert terminal.getvalue() == "one\\x1b]0;title\\x07\ntwo\\rthree\n"


def test_every_folder_is_covered_and_a_path_says_which_is_meant(laptop, tmp_path, monkeypatch):
    (work := Folder(tmp_path / "work")).write_all({"plan.md": "- ship\n", "docs/a.md": "a", "id_rsa": ""})
    laptop.run("folder", "add", work.folder, "--as", "work")
    assert laptop.run("ls").split()[-3:] == ["plan.md", "work://docs/a.md", "work://plan.md"]
    assert laptop.run("ls", "--ignored", work.folder).split() == ["work://id_rsa", "secret"]
    assert laptop.ask("souls")["souls"][0]["folders"] == {"main": str(laptop.files.folder), "work": str(work.folder)}
    assert 'no folder "wrok"' in laptop.refusal("ls", "wrok://")
    for arguments in (["work://plan.md"], [work.folder / "plan.md"], ["plan.md", "--folder", "work"]):
        assert laptop.run("cat", *arguments) == "- ship\n"
    monkeypatch.chdir(work.folder / "docs")
    assert laptop.run("ls").split() == ["work://docs/a.md", "work://plan.md"]
    assert (laptop.run("ls", "."), laptop.run("cat", "a.md")) == ("work://docs/a.md\n", "a")
    assert laptop.ask("cat", laptop.files.folder / "plan.md")["text"] == "- dig\r\n"
    assert laptop.ask("ls", "main://notes")["files"] == ["notes/a.png"]


def test_a_skipped_file_is_not_called_missing(house, shell):
    server, small = house.add("server", {"videos/a.mp4": PICTURE, "plan.md": "- dig\n"}), house.add("small")
    small.soul.skip("videos/")
    house.meet(server, small)
    small.stop()
    assert "run: soulchain fetch main://videos/a.mp4" in shell("small").refusal("cat", "videos/a.mp4")
    assert "run: soulchain fetch main://videos" in shell("small").refusal("ls", "videos")
