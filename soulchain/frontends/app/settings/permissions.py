"""What the companion may do on this device. Nothing here adds a program, or lets one be run that could not before."""

from dataclasses import replace
from pathlib import PurePath
from urllib.parse import urlsplit

import trio

from soulchain.base.errors import UserError
from soulchain.features.companion.api import SetToolServer, ToolServerSetup
from soulchain.features.tasks.api import SetTaskFolder
from soulchain.frontends.app.own_node import OwnNode
from soulchain.frontends.app.paths import in_full
from soulchain.frontends.app.settings import api
from soulchain.rpc.router import Route, route


class PermissionSetting:
    def __init__(self, node: OwnNode) -> None:
        self._node = node

    def routes(self) -> list[Route]:
        return [
            route(api.SurveyToolServers).to(self.survey),
            route(api.PermitTool).to(self.permit_tool),
            route(api.RemoveToolServer).to(lambda name: self._node.ask(SetToolServer(name, None))),
            route(api.PermitFolder).to(self.permit_folder),
            route(api.RevokeFolder).to(lambda path: self._node.ask(SetTaskFolder(path, None))),
        ]

    def survey(self) -> list[api.ShownToolServer]:
        """What a server says as it fails may quote its secrets, so that stays with `soulchain tool`."""
        with self._node.soul() as soul:
            servers = soul.tool_servers()
        if not servers:
            return []
        from soulchain.companion.tools.survey import survey

        shown = []
        for offer in trio.run(survey, servers):
            setup = servers[offer.name]
            tools = [api.ShownTool(each.name, each.description, each.asks, each.is_allowed) for each in offer.tools]
            unlisted = sorted(set(setup.allowed) - {each.name for each in tools})  # which can be taken back even so
            tools += [api.ShownTool(name, "", asks=False, is_allowed=True) for name in unlisted]
            shown.append(api.ShownToolServer(offer.name, _place_of(setup), offer.problem is None, tools))
        return shown

    def permit_tool(self, server: str, tool: str, is_allowed: bool) -> None:
        with self._node.soul() as soul:
            if (setup := soul.tool_servers().get(server)) is None:
                raise UserError("That tool server has been removed. Reload the page.")
        allowed = {*setup.allowed, tool} if is_allowed else set(setup.allowed) - {tool}
        self._node.ask(SetToolServer(server, replace(setup, allowed=sorted(allowed))))

    def permit_folder(self, path: str, edits: bool, keeps_commands: bool) -> None:
        from soulchain.companion.tools.fence import Fence

        if (folder := in_full(path)).is_dir():
            Fence(folder, [self._node.home.root])  # which refuses now what a task would be refused later
        with self._node.soul() as soul:
            old = next((each for each in soul.task_folders() if each.path == str(folder)), None)
            if old and keeps_commands:
                soul.allow_task_folder(folder, edits=edits, commands=old.commands, programs=old.programs)
            else:
                soul.allow_task_folder(folder, edits=edits)


def _place_of(setup: ToolServerSetup) -> str:
    return PurePath(setup.command[0]).name if setup.command else urlsplit(setup.url).hostname or ""
