"""Asking servers for their tools once, for a command to show."""

from collections.abc import Mapping
from dataclasses import dataclass

import trio

from soulchain.base.errors import UserError
from soulchain.companion.tools.connection import ServerConnection, listing
from soulchain.companion.tools.translation import is_read_only, tool_for_model
from soulchain.features.companion.api import ToolServerSetup


@dataclass(frozen=True)
class OfferedTool:
    name: str
    description: str
    is_read_only: bool
    asks: bool
    is_allowed: bool


@dataclass(frozen=True)
class ServerOffer:
    name: str
    command: list[str]
    url: str
    """Without its query, which may hold a secret."""
    tools: list[OfferedTool]
    problem: str | None


async def survey(servers: Mapping[str, ToolServerSetup]) -> list[ServerOffer]:
    offers: dict[str, ServerOffer] = {}

    async def ask(name: str, setup: ToolServerSetup) -> None:
        tools, problem = list[OfferedTool](), None
        try:
            async with ServerConnection(setup).opened() as client:
                for each in await listing(client):
                    tool = tool_for_model(name, each, setup.allowed)
                    asks = tool.changes_outside and not tool.is_allowed
                    tools.append(
                        OfferedTool(each.name, tool.spec.description, is_read_only(each), asks, tool.is_allowed)
                    )
        except UserError as error:
            problem = str(error)
        offers[name] = ServerOffer(name, setup.command, setup.url.partition("?")[0], tools, problem)

    async with trio.open_nursery() as nursery:
        for name, setup in servers.items():
            nursery.start_soon(ask, name, setup)
    return [offers[name] for name in sorted(offers)]
