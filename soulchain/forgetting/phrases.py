"""Finding a phrase without keeping it (protocol/TABLES.md).

A rule holds only the phrase's length and keyed hash, so every window of that length is a candidate. One further byte,
the sieve, rules out 255 in 256 of them in a few passes over the whole text.
"""

import hmac
import json
import re
import unicodedata
from functools import cached_property

_JSON_ESCAPES = re.compile(r'(?:\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])+')


def normal_form(text: str) -> bytes:
    """The same for any case, Unicode form and spacing."""
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
    return " ".join(folded.split()).encode(errors="replace")


class Phrase:
    def __init__(self, salt: bytes, length: int, digest: bytes, sieve: int) -> None:
        self.salt, self.length, self.digest, self.sieve = salt, length, digest, sieve

    @classmethod
    def of(cls, normal: bytes, salt: bytes) -> "Phrase":
        phrase = cls(salt, len(normal), hmac.digest(salt, normal, "sha256"), 0)
        phrase.sieve = phrase._sieves(normal)[0]
        return phrase

    def equals(self, normal: bytes) -> bool:
        return len(normal) == self.length and hmac.digest(self.salt, normal, "sha256") == self.digest

    def is_in(self, text: str) -> bool:
        """Also where JSON has spelled it with escapes."""
        if self._is_in(normal_form(text)):
            return True
        return "\\" in text and self._is_in(normal_form(_JSON_ESCAPES.sub(lambda run: json.loads(f'"{run[0]}"'), text)))

    def _is_in(self, normal: bytes) -> bool:
        if len(normal) < self.length:
            return False
        sieves, at = self._sieves(normal), -1
        while (at := sieves.find(self.sieve, at + 1)) >= 0:
            if self.equals(normal[at : at + self.length]):
                return True
        return False

    def _sieves(self, normal: bytes) -> bytes:
        """For each window, the XOR of its first, middle and last byte, each looked up in a table of its own."""
        count, mixed = len(normal) - self.length + 1, 0
        for n, offset in enumerate((0, self.length // 2, self.length - 1)):
            mixed ^= int.from_bytes(normal[offset : offset + count].translate(self._tables[256 * n : 256 * n + 256]))
        return mixed.to_bytes(count)

    @cached_property
    def _tables(self) -> bytes:
        return b"".join(hmac.digest(self.salt, bytes([0xFF, n]), "sha256") for n in range(3 * 256 // 32))
