"""Keeps a running node's web listener as `pair` left it. While that is off, nothing more of the web is imported.

A listener that cannot open is reported and tried again, and never stops the node from syncing.
"""

import time
from math import inf
from typing import TYPE_CHECKING

import trio

from soulchain.base.errors import UserError
from soulchain.base.events import Emit, Event
from soulchain.base.wakeup import Wakeup
from soulchain.features.phone.saved import Saved
from soulchain.features.phone.site import Site, Sockets

if TYPE_CHECKING:
    from soulchain.features.phone.server import WebServer

RETRY_S = 2.0


class WebHost:
    """The web listener of a running node. A keeper cannot have one."""

    def __init__(self, saved: Saved, sockets: Sockets, emit: Emit, *, may_announce: bool) -> None:
        self._saved = saved
        self._sockets = sockets
        self._emit = emit
        self._may_announce = may_announce
        self._server: WebServer | None = None
        self._changed = Wakeup()
        self._failure = ""

    @property
    def site(self) -> Site | None:
        return self._server.site if self._server else None

    def announces(self, site: Site) -> bool:
        return self._may_announce and not site.is_loopback and site.host == self._saved.own_name()

    def open(self, site: Site) -> None:
        """After a failure, the site that is saved opens again."""
        from soulchain.features.phone.pages import Pages
        from soulchain.features.phone.server import WebServer

        if site != self.site:
            self.close()
            authority = self._saved.authority(site)
            pages = Pages(site, authority, self._saved.roster.app_origins)
            self._server = WebServer(site, authority, self._sockets, self._notify, pages)

    def close(self) -> None:
        if self._server:
            self._server.close()
        self._server = None
        self._changed.set()

    async def run(self) -> None:
        self._saved.publish()
        try:
            while True:
                retry_s = self._open_saved()
                self._changed = Wakeup()
                async with trio.open_nursery() as nursery:
                    if self._server:
                        self._start(self._server, nursery)
                    await self._changed.wait(retry_s)
                    nursery.cancel_scope.cancel()
        finally:
            self.close()

    def _open_saved(self) -> float:
        """Returns when to try again."""
        try:
            if site := self._saved.site_if_on():
                self.open(site)
        except UserError as error:
            if self._failure != (failure := str(error)):
                self._failure = failure
                self._notify(failure)
            return time.monotonic() + RETRY_S
        self._failure = ""
        return inf

    def _start(self, server: "WebServer", nursery: trio.Nursery) -> None:
        self._notify(f"Serving the phone app at {server.site.origin}/")
        nursery.start_soon(server.run)
        if self.announces(server.site):
            from soulchain.features.phone.responder import answer_for

            nursery.start_soon(answer_for, server.site.host, self._notify)

    def _notify(self, text: str) -> None:
        self._emit(Event("notice", detail=text))
