"""A file in the form in which the index both holds and stores it.

Nothing here is an object for each passage, and a note is unpacked only when it is asked for. So a start turns the
stored bytes into columns without looking at each memory.
"""

import re
from collections.abc import Sequence
from hashlib import blake2b
from typing import Self

import msgspec
import numpy as np
from msgspec import Struct
from numpy.typing import NDArray

from soulchain.features.memory.passages import Note, Passage, day_of
from soulchain.features.memory.words import Analyzer
from soulchain.layout import LANGUAGES, TIERS

LABEL_MARK = ":"

Numbers = NDArray[np.int64]

NOTE_COLUMNS = np.dtype(
    [
        ("is_archived", "?"),
        ("is_dated", "?"),
        ("is_local", "?"),
        ("tier", "i1"),
        ("language", "i1"),
        ("day", "<i4"),
        ("time_s", "<f8"),
        ("folder", "<i8"),
        ("key", "<i8"),
    ]
)
PASSAGE_COLUMNS = np.dtype([("length", "<i4"), ("section_length", "<i4"), ("thread", "<i4")])

_LABEL = re.compile(r"[*_]*(\w[\w .'-]{0,31})[*_]*:[*_]*\s")  # who speaks, or what a line is about
_decode_note = msgspec.msgpack.Decoder(Note).decode
_decode_passages = msgspec.msgpack.Decoder(list[Passage]).decode


def number_of(text: str) -> int:
    """Stands for a text in an array."""
    return int.from_bytes(_digest(text), "little", signed=True)


class PackedNote(Struct, array_like=True, gc=False):
    path: str
    row: bytes
    packed: bytes

    @classmethod
    def of(cls, note: Note) -> Self:
        values = {
            "is_archived": note.is_archived,
            "is_dated": note.day is not None,
            "is_local": note.is_local,
            "tier": TIERS.index(note.tier) if note.tier else -1,
            "language": LANGUAGES.index(note.language),
            "day": day_of(note).toordinal(),
            "time_s": note.time_s,
            "folder": number_of(note.folder),
            "key": number_of(note.key),
        }
        row = np.array(tuple(values[name] for name in NOTE_COLUMNS.names or ()), NOTE_COLUMNS)
        return cls(note.path, row.tobytes(), msgspec.msgpack.encode(note))

    def unpack(self) -> Note:
        return _decode_note(self.packed)


class Section(Struct, array_like=True, gc=False, eq=False):
    """A file, or one stretch of a long one. All but `start` is stored."""

    rows: bytes
    terms: str
    """Those of all its passages in order, each with a line feed after it."""
    numbers: bytes
    """Of the same terms."""
    packed: bytes
    start: int = 0

    @classmethod
    def of(cls, passages: Sequence[Passage], analyzer: Analyzer) -> Self:
        terms = [_terms(passage.text, analyzer) for passage in passages]
        total, threads = sum(map(len, terms)), dict[int, int]()
        rows = [
            (len(own), total, threads.setdefault(passage.thread, at))
            for at, (passage, own) in enumerate(zip(passages, terms, strict=True))
        ]
        flat = [term for own in terms for term in own]
        listed, numbers = "\n".join([*flat, ""]), b"".join(map(_digest, flat))
        return cls(np.array(rows, PASSAGE_COLUMNS).tobytes(), listed, numbers, msgspec.msgpack.encode(passages))

    @property
    def slots(self) -> range:
        return range(self.start, self.start + len(self.rows) // PASSAGE_COLUMNS.itemsize)

    def passages(self) -> list[Passage]:
        return _decode_passages(self.packed)


def numbers_in(sections: Sequence[Section]) -> Numbers:
    return np.frombuffer(b"".join([section.numbers for section in sections]), "<i8")


def terms_in(sections: Sequence[Section]) -> list[str]:
    return "".join([section.terms for section in sections]).split("\n")[:-1]


def _digest(text: str) -> bytes:
    return blake2b(text.encode(errors="replace"), digest_size=8).digest()


def _terms(text: str, analyzer: Analyzer) -> list[str]:
    label = _LABEL.match(text)
    return analyzer.terms(text) + ([LABEL_MARK + term for term in analyzer.terms(label[1])] if label else [])
