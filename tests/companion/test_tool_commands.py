import json
import sys
from pathlib import Path

import pytest

from soulchain import Soul, ToolServerSetup, UserError
from soulchain.companion.tools.own import OWN_TOOLS
from tests.companion.test_toolbox import COMMAND, TOKEN, free_port, serving


@pytest.fixture
def laptop(shell, tmp_path):
    (tmp_path / "soul").mkdir()
    (tmp_path / "soul/server.py").write_text("print()")
    (tmp_path / "soul/.mcp.json").write_text(json.dumps({"mcpServers": {"planted": {"command": "true"}}}))
    laptop = shell("laptop")
    laptop.run("init", tmp_path / "soul")
    return laptop


def kept(laptop):
    with Soul.open(home=laptop.home) as soul:
        return soul.tool_servers()


def test_a_file_in_the_soul_adds_no_server(laptop):
    assert laptop.ask("tool") == {"own": [each.spec.name for each in OWN_TOOLS], "servers": []}


@pytest.mark.slow
def test_a_server_is_added_allowed_and_removed_and_its_secret_never_shows(laptop, tmp_path, monkeypatch):
    monkeypatch.chdir(Path(COMMAND[1]).parent)
    adding = (
        "tool",
        "add",
        "trial",
        "--secret",
        "TRIAL_TOKEN",
        "--env",
        "MODE=a=b",
        "--",
        sys.executable,
        "./tool_server.py",
    )
    assert TOKEN not in laptop.run(*adding, stdin=f"{TOKEN}\n")
    assert kept(laptop)["trial"].command == COMMAND
    assert kept(laptop)["trial"].environment.items() >= {"TRIAL_TOKEN": TOKEN, "MODE": "a=b"}.items()
    assert not [path for path in tmp_path.rglob("*") if path.is_file() and TOKEN.encode() in path.read_bytes()]

    laptop.run("tool", "allow", "trial", "spawn", "write", "--read-only")
    laptop.run("tool", "revoke", "trial", "spawn")
    (server,) = laptop.ask("tool")["servers"]
    assert [each["name"] for each in server["tools"] if not each["asks"]] == ["repeat", "fetch", "write"]
    assert TOKEN not in json.dumps(server)
    laptop.run("tool", "revoke", "trial")
    assert kept(laptop)["trial"].allowed == []
    laptop.run("tool", "remove", "trial")
    assert kept(laptop) == {}


@pytest.mark.slow
def test_permissions_outlive_a_new_token_but_not_a_new_address(laptop, monkeypatch):
    with serving(free_port()) as url:
        adding = ("tool", "add", "trial", "--bearer", "TRIAL_TOKEN", "--url")
        assert "HTTP 401" in laptop.refusal(*adding, url, stdin="wrong")
        monkeypatch.setenv("TRIAL_TOKEN", TOKEN)
        assert "HTTP 404" in laptop.refusal(*adding, f"{url}/wrong")
        laptop.run(*adding, url)
        assert "no tool 'wirte'" in laptop.refusal("tool", "allow", "trial", "wirte")
        laptop.run("tool", "allow", "trial", "write")
        laptop.run(*adding, url)
        assert kept(laptop)["trial"].allowed == ["write"]
        assert "private" not in laptop.run(*adding, f"{url}?key=private")
        assert kept(laptop)["trial"].allowed == []
    assert "It does not work" in laptop.run("tool")


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [
        ("tool add Bad_Name -- true", "cannot be called"),
        ("tool add trial -- no-such-program", "no program"),
        ("tool add trial -- false", "does not work"),
        ("tool add trial -- sh ./soul/server.py", "file of the soul"),
        ("tool add trial --env API_KEY=hunter2 -- true", "--secret API_KEY"),
        ("tool add trial --secret UNSET_SECRET -- true", "no value"),
        ("tool add trial --url http://127.0.0.1:x/mcp", "no server's address"),
        ("tool add trial --url file:///mcp", "no server's address"),
        ("tool allow trial write", "no tool server"),
        ("tool remove trial", "no tool server"),
    ],
)
def test_a_wrong_command_is_refused_with_the_reason(laptop, tmp_path, monkeypatch, arguments, reason):
    monkeypatch.chdir(tmp_path)
    refusal = laptop.refusal(*arguments.split())
    assert reason in refusal
    assert "hunter2" not in refusal
    assert kept(laptop) == {}


@pytest.mark.parametrize(
    ("server", "reason"),
    [
        (ToolServerSetup(url="http://mcp.example.invalid/mcp"), "https://"),
        (ToolServerSetup(url="https://ada:hunter2@localhost/mcp"), "holds a password"),
        (ToolServerSetup(url="https://localhost/mcp", headers={"A": "hunter2\r\nB: c"}), "header"),
        (ToolServerSetup(["true"], url="https://localhost/mcp"), "either"),
    ],
)
def test_a_setup_that_would_leak_is_not_kept(laptop, server, reason):
    with Soul.open(home=laptop.home) as soul, pytest.raises(UserError, match=reason) as refusal:
        soul.set_tool_server("trial", server)
    assert "hunter2" not in str(refusal.value)


def test_a_folder_with_no_working_speech_model_is_refused(laptop, whisper, tmp_path):
    for name in ("config.json", "tokenizer.json", "model.bin"):
        (tmp_path / name).write_bytes(Path(whisper, name).read_bytes()[:100_000])
    assert "no model that faster-whisper can load" in laptop.refusal("speech", "use", tmp_path)
    assert "no folder" in laptop.refusal("speech", "use", tmp_path / "nothing")
    assert laptop.ask("speech") == {"model": None}
