"""The update that takes something out of every version and rival in a document (protocol/TABLES.md, "Erasing").

Unlike a save it adds no version, so a concurrent deletion holds, and it leaves a conflict's other sides as they are.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress

from soulchain_crdt.document import Document
from soulchain_crdt.first_update import LazyRows
from soulchain_crdt.header import MARK, Header, Version, gone_row, hidden_row, version_row
from soulchain_crdt.kind import Change, write_stamp
from soulchain_crdt.redaction import Holds
from soulchain_crdt.values import Blob, Conflict, File, Stamp

Content = bytes | Blob
Revise = Callable[[Content], Content | None]
"""What may remain of a file or a rival. None deletes it."""

_ERASED_FROM = "!f"


def erase(path: str, state: bytes, client_id: int, stamp: Stamp, revise: Revise, holds: Holds) -> bytes | None:
    """None if there is nothing to erase or to purge. `holds` tells the rows that may hold the subject."""
    rows = _rows_of(state, client_id)
    before = set(rows)
    header = _header_of(before)
    versions = [*header.versions, *header.hidden]
    draft = _Draft(path, before - {version.row for version in versions}, stamp)
    draft.revise(revise, holds)
    after = draft.rows_under([version for version in versions if version.raw is None]) | set(header.gone)
    for version in versions:
        if version.raw is not None and not _is_deleted(version, before):
            after.update(_revised_rows(version, version.raw, revise))
    change = Change(sorted(after - before), sorted(before - after))
    return rows.write(change) if change else None


def has_missed_deletion(state: bytes) -> bool:
    """Whether raw content stands only because it was erased from while another device deleted it. `erase` ends that."""
    rows = set(_rows_of(state))
    return any(_is_deleted(version, rows) for version in _header_of(rows).versions)


class _Draft:
    """A copy of a document that shows the kind's text, also where the file is deleted or raw."""

    def __init__(self, path: str, rows: set[str], stamp: Stamp) -> None:
        self._rows, self._document, self._stamp = LazyRows(0), Document(path, 1), stamp
        self._is_deleted = False
        self._write(Change([*sorted(rows), version_row(None, stamp)]))

    def revise(self, revise: Revise, holds: Holds) -> None:
        self._follow(self._document.revise_overwrites(lambda excerpt: _text_or_nothing(revise(excerpt))))
        self._revise_conflicts(revise, holds)
        if (file := self._document.render()) and (rest := revise(file.content)) != file.content:
            self._is_deleted = rest is None
            self._follow(self._document.save(File(rest or b"", file.executable), self._stamp))
            self._revise_conflicts(revise, holds)  # a disputed value that the save removed has become a rival
        self._follow(self._document.drop_remains(lambda text: revise(text) != text, self._stamp))
        self._follow(self._document.purge(self._stamp))

    def rows_under(self, versions: list[Version]) -> set[str]:
        """Its rows with these versions in place of its own, unless the kind could not hold what remained."""
        rows = set(self._rows)
        own = _header_of(rows).versions
        if self._is_deleted:
            versions = []
        elif self._document.is_raw():
            versions = own if _header_of(version.row for version in versions).versions else []
        return rows - {version.row for version in own} | {version.row for version in versions}

    def _revise_conflicts(self, revise: Revise, holds: Holds) -> None:
        self._drop_rivals(revise, holds)
        for conflict in self._document.conflicts():
            self._settle(conflict, revise)

    def _drop_rivals(self, revise: Revise, holds: Holds) -> None:
        """Without its row a rival has never been written. Only the kind knows which row that is, so each is tried."""
        if not (least := self._tainted_bytes(revise)):
            return
        for row in sorted(row for row in self._rows if not row.startswith(MARK) and holds(row)):
            self._write(Change(removed=[row]))
            if (left := self._tainted_bytes(revise)) >= least:
                self._write(Change([row]))
            elif not (least := left):
                return

    def _tainted_bytes(self, revise: Revise) -> int:
        rivals = (rival.content for conflict in self._document.conflicts() for rival in conflict.rivals)
        return sum(len(each) for each in rivals if isinstance(each, bytes) and revise(each) != each)

    def _settle(self, conflict: Conflict, revise: Revise) -> None:
        """Where no one row holds the subject, the conflict is closed, in favour of a side that would else be lost."""
        contents = [rival.content for rival in conflict.rivals]
        clean = [n for n, content in enumerate(contents) if not content or revise(content) == content]
        if len(clean) == len(contents):
            return
        shown = file.content if (file := self._document.render()) else b""
        hidden = [n for n in clean if not _is_inside(contents[n], shown)]
        with suppress(KeyError):  # it was closed with an earlier one
            self._follow(self._document.resolve(conflict.id, hidden[-1] if hidden else None, self._stamp))

    def _write(self, change: Change) -> None:
        self._document.apply(self._rows.write(change))

    def _follow(self, update: bytes | None) -> None:
        if update:
            self._rows.apply(update)


def _revised_rows(version: Version, raw: Content, revise: Revise) -> list[str]:
    if (rest := revise(raw)) == raw:
        return [version.row]
    if rest is None:
        return []
    if version.row == hidden_row(raw, version.stamp):
        return [hidden_row(rest, version.stamp)]
    yields = version.row != version_row(raw, version.stamp)
    return [version_row(rest, version.stamp, yields=yields), _origin_prefix(version) + gone_row(raw)]


def _is_deleted(version: Version, rows: set[str]) -> bool:
    prefix = _origin_prefix(version)
    return any(row.startswith(prefix) and row.removeprefix(prefix) in rows for row in rows)


def _origin_prefix(version: Version) -> str:
    return f"{_ERASED_FROM}{write_stamp(version.stamp)} "


def _rows_of(state: bytes, client_id: int = 0) -> LazyRows:
    (rows := LazyRows(client_id)).apply(state)
    return rows


def _header_of(rows: Iterable[str]) -> Header:
    return Header(row for row in rows if row.startswith(MARK))


def _text_or_nothing(content: Content | None) -> bytes:
    return content if isinstance(content, bytes) else b""


def _is_inside(piece: Content, content: Content) -> bool:
    return piece in content if isinstance(piece, bytes) and isinstance(content, bytes) else piece == content
