"""The 16 words from which every shared key derives (SPEC.md, "Token").

Words that fail the checksum are never accepted. The checksum is long enough to find one slip by search, so the
error can say how to correct it.
"""

import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from difflib import get_close_matches
from functools import cache
from hashlib import sha256
from itertools import combinations

from mnemonic import Mnemonic

from soulchain_protocol.errors import TokenError

VERSION = 2
"""Of the tokens that are drawn here. It vouches that no frame of the soul expands without bound (SPEC.md, "Frames")."""

WORD_COUNT = 16
SECRET_BYTES = 17
CHECKSUM_BYTES = 4
TOKEN_BYTES = 1 + SECRET_BYTES + CHECKSUM_BYTES
WORD_BITS = 11
PREFIX_LETTERS = 4  # this many letters tell all BIP-39 English words apart
WORD_LETTERS_MAX = 24

_SEE_THE_WORDS = 'Run "soulchain token" on another device to see the words.'


@dataclass(frozen=True)
class Token:
    secret: bytes = field(repr=False)
    version: int = field(default=1, repr=False)

    def __post_init__(self) -> None:
        if len(self.secret) != SECRET_BYTES:
            raise ValueError(f"a token's secret has {SECRET_BYTES} bytes")
        if not 1 <= self.version <= VERSION:
            raise ValueError(f"a token's version is from 1 to {VERSION}")

    @classmethod
    def draw(cls, entropy: Callable[[int], bytes]) -> "Token":
        """That of a new soul."""
        return cls(entropy(SECRET_BYTES), VERSION)

    @classmethod
    def from_head(cls, head: bytes) -> "Token":
        return cls(head[1:], int.from_bytes(head[:1]))

    @property
    def head(self) -> bytes:
        return bytes([self.version]) + self.secret

    @property
    def words(self) -> str:
        number = int.from_bytes(self.head + _checksum(self.head))
        shifts = range((WORD_COUNT - 1) * WORD_BITS, -1, -WORD_BITS)
        return " ".join(_word_list()[(number >> shift) % (1 << WORD_BITS)] for shift in shifts)

    @classmethod
    def parse(cls, text: str) -> "Token":
        """Read the words in any case, with any numbering or punctuation, whole or cut to four letters."""
        typed = split_words(text)
        numbers = [_numbers().get(word) for word in typed]
        known = [number for number in numbers if number is not None]
        if len(known) == len(typed) == WORD_COUNT and (data := _checked(known)):
            if not 1 <= data[0] <= VERSION:
                raise TokenError(f"This token has version {data[0]}, from a later release. Upgrade soulchain here.")
            return cls.from_head(data[:-CHECKSUM_BYTES])
        raise TokenError(f"{_diagnose(typed, numbers)} {_SEE_THE_WORDS}")


def split_words(text: str) -> list[str]:
    return [word[:WORD_LETTERS_MAX] for word in re.findall(r"[^\W\d_]+", unicodedata.normalize("NFKC", text).lower())]


@cache
def _word_list() -> list[str]:
    return list(Mnemonic("english").wordlist)


@cache
def _numbers() -> dict[str, int]:
    """Every accepted spelling of each word."""
    return {
        word[:length]: number
        for number, word in enumerate(_word_list())
        for length in range(min(PREFIX_LETTERS, len(word)), len(word) + 1)
    }


def _checksum(head: bytes) -> bytes:
    return sha256(b"soulchain token" + head).digest()[:CHECKSUM_BYTES]


def _checked(numbers: Sequence[int]) -> bytes | None:
    packed = 0
    for number in numbers:
        packed = packed << WORD_BITS | number
    data = packed.to_bytes(TOKEN_BYTES)
    return data if _checksum(data[:-CHECKSUM_BYTES]) == data[-CHECKSUM_BYTES:] else None


def _word_between(before: list[int], after: list[int]) -> str | None:
    return next((word for number, word in enumerate(_word_list()) if _checked([*before, number, *after])), None)


def _diagnose(typed: list[str], numbers: list[int | None]) -> str:
    known = [number for number in numbers if number is not None]
    miscounted = f"A token has {WORD_COUNT} words, and this has {len(typed)}."
    if abs(len(typed) - WORD_COUNT) > 1:
        return miscounted
    if None in numbers:
        at = numbers.index(None)
        is_only_slip = len(known) + 1 == len(typed) == WORD_COUNT
        found = _word_between(known[:at], known[at:]) if is_only_slip else None
        guesses = [found] if found else get_close_matches(typed[at], _word_list(), n=1)
        advice = f': did you mean "{guesses[0]}"?' if guesses else "."
        return f'Word {at + 1}, "{typed[at]}", is not a token word{advice}'
    if len(typed) != WORD_COUNT:
        return " ".join([miscounted, *_miscounts(typed, known)][:2])
    return next(_slips(typed, known), "These words are not a token: more than one is wrong.")


def _miscounts(typed: list[str], numbers: list[int]) -> Iterator[str]:
    for at in range(len(typed) + 1):
        if len(typed) < WORD_COUNT and (word := _word_between(numbers[:at], numbers[at:])):
            yield f'Word {at + 1} is missing, and is probably "{word}".'
        elif WORD_COUNT < len(typed) > at and _checked(numbers[:at] + numbers[at + 1 :]):
            yield f'Word {at + 1}, "{typed[at]}", is one too many.'


def _slips(typed: list[str], numbers: list[int]) -> Iterator[str]:
    for first, second in combinations(range(WORD_COUNT), 2):
        swapped = list(numbers)
        swapped[first], swapped[second] = numbers[second], numbers[first]
        if _checked(swapped):
            yield f'Words {first + 1} and {second + 1}, "{typed[first]}" and "{typed[second]}", are swapped.'
    for at in range(WORD_COUNT):
        if word := _word_between(numbers[:at], numbers[at + 1 :]):
            yield f'Word {at + 1}, "{typed[at]}", does not fit: did you mean "{word}"?'
