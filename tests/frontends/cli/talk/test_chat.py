"""`chat` and `found` as a user meets them: real processes, a terminal, and a scripted model on loopback."""

import json
import signal
import sys
import threading
from contextlib import contextmanager

import pytest
from PIL import Image

from simulations.processes import wait_until
from soulchain import Soul
from soulchain.companion.founding.wording import ENGLISH
from soulchain.features.companion.api import SetModel
from soulchain.frontends.cli.dht_notice import explain_dht_once
from soulchain.node.config import Options
from soulchain.node.stopping import is_running
from soulchain.sync.home import Home
from tests.companion import tool_server
from tests.companion.fake_openai import FakeOpenAi, Refusal, Reply
from tests.companion.founding.test_drafting import draft_of
from tests.terminal import CTRL_C, CTRL_D, UP, Terminal, paste

LOOPBACK = "--listen", "/ip4/127.0.0.1/tcp/0"
SEED = "@KERN{1:wit}\n"
PNG = bytes.fromhex(
    "89504e470d0a1a0a0000000d49484452000000010000000108000000003a7e9b550000000a49444154789c636000000002000148afa471"
    "0000000049454e44ae426082"
)
AXIOMS = [f"{word}: I hold on to {word}, whatever comes." for word in ("wit", "tact", "calm", "truth", "care")]


@pytest.fixture
def model():
    with FakeOpenAi() as server:
        yield server


@pytest.fixture
def laptop(process):
    """Whatever node `chat` starts for it is stopped afterwards."""
    yield (laptop := process("laptop"))
    laptop.attempt("stop")


@pytest.fixture
def offline(shell, tmp_path):
    (device := shell("laptop")).run("init", tmp_path / "soul")
    return device


def give_model(device, model):
    with Soul.open(home=device.home) as soul:
        soul._ask(SetModel(model.setup(context_tokens=32_768)))


def said(device):
    with Soul.open(home=device.home) as soul:
        return [(message.role, message.text) for message in soul.conversation()]


@contextmanager
def chatting(device):
    with Terminal(device, "chat", *LOOPBACK) as terminal:
        terminal.ends_with("/help says more.\n>")
        yield terminal


def test_a_message_is_stored_with_no_node_and_no_model(offline, tmp_path):
    (picture := tmp_path / "scan.txt").write_bytes(PNG)
    assert offline.ask("chat", "my password is hunter2-X9", "--no-wait")["masked"] == ["password"]
    offline.run("chat", "--no-wait", stdin="two\nlines \x1b[2J\n")
    offline.run("chat", "Read", "this:", "-", "--no-wait", "--attach", picture, stdin="piped")
    messages = offline.ask("chat", "--history")["messages"]
    assert [each["text"] for each in messages] == [
        "my password is [secret]",
        "two\nlines \x1b[2J",
        "Read this:\n\npiped",
    ]
    assert Image.open(tmp_path / "soul" / messages[2]["media"][0]).format == "PNG"
    assert messages[2]["media"][0].endswith(".png")
    assert "\n  two\n  lines \\x1b[2J\n" in offline.run("chat", "--history")
    assert len(offline.ask("chat", "--history", "--limit", "1")["messages"]) == 1
    assert not is_running(Home.find(root=offline.home))


def test_bad_input_is_refused_and_stores_nothing(offline, tmp_path):
    (text := tmp_path / "notes.png").write_text("no picture")
    assert "nothing to say" in offline.refusal("chat")
    assert "nothing to say" in offline.refusal("chat", " ", "--no-wait")
    assert "not UTF-8" in offline.refusal("chat", "--no-wait", stdin=PNG)
    assert "over 100,000 characters" in offline.refusal("chat", "--no-wait", stdin="x" * 500_000)
    assert "no picture or voice note" in offline.refusal("chat", "hi", "--no-wait", "--attach", text)
    assert "Cannot read" in offline.refusal("chat", "hi", "--no-wait", "--attach", tmp_path)
    assert offline.attempt("chat", "hi", "--history").exit_code == 2
    assert "no terminal" in offline.refusal("found")
    assert offline.ask("chat", "--history") == {"messages": []}


def test_the_notice_about_the_dht_counts_as_given_only_if_it_could_be_read(tmp_path, monkeypatch):
    home, told = Home("default", tmp_path), []
    for output in ("/dev/null", tmp_path / "screen", tmp_path / "screen"):
        with open(output, "w") as file:
            monkeypatch.setattr("sys.stdout", file)
            explain_dht_once(home, Options(), told.append)
    assert sum("public libp2p DHT" in line for line in told) == 2


def test_the_notice_about_the_dht_comes_once_and_before_the_node_whose_failure_is_told(laptop):
    """With the wrong passphrase a node has no keys, so none of these can reach a network."""
    Soul.init(laptop.folder, home=laptop.home, passphrase="right").close()
    laptop.environment["SOULCHAIN_PASSPHRASE"] = "wrong"
    first, second = (laptop.attempt("chat", "Hi", "--discovery", "dht", *LOOPBACK).stderr for _ in range(2))
    assert first.index("public libp2p DHT") < first.index("none could be started. That is not this device's passphrase")
    assert "DHT" not in second


def test_with_no_terminal_each_thing_that_is_missing_names_its_command(laptop, model):
    def refusal():
        done = laptop.attempt("chat", "Hello", *LOOPBACK)
        assert (done.returncode, done.stdout) == (1, "")
        return done.stderr

    assert '"soulchain join FOLDER"' in refusal()
    laptop.init()
    assert '"soulchain stop"' in (complaint := refusal())
    assert '"soulchain model use' in complaint
    give_model(laptop, model)
    assert laptop.ask("chat", "Hello") == {"reply": "Reply 1.", "device": "laptop"}
    model.script.append("One\n\x1b[2J\ttwo")
    assert laptop.run("chat", stdin="And now?") == "One\n\\x1b[2J    two\n"
    assert [role for role, _ in said(laptop)] == ["user", "companion"] * 2


def test_a_conversation_in_a_terminal(laptop, model, tmp_path):
    laptop.write("SEED.md", SEED)
    laptop.init()
    give_model(laptop, model)
    go_on, never = threading.Event(), threading.Event()
    lines = [f"- line {number}\n" for number in range(60)]
    model.script += [
        Reply(["**Sixty** lines:\n\n", *lines[:40], go_on, *lines[40:]]),
        Reply(["So far ", never]),
        "Seen.",
    ]
    with chatting(laptop) as terminal:
        assert "Started a node in the background" in terminal.text
        terminal.type(paste("first line\nmy password is hunter2-X9") + "\r")
        terminal.shows("line 39")
        assert "Thinking on" not in terminal.text
        terminal.type("typed early")
        go_on.set()
        terminal.ends_with("line 59\n\n> typed early")
        assert 'Replaced by "[secret]": password.' in terminal.text
        assert [terminal.text.count(f"line {number}\n") for number in range(60)] == [1] * 60
        assert "\nSixty lines:\n" in terminal.text

        terminal.type("\r")
        terminal.shows("So far")
        terminal.type(CTRL_C)
        terminal.ends_with("So far\n(cut short)\n\n>")

        (picture := tmp_path / "a bird.png").write_bytes(PNG)
        terminal.type("/attach missing.png\r")
        terminal.answer("Cannot read", f"/attach '{picture}'")
        terminal.answer("Attached.", "What is this?")
        terminal.ends_with("Seen.\n\n>")
        assert "image/png" in model.prompts[-1]

        laptop.run("chat", "From elsewhere", "--no-wait")
        terminal.ends_with("> From elsewhere\n\nReply 4.\n\n>")
        terminal.type(CTRL_D)
        assert terminal.status() == 0
    assert said(laptop)[0] == ("user", "first line\nmy password is [secret]")
    with chatting(laptop) as terminal:
        assert "> What is this?" in terminal.text
        terminal.type(UP * 2)
        terminal.ends_with("says more.\n> What is this?")
        model.default = lambda body: Refusal(401)
        terminal.type("\r")
        terminal.answer("refused the key", "/quit")
        assert (terminal.status(), terminal.text.count("refused the key")) == (0, 1)


def test_a_tool_runs_only_after_a_yes_that_was_typed_for_it(laptop, model, tmp_path):
    laptop.write("SEED.md", SEED)
    laptop.init()
    give_model(laptop, model)
    laptop.run("tool", "add", "trial", "--", sys.executable, tool_server.__file__)
    typed, trace = threading.Event(), tmp_path / "trace"
    calls = [("trial__write", {"path": str(trace)})]
    with chatting(laptop) as terminal:
        for key, outcome in (("n", "Left alone."), ("y", "Written.")):
            model.script += [Reply([f"Before {key}.", typed], calls), outcome]
            terminal.type("Write it\r")
            terminal.shows(f"Before {key}.")
            terminal.type("y\r")
            typed.set()
            terminal.ends_with("Allow it? [y/n]")
            assert not trace.exists()
            terminal.type(f"{key}\r")
            terminal.ends_with(f"{outcome}\n\n> y")
            assert terminal.text.count(f"Before {key}.") == 1, terminal.text
            terminal.type(CTRL_C)
            typed.clear()
    assert trace.read_text() == "ran\n"


def test_a_message_waits_openly_while_the_thinker_is_out_of_reach(laptop, process, model):
    (server := process("server")).write("SEED.md", SEED)
    laptop.join(server.init())
    give_model(server, model)
    laptop.start()
    server.start(laptop)
    assert laptop.ask("chat", "Hello")["device"] == "server"
    server.stop()
    with chatting(laptop) as terminal:
        terminal.type("Anyone there?\r")
        terminal.shows("No device with a working model is in reach.")
        terminal.type(CTRL_C)
        terminal.ends_with("will be answered later.\n>")
        server.start(laptop)
        terminal.ends_with("Reply 2.\n\n>")


def test_a_new_user_gets_a_founded_soul_that_answers_though_the_interview_is_killed(laptop, model):
    questions = [question.text for question in ENGLISH.questions]
    with Terminal(laptop, "found") as terminal:
        terminal.ends_with("Create a new one? [Y/n]:")
        terminal.type(f"\r{laptop.folder}\r")
        terminal.ends_with("written them down.")
        assert all(word in terminal.text for word in laptop.ask("token")["token"].split())
        terminal.type("\r")
        terminal.answer("Which language", "")
        for question in questions[:5]:
            terminal.answer(question, f"Answer to {question[-12:]}")
        terminal.shows(questions[5])
        give_model(laptop, model)  # with no node running, the interview must not hold the store
        terminal.process.send_signal(signal.SIGKILL)
    model.script += [json.dumps(draft_of(AXIOMS)), "Ahoy."]
    with Terminal(laptop, "chat", *LOOPBACK) as terminal:
        terminal.ends_with("Found it now? [Y/n]:")
        terminal.type("\r")
        for question in questions[5:]:
            terminal.answer(question, "Wren")
        terminal.answer("Is this who I am?", "5")
        terminal.ends_with(f"> {AXIOMS[4]}")
        terminal.type(" Always.\r")
        terminal.answer(f"5. {AXIOMS[4]} Always.", "yes")
        terminal.answer("/help says more.", "Hello")
        terminal.ends_with("Ahoy.\n\n>")
    assert f"Answer to {questions[4][-12:]}" in model.prompts[0]
    assert f"{AXIOMS[4]} Always." in model.prompts[1]
    wait_until(lambda: laptop.read("SOUL.md") == "# Wren\n\nI am your navigator.\n", "the folder has the soul")


def test_a_folder_with_no_identity_is_offered_the_founding_in_a_terminal(laptop, model):
    laptop.folder.mkdir(parents=True, exist_ok=True)
    (laptop.folder / "notes.md").write_text("- tea\n")
    laptop.init()
    give_model(laptop, model)
    with Terminal(laptop, "chat", *LOOPBACK) as terminal:
        terminal.ends_with("Found it now? [Y/n]:")
        assert "has no seed" in terminal.text
    assert laptop.ask("chat", "Hello")["reply"] == "Reply 1."
