"""The requests about the soul's folders, and their answers."""

from dataclasses import dataclass

from soulchain.rpc.request import Request


@dataclass(frozen=True)
class SoulFolder:
    name: str
    path: str | None
    """Where this device mirrors it, if it does."""
    files: int
    """How many files it has in that place."""
    origin: str = ""
    """What tells this folder on another machine, such as a project's git remote."""


class ListFolders(Request[list[SoulFolder]]):
    pass


class AddFolder(Request[SoulFolder]):
    directory: bytes
    name: str
    origin: str


class AttachFolder(Request[SoulFolder]):
    name: str
    directory: bytes


class DetachFolder(Request[SoulFolder]):
    """Gives the folder as it was."""

    name: str


class RemoveFolder(Request[None]):
    name: str
