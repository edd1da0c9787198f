"""What a keeper is given in place of the token (SPEC.md, "Keeper credential").

It holds the access secret and the soul key, and nothing from which any other key derives.
"""

import re
from base64 import b32decode, b32encode
from hashlib import sha256

from soulchain_protocol.errors import TokenError
from soulchain_protocol.keys import KEY_BYTES, Access

VERSION = 1
PREFIX = "soulchain-keeper-"
CHECKSUM_BYTES = 5

_COPY_AGAIN = 'Run "soulchain token --keeper" on a device, and copy all of it.'


def is_credential(text: str) -> bool:
    """Whether the text is meant as a credential, sound or not."""
    return _squeezed(text).startswith(PREFIX)


def write_credential(access: Access) -> str:
    head = bytes([VERSION]) + access.secret + access.soul_key
    return PREFIX + b32encode(head + _checksum(head)).decode().lower()


def parse_credential(text: str) -> Access:
    """Case and white space do not matter, since a terminal may have wrapped the line."""
    try:
        data = b32decode(_squeezed(text).removeprefix(PREFIX), casefold=True)
    except ValueError:
        data = b""
    head, checksum = data[:-CHECKSUM_BYTES], data[-CHECKSUM_BYTES:]
    is_intact = is_credential(text) and head and checksum == _checksum(head)
    if is_intact and head[0] > VERSION:
        raise TokenError(f"This keeper credential has version {head[0]}, from a later release. Upgrade soulchain here.")
    if not is_intact or (head[0], len(head)) != (VERSION, 1 + 2 * KEY_BYTES):
        raise TokenError(f"This keeper credential is cut short or mistyped. {_COPY_AGAIN}")
    return Access(secret=head[1 : 1 + KEY_BYTES], soul_key=head[1 + KEY_BYTES :])


def _squeezed(text: str) -> str:
    return re.sub(r"\s", "", text).lower()


def _checksum(head: bytes) -> bytes:
    return sha256(b"soulchain keeper" + head).digest()[:CHECKSUM_BYTES]
