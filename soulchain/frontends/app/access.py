"""Who may use the page. Every user of this machine can reach its port, so each connection must prove a key.

A link holds a key that is good for one thing: to be traded, once, for the key of a tab. No key crosses the socket in
the clear. A connection names its key by a hash, and proves it in the channel's handshake.
"""

import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass
from hashlib import sha256
from math import inf

from soulchain.base.errors import UserError

KEY_BYTES = 32
LINK_LIFE_S = 600.0

SPENT = 'This link has been used, or is too old. Run "soulchain app" for a new one.'


@dataclass(frozen=True)
class Key:
    secret: bytes
    until_s: float = inf

    @property
    def name(self) -> str:
        return sha256(self.secret).hexdigest()

    @property
    def is_link(self) -> bool:
        return self.until_s < inf


class Keys:
    def __init__(self, now_s: Callable[[], float] = time.time) -> None:
        self._now_s = now_s  # the wall clock, which goes on while the computer sleeps
        self._by_name: dict[str, Key] = {}

    def new_link(self) -> Key:
        return self._add(self._now_s() + LINK_LIFE_S)

    def find(self, name: str) -> Key | None:
        key = self._by_name.get(name)
        return key if key and self._now_s() < key.until_s else None

    def trade(self, link: Key) -> Key:
        if self.find(link.name) is None:
            raise UserError(SPENT)
        del self._by_name[link.name]
        return self._add(inf)

    def _add(self, until_s: float) -> Key:
        key = Key(secrets.token_bytes(KEY_BYTES), until_s)
        self._by_name[key.name] = key
        return key
