"""This device's node, as the app finds and starts it."""

from collections.abc import Sequence

from soulchain.base.errors import UserError
from soulchain.frontends.app import api
from soulchain.node.starting import NodeStartError, start_node
from soulchain.node.stopping import is_running
from soulchain.rpc.router import Route, route
from soulchain.sync.home import Home
from soulchain.sync.store.secrets import has_passphrase


class OwnNode:
    def __init__(self, home: Home, options: Sequence[str]) -> None:
        """`options` are those of `start`."""
        self.home = home
        self._options = options

    def routes(self) -> list[Route]:
        return [route(api.GetPlace).to(self.place), route(api.StartNode).to(self.start)]

    def place(self) -> api.Place:
        home = self.home
        has_soul = home.has_soul
        return api.Place(home.name, has_soul, is_running(home), has_soul and has_passphrase(home.secrets))

    def start(self, passphrase: str = "") -> None:
        try:
            start_node(self.home, self._options, passphrase, lambda pid: None)
        except NodeStartError as error:
            cause = " ".join(str(error).removeprefix("Error: ").split())
            raise UserError(f"The node did not start. {cause}") from None
