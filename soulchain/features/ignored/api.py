"""What the API tells about the folder."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Ignored:
    path: str
    """A folder stands for all that is in it."""
    reason: str
    is_in_soul: bool
    """Whether it is a secret, code or machine state that the soul or its history holds all the same."""
