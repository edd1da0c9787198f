"""The request to check or repair a store, and its answer."""

from dataclasses import dataclass, field
from typing import Literal

from soulchain.rpc.request import Request

Area = Literal["database", "note", "certificate", "part", "record", "document", "folder"]


@dataclass(frozen=True)
class Fault:
    area: Area
    path: str
    """Empty where it concerns no file, or none that can still be named."""
    message: str


@dataclass(frozen=True)
class Verdict:
    faults: list[Fault]
    """Those that remain."""
    mended: list[Fault] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)
    records: int = 0
    parts: int = 0
    files: int = 0
    pending: int = 0
    """How many files have changes that the mirror has yet to read or write, which is no fault."""


class Verify(Request[Verdict]):
    is_repair: bool
    is_alone: bool
