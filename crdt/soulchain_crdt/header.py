"""The rows that every document has, whatever its kind (FORMAT.md, "Header"). Each starts with "!"."""

import re
from collections.abc import Iterable
from hashlib import sha256
from typing import NamedTuple

from soulchain_crdt.encoding import PLAIN, Style, escape, unescape
from soulchain_crdt.kind import STAMP_PATTERN, Change, read_stamp, write_stamp
from soulchain_crdt.values import Blob, Stamp

MARK = "!"

_VERSION = re.compile(f"!v[01]({STAMP_PATTERN}) (?:kind|bytes (.*)|blob ([0-9a-f]{{64}}) ([0-9]{{1,15}}))")
_STYLE = re.compile(f"!s{STAMP_PATTERN} (utf-8|utf-8-bom|utf-16-le|utf-16-be|latin-1)((?: [0-9]{{1,9}})*)")
_EXECUTABLE = "!x"
_GONE = "!g"


class Version(NamedTuple):
    """A save that no other has replaced. The file exists while there is one."""

    row: str
    stamp: Stamp
    raw: bytes | Blob | None  # None: the content is what the kind renders


def version_row(raw: bytes | Blob | None, stamp: Stamp, *, yields: bool = False) -> str:
    """A version that `yields` shows only if no ordinary one does."""
    if raw is None:
        content = "kind"
    elif isinstance(raw, Blob):
        content = f"blob {raw.digest.hex()} {raw.size}"
    else:
        content = f"bytes {escape(raw)}"
    return f"!v{0 if yields else 1}{write_stamp(stamp)} {content}"


def gone_row(raw: bytes | Blob) -> str:
    """What remains of raw content when its file is deleted: enough to know an old copy by."""
    return _GONE + (raw.digest if isinstance(raw, Blob) else sha256(raw).digest()).hex()


class Header:
    def __init__(self, rows: Iterable[str] = ()) -> None:
        self.versions: list[Version] = []  # the last one shows
        self.gone: list[str] = []
        self.style = PLAIN
        self.is_executable = False
        self._style_rows: list[str] = []
        for row in sorted(rows):
            if match := _VERSION.fullmatch(row):
                self.versions.append(Version(row, read_stamp(match[1]), _read_raw(match)))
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


def _read_raw(match: re.Match[str]) -> bytes | Blob | None:
    if match[3]:
        return Blob(bytes.fromhex(match[3]), int(match[4]))
    return None if match[2] is None else unescape(match[2])
