import pytest

from tests.frontends.mcp.client import server_of

pytestmark = pytest.mark.slow


def test_an_agent_rewrites_its_seed_and_hears_why_a_line_is_rejected(process, serve):
    laptop = process("laptop")
    laptop.init()
    laptop.start()
    server = serve(*server_of(laptop))
    server.call("remember", text="I got married in Porto.", tier="core", source="user")
    given = server.call("seed_material")

    def arguments(text):
        line = {"topic": "wedding", "text": text, "sources": [each["id"] for each in given["material"]]}
        return {"ticket": given["ticket"], "state": [], "memories": [line]}

    refused = server.receive(server.send("tools/call", name="rewrite_seed", arguments=arguments("married in Paris")))
    assert refused["isError"] and "'Paris'" in refused["content"][0]["text"]
    assert ".wedding:married in Porto ^" in server.call("rewrite_seed", **arguments("married in Porto"))["seed"]
