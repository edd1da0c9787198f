"""The index as the store keeps it: an entry for each document, with its note and a chunk for each section.

An entry names the code that made it. One that other code made gives only its vectors, which depend on nothing but the
text and the model.
"""

import time
import unicodedata
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from hashlib import sha256
from pathlib import Path

import msgspec
import numpy as np
import Stemmer
from msgspec import Struct

import soulchain_crdt
from soulchain import layout
from soulchain.features.memory.index import Index
from soulchain.features.memory.sections import PASSAGE_COLUMNS, PackedNote, Section

BATCH_BYTES = 1 << 16  # of terms

ANALYSING_CODE = {
    layout: ("base/*.py", "features/memory/*.py", "features/graph/*.py", "layout.py", "sync/folder/*.py"),
    soulchain_crdt: ("**/*.py",),
}
"""All that decides what the index makes of a file, beside each of these modules."""

_encode = msgspec.msgpack.encode


class IndexLabel(Struct, frozen=True):
    """What holds for all entries."""

    rules: bytes = b""
    """Stands for the ignore rules. Empty while some entries have yet to be held against them, or the languages."""
    languages: dict[str, str] = {}
    """By a hash of each folder's name, which may be forgotten."""
    model: bytes = b""
    dimensions: int = 0


class _First(Struct, array_like=True, gc=False):
    version: bytes
    model: bytes
    note: msgspec.Raw


class _Later(Struct, array_like=True, gc=False):
    vectors: bytes
    section: msgspec.Raw


class _Note(Struct, array_like=True, gc=False):
    """`_First`, as this version fills it."""

    version: bytes
    model: bytes
    note: PackedNote


class _Section(Struct, array_like=True, gc=False):
    """`_Later`, as this version fills it."""

    vectors: bytes
    section: Section


_decode_note = msgspec.msgpack.Decoder(_Note).decode
_decode_section = msgspec.msgpack.Decoder(_Section).decode


def analysing_files() -> list[Path]:
    tops = ((Path(str(package.__file__)).parent, patterns) for package, patterns in ANALYSING_CODE.items())
    return [path for top, patterns in tops for pattern in patterns for path in sorted(top.glob(pattern))]


@cache
def version() -> bytes:
    """Times in notes are local, so the time zone is a part of it."""
    setting = Stemmer.version(), unicodedata.unidata_version, time.tzname, time.timezone
    return sha256(_encode([setting, [path.read_bytes() for path in analysing_files()]])).digest()[:8]


def read_label(packed: bytes) -> IndexLabel:
    with suppress(msgspec.DecodeError):
        return msgspec.msgpack.decode(packed, type=IndexLabel)
    return IndexLabel()


def entry_of(index: Index, sections: Sequence[Section]) -> list[bytes]:
    """A document with nothing to recall has an empty one, so that it is not read at each start."""
    if not sections:
        return []
    later = ((index.vectors.pack(each.slots), (each.rows, each.terms, each.numbers, each.packed)) for each in sections)
    return [_encode(_Note(version(), index.vectors.model, index.packed_note(sections[0]))), *map(_encode, later)]


class Loading:
    """Fills an empty index from the entries."""

    def __init__(self, index: Index) -> None:
        self._index = index
        self.sections: dict[bytes, list[Section]] = {}
        self.with_other_vectors: set[bytes] = set()
        """Documents whose entries still hold vectors of a model that is no longer in use."""
        self.spare_vectors: dict[bytes, list[bytes]] = {}
        """From the entries of another version, by tag."""
        self._notes: list[PackedNote] = []
        self._batch: list[_Section] = []
        self._batch_bytes = 0

    def take(self, entries: Mapping[bytes, list[bytes]]) -> Iterator[bool]:
        own_version, model = version(), self._index.vectors.model
        for tag, chunks in entries.items():
            try:
                first = _decode_note(chunks[0]) if chunks else None
            except msgspec.DecodeError:
                first = None
            if first is None or first.version != own_version:
                self._take_other(tag, chunks)
                continue
            sections = self.sections[tag] = []
            for chunk in chunks[1:]:
                stored = _decode_section(chunk)
                if stored.vectors and first.model != model:
                    self.with_other_vectors.add(tag)
                    stored.vectors = b""
                sections.append(stored.section)
                self._notes.append(first.note)
                self._batch.append(stored)
                self._batch_bytes += len(stored.section.terms)
                if self._batch_bytes >= BATCH_BYTES:
                    self.finish()
                    yield True

    def finish(self) -> None:
        """Add to the index what has been taken so far."""
        batch, start = self._batch, self._index.size
        self._index.extend(self._notes, [each.section for each in batch])
        if packed := b"".join([each.vectors for each in batch]):
            sizes = [len(each.section.rows) // PASSAGE_COLUMNS.itemsize for each in batch]
            has_vectors = np.repeat([bool(each.vectors) for each in batch], sizes)
            self._index.vectors.unpack(start + np.flatnonzero(has_vectors), packed)
        self._notes, self._batch, self._batch_bytes = [], [], 0

    def _take_other(self, tag: bytes, chunks: list[bytes]) -> None:
        if not chunks:
            self.sections[tag] = []
            return
        self.spare_vectors[tag] = []
        with suppress(msgspec.DecodeError):
            if msgspec.msgpack.decode(chunks[0], type=_First).model == self._index.vectors.model:
                self.spare_vectors[tag] = [msgspec.msgpack.decode(each, type=_Later).vectors for each in chunks[1:]]
