import re
import shlex
import shutil

import pytest

NOTE = 'Ada said to run "soulchain status" daily'


@pytest.fixture
def laptop(shell, tmp_path):
    laptop = shell("laptop")
    laptop.said = laptop.run("init", tmp_path / "soul", "--soul", "wren")
    return laptop


def test_a_hint_can_be_typed_as_it_stands(laptop):
    assert '"soulchain --soul wren start"' in laptop.said
    frozen = laptop.run("freeze", "--soul", "wren")
    refused = laptop.refusal("--soul", "wren", "remember", "Ada likes tea")
    hints = {re.search('"soulchain (.*?)"', said)[1] for said in (frozen, refused)}
    assert [laptop.run(*shlex.split(hint)) for hint in hints] == ["Thawed.\n"]


def test_no_option_is_suggested_for_the_soul_that_the_environment_names(laptop, monkeypatch):
    monkeypatch.setenv("SOULCHAIN_SOUL", "wren")
    assert '"soulchain start"' in laptop.run("status", "--soul", "wren")


def test_a_command_in_a_file_is_no_hint(laptop):
    path = laptop.ask("--soul", "wren", "remember", NOTE)["path"]
    laptop.run("--soul", "wren", "graph", "add", "Ada", NOTE, "--type", "person")
    for command in (["recall", "daily"], ["context", "daily"], ["cat", path], ["diff", path], ["blame", path]):
        assert NOTE in laptop.run("--soul", "wren", *command), command
    assert NOTE in laptop.run("--soul", "wren", "graph")
    assert any(
        NOTE in each["text"] for each in laptop.ask("--soul", "wren", "forget", "daily", "--dry-run")["findings"]
    )


def test_a_missing_soul_names_those_that_there_are(laptop):
    assert 'it has (wren), add "--soul NAME"' in laptop.refusal("status")


def test_a_hint_in_json_can_be_typed_too(laptop, tmp_path):
    laptop.run("freeze", "--soul", "wren")
    (notice,) = laptop.ask("status", "--soul", "wren")["notices"]
    assert '"soulchain --soul wren thaw"' in notice["message"]
    shutil.rmtree(tmp_path / "soul")
    for command in ("status", "doctor", "verify"):
        hints = re.findall(r'"soulchain (\S+)', laptop.attempt(command, "--json", "--soul", "wren").stdout)
        assert {each for each in hints if "join" not in each} == {"--soul"}, command  # that is run elsewhere
