"""Windows' code on Wine: the platform's contract, a sync with Linux, and the processes around a node."""

import json
import signal
import subprocess
import xml.etree.ElementTree as ElementTree
from pathlib import Path

import pytest

from simulations.processes import wait_until
from tests.companion.fake_openai import FakeOpenAi
from tests.frontends.mcp.client import LOOPBACK

pytestmark = [pytest.mark.slow, pytest.mark.timeout(900)]

ROOT = Path(__file__).parents[2]
LONG = "/".join(["a-long-name-" * 8] * 4) + ".md"
REFUSED = {"aux.md": b"1\n", "why?.md": b"2\n", "dot./a.md": b"3\n", "plan.md:stream": b"4\n", "..\\out.md": b"5\n"}
HOLD_OPEN = "import sys; file = open(sys.argv[1], 'ab', 0); print(flush=True); file.write(sys.stdin.buffer.read())"
SCHEDULER = """
import os, subprocess
os.environ["SOULCHAIN_HOME"] += "-not-the-tasks"
task = subprocess.Popen(input())
input()
task.kill()
"""


def problems_of(device):
    return {each["path"]: each["message"] for each in device.ask("status")["problems"]}


def test_the_platforms_contract_holds(wine_python, tmp_path):
    options = ["-q", "-m", "not deep_events", "--no-skips", "-p", "no:cacheprovider", "--basetemp", tmp_path / "tests"]
    command = [wine_python, "-m", "pytest", "tests/system", *options]
    done = subprocess.run(command, cwd=ROOT, input="", stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True)
    assert done.returncode == 0, done.stdout


def test_windows_and_linux_sync_and_no_name_or_open_file_loses_anything(windows, process, wine_python):
    linux = process("linux")
    plain = {"plan.md": b"- dig\r\n", "Grüße/世界.md": "✓\n".encode(), "setup.exe": b"MZ\0\x1a\n" * 9, LONG: b"deep\n"}
    linux.write_all(plain | REFUSED | {"run.sh": b"ls\n", "Case.md": b"upper\n", "case.md": b"lower\n"})
    (linux.folder / "run.sh").chmod(0o755)
    before = linux.tree()
    (token := windows.folder.with_name("token")).write_text(linux.init(), "utf-16")  # as PowerShell saves it
    linux.start()
    windows.start(linux, options=[windows.folder, "--token-file", token])

    wait_until(lambda: len(problems_of(windows)) == len(REFUSED) + 1, "status names the files that Windows cannot hold")
    wait_until(lambda: len(windows.tree()) == len(plain) + 2, "the others are there")
    (kept,) = windows.tree().keys() & {"Case.md", "case.md"}
    (twin,), problems = {"Case.md", "case.md"} - {kept}, problems_of(windows)
    assert windows.tree() == plain | {"run.sh": b"ls\n", kept: before[kept]}
    assert "differs only by case" in problems.pop(twin) and problems.keys() == REFUSED.keys()
    assert windows.run("cat", "why?.md") == "2\n" and "世界.md" in windows.run("ls", "Grüße")

    hold = [wine_python, "-c", HOLD_OPEN, windows.folder / "plan.md"]
    with subprocess.Popen(hold, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as holder:
        holder.stdout.readline()
        linux.write("plan.md", "- plan\r\n- dig\r\n")
        wait_until(lambda: "another program has it open" in problems_of(windows).get("plan.md", ""), "it says so")
        holder.communicate(b"- sow\r\n")
    merged = "- plan\r\n- dig\r\n- sow\r\n"
    wait_until(lambda: windows.read("plan.md") == linux.read("plan.md") == merged, "both edits are on both")
    wait_until(lambda: not any((windows.folder / ".soulchain/work").iterdir()), "the replaced file is gone")

    windows.stop(signal.SIGKILL)
    edits = {"run.sh": b"pwd\n", "setup.exe": b"MZ\0new", LONG: b"deeper\n"}
    windows.write_all(edits)
    (windows.folder / kept).unlink()
    windows.start(linux)
    expected = (
        {path: content for path, content in before.items() if path != kept} | edits | {"plan.md": merged.encode()}
    )
    wait_until(lambda: linux.tree() == expected, "Linux has the edits, and all that Windows never held")
    wait_until(lambda: twin in windows.tree(), "the other spelling takes the free name")
    modes = [(linux.folder / name).stat().st_mode & 0o100 for name in ("run.sh", "setup.exe")]
    assert modes == [0o100, 0]
    windows.run("stop")
    assert windows.node.wait(60) == 0


def test_an_mcp_server_starts_a_node_that_outlives_it(windows):
    windows.init()
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(windows.command("mcp", "--listen", LOOPBACK), env=windows.environment, **pipes) as server:

        def send(**message):
            server.stdin.write(json.dumps({"jsonrpc": "2.0", **message}, ensure_ascii=False).encode() + b"\n")
            server.stdin.flush()
            return json.loads(server.stdout.readline())["result"] if "id" in message else None

        hello = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "test", "version": "0"}}
        send(id=1, method="initialize", params=hello)
        send(method="notifications/initialized")
        said = send(id=2, method="tools/call", params={"name": "remember", "arguments": {"text": "Zoë lives in 東京."}})
        assert not said.get("isError"), said
    wait_until((windows.home / "souls/default/control.sock").exists, "the node answers", 300)
    assert "Zoë lives in 東京." in windows.run("recall", "Zoë")
    assert "Stopped" in windows.run("stop")


def test_the_companion_answers_what_was_typed(windows):
    windows.start(options=[windows.folder])
    with FakeOpenAi() as model:
        chosen = windows.attempt("model", "use", "openai:scripted", "--url", model.setup().url)
        assert chosen.returncode == 0, chosen.stderr
        assert "Reply" in windows.run("chat", "Is it ~ or %TEMP%?")
        assert "Is it ~ or %TEMP%?" in "".join(model.prompts)


def test_the_scheduled_tasks_command_runs_the_node_and_takes_it_along(windows, wine_python):
    """Wine's Task Scheduler runs nothing, so the test does what that would."""
    windows.init()
    (windows.home / "souls/default/settings.toml").write_text(f'listen = ["{LOOPBACK}"]')
    task = ElementTree.fromstring(windows.ask("service", "install", "--print")["text"].encode("utf-16"))
    line = f'"{task.findtext(".//{*}Command")}" {task.findtext(".//{*}Arguments")}'
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen([wine_python, "-c", SCHEDULER], env=windows.environment, text=True, **pipes) as scheduler:
        print(line, file=scheduler.stdin, flush=True)
        try:
            log = windows.home / "souls/default/service.log"
            wait_until(lambda: log.exists() and "Listening on" in log.read_text(), "the node has logged its start")
            assert windows.ask("status")["is_running"]
        finally:
            print(file=scheduler.stdin, flush=True)
    wait_until(lambda: not windows.ask("status")["is_running"], "the node has ended with the task")
