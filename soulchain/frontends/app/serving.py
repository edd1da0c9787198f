"""The app's process. It lives as long as a tab is open, as a program with a window would. The node outlives it."""

from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from math import inf

import trio

from soulchain.features.phone.asking import serve_requests
from soulchain.features.phone.server import WebServer
from soulchain.frontends.app import api
from soulchain.frontends.app.access import LINK_LIFE_S, Key, Keys
from soulchain.frontends.app.pages import SITE, LoopbackPages
from soulchain.frontends.app.passed_on import PASSED_ON
from soulchain.frontends.app.responder import PageResponder
from soulchain.net.link import Link
from soulchain.rpc.router import Route
from soulchain.sync.home import Home

LINGER_S = 15.0  # time for a reload, or to reopen a tab that was closed by mistake


class AppServer:
    """Takes a port at once. It is a new one each time, so that nothing which another user has served can wait there."""

    def __init__(self, home: Home, routes: Sequence[Route], notify: Callable[[str], None]) -> None:
        self._home = home
        self._keys = Keys()
        self._pages = LoopbackPages()
        self._web = WebServer(SITE, None, _Sockets(self._serve), notify, self._pages)
        self._pages.port = self._web.port
        self._responder = PageResponder(home, [*routes, Route(api.Stay, self._stay)], PASSED_ON)
        self._tabs = 0
        self._life = trio.CancelScope()
        self.on_trade: Callable[[], None] = lambda: None

    def new_link(self) -> str:
        """The key is in the fragment, which a browser sends to nobody."""
        return f"{self._pages.origin}/#open={self._keys.new_link().secret.hex()}"

    async def run(self) -> None:
        self._life.deadline = trio.current_time() + LINK_LIFE_S
        try:
            with self._life:
                await self._web.run()
        finally:
            self._web.close()

    async def _serve(self, name: str, link: Link) -> None:
        if key := self._keys.find(name):
            responder = (
                PageResponder(self._home, [Route(api.TradeLink, partial(self._trade, key))])
                if key.is_link
                else self._responder
            )
            await serve_requests(key.secret, responder.serve_client, link)

    async def _trade(self, link: Key) -> bytes:
        tab = self._keys.trade(link)
        self.on_trade()
        return tab.secret

    async def _stay(self) -> None:
        self._tabs += 1
        self._life.deadline = inf
        try:
            await trio.sleep_forever()
        finally:
            self._tabs -= 1
            if not self._tabs:
                self._life.deadline = trio.current_time() + LINGER_S


class _Sockets(dict[str, Callable[[Link], Awaitable[None]]]):
    """A socket's path ends in the name of its key."""

    def __init__(self, serve: Callable[[str, Link], Awaitable[None]]) -> None:
        self._serve = serve

    def __missing__(self, path: str) -> Callable[[Link], Awaitable[None]]:
        return partial(self._serve, path.rpartition("/")[2])
