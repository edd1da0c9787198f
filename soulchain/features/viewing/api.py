"""The requests of a viewer, and their answers."""

from dataclasses import dataclass

from soulchain.rpc.request import Request


@dataclass(frozen=True)
class ListedFile:
    path: str
    size_bytes: int
    time_ms: int
    device: str
    """The id of the one that made the latest change."""
    is_text: bool
    conflicts: int
    is_guarded: bool


@dataclass(frozen=True)
class FileNews:
    cursor: str
    is_whole: bool
    """Whether `files` replaces all that the viewer knew."""
    files: list[ListedFile]
    gone: list[str]
    moved: dict[str, str]
    """Where those went that are gone because they were moved."""
    forgets: list[str]
    """The ids of all forget rules. After a new one, the viewer must drop the text that it has read."""
    is_frozen: bool


@dataclass(frozen=True)
class TypedText:
    """Text that is being typed."""

    id: str
    path: str
    """Empty for text that is not meant for a file as it stands."""
    text: str
    base: str
    """The version that it was made from. With no path, whatever else the viewer wants back."""
    forgets: list[str]
    """The rules that were known when it was begun. Later ones apply to it."""


class FollowFiles(Request[FileNews]):
    """With the cursor of an earlier answer, this waits a while for a change."""

    cursor: str


class ReadTexts(Request[dict[str, str]]):
    """Leaves out what is missing or is no text."""

    paths: list[str]


class AppendText(Request[None]):
    path: str
    lines: str
    heading: str


class BeginDraft(Request[TypedText]):
    path: str


class KeepDraft(Request[None]):
    draft: TypedText


class CommitDraft(Request[str]):
    """Gives the base for what is typed next. Asking twice does no harm."""

    draft: TypedText


class CommitKeptDraft(Request[None]):
    """Save it as the node has it now, if it is still unsaved. Its viewer may be alive, and typing."""

    id: str


class DropDraft(Request[None]):
    id: str


class ListDrafts(Request[list[TypedText]]):
    """Those that are kept and not saved."""


class ScrubTexts(Request[list[str] | None]):
    """The texts without what has been forgotten since `forgets`, or None if the whole file has been."""

    path: str
    texts: list[str]
    forgets: list[str]
