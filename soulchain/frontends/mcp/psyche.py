"""The tools by which an agent knows its psyche and its health. None of them changes the personality."""

from typing import Annotated

from mcp.server.mcpserver import MCPServer
from mcp.types import CallToolResult
from pydantic import Field

from soulchain.features.psyche.api import Direction, Facet
from soulchain.frontends.mcp.link import SoulOpener
from soulchain.frontends.mcp.tools import ADDS, READS, result, tool


def serve_psyche(server: MCPServer, link: SoulOpener) -> None:
    @tool(server, READS)
    def personality() -> CallToolResult:
        """Get your traits and style, your mood, your bond with the user, and what the user often comes to you about.

        The mood and the bond follow from the exchanges that you pass to observe.
        """
        with link.soul() as soul:
            return result(soul.psyche())

    @tool(server, READS)
    def health() -> CallToolResult:
        """Measure your memory, emotion, personality, bond, self-model, continuity and portability, from 0 to 100.

        Each says what was measured, and what the user can do to raise it. A score of null means no data, and not 0.
        """
        with link.soul() as soul:
            return result(soul.health())

    @tool(server, ADDS)
    def propose_personality(
        facet: Facet,
        direction: Direction,
        quote: Annotated[str, Field(description="The user's exact words, from an exchange that observe has kept.")],
    ) -> CallToolResult:
        """Propose one small, lasting change of your personality, when the user has wished for it.

        It changes nothing: tell the user to run "soulchain approve", which shows it and lets them decide.
        """
        with link.soul() as soul:
            return result({"proposal": soul.propose_personality(facet, direction, quote)})
