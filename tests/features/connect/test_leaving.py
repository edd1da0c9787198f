import re


def test_leaving_drops_held_prompts_and_lets_connect_be_undone(laptop):
    laptop.write(".claude/settings.json", own := '{"theme": "dark"}\n')
    laptop.project("api", "git@example.org:ada/api.git", "- the port is 8443\n")
    laptop.connect("claude-code")
    laptop.hook("UserPromptSubmit", "api", prompt="I keep a quokka in the garden shed")
    assert list(laptop.state.rglob("prompts/*"))
    undoing = re.search('"soulchain (connect .*)"', laptop.run("leave", "--yes", "--force"))[1]
    assert [path.name for path in (laptop.state / "souls/default").iterdir()] == ["connections.json"]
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
