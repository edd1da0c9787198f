"""Our server beside the real MCP memory server."""

import os
import random

from simulations.processes import wait_until
from tests.frontends.mcp.client import server_of

CALLS = 250
WORDS = ["Ada", "ada", "Tromsø", "ΟΔΟΣ", "İz", "茶 🍵", 'a "b" \\ c', "two\nlines\u2028\x01", "", "[1]", "null"]


def random_call(chance):
    def word():
        return chance.choice(WORDS)

    def some(make):
        return [make() for _ in range(chance.randrange(4))]

    def relation():
        return {"from": word(), "to": chance.choice(WORDS[:3]), "relationType": chance.choice(WORDS[:2])}

    def entity():
        return {"name": word(), "entityType": word(), "observations": some(word), "unknown": 1}

    calls = {
        "create_entities": {"entities": some(entity)},
        "create_relations": {"relations": some(relation)},
        "add_observations": {"observations": some(lambda: {"entityName": word(), "contents": some(word)})},
        "delete_entities": {"entityNames": some(word)[:1]},
        "delete_observations": {"deletions": some(lambda: {"entityName": word(), "observations": some(word)})},
        "delete_relations": {"relations": some(relation)},
        "read_graph": {},
        "search_nodes": {"query": chance.choice([word(), word().upper(), word()[1:3]])},
        "open_nodes": {"names": some(word)},
    }
    return chance.choice(list(calls.items()))


def without_remarks(result):
    """Ours also points out a name that the graph has in another case."""
    first, *others = result["content"]
    assert all(each["text"].startswith("The graph has ") for each in others)
    return result | {"content": [first | {"text": first["text"].partition(". The graph has ")[0]}]}


def shape(schema, definitions):
    """A JSON schema without its prose and references."""
    if "$ref" in schema:
        return shape(definitions[schema["$ref"].rpartition("/")[2]], definitions)
    if schema["type"] == "object":
        fields = {name: shape(each, definitions) for name, each in schema.get("properties", {}).items()}
        return fields, set(schema.get("required", []))
    return [shape(schema["items"], definitions)] if schema["type"] == "array" else schema["type"]


def tools_of(server, names=None):
    return {
        tool["name"]: (
            [shape(tool[side], tool[side].get("$defs")) for side in ("inputSchema", "outputSchema")],
            tool["annotations"],
            tool["title"],
        )
        for tool in server.ask("tools/list")["tools"]
        if names is None or tool["name"] in names
    }


def test_the_same_calls_give_the_same_results(server_script, process, serve, tmp_path):
    laptop, their_file = process("laptop"), tmp_path / "memory.jsonl"
    laptop.init()
    ours = serve(*server_of(laptop))
    theirs = serve(["node", server_script], os.environ | {"MEMORY_FILE_PATH": str(their_file)})
    expected = tools_of(theirs)
    assert len(expected) == 9
    assert tools_of(ours, expected) == expected

    chance, outcomes = random.Random(1), set()
    for _ in range(CALLS):
        tool, arguments = random_call(chance)
        result = theirs.attempt(tool, **arguments)
        assert without_remarks(ours.attempt(tool, **arguments)) == result, (tool, arguments)
        outcomes.add((tool, result["isError"]))
    assert outcomes == {(tool, False) for tool in expected} | {("add_observations", True)}

    for arguments in ({}, {"entities": [{"name": "Ada"}]}, {"entities": [7]}):
        assert ours.refusal("create_entities", **arguments)
        assert theirs.refusal("create_entities", **arguments)
    resource = {"uri": "memory://knowledge-graph"}
    assert ours.ask("resources/read", **resource) == theirs.ask("resources/read", **resource)
    assert len(their_file.read_bytes()) > 500
    wait_until(lambda: laptop.tree()["knowledge-graph.jsonl"] == their_file.read_bytes(), "the files are alike", 20)


def test_an_agent_is_told_of_a_namesake(process, serve):
    laptop = process("laptop")
    laptop.init()
    server = serve(*server_of(laptop))
    mara = {"name": "Mara", "entityType": "person", "observations": []}
    assert len(server.attempt("create_entities", entities=[mara])["content"]) == 1
    for tool, arguments in {
        "open_nodes": {"names": ["mara"]},
        "delete_entities": {"entityNames": ["mara"]},
        "add_observations": {"observations": [{"entityName": "mara", "contents": ["rows"]}]},
        "create_relations": {"relations": [{"from": "mara", "to": "Puffin", "relationType": "owns"}]},
        "create_entities": {"entities": [mara | {"name": "mara"}]},
    }.items():
        assert "The graph has 'Mara'" in server.attempt(tool, **arguments)["content"][-1]["text"], tool
