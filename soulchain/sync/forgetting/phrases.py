"""Finding a phrase without keeping it (protocol/TABLES.md).

A rule holds only the phrase's length and keyed hash, so every window of that length is a candidate. One further byte,
the sieve, rules out 255 in 256 of them in a few passes over the whole text.
"""

import hmac
import json
import re
import unicodedata
from collections.abc import Iterator
from functools import cached_property

from soulchain.sync.forgetting.items import ids_in
from soulchain_crdt.patterns import regex

CHARACTER_BYTES_MAX = 4

_JSON_ESCAPES = regex(r'(?:\\u[0-9a-fA-F]{4}|\\["\\/bfnrt])+')
_UNICODE_ESCAPES = regex(r"(?:\\u[0-9a-fA-F]{4})+")
_UNSPACED = regex(
    "["
    "\u0e00-\u109f"  # Thai, Lao, Tibetan, Myanmar
    "\u1100-\u11ff"  # Hangul, which joins particles to its words
    "\u1780-\u17ff\u1950-\u19ff\u1a20-\u1aaf\u1b00-\u1b7f"  # Khmer, Tai, Balinese
    "\u2e80-\ua4cf\ua960-\ua9ff\uaa60-\uaadf\uac00-\ud7ff\uf900-\ufaff"  # Han, kana, Yi, Javanese, more of the above
    "\u20e3\ufe00-\ufe0f"  # the marks that end an emoji
    "\U0001aff0-\U0001b2ff\U00020000-\U000e01ef"  # rare kana and Han
    "]"
)
_TYPED_AS = {
    **dict.fromkeys(["i\u0307", "ı"], "i"),  # Turkish pairs its cases otherwise than casefold does
    **dict.fromkeys("‘’ʼ", "'"),
    **dict.fromkeys("“”„", '"'),
    **dict.fromkeys("\u2010\u2013", "-"),
    **dict.fromkeys("\u00ad\u200b\u2060", ""),  # where a line may break, or may not
}
_VARIANT = regex("|".join(_TYPED_AS))


def normal_form(text: str, *, is_loose: bool = False) -> bytes:
    """The same for any case, Unicode form and spacing. The loose one is also the same whatever keyboard typed it."""
    folded = unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", text).casefold())
    if is_loose and not folded.isascii():
        folded = _VARIANT.sub(lambda found: _TYPED_AS[found[0]], folded)
    return " ".join(folded.split()).encode(errors="replace")


def unescaped(text: str) -> str:
    """With JSON's escapes undone."""
    return _JSON_ESCAPES.sub(_decoded, text)


def with_letters_unescaped(text: str) -> str:
    """With only the escapes of code points undone, which can stand in the middle of a word."""
    return _UNICODE_ESCAPES.sub(_decoded, text)


class Haystack:
    """A text that several phrases can search, and that is normalized only once."""

    def __init__(self, text: str) -> None:
        self._text = text
        self._normal_forms: dict[tuple[str, bool], bytes] = {}

    @cached_property
    def ids(self) -> set[str]:
        return ids_in(self._text)

    def spellings(self, *, is_whole_words: bool, is_loose: bool) -> Iterator[bytes]:
        text = self._text
        for each in (
            {with_letters_unescaped(text) if is_whole_words else text, unescaped(text)} if "\\" in text else [text]
        ):
            if (each, is_loose) not in self._normal_forms:
                self._normal_forms[each, is_loose] = normal_form(each, is_loose=is_loose)
            yield self._normal_forms[each, is_loose]


class Phrase:
    def __init__(
        self,
        salt: bytes,
        length: int,
        digest: bytes,
        sieve: int,
        *,
        is_whole_words: bool = False,
        is_loose: bool = False,
    ) -> None:
        self.salt, self.length, self.digest, self.sieve = salt, length, digest, sieve
        self.is_whole_words, self.is_loose = is_whole_words, is_loose

    @classmethod
    def of(cls, normal: bytes, salt: bytes) -> "Phrase":
        phrase = cls(salt, len(normal), hmac.digest(salt, normal, "sha256"), 0)
        phrase.sieve = phrase._sieves(normal)[0]
        return phrase

    def equals(self, normal: bytes) -> bool:
        return len(normal) == self.length and hmac.digest(self.salt, normal, "sha256") == self.digest

    def is_in(self, text: str | Haystack) -> bool:
        """Also where JSON has spelled it with escapes."""
        haystack = Haystack(text) if isinstance(text, str) else text
        return any(map(self._is_in, haystack.spellings(is_whole_words=self.is_whole_words, is_loose=self.is_loose)))

    def _is_in(self, normal: bytes) -> bool:
        if len(normal) < self.length:
            return False
        sieves, at = self._sieves(normal), -1
        while (at := sieves.find(self.sieve, at + 1)) >= 0:
            end = at + self.length
            if self.equals(normal[at:end]) and not (
                self.is_whole_words and (_is_inside_word(normal, at) or _is_inside_word(normal, end))
            ):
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


def _decoded(escapes: re.Match[str]) -> str:
    return str(json.loads(f'"{escapes[0]}"'))


def _is_inside_word(normal: bytes, at: int) -> bool:
    before = normal[max(0, at - CHARACTER_BYTES_MAX) : at].decode(errors="ignore")[-1:]
    after = normal[at : at + CHARACTER_BYTES_MAX].decode(errors="ignore")[:1]
    return all(
        each and unicodedata.category(each)[0] in "LMN" and not _UNSPACED.match(each) for each in (before, after)
    )
