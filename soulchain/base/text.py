"""A file's bytes as text for a reader, by the decoding that merging uses. So whatever merges as text is read."""

import re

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
