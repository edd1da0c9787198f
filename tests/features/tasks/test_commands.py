"""The `task` command, with real nodes, a real MCP server and a scripted model."""

import json
import signal
import sys
from pathlib import Path

import pytest

from simulations.processes import wait_until
from soulchain import Soul
from soulchain.system import sandbox
from tests.companion import tool_server
from tests.companion.fake_openai import KEY, FakeOpenAi
from tests.features.tasks.rig import call, done, move, plan


@pytest.fixture
def laptop(process):
    laptop = process("laptop")
    Soul.init(laptop.folder, home=laptop.home).close()
    return laptop


def test_what_cannot_work_is_refused_with_the_next_step(laptop, shell, project, monkeypatch):
    commands = shell("laptop")
    monkeypatch.setattr(sandbox, "obstacle", lambda: "There is no sandbox.")
    for words, advice in [
        (["start", "Look"], "soulchain model use"),
        (["start", "Look", "--in", project], "soulchain task allow"),
        (["allow", project / "missing"], "not a directory"),
        (["allow", Path.home()], "inside your home"),
        (["allow", laptop.folder], "soul"),
        (["allow", laptop.home], "soul"),
        (["allow", project, "--commands"], "--no-sandbox"),
        (["revoke", project], "soulchain task folders"),
        (["show", "abc"], "No task"),
    ]:
        assert advice in commands.refusal("task", *words)
    assert "can read no file" in commands.run("task", "folders")
    assert "NO SANDBOX" in commands.run("task", "allow", str(project), "--commands", "--no-sandbox")
    assert commands.run("task", "allow", str(project)).endswith("may read.\n")


@pytest.mark.slow
@pytest.mark.skipif(bool(sandbox.obstacle()), reason="it needs bubblewrap")
def test_a_task_fetches_edits_with_a_yes_outlives_a_kill_and_is_checked_in_the_sandbox(laptop, shell, project):
    commands, check = shell("laptop"), call("run_command", command="grep -n 'out = 60' server.conf")
    planned = plan(call("run_command", command="echo ran >> tally"), call("web__fetch", url="docs"), check=check)
    edit = call("edit_file", path="server.conf", old="= 3", new="= 60")
    said = [planned, move(edit), done("2:timeout = 60")]

    def state():
        return commands.ask("task", "show", id)["state"]

    with FakeOpenAi() as model:
        model.default = lambda body: json.dumps(said.pop(0)) if "Proposed" in json.dumps(body) else "{}"
        with Soul.open(home=laptop.home) as soul:
            soul.use_model("openai:scripted", url=model.url, key=KEY)
        commands.run("tool", "add", "web", "--", sys.executable, tool_server.__file__)
        commands.run("tool", "allow", "web", "fetch")
        commands.run("task", "allow", str(project), "--edits", "--commands")
        started = commands.ask("task", "start", "Raise", "the", "timeout")
        id = started["id"]
        assert "soulchain start" in started["waits_for"]
        laptop.start()
        wait_until(lambda: state() == "asking", "the task asks")
        laptop.stop(signal.SIGKILL)
        assert '"new": "= 60"' in commands.run("task", "yes", id[:4], "--yes")
        laptop.start()
        wait_until(lambda: state() == "done", "the task is done")
    shown = commands.run("task", "show", id)
    assert "| a page" in shown and "Evidence from step 5: 2:timeout = 60" in shown and "3 model calls" in shown
    assert (project / "tally").read_text() == "ran\n" and "done" in commands.run("task")
