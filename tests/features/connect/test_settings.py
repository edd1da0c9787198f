"""What `connect` does to the agents' own settings, and how it is undone."""

import json
import os
import shutil
import sys

import pytest

from soulchain.features.connect import config_file
from soulchain.features.connect.json_text import parse

ALL = "claude-code", "openclaw", "claude-desktop", "projectsoul"
OWN_HOOK = {"hooks": [{"type": "command", "command": "say done"}]}
SETTINGS = {
    ".claude.json": '{\n  "userID": "7",\n  "mcpServers": {\n    "other": {"command": "x"}\n  }\n}',
    ".claude/settings.json": "\ufeff" + json.dumps({"hooks": {"Stop": [OWN_HOOK]}}, indent="\t").replace("\n", "\r\n"),
    ".openclaw/openclaw.json": "// mine\n{\n  gateway: { port: 1 }, // why\n  plugins: { allow: ['mail'], },\n}\n",
}


def settings_of(computer):
    return {path: content for path, content in computer.tree().items() if "/workspace" not in path}


@pytest.mark.parametrize("settings", [SETTINGS, {}], ids=["with settings", "with none"])
def test_undoing_leaves_every_file_as_it_was(laptop, settings):
    laptop.write_all(settings)
    before = settings_of(laptop)
    laptop.connect(*ALL)
    assert laptop.attached() == ["openclaw:main"]
    assert "Disconnected" in laptop.connect("--undo")
    assert (settings_of(laptop), laptop.attached()) == (before, [])
    assert not (laptop.folder / ".openclaw/extensions/soulchain").exists()
    assert "Nothing to undo" in laptop.connect("--undo")


def test_the_users_settings_stay_beside_ours(laptop):
    laptop.write_all(SETTINGS)
    laptop.connect()
    servers = laptop.load(".claude.json")["mcpServers"]
    assert servers["other"] == {"command": "x"}
    assert servers["soulchain"]["command"] == sys.executable
    assert servers["soulchain"]["env"]["SOULCHAIN_HOME"] == str(laptop.state)
    assert servers["soulchain"]["env"]["SOULCHAIN_DISCOVERY"] == "none"
    assert parse(laptop.read(".claude/settings.json"))["hooks"]["Stop"][0] == OWN_HOOK
    assert "gateway: { port: 1 }, // why" in (config := laptop.read(".openclaw/openclaw.json"))
    assert parse(config)["plugins"]["allow"] == ["mail", "soulchain"]


def test_connecting_again_changes_nothing(laptop):
    laptop.project("api", "git@example.org:ada/api", "- a note\n")
    laptop.connect(*ALL)
    before = laptop.tree()
    assert "Nothing to change." in laptop.run("connect")
    assert laptop.tree() == before


def test_nothing_changes_without_consent(laptop):
    laptop.write_all(SETTINGS)
    before = laptop.tree()
    shown = laptop.run("connect", "--dry-run")
    assert "add mcpServers.soulchain" in shown and 'workspace as "openclaw"' in shown
    assert "Claude Desktop" not in shown
    refused = laptop.attempt("connect")
    assert refused.exit_code == 1 and "Add --yes" in refused.stderr
    assert (laptop.tree(), laptop.attached()) == (before, [])


def test_with_no_agent_it_says_what_to_do(laptop):
    assert "Found no agent" in laptop.run("connect")


def test_a_link_stays_a_link_and_permissions_stay(laptop):
    laptop.write("dotfiles/claude.json", "{}\n")
    (real := laptop.folder / "dotfiles/claude.json").chmod(0o640)
    (link := laptop.folder / ".claude.json").symlink_to(real)
    laptop.connect()
    assert link.is_symlink() and "soulchain" in real.read_text() and real.stat().st_mode & 0o777 == 0o640


@pytest.mark.parametrize(
    ("text", "cause"),
    [("{\n a: 1\n b: 2}", "in line 3"), ("[]", "not hold a JSON object"), ("{mcp: 1}", '"mcp" is not an object')],
)
def test_broken_settings_stop_it_before_anything_is_written(laptop, text, cause):
    laptop.write_all(SETTINGS | {".openclaw/openclaw.json": text})
    before, refused = laptop.tree(), laptop.attempt("connect", "--yes")
    assert refused.exit_code == 1 and cause in refused.stderr and "openclaw.json" in refused.stderr
    assert (laptop.tree(), laptop.attached()) == (before, [])


def test_read_only_settings_are_not_replaced(laptop):
    laptop.write_all(SETTINGS)
    (laptop.folder / ".claude/settings.json").chmod(0o444)
    assert "read-only" in laptop.attempt("connect", "--yes").stderr
    assert laptop.read(".claude.json") == SETTINGS[".claude.json"]


def test_a_file_that_claude_code_is_saving_is_left_alone(laptop, monkeypatch):
    monkeypatch.setattr(config_file, "LOCK_PATIENCE_S", 0)
    monkeypatch.setattr(config_file, "LOCK_STALE_S", 3600)
    laptop.write_all(SETTINGS)
    (lock := laptop.folder / ".claude.json.lock").mkdir()
    assert "Claude Code holds" in laptop.attempt("connect", "--yes").stderr
    assert laptop.read(".claude.json") == SETTINGS[".claude.json"]
    os.utime(lock, (0, 0))  # as after a crash
    laptop.connect()
    assert "soulchain" in laptop.load(".claude.json")["mcpServers"] and not lock.exists()


def test_a_server_that_was_set_up_by_hand_keeps_its_variables_and_comes_back(laptop):
    by_hand = {"mcpServers": {"soulchain": {"command": "sc", "args": ["mcp"], "env": {"OWN": "s3cret"}}}}
    laptop.write(".claude.json", json.dumps(by_hand))
    assert "s3cret" not in laptop.connect()
    assert laptop.load(".claude.json")["mcpServers"]["soulchain"]["env"]["OWN"] == "s3cret"
    laptop.connect("--undo")
    assert laptop.load(".claude.json") == by_hand


def test_undoing_keeps_what_the_user_has_added_since(laptop):
    laptop.connect("claude-code")
    settings = laptop.load(".claude/settings.json") | {"model": "mine"}
    settings["hooks"]["Stop"][0]["hooks"] += OWN_HOOK["hooks"]
    laptop.write(".claude/settings.json", json.dumps(settings))
    laptop.connect("--undo")
    assert laptop.load(".claude/settings.json") == {"hooks": {"Stop": [OWN_HOOK]}, "model": "mine"}


def test_a_moved_installation_replaces_its_hooks(laptop, monkeypatch):
    laptop.connect("claude-code")
    monkeypatch.setattr(sys, "executable", "/new place/python")
    laptop.connect()
    (group,) = laptop.load(".claude/settings.json")["hooks"]["Stop"]
    assert group["hooks"][0]["command"] == "/new place/python"
    laptop.connect("--undo")
    assert (laptop.read(".claude/settings.json"), laptop.read(".claude.json")) == (None, None)


def test_it_can_be_undone_after_the_soul_is_gone(laptop):
    laptop.write_all(SETTINGS)
    laptop.connect()
    shutil.rmtree(laptop.state)
    assert laptop.hook("SessionStart", ".") == ""
    laptop.connect("--undo")
    assert {path: laptop.read(path) for path in SETTINGS} == SETTINGS
    assert not laptop.state.exists()


def test_claude_codes_folder_can_be_elsewhere(laptop):
    laptop.environment["CLAUDE_CONFIG_DIR"] = str(laptop.folder / "alt")
    laptop.connect("claude-code")
    assert sorted(laptop.tree()) == ["alt/.claude.json", "alt/settings.json", "soul/SEED.md"]


def test_claude_desktop_gets_the_file_that_its_package_reads(laptop):
    laptop.environment["LOCALAPPDATA"] = str(laptop.folder)
    laptop.write(path := "Packages/Claude_x/LocalCache/Roaming/Claude/claude_desktop_config.json", "")
    laptop.connect()
    assert "mcp" in laptop.load(path)["mcpServers"]["soulchain"]["args"]


def test_openclaws_workspaces_and_sections_are_followed_into_included_files(laptop):
    config = "{agents: {$include: './agents.json5'}, plugins: {$include: './plugins.json5'}}"
    laptop.write(".openclaw/openclaw.json", config)
    laptop.write(".openclaw/agents.json5", "{entries: {Work: {}, main: {workspace: '~/claw'}}}")
    laptop.write(".openclaw/plugins.json5", "{allow: ['mail']}")
    shown = laptop.connect()
    assert f'{laptop.folder}/claw as "openclaw"' in shown and 'workspace-work as "openclaw-work"' in shown
    assert parse(laptop.read(".openclaw/plugins.json5"))["allow"] == ["mail", "soulchain"]
    assert parse(laptop.read(".openclaw/openclaw.json"))["plugins"] == {"$include": "./plugins.json5"}


def test_a_project_soul_beside_the_first_folder_is_added(laptop):
    laptop.write_all({"my-soul/SEED.md": "@KERN{1:care}\n", "my-soul/.language": "lang:en"})
    laptop.connect()
    assert laptop.attached() == ["projectsoul"]
    assert laptop.load("my-soul/.mcp.json")["mcpServers"]["soulchain"]["args"][-2:] == ["--folder", "projectsoul"]


def test_a_device_that_has_just_joined_guesses_no_second_project_soul(desktop):
    desktop.write_all({"projectSoul/SEED_SPEC.md": "", ".claude.json": "{}"})
    desktop.connect()
    assert desktop.attached() == []


def test_an_empty_folder_that_has_just_joined_needs_no_second_connect(laptop, desktop):
    laptop.write("soul/.language", "lang:en")
    desktop.connect()
    assert desktop.load("soul/.mcp.json")["mcpServers"]["soulchain"]["args"][-2:] == ["--folder", "main"]
    desktop.meet(laptop)
    assert desktop.connect().endswith("Nothing to change.\n")
    assert laptop.run("ls").split() == [".language", "SEED.md"]


def test_an_empty_folder_of_another_agents_is_not_taken_for_a_project_soul(desktop):
    desktop.write_all(
        {"projectSoul/SEED_SPEC.md": "", ".openclaw/openclaw.json": "{agents: {defaults: {workspace: '~/soul'}}}"}
    )
    desktop.connect()
    assert desktop.attached() == ["projectsoul"]
    assert not (desktop.folder / "soul/.mcp.json").exists()


def test_a_project_soul_is_known_by_its_synced_files_alone(laptop):
    laptop.write("soul/soul/CORE.md", "# Core\n")
    laptop.connect()
    assert "soulchain" in laptop.load("soul/.mcp.json")["mcpServers"]


def test_connect_follows_a_workspace_that_has_moved(laptop):
    laptop.write(".openclaw/workspace/MEMORY.md", "- tea\n")
    laptop.connect()
    (laptop.folder / ".openclaw/workspace").rename(laptop.folder / "wren")
    laptop.write_all(
        {"wren/MEMORY.md": "- coffee\n", ".openclaw/openclaw.json": "{agents: {defaults: {workspace: '~/wren'}}}"}
    )
    laptop.connect()
    assert laptop.run("cat", "openclaw://MEMORY.md") == "- coffee\n"
    laptop.connect("--undo")
    assert laptop.attached() == []
