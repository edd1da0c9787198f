"""The requests about founding a soul, and their answers."""

from dataclasses import dataclass, field

from soulchain.rpc.request import Request


@dataclass(frozen=True)
class Founding:
    obstacle: str = ""
    """Why this soul cannot be founded. Empty if it can."""
    awaits_sync: bool = False
    """Whether that is only because this device does not know yet what the soul holds."""
    has_starter_seed: bool = False
    language: str | None = None
    """That of the folder's layout, if it has named one."""
    notes: dict[str, str] = field(default_factory=dict)
    """What the interview has gathered so far. A forget may take any of them away."""


@dataclass(frozen=True)
class HeartbeatEntry:
    path: str
    title: str
    text: str


@dataclass(frozen=True)
class SoulFiles:
    files: dict[str, str]
    """The text by path. The seed replaces the starter seed, and any other is written only where there is none."""
    heartbeat: HeartbeatEntry


class GetFounding(Request[Founding]):
    pass


class KeepNotes(Request[bool]):
    """False, with nothing kept, if one of `based_on` is no longer as the caller read it. None removes a note."""

    notes: dict[str, str | None]
    based_on: dict[str, str]


class FoundSoul(Request[bool]):
    """Write all of the files and remove the notes, or do nothing. False as for `KeepNotes`."""

    soul: SoulFiles
    based_on: dict[str, str]
