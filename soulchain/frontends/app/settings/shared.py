"""The two settings of the whole soul that the page can switch. It cannot lift a guard, or shorten the history."""

from soulchain.features.approvals.api import PutSetting
from soulchain.frontends.app.own_node import OwnNode
from soulchain.frontends.app.settings import api
from soulchain.rpc.router import Route, route


class SharedSetting:
    def __init__(self, node: OwnNode) -> None:
        self._node = node

    def routes(self) -> list[Route]:
        return [route(api.SwitchSetting).to(self.switch)]

    def switch(self, name: api.SwitchName, is_on: bool) -> None:
        self._node.ask(PutSetting(name, "on" if is_on else "off"))
