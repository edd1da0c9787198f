"""A way to a soul that holds nothing open between requests, for a command that waits long for its user."""

from collections.abc import Iterator
from contextlib import closing
from typing import TypeVar

from soulchain.base.errors import UserError
from soulchain.base.events import Event
from soulchain.base.jobs import Progress
from soulchain.node.open_store import OpenStore
from soulchain.rpc.caller import NO_EVENTS
from soulchain.rpc.client import Client
from soulchain.rpc.request import Request
from soulchain.sync.home import Home

T = TypeVar("T")


class Visits:
    """A `Backend`. A node may start or stop meanwhile, and other commands never wait for the user."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._passphrase: str | None = None

    def call(self, request: Request[T], progress: Progress) -> T:
        self._home.require_soul()
        if isinstance(claimed := self._home.claim(), Client):
            with closing(claimed):
                return claimed.call(request, progress)
        with OpenStore(self._home, claimed, passphrase=self._passphrase) as open_store:
            self._passphrase, open_store.is_hurried = open_store.passphrase, True
            open_store.settle(progress)
            return open_store.call(request, progress)

    def events(self, timeout_s: float | None) -> Iterator[Event]:
        raise UserError(NO_EVENTS)

    def close(self) -> None:
        pass
