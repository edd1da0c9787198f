"""What the custody methods of `Soul` return. Importing this is quick."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Bundle:
    records: int
    parts: int
    size: int
    new_records: int
    """How many of its records this device lacked. None do when a bundle is created."""


@dataclass(frozen=True)
class Rotation:
    token: str
    records: int
    left_out: int
    """How many records could not be read, and so are not in the new soul."""
