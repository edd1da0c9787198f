import re


def test_leaving_drops_held_prompts_and_disconnects_the_agents(laptop):
    laptop.write(".claude/settings.json", own := '{"theme": "dark"}\n')
    laptop.project("api", "git@example.org:ada/api.git", "- the port is 8443\n")
    laptop.write(".openclaw/openclaw.json", claw := "{\n  // mine\n  gateway: {port: 1},\n}\n")
    laptop.connect("claude-code", "openclaw", "projectsoul")
    laptop.hook("UserPromptSubmit", "api", prompt="I keep a quokka in the garden shed")
    assert "Disconnected Claude Code" in laptop.run("leave", "--yes", "--force")
    assert (laptop.read(".claude/settings.json"), laptop.read(".openclaw/openclaw.json")) == (own, claw)
    assert [path for path in laptop.folder.rglob("*") if path.is_file() and b"soulchain" in path.read_bytes()] == []
    assert list(laptop.state.glob("souls/*")) == []


def test_an_agent_with_broken_settings_can_be_disconnected_after_leaving(laptop):
    laptop.write(".claude/settings.json", own := '{"theme": "dark"}\n')
    laptop.connect("claude-code", "openclaw")
    connected = laptop.read(".claude/settings.json")
    laptop.write(".claude/settings.json", connected + "}")
    said = laptop.run("leave", "--yes", "--force")
    assert "settings.json is not JSON" in said and "Disconnected OpenClaw" in said
    undoing = re.search('"soulchain (connect .*)"', said)[1]
    laptop.write(".claude/settings.json", connected)
    laptop.run(*undoing.split(), "--yes")
    assert laptop.read(".claude/settings.json") == own
    assert list(laptop.state.glob("souls/*")) == []


def test_a_device_that_joins_again_gets_its_projects_again(house, laptop):
    laptop.project("api", "git@example.org:ada/api.git", "- the port is 8443\n")
    laptop.connect()
    laptop.run("leave", "--yes", "--force")
    laptop.run("join", laptop.folder / "soul", stdin=house.token)
    laptop.connect()
    assert laptop.attached() == ["git:example.org/ada/api"]
