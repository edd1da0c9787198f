"""The requests about files and their conflicts, and their answers."""

from dataclasses import dataclass
from datetime import datetime

from soulchain.rpc.request import Request


@dataclass(frozen=True)
class Rival:
    device: str
    time: datetime
    text: str | None
    """None for binary content."""
    size: int


@dataclass(frozen=True)
class Conflict:
    id: str
    path: str
    where: str
    versions: list[Rival]


@dataclass(frozen=True)
class Resolution:
    """A choice, with the names of its file's versions on both sides of it."""

    conflict_id: str
    path: str
    before: str
    after: str


class ListFiles(Request[list[str]]):
    pass


class ReadFile(Request[tuple[bytes | None, str]]):
    """Gives the content, or None if there is no such file, and the name of the version."""

    path: str


class WriteFile(Request[str]):
    """With no content it deletes. Gives the name of the version that it made."""

    path: str
    content: bytes | None
    base_name: str | None


class MoveFile(Request[None]):
    """It replaces no file. Edits that other devices have made meanwhile follow it."""

    path: str
    to: str


class UndoGuess(Request[str]):
    guess_id: str


class ListConflicts(Request[list[Conflict]]):
    pass


class ReadRival(Request[bytes]):
    conflict_id: str
    number: int


class ResolveConflict(Request[Resolution]):
    conflict_id: str
    number: int | None


class ReopenConflict(Request[None]):
    """Undo a choice. The conflict is listed again, perhaps under another id, and later edits stay."""

    resolution: Resolution


class ListHeldDeletions(Request[list[str]]):
    folder: str | None


class DecideDeletions(Request[list[str]]):
    is_confirmed: bool
    folder: str | None
