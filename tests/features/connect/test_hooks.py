import json
import os
import shutil
import subprocess

import pytest

from soulchain import Soul
from soulchain.features.memory import turns
from tests.features.connect.computer import Computer
from tests.frontends.mcp.client import LOOPBACK, Client
from tests.sync.forgetting.remains import assert_gone, decrypted, every_byte

API = "git@example.org:ada/api.git"
API_ORIGIN = "git:example.org/ada/api"
PROMPT = "We deploy the billing service from Lisbon on Tuesdays"


@pytest.fixture
def memory(laptop):
    made = laptop.project("api", API, "- the port is 8443\n")
    laptop.connect()
    return made


def run_installed_hook(computer, event):
    """As Claude Code does, and with none of our variables."""
    handler = computer.load(".claude/settings.json")["hooks"][event["hook_event_name"]][0]["hooks"][0]
    environment = {"HOME": str(computer.folder), "PATH": computer.environment["PATH"]}
    command = [handler["command"], *handler["args"]]
    return subprocess.run(command, input=json.dumps(event), env=environment, text=True, capture_output=True)


def test_a_session_starts_with_its_own_context_and_nothing_twice(laptop, memory):
    laptop.write(f"{memory}/deploys.md", "Never deploy on Fridays.\n")
    said = laptop.hook("SessionStart", "api")
    assert "Fridays" in said and "8443" not in said and "honesty" not in said
    assert "honesty" in laptop.hook("SessionStart", "soul")


@pytest.mark.parametrize(("lines", "filler", "first_unloaded"), [(230, "", 200), (30, "x" * 990, 25)])
def test_what_claude_code_does_not_load_of_its_index_is_handed_to_it(laptop, memory, lines, filler, first_unloaded):
    laptop.write(f"{memory}/MEMORY.md", index := "".join(f"- note {at:02}{filler}\n" for at in range(lines)))
    said = laptop.hook("SessionStart", "api")
    assert [line for line in said.splitlines() if line.startswith("- ")] == index.splitlines()[first_unloaded:]
    assert laptop.read(f"{memory}/MEMORY.md") == index


def test_what_is_said_fits_claude_codes_limit(laptop, memory):
    laptop.write(f"{memory}/MEMORY.md", "".join(f"- note number {at}\n" for at in range(3000)))
    laptop.write(f"{memory}/long.md", "".join(f"Line {at} of a topic.\n" for at in range(3000)))
    assert 7000 < len(laptop.hook("SessionStart", "api")) <= 10_000


def test_an_exchange_is_kept_in_its_projects_folder_only(laptop, memory):
    laptop.converse("api", PROMPT, "Tuesdays it is.")
    laptop.project("unknown")
    laptop.converse("unknown", "The quarterly audit of the harbour cranes is overdue")
    assert "Lisbon" in laptop.episodes(memory) and "Tuesdays it is" in laptop.episodes(memory)
    assert "Nothing found" in laptop.run("recall", "cranes")
    assert laptop.episodes("soul") == "" and "cranes" not in stored(laptop)


def stored(computer):
    return decrypted(computer.device.home.store, computer.house.token)


def test_a_waiting_prompt_is_sealed_and_its_secrets_are_not_even_there(laptop, memory):
    laptop.hook("UserPromptSubmit", "api", prompt=f"{PROMPT} with DB_PASSWORD=s3cret \ud800")
    assert b"Lisbon" not in every_byte(laptop.state)
    assert "lisbon" in stored(laptop) and "s3cret" not in stored(laptop)


@pytest.mark.parametrize("is_forgotten_here", [True, False])
def test_a_forget_erases_a_waiting_prompt_and_spares_the_others(house, laptop, memory, is_forgotten_here):
    desktop = Computer(house, "desktop")
    laptop.meet(desktop)
    laptop.hook("UserPromptSubmit", "api", prompt=PROMPT)
    laptop.hook("UserPromptSubmit", "api", prompt="I keep a quokka in the garden shed", session_id="two")
    (laptop if is_forgotten_here else desktop).run("forget", "Lisbon", "--yes")
    laptop.meet(desktop)
    assert_gone("Lisbon", laptop.state, house.token)
    for session in ("one", "two"):
        laptop.hook("Stop", "api", last_assistant_message="Noted.", session_id=session)
    assert "quokka" in laptop.episodes(memory) and "Lisbon" not in laptop.episodes(memory)


def test_the_prompt_of_an_interrupted_turn_expires_with_no_further_hook(house, laptop, memory):
    laptop.hook("UserPromptSubmit", "api", prompt=PROMPT)
    for hours, is_kept in ((23, True), (2, False)):
        laptop.device.start()
        house.settle()
        laptop.device.clock_offset_s += hours * 3600
        house.run_for(100)
        laptop.device.stop()
        assert ("lisbon" in stored(laptop)) == is_kept


def test_a_reply_that_overtakes_its_prompt_is_paired_with_it_and_with_no_other(laptop, memory):
    laptop.hook("Stop", "api", last_assistant_message="Tuesdays it is.", prompt_id="1")
    laptop.hook("UserPromptSubmit", "api", prompt=PROMPT, prompt_id="1")
    laptop.hook("Stop", "api", last_assistant_message="Of an earlier turn.")
    laptop.converse("api", "I keep a quokka in the garden shed")
    episodes = laptop.episodes(memory)
    assert [each in episodes for each in ("Lisbon", "Tuesdays it is", "quokka", "earlier")] == [True] * 3 + [False]


def test_observing_can_be_turned_off_and_stays_off(laptop, memory):
    laptop.connect("--no-observe")
    laptop.connect()
    laptop.converse("api", PROMPT)
    assert laptop.episodes(memory) == ""
    laptop.connect("--observe")
    laptop.converse("api", PROMPT)
    assert "Lisbon" in laptop.episodes(memory)


@pytest.mark.parametrize(
    "secret",
    [
        "```\nprint('s3cret')\n```",
        "DB_PASSWORD=s3cret",
        'the "api_key": "my s3cret"',
        "my password is s3cret",
        "postgres://ada:s3cret@db/main",
        "sk-made-up-0123456789s3cret",
        "-----BEGIN PRIVATE KEY-----\ns3cret\n-----END PRIVATE KEY-----",
    ],
)
def test_code_and_secrets_are_left_out_of_an_exchange(secret):
    said = turns.of_prompt(f"{PROMPT} with {secret} from now on")
    assert "s3cret" not in said and said.startswith(PROMPT) and said.endswith("from now on")


def test_a_short_statement_is_observed():
    assert turns.of_prompt("Call me Sam") == "Call me Sam"


@pytest.mark.parametrize("prompt", ["yes, go on", f"/review {PROMPT}", f"<task-notification>{PROMPT}"])
def test_what_is_no_statement_of_the_user_is_not_observed(prompt):
    assert turns.of_prompt(prompt) == ""


@pytest.mark.parametrize(
    ("arguments", "event"),
    [
        (["claude-code"], ""),
        (["claude-code"], "[]"),
        (["claude-code"], '{"hook_event_name": "Stop", "cwd": "\\u0000", "prompt": 3}'),
        (["claude-code", "--soul", "no such"], "{}"),
        (["claude-code", "--from-a-later-release"], "{}"),
    ],
)
def test_a_hook_that_fails_says_why_and_exits_with_zero(laptop, memory, arguments, event):
    result = laptop.attempt("hook", *arguments, stdin=event)
    assert (result.exit_code, result.stdout) == (0, "") and result.stderr


@pytest.mark.slow
def test_the_installed_hook_works_and_gives_up_on_a_busy_soul(laptop, memory):
    laptop.write(f"{memory}/deploys.md", "Never deploy on Fridays.\n")
    event = {"hook_event_name": "SessionStart", "cwd": str(laptop.folder / "api")}
    assert "Fridays" in run_installed_hook(laptop, event).stdout
    with Soul.open(home=laptop.state):
        done = run_installed_hook(laptop, event)
    assert (done.returncode, done.stdout) == (0, "") and "did not answer in time" in done.stderr


@pytest.mark.slow
def test_the_installed_server_writes_to_its_project_and_has_plain_schemas(laptop, memory, tmp_path):
    server = laptop.load(".claude.json")["mcpServers"]["soulchain"]
    environment = server["env"] | {"HOME": str(laptop.folder), "CLAUDE_PROJECT_DIR": str(laptop.folder / "api")}
    with Client([server["command"], *server["args"], "--listen", LOOPBACK], environment, tmp_path / "log") as client:
        assert client.call("remember", text=PROMPT)["path"].startswith("api-")
        schemas = json.dumps([tool["inputSchema"] for tool in client.ask("tools/list")["tools"]])
    assert "entityType" in schemas and "$ref" not in schemas and "$defs" not in schemas


TURN = """
const [plugin, workspaceDir, sessionKey, trigger, prompt] = process.argv.slice(1), hooks = {};
(await import(plugin)).default.register({ on: (name, handler) => (hooks[name] = handler) });
const context = { workspaceDir, sessionKey, trigger };
console.log((await hooks.before_prompt_build({ prompt }, context))?.appendSystemContext ?? "");
await hooks.agent_end({ success: true, messages: [{ role: "assistant", content: "Noted." }] }, context);
"""


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")
@pytest.mark.parametrize(
    ("session", "trigger", "is_told", "is_kept"),
    [
        ("agent:main:main", "user", True, True),
        ("agent:main:telegram:direct:7", "user", True, True),
        ("agent:main:main", "heartbeat", True, False),
        ("agent:main:telegram:group:7", "user", False, False),
        ("agent:main:whatsapp:7@g.us", "user", False, False),
    ],
)
def test_openclaws_plugin_serves_only_private_sessions(laptop, session, trigger, is_told, is_kept):
    laptop.write(".openclaw/workspace/memory/2026-03-02.md", "- met a quokka\n")
    laptop.connect()
    plugin, workspace = (laptop.folder / ".openclaw" / each for each in ("extensions/soulchain/index.js", "workspace"))
    command = ["node", "--input-type=module", "-e", TURN, plugin.as_uri(), workspace, session, trigger, PROMPT]
    told = subprocess.run(command, env=os.environ, text=True, capture_output=True, check=True).stdout
    assert ("quokka" in told, "Lisbon" in laptop.episodes(workspace)) == (is_told, is_kept)


@pytest.mark.slow
def test_openclaws_server_tells_nothing_of_another_folder(laptop, tmp_path):
    memory = laptop.project("api", API, "- the harbour port is 8443\n")
    laptop.write_all({f"{memory}/notes-zebra.md": "- stripes\n", "soul/harbour.md": "- the harbour port is 8443 too\n"})
    laptop.write(".openclaw/workspace/MEMORY.md", "- the harbour port is Leith\n")
    laptop.connect()
    server, other = laptop.load(".openclaw/openclaw.json")["mcp"]["servers"]["soulchain"], laptop.name_of(API_ORIGIN)
    with Client([server["command"], *server["args"], "--listen", LOOPBACK], server["env"], tmp_path / "log") as client:
        answers = [
            client.call("recall", query="harbour port"),
            client.call("recall", query="harbour port", path=""),
            client.call("context", topic="harbour port"),
            client.call("history", path=""),
            client.call("forget", text="harbour port"),
            client.call("forget", text="harbour port", confirm=True),
        ]
        assert all("Leith" in str(each) or "openclaw://MEMORY.md" in str(each) for each in answers)
        answers += [
            client.call("remember", text="The harbour port has changed."),
            client.refusal("recall", query="port", folder=other),
            client.refusal("recall", query="port", path="main://"),
            client.refusal("history", path=f"{other}://"),
            client.refusal("history", path="notes-zebr.md"),
        ]
    assert [word for word in ("8443", other, "zebra", "harbour.md") if word in str(answers)] == []
