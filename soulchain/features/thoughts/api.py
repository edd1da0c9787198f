"""The requests about the companion's thoughts, and about what it has promised to tell."""

from dataclasses import dataclass
from datetime import datetime
from typing import Literal

from soulchain.rpc.request import Request

PROMISING = "remind"
"""The lease of the device that sends reminders and reports. It is not `THINKING`, since it takes no working model."""


@dataclass(frozen=True)
class Reminder:
    id: str
    text: str
    due: datetime
    """In the owner's zone."""


class NoteEvidence(Request[None]):
    """A tool's or the web's result that may answer an open question. It is data, never a fact about the owner.

    Only the part that bears on something is kept. If `sources` has the id of a belief, it bears on that.
    """

    source: Literal["tool", "web"]
    origin: str
    """The tool's name or the page's address, as the owner is to see it."""
    text: str
    sources: list[str]


class Report(Request[None]):
    """Tell the owner, once for each `key`, something that they asked for. It waits for the end of quiet hours."""

    key: str
    text: str
    sources: list[str]


class Remind(Request[Reminder]):
    text: str
    when: datetime
    """Without a zone it is in the owner's."""
    sources: list[str]


class ListReminders(Request[list[Reminder]]):
    """The earliest first."""


class CancelReminder(Request[Reminder]):
    id: str


class KeepPromises(Request[datetime | None]):
    """Send the reminders and reports that are due. Gives the time at which the next one is."""


class AwaitPromise(Request[None]):
    """Answered once `KeepPromises` has something new to look at, or the clock has reached `due`."""

    due: datetime | None
