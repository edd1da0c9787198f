"""This device's node, as the app finds, starts and asks it."""

from collections.abc import Sequence
from contextlib import closing
from typing import TypeVar

from soulchain.base.errors import UserError
from soulchain.base.jobs import Progress
from soulchain.client.soul import Soul
from soulchain.frontends.app import api
from soulchain.frontends.cli.talk.background import start_options
from soulchain.node.starting import NodeStartError, start_node
from soulchain.node.stopping import is_running
from soulchain.node.visits import Visits
from soulchain.rpc.client import Client
from soulchain.rpc.request import Request
from soulchain.rpc.router import Route, route
from soulchain.sync.home import Home
from soulchain.sync.store.secrets import has_passphrase

T = TypeVar("T")


class OwnNode:
    def __init__(
        self, home: Home, listen: Sequence[str], peers: Sequence[str], discovery: frozenset[str] | None
    ) -> None:
        self.home, self.discovery = home, discovery
        self.backend = _Calls(home)
        self._options = start_options(listen, peers, discovery)

    def routes(self) -> list[Route]:
        return [route(api.GetPlace).to(self.place), route(api.StartNode).to(self.start)]

    def soul(self) -> Soul:
        return Soul(self.backend)

    def ask(self, request: Request[T]) -> T:
        return self.backend.call(request, lambda remaining: None)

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


class _Calls(Visits):
    """Only to a running node: opening the store here could ask for a passphrase on a terminal that nobody sees."""

    def call(self, request: Request[T], progress: Progress) -> T:
        if (node := Client.connect(self._home.socket)) is None:
            raise UserError("This computer's node has stopped. Reload the page to start it again.")
        with closing(node):
            return node.call(request, progress)
