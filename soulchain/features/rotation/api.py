"""What `Soul.rotate` returns. It is no request, because no node may be running."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Rotation:
    token: str
    records: int
    left_out: int
    """How many records could not be read, and so are not in the new soul."""
