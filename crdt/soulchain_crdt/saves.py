"""Judgements about a file that was found on disk, made before it is saved into its document."""

from codecs import BOM_UTF16_BE, BOM_UTF16_LE

from soulchain_crdt.encoding import decode
from soulchain_crdt.kinds import kind_for
from soulchain_crdt.values import File


def looks_cut_short(path: str, content: bytes) -> bool:
    """Whether this is probably a half-written file."""
    kind = kind_for(path)
    if not kind.can_look_cut_short:
        return False
    last_line = content[content.rfind(b"\n") + 1 :]
    stands_alone = len(last_line) < len(content) and not content.startswith((BOM_UTF16_LE, BOM_UTF16_BE))
    if kind.is_judged_by_last_line and stands_alone and not kind.looks_cut_short(last_line.decode(errors="replace")):
        return False  # without decoding a long log
    return (decoded := decode(content)) is not None and kind.looks_cut_short(decoded[0])


def text_of(file: File | None) -> str | None:
    decoded = decode(file.content) if file and isinstance(file.content, bytes) else None
    return decoded[0] if decoded else None
