"""The values that cross this package's boundary. All are immutable and compare by content."""

from msgspec import Struct


class Stamp(Struct, frozen=True, order=True):
    """When and where a save was made. Of two rival values, the one with the greater stamp shows."""

    time_ms: int  # hybrid logical time: above that of every record which this save has seen in its document
    device: str  # 16 hex digits


class Blob(Struct, frozen=True):
    """Content that is kept outside the document."""

    digest: bytes  # SHA-256
    size: int


class File(Struct, frozen=True):
    content: bytes | Blob
    executable: bool = False


class Rival(Struct, frozen=True):
    """One side of a conflict: the rival lines or value as UTF-8, or a whole raw file."""

    stamp: Stamp
    content: bytes | Blob


class Conflict(Struct, frozen=True):
    id: str  # short hex, equal on all devices
    where: str  # such as "line 4", "self.mood" or "whole file"
    rivals: tuple[Rival, ...]  # oldest first


class BadUpdateError(Exception):
    """An update is malformed, or holds something that no document uses. Nothing was changed."""
