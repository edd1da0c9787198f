"""Judgements about a file that was found on disk, made before it is saved into its document."""

from soulchain_crdt.encoding import decode
from soulchain_crdt.kinds import kind_for
from soulchain_crdt.values import File


def looks_cut_short(path: str, content: bytes) -> bool:
    """Whether this is probably a half-written file."""
    kind = kind_for(path)
    decoded = decode(content) if kind.can_look_cut_short else None
    return decoded is not None and kind.looks_cut_short(decoded[0])


def text_of(file: File | None) -> str | None:
    decoded = decode(file.content) if file and isinstance(file.content, bytes) else None
    return decoded[0] if decoded else None
