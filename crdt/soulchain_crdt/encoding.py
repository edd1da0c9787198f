"""Bytes as text and a style (FORMAT.md, "Style"), such that `encode(*decode(content)) == content`.

Kinds merge the text alone, so converting a file's encoding or line ends rewrites none of its lines.
"""

import codecs
import re
from itertools import groupby
from typing import NamedTuple

MERGE_BYTES_MAX = 64 << 20
INLINE_BINARY_BYTES_MAX = 16 << 10
HEAD_BYTES = 8000

_MARKS = {"utf-8-bom": codecs.BOM_UTF8, "utf-16-le": codecs.BOM_UTF16_LE, "utf-16-be": codecs.BOM_UTF16_BE}
_CONTROL = re.compile(rb"[\x00-\x08\x0e-\x1a\x1c-\x1f]")

# The private-use characters from U+10FE00 stand for single bytes.
_BYTE_ZERO = 0x10FE00
_ESCAPE = re.compile("([\U0010fe00-\U0010feff])")
_NEEDS_ESCAPE = re.compile("([\udc80-\udcff\U0010fe00-\U0010feff])")
_UNESCAPED = {chr(_BYTE_ZERO + byte): bytes([byte]).decode(errors="surrogateescape") for byte in range(256)}
_ESCAPED = {
    each: "".join(chr(_BYTE_ZERO + byte) for byte in each.encode(errors="surrogateescape"))
    for each in (*_UNESCAPED, *_UNESCAPED.values())
}
_ESCAPE_LEAD = b"\xf4"
_VALID_MULTIBYTE = re.compile("[^\x00-\x7f\udc80-\udcff]")


class Style(NamedTuple):
    encoding: str = "utf-8"
    runs: tuple[int, ...] = ()  # so many lines end in LF, so many in CRLF, and so on; all others end the other way


PLAIN = Style()


def is_blob(size: int, head: bytes) -> bool:
    """Whether content of this size, which begins with `head` (8 kB), must stay outside its document as a `Blob`."""
    return size > MERGE_BYTES_MAX or (size > INLINE_BINARY_BYTES_MAX and _is_binary(head[:HEAD_BYTES]))


def decode(content: bytes) -> tuple[str, Style] | None:
    """The text and its style, or None for binary content."""
    if _is_binary(content[:HEAD_BYTES]):
        return None
    try:
        text, encoding = _decode_characters(content)
    except UnicodeDecodeError:
        return None
    if "\0" in text:
        return None
    if "\r" not in text or "\r\n" not in text:
        return text, Style(encoding)
    runs = [0]
    if text.count("\r\n") != text.count("\n"):
        ends = [line.endswith("\r") for line in text.split("\n")[:-1]]
        runs = [0] * ends[0] + [len(list(run)) for _, run in groupby(ends)][:-1]
    return text.replace("\r\n", "\n"), Style(encoding, tuple(runs))


def encode(text: str, style: Style) -> bytes:
    if style.runs:
        text = end_lines(text, style.runs)
    if style.encoding.startswith("utf-16"):
        return _MARKS[style.encoding] + text.encode(style.encoding)
    if style.encoding == "latin-1":
        try:
            return text.encode("latin-1")
        except UnicodeEncodeError:
            pass  # a merge brought characters that only Unicode holds
    return _MARKS.get(style.encoding, b"") + unescape(text)


def escape(content: bytes) -> str:
    """Any bytes as a string without a line break, in which UTF-8 stays readable."""
    return _escape_invalid(content).replace("\n", chr(_BYTE_ZERO + ord("\n")))


def unescape(text: str) -> bytes:
    content = text.encode()
    if _ESCAPE_LEAD not in content:
        return content
    return _replaced(text, _ESCAPE, _UNESCAPED).encode(errors="surrogateescape")


def _escape_invalid(content: bytes) -> str:
    return _replaced(content.decode(errors="surrogateescape"), _NEEDS_ESCAPE, _ESCAPED)


def _replaced(text: str, pattern: re.Pattern[str], table: dict[str, str]) -> str:
    pieces = pattern.split(text)
    pieces[1::2] = map(table.__getitem__, pieces[1::2])
    return "".join(pieces)


def _is_binary(head: bytes) -> bool:
    is_wide = head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    try:
        text = codecs.getincrementaldecoder("utf-16" if is_wide else "utf-8")().decode(head)
    except UnicodeDecodeError:
        return is_wide or head.startswith(b"%PDF-") or _CONTROL.search(head) is not None
    return "\0" in text or text.startswith("%PDF-")


def _decode_characters(content: bytes) -> tuple[str, str]:
    encoding = "utf-8"
    for name, mark in _MARKS.items():
        if content.startswith(mark):
            encoding, content = name, content[len(mark) :]
            break
    if encoding.startswith("utf-16"):
        return content.decode(encoding), encoding
    try:
        text = content.decode()
    except UnicodeDecodeError:
        # One damaged byte must not turn all the other characters of a UTF-8 file into Latin-1.
        if encoding == "utf-8" and not _VALID_MULTIBYTE.search(content.decode(errors="surrogateescape")):
            return content.decode("latin-1"), "latin-1"
        return _escape_invalid(content), encoding
    return _escape_invalid(content) if _ESCAPE_LEAD in content else text, encoding


def end_lines(text: str, runs: tuple[int, ...]) -> str:
    """The text with its line ends as they are in the file."""
    if runs == (0,):
        return text.replace("\n", "\r\n")
    lines, start = text.split("\n"), 0
    for n, run in enumerate((*runs, len(lines))):
        end = min(start + run, len(lines) - 1)
        if n % 2:
            lines[start:end] = [line + "\r" for line in lines[start:end]]
        start = end
    return "\n".join(lines)
