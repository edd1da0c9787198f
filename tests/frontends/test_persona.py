import pytest

from soulchain import Soul
from soulchain.frontends.monitor import panels, source
from soulchain.sync.home import Home
from tests.frontends.mcp.client import Client, server_of

WORKSPACE = {"IDENTITY.md": "# Wren\n".encode("utf-16"), "SOUL.md": "Be frank.\n", "MEMORY.md": "- rows daily\n"}


@pytest.mark.parametrize(
    ("files", "shown"),
    [
        (WORKSPACE, ["Wren", "Be frank."]),
        (
            {"IDENTITY.md": "- **Name:**\n  Wren\n", "USER.md": "- **Name**: Ada\n- Notes: rows\n"},
            ["Wren", "Bonds", "  Ada ", "    notes: rows"],
        ),
        (
            {"SEED.md": "@KERN\n# Core\n## Axiom 1: Ca\n", "soul/CORE.md": "## Axiom 1: Care\nWhy\n## Axiom 2: Wit\n"},
            ["Unnamed", "Axioms", "  1 Care", "  2 Wit"],
        ),
        ({"MEMORY.md": "- the café opens at 8\n".encode("cp1252")}, ["- the café opens at 8"]),
        ({"a.md": "a\n"}, ["There is no SEED.md, IDENTITY.md, SOUL.md or MEMORY.md in this folder."]),
    ],
)
def test_the_monitor_shows_who_the_agent_is_in_each_layout(process, files, shown):
    (laptop := process("laptop")).write_all(files)
    Soul.init(laptop.folder, home=laptop.home).close()
    card = panels.card(source.look(Home.find(root=laptop.home)).contents.seed)
    assert [line.plain for line in card] == shown


def test_the_seed_resource_of_a_workspace_is_its_identity(process, tmp_path):
    (laptop := process("laptop")).write_all(WORKSPACE)
    laptop.init()
    with Client(*server_of(laptop), tmp_path / "mcp.log") as agent:
        assert agent.ask("resources/read", uri="soul://seed")["contents"][0]["text"] == "# Wren\n\nBe frank.\n"
