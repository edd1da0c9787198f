"""The requests that the app's own process answers, since no node can: there may be none, or not even a soul."""

from dataclasses import dataclass

from soulchain.rpc.request import Request


class TradeLink(Request[bytes]):
    """All that a link's key can ask, and only once. Gives the key of a tab."""


class Stay(Request[None]):
    """Never answered. While one waits, a tab is open."""


@dataclass(frozen=True)
class Place:
    soul: str
    has_soul: bool
    is_running: bool
    needs_passphrase: bool


class GetPlace(Request[Place]):
    pass


class StartNode(Request[None]):
    passphrase: str
