import json
import socket
import subprocess
import sys
from datetime import UTC, datetime

import pytest

from soulchain import Soul
from soulchain.lab.specimen import copy_of
from soulchain.sync.home import Home
from soulchain.testing import Simulation
from soulchain.testing.scripts import emptiest
from tests.companion.fake_openai import FakeOpenAi, Refusal, Reply

QUESTION = "Why does the boiler lose pressure overnight?"
BOILER = f"""\
days = 1
mishaps = 1

[[event]]
time = "09:00"
say = "{QUESTION}"
means = "question"

[[event]]
time = "11:00"
tool = "boiler: pressure falls overnight while the relief valve drips \\u001b[2J"
answers = "{QUESTION}"
"""


@pytest.fixture
def boiler(tmp_path):
    (path := tmp_path / "boiler.toml").write_text(BOILER)
    return path


@pytest.fixture
def laptop(shell, tmp_path):
    laptop = shell("laptop")
    with Soul.init(tmp_path / "laptop/soul", home=laptop.home) as soul:
        soul.remember("The owner's heron is called Ottilie.", tier="core")
        soul.configure("timezone", "America/New_York")
    return laptop


@pytest.fixture
def server(laptop):
    def answer(body):
        schema = body.get("response_format", {}).get("json_schema", {}).get("schema")
        return Reply(json.dumps(emptiest(schema)) if schema else "I see.", usage=(900, 100))

    with FakeOpenAi() as server:
        server.default = answer
        with Soul.open(home=laptop.home) as soul:
            soul.use_model("openai:scripted", url=server.url, daily_tokens=50_000)
        yield server


def state_of(laptop):
    with Soul.open(home=laptop.home) as soul:
        thinking = soul.thinking()
    return thinking, {path: path.read_bytes() for path in laptop.home.parent.rglob("*") if path.is_file()}


def test_it_sends_nothing_and_changes_neither_store_nor_folder_nor_budget(laptop, server, boiler, monkeypatch):
    before, connect, called = state_of(laptop), socket.socket.connect, set()
    with monkeypatch.context() as patch:
        patch.setattr(socket.socket, "connect", lambda self, address: called.add(address) or connect(self, address))
        patch.setattr(subprocess, "Popen", None)
        outcome = laptop.ask("lab", boiler)
    [run] = outcome["runs"]
    assert not outcome["is_sample"] and run["answers_told"] == 1 and run["settings"]["daily-tokens"] == "50000"
    assert run["messages"][0]["time"][-6:] in ("-04:00", "-05:00")
    assert state_of(laptop) == before and not server.received
    assert called <= {str(Home.find(root=laptop.home).socket)}
    assert {"store.db", "SEED.md"} <= {path.name for path in before[1]}


def test_the_real_model_sees_the_copy_and_costs_the_device_nothing(laptop, server, boiler):
    before = state_of(laptop)
    outcome = laptop.ask("lab", boiler, "--real-model", 100_000)
    [run] = outcome["runs"]
    assert outcome["model"] == "openai:scripted" and any("Ottilie" in each for each in server.prompts)
    assert run["tokens"] == 1000 * len(server.requests) and not run["is_cut_short"] and not run["messages"]
    assert state_of(laptop) == before


def test_the_real_model_stops_at_its_limit(laptop, server):
    assert "The tokens ran out" in laptop.run("lab", "--real-model", 9000)
    assert 1 < len(server.requests) <= 9


@pytest.mark.parametrize("status", [401, 503])
def test_a_real_model_that_fails_ends_the_run(laptop, server, status):
    server.default = lambda body: Refusal(status)
    assert "given up" in laptop.refusal("lab", "--real-model", 900_000) and len(server.requests) <= 4


def test_two_settings_stand_side_by_side(laptop, boiler, tmp_path):
    shown = laptop.run("lab", boiler, "--compare", "daily-messages=0", "--chart", tmp_path / "lab.svg")
    rows = [" ".join(line.split()) for line in shown.splitlines()]
    assert {"daily-messages=3 daily-messages=0", "Silence messages 1 0", "repeated 0 0"} <= set(rows)
    assert "relief valve" in shown and "\x1b" not in shown and "The model is scripted" in shown
    assert (tmp_path / "lab.svg").read_text().count("<polyline") == 2


def test_the_copy_has_the_main_folders_texts_and_thaws():
    device = Simulation().add("laptop", {"notes/ä.md": "Grüße\r\n", "photo.png": b"\x89PNG\0\0\1"})
    device.add_folder("work")
    device.soul.write("work://plan.md", "Dig.\n")
    device.soul.freeze()
    copy = copy_of(device.soul, datetime.now(UTC))
    assert copy.files == {"notes/ä.md": "Grüße\r\n".encode()} and copy.settings["frozen"] == "off"


@pytest.mark.slow
def test_a_device_with_no_soul_uses_the_sample_and_gets_none(shell, boiler):
    new = shell("new")
    assert "The sample soul" in new.run("lab", boiler) and not new.home.exists()


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        (["--set", "mood=sunny"], "no setting 'mood'"),
        (["--compare", "temperament=wild"], "focused, balanced or expansive"),
        (["--set", "daily-tokens=0"], "above 0"),
        (["--real-model", "5000"], "has no model"),
        (["--chart", "notes.md"], "SVG"),
        (["--soul", "other"], "no soul named"),
        (["mine.toml", "--show"], "Only a built-in"),
    ],
)
def test_a_wrong_call_is_refused_before_anything_runs(shell, arguments, complaint):
    assert complaint in shell("new").refusal("lab", *arguments)


def test_no_other_command_loads_it():
    code = "import sys, soulchain.frontends.cli, soulchain.node.assembly; print(sorted(sys.modules))"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout
    assert "soulchain.node" in loaded and "soulchain.lab" not in loaded and "soulchain.testing" not in loaded
