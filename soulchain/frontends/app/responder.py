"""Answering a connection of the page. When no node runs it hangs up, which is how the page knows a node to be away."""

from collections.abc import Callable, Iterable
from contextlib import closing
from inspect import iscoroutinefunction
from typing import Any, TypeVar

import trio
from msgspec import structs

from soulchain.base.errors import UserError
from soulchain.client.async_soul import cancellable
from soulchain.features.phone.asking import finder_of
from soulchain.node.stopping import is_running
from soulchain.rpc import wire
from soulchain.rpc.client import Client
from soulchain.rpc.request import Request
from soulchain.rpc.router import Route
from soulchain.rpc.server import Responder
from soulchain.sync.home import Home

T = TypeVar("T")


class PageResponder(Responder):
    def __init__(self, home: Home, own: Iterable[Route], passed_on: Iterable[type[Request[Any]]] = ()) -> None:
        """A handler in `own` that is no coroutine may block."""
        self._home = home
        self._own = {each.kind: each.handler for each in own}
        self._passed_on = tuple(passed_on)
        super().__init__(finder_of([*self._passed_on, *self._own]))

    async def _result_of(self, request: Request[Any], stream: trio.abc.Stream) -> object:
        if (handler := self._own.get(type(request))) is None:
            return await self._with_node(lambda node: node.call(request, lambda remaining: None))
        fields = structs.asdict(request)
        return await (handler(**fields) if iscoroutinefunction(handler) else cancellable(lambda: handler(**fields)))

    async def _push_events(self, stream: trio.abc.Stream) -> None:
        def push(node: Client) -> None:
            events = node.events(None)
            trio.from_thread.run(stream.send_all, wire.events_frame([]))
            for event in events:
                trio.from_thread.run(stream.send_all, wire.events_frame([event]))

        try:
            if self._passed_on:  # or else the key is a link's
                await self._with_node(push)
        except UserError:
            pass
        raise trio.BrokenResourceError

    async def _with_node(self, work: Callable[[Client], T]) -> T:
        def visit() -> T:
            if (node := Client.connect(self._home.socket)) is None:
                raise trio.BrokenResourceError
            try:
                with closing(node):
                    return work(node)
            except UserError:
                if is_running(self._home):
                    raise
                raise trio.BrokenResourceError from None

        return await cancellable(visit)
