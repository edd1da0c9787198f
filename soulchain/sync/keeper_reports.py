"""What `Soul` says about keepers. Importing this is quick."""

from dataclasses import dataclass
from datetime import datetime

A_KEEPER = "a keeper"
"""Stands in events and reports where a device's id or name would."""


@dataclass(frozen=True)
class Keeper:
    """A keeper that this device has met. All that is known of it is its own word."""

    peer_id: str
    is_connected: bool
    is_stored: bool
    """Whether it has said that it stores everything that this device has."""
    is_full: bool
    lacks: int
    """At most this many changes are not stored there."""
    last_contact: datetime
    name: str = ""
    """As the owner has named it on any device, or else as it names itself, or else from the end of its id."""


@dataclass(frozen=True)
class Usage:
    """How full a keeper is."""

    records: int
    used_bytes: int
    quota_bytes: int
