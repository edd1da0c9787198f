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
