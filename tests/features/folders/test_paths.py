import os
import sys

import pytest

from simulations.processes import Folder


@pytest.fixture
def laptop(shell, tmp_path):
    Folder(tmp_path / "soul").write_all({"a.md": "1\n", "soul/CORE.md": "2\n"})
    Folder(tmp_path / "My API").write_all({"a.md": "3\n", "notes/a.md": "4\n", "notes/b.md": "5\n"})
    (laptop := shell("laptop")).run("init", tmp_path / "soul")
    assert 'Added "my-api"' in laptop.run("folder", "add", tmp_path / "My API")
    return laptop


@pytest.mark.parametrize(
    ("directory", "typed", "meant"),
    [
        ("", "a.md", ["a.md"]),
        ("", "soul/a.md", ["a.md"]),
        ("", "soul/CORE.md", ["soul/CORE.md"]),
        ("", "My API/notes/b.md", ["my-api://notes/b.md"]),
        ("", "my-api://notes", ["my-api://notes/a.md", "my-api://notes/b.md"]),
        ("soul", "{root}/My API/a.md", ["my-api://a.md"]),
        ("soul", "~/My API/a.md", ["my-api://a.md"]),
        ("My API", "a.md", ["my-api://a.md"]),
        ("My API", "main://a.md", ["a.md"]),
        ("My API", "../soul/a.md", ["a.md"]),
        ("My API", ".", ["my-api://a.md", "my-api://notes/a.md", "my-api://notes/b.md"]),
        ("My API/notes", "b.md", ["my-api://notes/b.md"]),
        ("My API/notes", "notes/b.md", ["my-api://notes/b.md"]),
        ("My API/notes", "./a.md", ["my-api://notes/a.md"]),
    ],
)
def test_any_path_to_a_file_names_it(laptop, tmp_path, monkeypatch, directory, typed, meant):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path / directory)
    findings = laptop.ask("forget", "--dry-run", "--path", typed.format(root=tmp_path))["findings"]
    assert sorted(each["path"] for each in findings) == meant


def test_a_path_that_could_mean_two_files_or_lies_in_no_folder_is_refused(laptop, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path / "My API/notes")
    assert "Give the whole path" in laptop.refusal("forget", "--yes", "--path", "a.md")
    assert "none of the soul's folders" in laptop.refusal("forget", "--yes", "--path", tmp_path / "a.md")
    assert "whole soul" in laptop.refusal("forget", "--yes", "--path", "")


@pytest.mark.parametrize("command", [("folder", "add"), ("--soul", "third", "init")])
def test_a_directory_around_another_souls_folder_is_refused_until_it_leaves_that_out(laptop, tmp_path, command):
    (agents := Folder(tmp_path / "agents")).write_all({"own.md": "1\n", "deep/bob/secret.md": "2\n"})
    laptop.run("--soul", "bob", "init", agents.folder / "deep/bob")
    assert "deep/bob, which is another soul's folder" in laptop.refusal(*command, agents.folder)
    agents.write(".soulignore", "/deep/bob\n")
    laptop.run(*command, agents.folder)
    listed = laptop.run("ls", *(command[:2] if "init" in command else ()))
    assert "own.md" in listed and "secret.md" not in listed


def test_a_directory_around_a_detached_folder_is_refused(laptop, tmp_path):
    Folder(tmp_path / "agents").write_all({"wren/a.md": "1\n"})
    laptop.run("folder", "add", tmp_path / "agents/wren")
    laptop.run("folder", "detach", "wren")
    assert 'which is the folder "wren"' in laptop.refusal("folder", "add", tmp_path / "agents")


@pytest.mark.skipif(sys.platform != "linux", reason="needs a file system that takes any bytes as a name")
def test_a_command_knows_its_folder_whatever_the_directory_is_called(laptop, tmp_path, monkeypatch):
    (odd := Folder(tmp_path / os.fsdecode(b"\xe9\xe8"))).write("a.md", "odd\n")
    assert '"--as NAME"' in laptop.refusal("folder", "add", odd.folder)
    laptop.run("folder", "add", odd.folder, "--as", "odd")
    monkeypatch.chdir(odd.folder)
    assert laptop.run("cat", "a.md") == laptop.run("cat", odd.folder / "a.md") == "odd\n"
