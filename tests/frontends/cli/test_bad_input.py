"""Each refusal is one line with the cause and the next step, and changes nothing."""

import errno
import os
import socket

import pytest

from soulchain import Soul, UserError


def files_under(root):
    return {
        path: path.is_file() and path.read_bytes() for path in root.rglob("*") if path.suffix not in (".db", ".log")
    }


@pytest.fixture
def laptop(shell, tmp_path):
    laptop = shell("laptop")
    laptop.folder = tmp_path / "soul"
    laptop.token = laptop.ask("init", laptop.folder)["token"]
    return laptop


def test_a_mistyped_word_is_named_with_its_fix(laptop, shell, tmp_path):
    before, words = files_under(tmp_path), laptop.token.split()
    typed = " ".join([*words[:6], "qq" + words[6], *words[7:]])
    refusal = shell("server").refusal("join", tmp_path / "new", stdin=typed)
    assert f'Word 7, "qq{words[6]}", is not a token word: did you mean "{words[6]}"?' in refusal
    assert files_under(tmp_path) == before


def test_nothing_is_created_or_joined_over_an_unrelated_soul(laptop, shell, tmp_path):
    other_token = shell("other").ask("init", tmp_path / "other-soul")["token"]
    before = files_under(tmp_path)
    assert "already has a soul" in laptop.refusal("init", tmp_path / "new")
    assert "other words" in laptop.refusal("join", tmp_path / "new", stdin=other_token)
    assert "belongs to another soul" in shell("new").refusal("init", laptop.folder)
    assert "belongs to another soul" in shell("new").refusal("join", laptop.folder, stdin=other_token)
    assert "soulchain attach" in laptop.refusal("start", tmp_path / "new")
    assert files_under(tmp_path) == before
    assert laptop.ask("token")["token"] == laptop.token


def test_a_second_soul_lives_beside_the_first(laptop, tmp_path):
    assert laptop.ask("--soul", "wren", "init", tmp_path / "wren")["token"] != laptop.token
    assert laptop.ask("status", "--soul", "wren")["folder"] == str(tmp_path / "wren")
    assert 'no soul named "nobody"' in laptop.refusal("status", "--soul", "nobody")
    assert "cannot be a soul's name" in laptop.refusal("status", "--soul", "../x")


def test_a_second_node_on_one_store_is_refused(process):
    (laptop := process("laptop")).init()
    laptop.start()
    second = laptop.attempt("start", "--listen", laptop.address.partition("/p2p")[0])
    assert (second.returncode, second.stderr.count("\n")) == (1, 1)
    assert "already running" in second.stderr
    assert laptop.ask("status")["is_running"]


def test_a_busy_port_creates_nothing(shell, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert str(port) in shell("a").refusal("start", tmp_path / "soul", "--listen", f"/ip4/127.0.0.1/tcp/{port}")
    assert files_under(tmp_path) == {}


def test_an_unusable_folder_creates_nothing(shell, tmp_path, monkeypatch):
    (tmp_path / "file").write_text("")
    before = files_under(tmp_path)
    assert "Not a directory" in shell("a").refusal("init", tmp_path / "file")
    assert "where the token is kept" in shell("a").refusal("init", tmp_path)
    assert "--name" in shell("a").refusal("init", tmp_path / "soul", "--name", "\x1b[2J")

    def denied(path):  # permissions do not bind root, as whom tests may run
        raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))

    with monkeypatch.context() as patch:
        patch.setattr(os, "listdir", denied)
        assert "Cannot read the folder" in shell("a").refusal("init", tmp_path / "soul")
    assert files_under(tmp_path) == before


@pytest.mark.parametrize("command", ["status", "token", "devices", "sync", "conflicts"])
def test_commands_say_when_there_is_no_soul(shell, command):
    assert "soulchain start FOLDER" in shell("a").refusal(command)


@pytest.mark.parametrize("call", ["start --discovery radio", "conflicts --keep 1", "join a b c", "nonsense"])
def test_a_wrong_call_exits_with_2(laptop, call):
    assert laptop.attempt(*call.split()).exit_code == 2


def test_a_lost_key_store_is_repaired_with_the_words(laptop, shell, tmp_path):
    other_token = shell("other").ask("init", tmp_path / "other-soul")["token"]
    next(laptop.home.rglob("secrets.json")).unlink()
    assert "soulchain join" in laptop.refusal("status")
    assert "other words" in laptop.refusal("join", stdin=other_token)
    laptop.run("join", stdin=laptop.token)
    assert laptop.ask("status")["files"] == 1


def test_a_moved_folder_is_followed_and_a_lost_one_replaced(laptop, tmp_path):
    laptop.folder.rename(tmp_path / "moved")
    assert "soulchain attach" in laptop.run("status")
    assert laptop.ask("attach", tmp_path / "moved")["files"] == 1
    assert laptop.ask("attach", tmp_path / "fresh")["files"] == 1
    assert (tmp_path / "fresh/SEED.md").read_bytes() == (tmp_path / "moved/SEED.md").read_bytes()


@pytest.mark.parametrize("path", ["../x", "/etc/x", "/devices", "", ".env", "a\0b"])
def test_the_api_refuses_a_path_that_cannot_sync(laptop, path):
    with Soul.open(home=laptop.home) as soul:
        with pytest.raises(UserError):
            soul.write(path, "x")
        assert soul.files() == ["SEED.md"]


NOT_TEXT = os.fsdecode(b"a\xff")


@pytest.mark.parametrize("has_node", [False, True])
def test_what_is_no_text_or_too_large_is_refused_with_or_without_a_node(process, shell, has_node):
    (device := process("laptop")).init()
    if has_node:
        device.start()
    laptop = shell("laptop")
    for call in (
        ["log", NOT_TEXT],
        ["snapshot", "first", "--message", NOT_TEXT],
        ["snapshot", "first", "--score", f"{NOT_TEXT}=1"],
        ["forget", "lantern", "--reason", NOT_TEXT, "--yes"],
        ["devices", "rename", NOT_TEXT, "server"],
    ):
        assert "not valid UTF-8" in laptop.refusal(*call)
    assert "out of range" in laptop.refusal("log", "--limit", 10**30)
    assert laptop.ask("status")["is_running"] == has_node


def test_a_node_outlives_a_refusal_that_quotes_a_path_which_is_no_text(process, shell, tmp_path):
    (device := process("laptop")).init()
    device.start()
    (blocked := tmp_path / NOT_TEXT).write_text("")
    assert "Cannot copy SEED.md" in shell("laptop").refusal("fork", "twin", blocked / "twin")
    assert shell("laptop").ask("status")["is_running"]


def test_the_home_of_a_user_who_does_not_exist_is_refused(laptop, shell):
    nowhere = "~no-such-user/soul"
    for call in (["attach"], ["bundle", "create"], ["bundle", "apply"], ["fork", "twin"], ["start"]):
        assert f"Cannot find {nowhere}" in laptop.refusal(*call, nowhere)
    assert f"Cannot find {nowhere}" in shell("new").refusal("init", nowhere)
    assert f"Cannot find {nowhere}" in shell("new").refusal("join", nowhere, stdin=laptop.token)
    with pytest.raises(UserError, match="Cannot find"):
        Soul.open(home=nowhere)


def test_a_folder_is_no_place_for_a_bundle(laptop, tmp_path):
    for folder in (tmp_path, tmp_path.anchor):
        assert "is not a bundle" in laptop.refusal("bundle", "create", folder)
