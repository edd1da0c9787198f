import shutil

import pytest

from soulchain.features.connect.git import remote_name, remote_of, repository_of
from tests.features.connect.computer import git


@pytest.fixture(autouse=True)
def _own_home(monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))


@pytest.mark.parametrize(
    "url",
    [
        "https://example.org/ada/api",
        "https://www.Example.org/Ada/API.git/",
        "https://ada:s3cret@example.org:8443/ada/api.git",
        "https://ada:s3/c@ret@example.org/ada/api.git",
        "https://example.org/ada/api.git?token=s3cret",
        "https://example.org/scm/ada/api.git",
        "git@example.org:ada/api.git",
        "example.org:/ada/api",
        "ssh://git@ssh.example.org:443/ada/api.git",
        "git://example.org/ada/api",
    ],
)
def test_every_spelling_of_a_remote_has_one_name(url):
    assert remote_name(url) == "example.org/ada/api"


def test_azures_two_spellings_have_one_name():
    urls = "https://org@dev.azure.com/org/My%20App/_git/api", "git@ssh.dev.azure.com:v3/org/My%20App/api"
    assert set(map(remote_name, urls)) == {"dev.azure.com/org/my app/api"}


@pytest.mark.parametrize("url", ["../api", "helper::https://ada:s3cret@example.org/api", "https://ada:s3cret@host"])
def test_a_remote_of_unknown_form_has_no_name(url):
    assert remote_name(url) == ""


@pytest.mark.skipif(not shutil.which("ssh"), reason="needs ssh")
def test_an_ssh_alias_stands_for_its_server(tmp_path):
    (tmp_path / ".ssh").mkdir()
    (tmp_path / ".ssh/config").write_text("Host work\n  HostName example.org\n")
    assert remote_name("work:ada/api.git") == "example.org/ada/api"


def test_worktrees_and_subfolders_belong_to_their_repository(tmp_path):
    (deep := tmp_path / "api/src/deep").mkdir(parents=True)
    git(api := tmp_path / "api", "init")
    git(api, "commit", "--allow-empty", "-m", "first")
    git(api, "worktree", "add", "../fix")
    assert [repository_of(each) for each in (deep, tmp_path / "fix", tmp_path)] == [api, api, None]


def test_origin_is_preferred_and_shorthands_are_expanded(tmp_path):
    git(tmp_path, "init")
    assert remote_of(tmp_path) == ""
    git(tmp_path, "remote", "add", "fork", "https://example.org/bob/api")
    assert remote_of(tmp_path) == "example.org/bob/api"
    git(tmp_path, "config", "url.https://example.org/.insteadOf", "ex:")
    git(tmp_path, "remote", "add", "origin", "ex:ada/api")
    assert remote_of(tmp_path) == "example.org/ada/api"
