"""A file's bytes as text for a reader, by the decoding that merging uses. So whatever merges as text is read."""

import re
import unicodedata

# Merging must give back every byte, so it takes a legacy file for Latin-1, and keeps a stray byte in a UTF-8 file as a
# character from U+10FE00 (crdt/FORMAT.md, "Style"). Their authors meant Windows-1252.
_STANDS_FOR_A_BYTE = re.compile("[\x80-\x9f\U0010fe80-\U0010feff]")


def decoded(content: bytes | None) -> str:
    """Its lines end in "\\n". It is empty for binary content, and for None."""
    from soulchain_crdt import decode  # a client of a running node seldom needs the package

    text = found[0] if content and (found := decode(content)) else ""
    if "\n" not in text:
        text = text.replace("\r", "\n")
    return text if text.isascii() else _STANDS_FOR_A_BYTE.sub(_as_windows_1252, text)


def _as_windows_1252(found: re.Match[str]) -> str:
    return bytes([ord(found[0]) & 0xFF]).decode("cp1252", "replace")


def as_saved(content: bytes, errors: str = "strict") -> str:
    """UTF-8, or the UTF-16 that ">" writes in Windows PowerShell."""
    return content.decode("utf-16" if content[:2] in (b"\xff\xfe", b"\xfe\xff") else "utf-8-sig", errors)


def is_visible(letter: str) -> bool:
    """Joiners count, since some scripts spell with them."""
    return letter in "\u200c\u200d" or unicodedata.category(letter) not in ("Cc", "Cf", "Cs", "Zl", "Zp")


def clipped(text: str, bytes_max: int) -> str:
    if len(data := text.encode()) <= bytes_max:
        return text
    start = data[: max(0, bytes_max - len("…".encode()))].decode(errors="ignore")
    words = start.rpartition(" ")[0]
    return f"{words if len(words) > len(start) / 2 else start}…"
