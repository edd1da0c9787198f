"""Judgements about a file that was found on disk, made before it is saved into its document."""

from soulchain_crdt.encoding import decode
from soulchain_crdt.kinds import kind_for


def looks_cut_short(path: str, content: bytes) -> bool:
    """Whether this is probably a half-written file."""
    decoded = decode(content)
    return decoded is not None and kind_for(path).looks_cut_short(decoded[0])
