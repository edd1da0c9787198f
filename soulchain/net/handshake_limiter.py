"""Bounds the inbound connections that have not yet earned trust.

A newcomer is never refused: it takes the place of the oldest connection from the host that holds the most. So idle
strangers cannot keep a member out, and a flood from one host only displaces itself.
"""

from collections import Counter

import trio

STRANGERS_MAX = 64


class HandshakeLimiter:
    def __init__(self) -> None:
        self._hosts: dict[trio.CancelScope, str] = {}  # oldest first

    def enter(self, connection: trio.CancelScope, host: str) -> None:
        self._hosts[connection] = host
        if len(self._hosts) > STRANGERS_MAX:
            counts = Counter(self._hosts.values())
            displaced = max(self._hosts, key=lambda scope: counts[self._hosts[scope]])
            self.leave(displaced)
            displaced.cancel()

    def leave(self, connection: trio.CancelScope) -> None:
        self._hosts.pop(connection, None)
