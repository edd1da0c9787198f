"""The tools with which an agent does the seed's deep pass itself."""

from typing import Annotated

from mcp.server.mcpserver import MCPServer
from mcp.types import CallToolResult
from pydantic import Field

from soulchain.features.upkeep.api import SeedLine
from soulchain.frontends.mcp.link import SoulOpener
from soulchain.frontends.mcp.tools import ADDS, READS, result, tool


def serve_upkeep(server: MCPServer, link: SoulOpener) -> None:
    @tool(server, READS)
    def seed_material() -> CallToolResult:
        """Get the core memories and latest beliefs from which you may rewrite your seed, and a ticket for that."""
        with link.soul() as soul:
            return result(soul.seed_material())

    @tool(server, ADDS)
    def rewrite_seed(
        ticket: Annotated[str, Field(description="From seed_material.")],
        state: Annotated[list[SeedLine], Field(description="At most 4 lines on what occupies you now.")],
        memories: Annotated[list[SeedLine], Field(description="The core memories, in at most 8 lines.")],
    ) -> CallToolResult:
        """Reword @STATE and @MEM in your seed. Handwritten lines stay, as does any memory that you leave out.

        A line has a topic of one word, a text of up to 160 bytes, and as sources the ids of the material that it rests
        on. Keep to their words, and add no name or number. One bad line rejects the whole, and the error says why.
        """
        with link.soul() as soul:
            return result({"seed": soul.rewrite_seed(ticket, state=state, memories=memories)})
