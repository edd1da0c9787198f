"""The rows that every document has, whatever its kind (FORMAT.md, "Header"). Each starts with "!"."""

import re
from collections.abc import Iterable
from hashlib import sha256
from typing import NamedTuple

from soulchain_crdt.encoding import PLAIN, Style, escape, unescape
from soulchain_crdt.kind import STAMP_PATTERN, Change, read_stamp, write_stamp
from soulchain_crdt.overwrites import Overwrite
from soulchain_crdt.values import Blob, Stamp

MARK = "!"

_VERSION = re.compile(f"!(?:v[01]|h)({STAMP_PATTERN}) (?:kind|bytes (.*)|blob ([0-9a-f]{{64}}) ([0-9]{{1,15}}))")
_STYLE = re.compile(f"!s{STAMP_PATTERN} (utf-8|utf-8-bom|utf-16-le|utf-16-be|latin-1)((?: [0-9]{{1,9}})*)")
_EXECUTABLE = "!x"
_GONE = "!g"
_HIDDEN = "!h"


class Version(NamedTuple):
    """A save that no other has replaced. The file exists while there is one."""

    row: str
    stamp: Stamp
    raw: bytes | Blob | None  # None: the content is what the kind renders


def version_row(raw: bytes | Blob | None, stamp: Stamp, *, yields: bool = False) -> str:
    """A version that `yields` shows only if no ordinary one does."""
    return f"!v{0 if yields else 1}{write_stamp(stamp)} {_describe(raw)}"


def hidden_row(raw: bytes | Blob | None, stamp: Stamp) -> str:
    """A version that is only listed. It never shows, and it outlives saves and deletions."""
    return f"{_HIDDEN}{write_stamp(stamp)} {_describe(raw)}"


def gone_row(raw: bytes | Blob) -> str:
    """What remains of raw content when its file is deleted: enough to know an old copy by."""
    return _GONE + (raw.digest if isinstance(raw, Blob) else sha256(raw).digest()).hex()


class Header:
    def __init__(self, rows: Iterable[str] = ()) -> None:
        self.versions: list[Version] = []  # the last one shows
        self.hidden: list[Version] = []
        self.overwrites: dict[str, Overwrite] = {}  # by row
        self.gone: list[str] = []
        self.style = PLAIN
        self.is_executable = False
        self._style_rows: list[str] = []
        for row in sorted(rows):
            if match := _VERSION.fullmatch(row):
                versions = self.hidden if row.startswith(_HIDDEN) else self.versions
                versions.append(Version(row, read_stamp(match[1]), _read_raw(match)))
            elif overwrite := Overwrite.read(row):
                self.overwrites[row] = overwrite
            elif match := _STYLE.fullmatch(row):
                self.style = Style(match[1], tuple(map(int, match[2].split())))
                self._style_rows.append(row)
            elif row == _EXECUTABLE:
                self.is_executable = True
            elif row.startswith(_GONE):
                self.gone.append(row)

    def replace_versions(self, change: Change, raw: bytes | Blob | None, stamp: Stamp) -> None:
        change.removed += [version.row for version in self.versions] + self.gone
        change.added.append(version_row(raw, stamp))

    def set_style(self, change: Change, style: Style, stamp: Stamp) -> None:
        if style != self.style:
            change.removed += self._style_rows
            change.added.append(" ".join([f"!s{write_stamp(stamp)}", style.encoding, *map(str, style.runs)]))

    def set_executable(self, change: Change, is_executable: bool) -> None:
        if is_executable != self.is_executable:
            (change.added if is_executable else change.removed).append(_EXECUTABLE)


def _describe(raw: bytes | Blob | None) -> str:
    if raw is None:
        return "kind"
    return f"blob {raw.digest.hex()} {raw.size}" if isinstance(raw, Blob) else f"bytes {escape(raw)}"


def _read_raw(match: re.Match[str]) -> bytes | Blob | None:
    if match[3]:
        return Blob(bytes.fromhex(match[3]), int(match[4]))
    return None if match[2] is None else unescape(match[2])
