"""`soulchain mcp`, as real processes beside real nodes."""

import os
import signal

import mcp
import psutil
import pytest

from simulations.processes import wait_until
from soulchain import Soul
from soulchain.rpc.client import Client
from soulchain.sync.home import Home
from tests.frontends.mcp.client import server_of

pytestmark = pytest.mark.slow

WRITES = 20


def entity(name, *observations):
    return {"name": name, "entityType": "thing", "observations": list(observations)}


def is_running(device):
    if client := Client.connect(Home.find(root=device.home).socket):
        client.close()
    return client is not None


def test_overlapping_writes_on_two_devices_all_survive(process, serve):
    laptop, desktop = process("laptop"), process("desktop")
    desktop.join(laptop.init())
    laptop.start()
    servers = {"a": serve(*server_of(laptop)), "b": serve(*server_of(laptop))}
    desktop.start(laptop)
    servers["c"] = serve(*server_of(desktop))
    for server in servers.values():
        server.call("create_entities", entities=[entity("shared")])

    names, pending = [], []
    for number in range(WRITES):
        for key in ("ab"[number % 2], "c"):
            names.append(name := f"{key}{number}")
            calls = {
                "create_entities": {"entities": [entity(name)]},
                "add_observations": {"observations": [{"entityName": "shared", "contents": [name]}]},
            }
            server = servers[key]
            pending += [(server, server.send("tools/call", name=tool, arguments=it)) for tool, it in calls.items()]
    assert not any(server.receive(number).get("isError") for server, number in pending)

    def holds_all(server):
        found = {each["name"]: sorted(each["observations"]) for each in server.call("read_graph")["entities"]}
        return found == dict.fromkeys(names, []) | {"shared": sorted(names)}  # noqa: RUF024

    wait_until(lambda: all(map(holds_all, servers.values())), "each server has every write")
    wait_until(lambda: laptop.tree() == desktop.tree(), "the folders are alike")
    assert len(servers["c"].call("read_graph")["entities"]) == 2 * WRITES + 1
    assert not any(server.nodes for server in servers.values())


def test_servers_share_one_node_that_they_start_and_outlast(process, serve):
    laptop = process("laptop")
    laptop.init()
    laptop.environment["SOUL_PATH"] = "another-programs.soul"
    one, other = serve(*server_of(laptop)), serve(*server_of(laptop))
    one.call("create_entities", entities=[entity("first")])
    other.call("create_entities", entities=[entity("second")])
    [pid] = one.nodes + other.nodes
    assert os.getsid(pid) == pid

    one.stop_nodes(signal.SIGKILL)
    other.stop_nodes(signal.SIGKILL)
    wait_until(lambda: not is_running(laptop), "the node is gone")
    one.call("create_entities", entities=[entity("third")])
    assert len(one.nodes + other.nodes) == 2
    assert one.close() == 0
    assert is_running(laptop)

    one.stop_nodes(signal.SIGTERM)
    wait_until(lambda: not is_running(laptop), "the node has stopped")
    del laptop.environment["SOUL_PATH"]
    laptop.start()
    assert [each["name"] for each in other.call("read_graph")["entities"]] == ["first", "second", "third"]
    assert len(one.nodes + other.nodes) == 2


def test_where_no_node_starts_the_server_works_alone_and_holds_no_lock(process, serve):
    laptop = process("laptop")
    laptop.init()
    laptop.environment["SOULCHAIN_DISCOVERY"] = "carrier-pigeon"
    server = serve(*server_of(laptop))
    server.call("create_entities", entities=[entity("Ada")])
    assert "changes stay on this device" in server.log.read_text()
    assert "--discovery" in server.log.read_text()
    with Soul.open(home=laptop.home) as soul:
        assert soul.delete_entities(["Ada"]) == ["Ada"]
    assert server.call("read_graph")["entities"] == []
    assert len(server.nodes) == 1


def test_a_node_that_the_server_starts_gets_the_passphrase_by_pipe_and_keeps_a_log(process, serve):
    laptop = process("laptop")
    passphrase = os.fsdecode(b" made-up lantern\xff\n")
    laptop.environment |= {"SOULCHAIN_PASSPHRASE": passphrase, "SOULCHAIN_ARCHIVE_PASSWORD": "made-up lantern"}
    laptop.run("init", laptop.folder, "--passphrase")
    server = serve(*server_of(laptop))
    server.call("create_entities", entities=[entity("Ada")])
    assert is_running(laptop), server.log.read_text()

    node = psutil.Process(*server.nodes)
    assert node.environ()["SOULCHAIN_HOME"] == str(laptop.home)
    assert "lantern" not in repr([node.environ(), node.cmdline()])

    server.stop_nodes(signal.SIGTERM)
    log = Home.find(root=laptop.home).log
    wait_until(lambda: "Stopped" in log.read_text(), "the node has logged its end")
    assert f"Started as process {node.pid}" in log.read_text()
    assert "Ada" not in log.read_text()


def test_the_server_creates_no_soul(process):
    done = (laptop := process("laptop")).attempt("mcp")
    assert (done.returncode, done.stdout) == (1, "")
    assert "no soul yet" in done.stderr
    assert not Home.find(root=laptop.home).has_soul


@pytest.mark.trio
async def test_an_agent_on_the_official_client_remembers_and_forgets(process):
    laptop = process("laptop")
    laptop.init()
    laptop.start()
    (program, *arguments), environment = server_of(laptop)
    async with mcp.Client(mcp.StdioServerParameters(command=program, args=arguments, env=environment)) as client:

        async def call(tool, **arguments):
            result = await client.call_tool(tool, arguments)
            assert not result.is_error, result.content
            return result.structured_content

        seed = await client.read_resource("soul://seed")
        assert seed.contents[0].text == laptop.read("SEED.md")
        path = (await call("remember", text="Ada hides the key under the heron statue.", tier="core"))["path"]
        assert "source: model" in laptop.read(path)
        assert (await call("recall", query="where is the key?"))["hits"][0]["path"] == path
        assert "heron statue" in (await call("context"))["context"]
        assert (await call("observe", user="ok"))["path"] is None
        assert [change["device"] for change in (await call("history", path=path))["changes"]] == ["laptop"]
        assert (await client.call_tool("remember", {"text": "x", "event": "some day"})).is_error

        assert {finding["path"] for finding in (await call("forget", text="heron statue"))["findings"]} == {path}
        assert laptop.ask("approve")["proposals"] == []
        proposal = (await call("forget", text="heron statue", confirm=True))["proposal"]
        assert (await call("recall", query="heron"))["hits"]
        assert "under the heron statue" in laptop.run("approve")
        laptop.run("approve", proposal)
        assert (await call("recall", query="heron"))["hits"] == []


def test_an_agent_learns_only_what_the_users_words_support(process, serve):
    laptop = process("laptop")
    laptop.init()
    claims = [{"quote": "My aunt Ida keeps bees", "about": "Ida", "relation": "aunt"}, {"quote": "I own a yacht"}]
    (server := serve(*server_of(laptop))).call("learn", said="Hello! My aunt Ida keeps bees.", claims=claims)
    (belief,) = server.call("about", name="ida")["beliefs"]
    assert (belief["text"], laptop.ask("about")["beliefs"]) == ("My aunt Ida keeps bees.", [belief])


def test_an_agent_can_see_its_personality_and_only_propose_a_change(process, serve):
    laptop = process("laptop")
    laptop.init()
    server = serve(*server_of(laptop))
    server.call("observe", user="From now on keep your answers shorter, I am sick and tired of long ones!")
    wish = {"facet": "verbosity", "direction": "less"}
    assert "not said" in server.refusal("propose_personality", **wish, quote="say less, please")
    proposal = server.call("propose_personality", **wish, quote="keep your answers shorter")["proposal"]
    psyche = server.call("personality")
    assert (psyche["style"]["verbosity"], psyche["days_talked"]) == ("natural", 1) and psyche["mood"]["valence"] < 0.3
    laptop.ask("approve", proposal)
    assert "Keep your answers short" in server.call("context")["context"]
    assert {each["name"]: each["score"] for each in server.call("health")["dimensions"]}["bond"] == 50


def test_an_agent_can_see_the_thoughts(process, serve):
    laptop = process("laptop")
    laptop.init()
    laptop.ask("thoughts", "--feedback", "stop")
    seen = serve(*server_of(laptop)).call("thoughts")
    assert seen["is_stopped"] and seen["pool"] == seen["reminders"] == []


def test_a_server_keeps_to_its_folder_and_recalls_from_all(process, serve, tmp_path):
    laptop = process("laptop")
    laptop.write("MEMORY.md", "- the home port is Leith\n")
    laptop.init()
    (work := tmp_path / "work").mkdir()
    laptop.ask("folder", "add", str(work))
    laptop.start()
    server = serve(*server_of(laptop, "--folder", "work"))
    assert server.call("remember", text="The port is 8443.")["path"].startswith("work://memories/")
    server.call("create_entities", entities=[entity("API")])
    assert {hit["folder"] for hit in server.call("recall", query="port")["hits"]} == {"main", "work"}
    (hit,) = server.call("recall", query="port", folder="main")["hits"]
    assert server.call("history", path=hit["path"])["changes"][0]["path"] == "MEMORY.md"
    assert "8443" in (context := server.call("context", topic="port")["context"]) and "Leith" not in context
    assert serve(*server_of(laptop)).call("read_graph")["entities"] == []
    assert "no folder" in serve(*server_of(laptop, "--folder", "wrok")).refusal("remember", text="Lost.")
