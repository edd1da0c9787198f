"""History, snapshots and forks of a soul with several folders, through the commands."""

import shlex

import pytest

from simulations.processes import Folder


@pytest.fixture
def laptop(shell, tmp_path):
    made = shell("laptop")
    made.main, made.work = Folder(tmp_path / "soul"), Folder(tmp_path / "api")
    made.main.write_all({"MEMORY.md": "- home\n"})
    made.work.write_all({"MEMORY.md": "- work\n"})
    made.run("init", made.main.folder)
    made.run("snapshot", "alone")
    made.run("folder", "add", made.work.folder, "--as", "work")
    made.run("snapshot", "both")
    for folder in (made.main, made.work):
        folder.append("MEMORY.md", "- more\n")
    return made


def memories(laptop):
    return laptop.main.read("MEMORY.md"), laptop.work.read("MEMORY.md")


def test_looking_back_covers_the_folder_that_is_meant(laptop, monkeypatch):
    def paths(*arguments):
        return {each["path"] for each in laptop.ask("log", *arguments)["changes"]}

    assert paths() == {"MEMORY.md", "work://MEMORY.md"}
    assert paths("--folder", "main") == paths("main://") == paths("MEMORY.md") == {"MEMORY.md"}
    monkeypatch.chdir(laptop.work.folder)
    assert paths() == paths(".") == paths("MEMORY.md") == {"work://MEMORY.md"}
    assert paths("--all") == {"MEMORY.md", "work://MEMORY.md"}
    assert "- work" in laptop.run("blame", "MEMORY.md")
    assert "- home" in laptop.run("blame", laptop.main.folder / "MEMORY.md")
    assert [each["path"] for each in laptop.ask("diff", "--snapshot", "both")["differences"]] == ["work://MEMORY.md"]
    assert len(laptop.ask("snapshot", "diff", "both")["differences"]) == 2
    assert laptop.run("recall", "home").startswith("main://MEMORY.md:1  home\n")
    assert laptop.ask("recall", "home", "--folder", "work") == {"hits": []}


@pytest.mark.parametrize(("options", "home"), [([], "- home\n- more\n"), (["--all"], "- home\n")])
def test_a_restore_inside_a_folder_is_undone_from_inside_another(laptop, monkeypatch, options, home):
    monkeypatch.chdir(laptop.work.folder)
    said = laptop.run("restore", "--snapshot", "both", "--yes", *options)
    assert memories(laptop) == (home, "- work\n")
    monkeypatch.chdir(laptop.main.folder)
    laptop.run(*shlex.split(said.partition("run: soulchain ")[2]), "--yes")
    assert memories(laptop) == ("- home\n- more\n", "- work\n- more\n")


def test_a_restore_does_not_empty_a_folder_that_was_added_since(laptop):
    assert laptop.ask("restore", "--snapshot", "alone", "--yes")["unreachable"] == ["work://MEMORY.md"]
    assert memories(laptop) == ("- home\n", "- work\n- more\n")
    assert "The folder work had nothing" in laptop.refusal("restore", "work://", "--snapshot", "alone", "--yes")


def test_a_fork_takes_one_folder_and_pulls_from_it(laptop, tmp_path):
    assert "takes main, and not work" in laptop.run("fork", "one", tmp_path / "one")
    assert Folder(tmp_path / "one").tree() == {"MEMORY.md": b"- home\n- more\n"}
    laptop.run("fork", "two", tmp_path / "two", "--folder", "work", "--snapshot", "both")
    laptop.run("remember", "Of home.")
    path = laptop.ask("remember", "Of work.", "--folder", "work")["path"].removeprefix("work://")
    assert laptop.ask("pull", "--soul", "two") == {"changed": [path]}
    assert Folder(tmp_path / "two").tree() == {"MEMORY.md": b"- work\n", path: laptop.work.read(path).encode()}
    assert "inside" in laptop.refusal("fork", "three", laptop.work.folder / "inner")


def test_commands_keep_memories_graphs_and_guards_where_they_are_run(laptop, monkeypatch):
    monkeypatch.chdir(laptop.work.folder)
    old = laptop.ask("remember", "Port 80.")["path"].removeprefix("work://")
    laptop.run("remember", "Port 81.", "--supersedes", laptop.work.folder / old)
    laptop.run("graph", "add", "API", "--type", "service")
    assert "Port 81" in laptop.run("context", "port")
    assert laptop.run("graph", "--folder", "main", "list") == "No entities.\n"
    assert laptop.ask("guard", "MEMORY.md") == {"guarded": ["work://MEMORY.md"]}
    assert set(laptop.main.tree()) == {"MEMORY.md"}
