"""What a feature has worked out from each document, sealed in the store so that a start need not do it again.

An entry gives its document's text away. So the core removes it, whether or not the feature is in use: with a record
that is lost or given up, at the end of a run that changed its document, and before a forget is confirmed.
Any entry may be missing.

    Only the entries of documents in `tags_since(current_seq)` can be out of date.

Entries are spread over pages by tag, since a row for each would be slow to read. Each page has a table of its own. A
large entry has a row there for each chunk, so that a change writes only the chunks that differ.
"""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from hashlib import sha256
from itertools import groupby

import msgspec

from soulchain.base.errors import CorruptStoreError
from soulchain.sync.store.local_state import LocalState, LocalTable
from soulchain.sync.store.records import RecordStore

PAGES = 1024
INLINE_BYTES_MAX = 2048

_TABLE = "derived"

_Page = dict[bytes, list[bytes] | bytes]  # by tag: the chunks themselves, or the digests of those in rows of their own
_DIGEST_BYTES = 32
_decode_page = msgspec.msgpack.Decoder(_Page).decode


class Head(msgspec.Struct, frozen=True):
    current_seq: int
    label: bytes
    """Whatever the feature needs to know about all entries."""


def is_derived(table: str) -> bool:
    return table.partition(" ")[0] == _TABLE


def by_page(tags: Iterable[bytes]) -> list[list[bytes]]:
    """The groups that are cheapest to write together."""
    return [list(group) for _, group in groupby(sorted(tags), _page_number)]


class DerivedData:
    def __init__(self, store: RecordStore, local_state: LocalState) -> None:
        self._store = store
        self._local_state = local_state
        self._database = local_state.database
        self._heads = LocalTable(local_state, _TABLE, Head)
        self._incomplete: set[bytes] = set()
        self.on_dropped: Callable[[bytes], None] | None = None
        """Set by the feature while it keeps the entries up to date itself."""
        store.on_loss.append(lambda tag: self._drop([tag]))
        store.on_release.append(lambda tag: self._drop([tag]))

    def head(self) -> Head | None:
        """None if no entry can be trusted."""
        with suppress(CorruptStoreError):
            return self._heads.get("head")
        return None

    def pages(self) -> Iterator[dict[bytes, list[bytes]]]:
        """All entries that can be read, by tag. The caller may pause between any two."""
        for number in range(PAGES):
            if not (page := self._page(table := self._table(number))):
                continue
            yield {tag: entry for tag, entry in page.items() if isinstance(entry, list)}
            for tag in [tag for tag, entry in page.items() if isinstance(entry, bytes)]:
                if chunks := self._gather(table, tag, _digests(page[tag])):
                    yield {tag: chunks}

    def put(self, entries: Mapping[bytes, Sequence[bytes] | None], head: Head) -> None:
        """None removes an entry. The others must come from their documents as these are now."""
        with self._database.transaction(is_durable=False):
            if (old := self.head()) is None:
                self._clear()
            self._write(entries)
            if head != old:
                self._heads.put("head", head)
        self._incomplete -= entries.keys()

    def drop_outdated(self) -> None:
        with self._database.transaction():
            if (head := self.head()) is None:
                self._clear()
            elif tags := self._store.tags_since(head.current_seq):
                self._drop(tags)
                self._heads.put("head", Head(self._store.last_seq, head.label))

    def close(self) -> None:
        """A run that has not used the entries leaves no deleted text in them either."""
        if self.on_dropped is None and (head := self.head()) and head.current_seq < self._store.last_seq:
            with suppress(CorruptStoreError):
                self.drop_outdated()

    def _drop(self, tags: Iterable[bytes]) -> None:
        entries = dict.fromkeys(tag for tag in tags if isinstance(tag, bytes))  # a damaged row may hold anything
        self._write(entries)
        if self.on_dropped:
            for tag in entries:
                self.on_dropped(tag)

    def _write(self, entries: Mapping[bytes, Sequence[bytes] | None]) -> None:
        for tags in by_page(entries):
            if not (old := self._page(table := self._table(_page_number(tags[0])))):
                table.clear()  # no page says any more whose chunks these are
            page = dict(old)
            for tag in tags:
                self._write_entry(table, page, tag, entries[tag])
            if not page:
                table.clear()
            elif page != old:
                table.put("page", msgspec.msgpack.encode(page))

    def _write_entry(self, table: LocalTable[bytes], page: _Page, tag: bytes, chunks: Sequence[bytes] | None) -> None:
        held, apart = _digests(page.pop(tag, b"")), dict[bytes, bytes]()
        if chunks is not None and sum(map(len, chunks)) <= INLINE_BYTES_MAX:
            page[tag] = list(chunks)
        elif chunks is not None:
            digests = [sha256(chunk).digest() for chunk in chunks]
            page[tag], apart = b"".join(digests), dict(zip(digests, chunks, strict=True))
        for digest in sorted(held - apart.keys()):
            table.remove((tag + digest).hex())
        for digest in sorted(apart.keys() - (() if tag in self._incomplete else held)):
            table.put((tag + digest).hex(), apart[digest])

    def _gather(self, table: LocalTable[bytes], tag: bytes, digests: list[bytes]) -> list[bytes]:
        chunks = [_read(table, (tag + digest).hex()) for digest in digests]
        if all(chunks):
            return chunks
        self._incomplete.add(tag)
        return []

    def _page(self, table: LocalTable[bytes]) -> _Page:
        return _decode_page(packed) if (packed := _read(table, "page")) else {}

    def _table(self, number: int) -> LocalTable[bytes]:
        return LocalTable(self._local_state, f"{_TABLE} {number}", bytes)

    def _clear(self) -> None:
        for name in filter(is_derived, self._local_state.table_names()):
            LocalTable(self._local_state, name, bytes).clear()


def _page_number(tag: bytes) -> int:
    """Tags that are close in their order share a page."""
    return int.from_bytes(tag[:2]) * PAGES >> 16


def _digests(entry: list[bytes] | bytes) -> list[bytes]:
    joined = entry if isinstance(entry, bytes) else b""
    return [joined[at : at + _DIGEST_BYTES] for at in range(0, len(joined), _DIGEST_BYTES)]


def _read(table: LocalTable[bytes], name: str) -> bytes:
    """What is damaged counts as missing, since it can be worked out again."""
    with suppress(CorruptStoreError):
        return table.get(name) or b""
    return b""
