"""The request for what does not sync, and its answer."""

from dataclasses import dataclass

from soulchain.rpc.request import Request


@dataclass(frozen=True)
class Ignored:
    path: str
    """A folder stands for all that is in it."""
    reason: str
    is_in_soul: bool
    """Whether it is a secret, code or machine state that the soul or its history holds all the same."""


class ListIgnored(Request[list[Ignored]]):
    folder: str | None
