"""The difference between two versions of a file, kept so that it can be walked backwards. It holds no text."""

from collections.abc import Iterable
from typing import Literal
from zlib import crc32

from msgspec import Struct

from soulchain_crdt.stale.tokens import is_structured, tokens_of
from soulchain_crdt.stale.window import Window, count_tokens, is_long, window
from soulchain_crdt.text.diff import diff

FINGERPRINT_BYTES = 4

Source = Literal["folder", "device", "peer", "first sync"]
"""A save in this device's folder, any other change that it made, another device's, or the file as it came at first."""


class Splice(Struct, frozen=True, array_like=True, gc=False):
    """The tokens from `start` to `end` of the newer version stand where those in `replaced` did."""

    start: int
    end: int
    replaced: bytes  # their fingerprints


class Step(Struct, frozen=True, array_like=True, gc=False):
    source: Source
    splices: list[Splice]
    length: int = 0  # of the newer version, in tokens
    is_upheld: bool = False  # whether what it removed was a conflict, which the owner has since closed

    @property
    def remover(self) -> Source:
        """Whose doing its removals are."""
        return "peer" if self.is_upheld else self.source


def step_between(path: str, older: str, newer: str, source: Source, older_length: int = 0) -> Step:
    """It is diffed backwards, as a save that reverts it will be, so that both agree on which of two lines moved.

    With `older_length`, which the step before has, an append to a long log costs only its own lines.
    """
    if older_length and older.endswith("\n") and newer.startswith(older) and not is_structured(path):
        length = older_length + len(tokens_of(path, newer[len(older) :]))
        return Step(source, [Splice(older_length, length, b"")] * (length > older_length), length)
    if not older and is_long(path, newer) and (length := count_tokens(path, newer)):
        return Step(source, [Splice(0, length, b"")], length)
    part = window(path, older, newer)
    at, was, now = part or Window(0, older, newer)
    old, new = tokens_of(path, was), tokens_of(path, now)
    splices = [Splice(at + i, at + j, b"".join(map(fingerprint, old[k:m]))) for i, j, k, m in diff(new, old)]
    length = (older_length or count_tokens(path, older)) - len(old) + len(new) if part else len(new)
    return Step(source, splices, length)


def fingerprint(token: str) -> bytes:
    return crc32(token.encode()).to_bytes(FINGERPRINT_BYTES)


def fingerprints_added(path: str, older: str, newer: str) -> list[bytes]:
    old = set(tokens_of(path, older))
    return [fingerprint(token) for token in tokens_of(path, newer) if token not in old]


def fingerprints_in(splice: Splice) -> Iterable[bytes]:
    packed = splice.replaced
    return (packed[at : at + FINGERPRINT_BYTES] for at in range(0, len(packed), FINGERPRINT_BYTES))
