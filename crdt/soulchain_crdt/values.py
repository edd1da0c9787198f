"""The values that cross this package's boundary. All are immutable and compare by content."""

from dataclasses import dataclass


@dataclass(frozen=True, order=True)
class Stamp:
    """When and where a save was made. Of two rival values, the one with the greater stamp shows."""

    time_ms: int  # hybrid logical time: above that of every record which this save has seen in its document
    device: str  # 16 hex digits


@dataclass(frozen=True)
class Blob:
    """Content that is kept outside the document."""

    digest: bytes  # SHA-256
    size: int


@dataclass(frozen=True)
class File:
    content: bytes | Blob
    executable: bool = False


@dataclass(frozen=True)
class Rival:
    """One side of a conflict: the rival lines or value as UTF-8, or a whole raw file."""

    stamp: Stamp
    content: bytes | Blob


@dataclass(frozen=True)
class Conflict:
    id: str  # short hex, equal on all devices
    where: str  # such as "line 4", "self.mood" or "whole file"
    rivals: tuple[Rival, ...]  # oldest first


class BadUpdateError(Exception):
    """An update is malformed, or holds something that no document uses. Nothing was changed."""
