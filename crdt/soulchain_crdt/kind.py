"""What a kind of file implements in order to merge.

A document is a set of *rows*, in which an addition beats a concurrent removal. A kind decides what its rows mean, and
never sees Yjs. Whatever it shows must be a function of the set alone, not of the order in which rows came and went.

A row is any non-empty string without "\\n" or a lone surrogate that does not start with "!", which marks the rows of
`Document` itself. A removed row leaves no trace in the state. Equal rows count as one, and a removal takes only the
copies that it has seen: so removing and adding a row in one change shields it from concurrent removals.

`Document` deals with presence, the executable bit, encodings and line ends. A kind gets text without a byte order mark,
lone surrogates or CRLF line ends. Its rows stay while the file is deleted or raw, for a concurrent edit needs them.
"""

import re
from abc import ABC, abstractmethod
from collections.abc import Collection
from dataclasses import dataclass, field
from hashlib import sha256

from soulchain_crdt.values import Conflict, Stamp

STAMP_PATTERN = "[0-9a-f]{12}[0-9a-f]{16}"
_STAMP = re.compile(STAMP_PATTERN)


@dataclass
class Change:
    """Rows to remove, and then rows to add. It is false if it changes nothing."""

    added: list[str] = field(default_factory=list)
    removed: list[str] = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.added or self.removed)


class UnparsableError(Exception):
    """Text that a kind cannot hold, so that it syncs whole. The message is a clause: "not valid JSON at line 3"."""


class Kind(ABC):
    """The view of one document's rows. Only `update` alters it: the other methods propose a `Change`."""

    is_judged_by_last_line = False
    """Whether `looks_cut_short` reads no other."""

    def __init__(self, path: str) -> None:
        self.path = path

    @abstractmethod
    def update(self, added: Collection[str], removed: Collection[str]) -> None:
        """Follow the set, after a local or a remote change. Rows come in any order; skip those that make no sense.

        No added row was in the set before, and every removed row was.
        """

    @abstractmethod
    def render(self) -> str:
        """The merged text. Never raises. `Document` keeps the result until the next `update`."""

    @abstractmethod
    def save(self, text: str, stamp: Stamp) -> Change:
        """The change after which `render` gives exactly `text`. Raises `UnparsableError`."""

    @abstractmethod
    def absorb(self, text: str, stamp: Stamp) -> Change:
        """Add what a copy of unknown ancestry has and this version lacks. Raises `UnparsableError`.

        Nothing that shows may go, and the change is empty if the copy has nothing new.
        """

    @abstractmethod
    def purge(self, stamp: Stamp) -> Change:
        """Drop all content that shows neither in `render` nor in `conflicts`, and alter neither of them."""

    def conflicts(self) -> list[Conflict]:
        """The open conflicts, in an order that all devices share. Must be very cheap when there is none."""
        return []

    def resolve(self, conflict_id: str, choice: int | None, stamp: Stamp) -> Change:
        """Close a conflict, keeping `rivals[choice]` or else what shows. `Document` has checked both arguments."""
        raise KeyError(conflict_id)

    def remains(self) -> list[str]:
        """Text that the rows keep for a concurrent edit, and that shows nowhere."""
        return []

    def drop_remains(self, stamp: Stamp) -> Change:
        """Drop those of the `remains` that `purge` must leave, because a conflict may change without them."""
        return Change()

    def check(self, text: str) -> None:  # noqa: B027 (a kind that takes any text has nothing to check)
        """Raise `UnparsableError` if `save` would. Ignores the rows."""

    def caveat(self) -> str | None:
        """What the user should know about text that shows but merges less well, as a clause."""
        return None

    @property
    def can_look_cut_short(self) -> bool:
        """Whether to ask `looks_cut_short` at all. If not, the file need not be decoded for it."""
        return True

    def looks_cut_short(self, text: str) -> bool:
        """Whether `text` is probably a half-written file. Must be cheap. Ignores the rows."""
        return False


def write_stamp(stamp: Stamp) -> str:
    """A stamp as 28 hex digits, which sort as stamps do."""
    written = f"{stamp.time_ms:012x}{stamp.device}"
    if len(stamp.device) != 16 or not _STAMP.fullmatch(written):
        raise ValueError(f"{stamp} needs a time of at most 48 bits and a device of 16 lower-case hex digits")
    return written


def read_stamp(written: str) -> Stamp:
    """The stamp in a string that matches `STAMP_PATTERN`."""
    return Stamp(int(written[:12], 16), written[12:])


def conflict_id(*fields: str) -> str:
    """A conflict's id, from strings that all devices share, such as its rivals' rows in sorted order."""
    return sha256("\n".join(fields).encode()).hexdigest()[:8]
