"""A token that replaces another (SPEC.md, "Rotation").

Its last two bytes let a device that holds the old token recognise the new one with no network. They guard against
mistakes and prove nothing, since a thief could make such a token too.
"""

from soulchain_protocol.keys import Entropy, derive
from soulchain_protocol.token import SECRET_BYTES, Token

HINT_BYTES = 2


def successor_of(old: Token, entropy: Entropy) -> Token:
    drawn = entropy(SECRET_BYTES - HINT_BYTES)
    return Token(drawn + _hint(old, drawn), old.version)  # since the records are copied as they are


def seems_successor(new: Token, old: Token) -> bool:
    return new.secret[-HINT_BYTES:] == _hint(old, new.secret[:-HINT_BYTES])


def _hint(old: Token, drawn: bytes) -> bytes:
    return derive(old.secret, "successor", drawn)[:HINT_BYTES]
