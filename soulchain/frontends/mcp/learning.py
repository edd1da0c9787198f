"""The tools for an agent that does the companion's learning itself. It can neither correct nor withdraw a belief."""

from typing import Annotated

from mcp.server.mcpserver import MCPServer
from mcp.types import CallToolResult
from pydantic import BaseModel, Field

from soulchain.features.learning.api import TOPICS, BeliefClaim, BeliefKind
from soulchain.frontends.mcp.link import SoulOpener
from soulchain.frontends.mcp.tools import ADDS, READS, result, tool

_TOPIC = (
    f"For a fact that has one value at a time: {', '.join(TOPICS)}, or the user's own words for it. "
    "For an interest, their words for it."
)


class ClaimInput(BaseModel):
    quote: str = Field(description="The user's sentence, copied exactly.")
    kind: BeliefKind = "fact"
    about: str = Field("", description="The name of the person that it concerns. Leave it out for the user.")
    relation: str = Field("", description="The user's word for what that person is to them, such as sister.")
    topic: str = Field("", description=_TOPIC)
    replaces: str = Field("", description="The id of a belief that it contradicts, answers or solves.")
    repeats: str = Field("", description="The id of a belief that it only says again.")


def serve_learning(server: MCPServer, link: SoulOpener) -> None:
    @tool(server, READS)
    def about(
        name: Annotated[str, Field(description="Only what names this person or thing.")] = "",
        past: Annotated[bool, Field(description="Also what was replaced, resolved or withdrawn.")] = False,
        limit: Annotated[int, Field(ge=1, le=1000)] = 50,
    ) -> CallToolResult:
        """List the latest beliefs about the user and their people. Each is in the user's own words, with its date."""
        with link.soul() as soul:
            beliefs = soul.about(name, past=past)
        return result({"beliefs": beliefs[-limit:], "total": len(beliefs)})

    @tool(server, ADDS)
    def learn(
        said: Annotated[str, Field(description="The user's message, word for word. Never your own or a tool's text.")],
        claims: list[ClaimInput],
    ) -> CallToolResult:
        """Point out the facts, feelings, interests, open questions and problems in a message of the user's.

        The user's sentence is kept as the belief. A claim that their words do not support is refused, with the reason.
        When something has changed, find the old belief with about, and give its id as replaces.
        """
        with link.soul() as soul:
            return result(soul.learn(said, [BeliefClaim(**each.model_dump()) for each in claims]))
