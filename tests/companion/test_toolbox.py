import json
import re
import socket
import subprocess
import sys
from contextlib import asynccontextmanager, contextmanager
from functools import partial
from pathlib import Path

import psutil
import pytest
import trio
from mcp import Client, types

from simulations.processes import wait_until
from soulchain.companion.mind.model import ToolCall
from soulchain.companion.tools import connection, open_toolbox, server, toolbox
from soulchain.companion.tools.own import OWN_TOOLS
from soulchain.companion.tools.texts import RESULT_LETTERS_MAX
from soulchain.companion.tools.translation import tool_for_model
from soulchain.features.companion.api import ToolServerSetup
from soulchain.system.tether import tethered

COMMAND = [sys.executable, str(Path(__file__).with_name("tool_server.py"))]
TOKEN = "made-up-token-7f3a"


class Bench:
    """The body of a toolbox, and its user."""

    def __init__(self):
        self.complaints = {}

    async def ask(self, request):
        self.complaints[request.part] = request.text

    async def offered(self):
        return {tool.spec.name: tool for tool in await self.box.tools()}

    async def use(self, name, **arguments):
        return await self.box.call(ToolCall("1", name, json.dumps(arguments)))

    async def until_offered(self, name):
        with trio.fail_after(90):
            while name not in await self.offered():  # noqa: ASYNC110
                await trio.sleep(0.02)

    async def complaint(self, part):
        with trio.fail_after(90):
            while not self.complaints.get(part):  # noqa: ASYNC110
                await trio.sleep(0.02)
        return self.complaints[part]


@asynccontextmanager
async def opened(**servers):
    bench = Bench()
    async with open_toolbox(servers, bench) as bench.box:
        yield bench


@pytest.fixture(autouse=True)
def _patient(monkeypatch):
    monkeypatch.setattr(toolbox, "START_PATIENCE_S", 90)
    monkeypatch.setattr(server, "RECONNECT_PATIENCE_S", 50)


def has_ended(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


@contextmanager
def serving(port):
    def listens():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    with subprocess.Popen([*COMMAND, str(port), TOKEN]) as process:
        try:
            wait_until(listens, "the server listens")
            yield f"http://127.0.0.1:{port}/mcp"
        finally:
            process.kill()


@pytest.mark.slow
async def test_a_servers_tools_are_offered_safely_and_give_bounded_text(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "not for the child")
    async with opened(trial=ToolServerSetup(COMMAND, {"TRIAL_TOKEN": TOKEN}, allowed=["spawn"])) as bench:
        assert "no tool" in await bench.use("trial__surroundings"), "it ran before anyone knew whether to ask"
        offered = await bench.offered()
        assert all(re.fullmatch(r"[a-z][\w-]{0,63}", name) for name in offered)
        assert [name for name, tool in offered.items() if "__" in name and not tool.changes_outside] == [
            "trial__repeat"
        ]
        assert [name for name, tool in offered.items() if tool.is_allowed and not tool.is_own] == ["trial__spawn"]
        odd = [name for name in offered if "files" in name or "xxx" in name]
        assert [await bench.use(name) for name in odd] == ["files.read", "files_read", "x" * 100 + "a", "x" * 100 + "b"]

        assert await bench.use("trial__repeat", text="é") == "é"
        assert len(await bench.use("trial__repeat", text="é", times=1_000_000)) < RESULT_LETTERS_MAX + 100
        assert "image was left out" in await bench.use("trial__picture")
        assert re.match(r"(?s)Error: .*text.*required", await bench.use("trial__repeat"))
        assert "not a JSON object" in await bench.box.call(ToolCall("1", "trial__repeat", "{"))
        assert (await bench.use("trial__fail")).endswith("[secret] has expired")

        found = json.loads(await bench.use("trial__surroundings"))
        assert found["environment"]["TRIAL_TOKEN"] == TOKEN
        assert not {"OPENAI_API_KEY", "SOULCHAIN_HOME"} & set(found["environment"])
        assert Path(found["directory"]) == Path.home().resolve()
        grandchild = int(await bench.use("trial__spawn"))
    wait_until(lambda: has_ended(found["pid"]) and has_ended(grandchild), "the server and its child end")


@pytest.mark.slow
async def test_a_hang_or_a_crash_is_a_result_and_the_server_comes_back(monkeypatch, tmp_path):
    async with opened(trial=ToolServerSetup(COMMAND)) as bench:
        await bench.offered()
        with monkeypatch.context() as patch:
            patch.setattr(server, "CALL_TIMEOUT_S", 0.2)
            assert "no answer in 0.2 s" in await bench.use("trial__hang")
        assert "may or may not have run" in await bench.use("trial__crash", path=str(tmp_path / "runs"))
        await bench.complaint("tool trial")
        pid = json.loads(await bench.use("trial__surroundings"))["pid"]
        assert (tmp_path / "runs").read_text() == "ran\n"
        assert bench.complaints["tool trial"] == ""

        psutil.Process(pid).kill()  # while idle
        await bench.complaint("tool trial")
        await bench.until_offered("trial__repeat")
        assert await bench.use("trial__repeat", text="back") == "back"


@pytest.mark.slow
async def test_servers_that_will_not_start_are_complained_of_and_hold_up_nothing(monkeypatch, tmp_path, caplog):
    monkeypatch.setattr(connection, "START_TIMEOUT_S", 3)
    async with opened(
        missing=ToolServerSetup([str(tmp_path / "nothing")]),
        refusing=ToolServerSetup(["sh", "-c", 'echo "bad token $T" >&2; exit 1'], {"T": TOKEN}),
        babbling=ToolServerSetup(["sh", "-c", 'echo "$T"; exec sleep 600'], {"T": TOKEN}),
        away=ToolServerSetup(url=f"http://127.0.0.1:{free_port()}/mcp"),
    ) as bench:
        assert "No such file" in await bench.complaint("tool missing")
        assert "bad token [secret]" in await bench.complaint("tool refusing")
        assert "no answer in time" in await bench.complaint("tool babbling")
        assert "connect to 127.0.0.1" in await bench.complaint("tool away")
        assert list(await bench.offered()) == [tool.spec.name for tool in OWN_TOOLS]
    assert TOKEN not in caplog.text


@pytest.mark.slow
@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_a_server_over_http_needs_its_token_and_may_restart(monkeypatch, mode):
    """Only the older protocol has sessions, which a restart loses."""
    monkeypatch.setattr(connection, "Client", partial(Client, mode=mode))
    port = free_port()
    right, wrong = (
        ToolServerSetup(url=f"http://127.0.0.1:{port}/mcp", headers={"Authorization": f"Bearer {token}"})
        for token in (TOKEN, "wrong")
    )
    async with opened(right=right, wrong=wrong) as bench:
        with serving(port):
            await bench.until_offered("right__repeat")
            assert await bench.use("right__repeat", text="one") == "one"
            assert "refused the credentials (HTTP 401)" in await bench.complaint("tool wrong")
        with serving(port):
            assert await bench.use("right__repeat", text="two") == "two"
        assert (await bench.use("right__repeat", text="three")).startswith("Error: ")


@pytest.mark.slow
async def test_tools_beyond_what_a_provider_takes_are_left_out_with_a_complaint(monkeypatch):
    monkeypatch.setattr(toolbox, "TOOLS_MAX", len(OWN_TOOLS) + 2)
    async with opened(trial=ToolServerSetup(COMMAND)) as bench:
        assert len(await bench.offered()) == len(OWN_TOOLS) + 2
        assert "lacks the last 11" in bench.complaints["tools"]


def test_a_schema_has_the_shape_that_every_provider_takes():
    given = types.Tool(name="find", input_schema={"type": "object", "anyOf": [{"required": ["id"]}], "$schema": "x"})
    assert tool_for_model("trial", given, []).spec.parameters == {"type": "object", "properties": {}}


@pytest.mark.slow
def test_a_stubborn_child_and_its_own_children_end_when_the_parent_is_killed():
    stubborn = ["sh", "-c", "trap '' TERM; sleep 600 & echo $$ $!; wait"]
    script = f"from {tethered.__module__} import *; subprocess.run(tethered({stubborn!r}))"
    with subprocess.Popen([sys.executable, "-c", script], stdout=subprocess.PIPE) as parent:
        pids = [int(pid) for pid in parent.stdout.readline().split()]
        assert [has_ended(pid) for pid in pids] == [False, False]
        parent.kill()
    wait_until(lambda: all(map(has_ended, pids)), "they end")
