"""The short requests through which a bundle is written and applied."""

from dataclasses import dataclass

from soulchain.rpc.request import Request

BATCH_BYTES = 256 << 10


@dataclass(frozen=True)
class Bundle:
    records: int
    parts: int
    size: int
    new_records: int
    """How many of its records this device lacked. None do when a bundle is created."""


class ReadPage(Request[tuple[int, list[bytes], list[bytes]]]):
    """Gives where the next page begins, the next live records if there are any, and their authors' certificates."""

    after: int


class ReadPart(Request[bytes]):
    """Gives nothing if the record that lists it has been replaced."""

    part_hash: bytes
    record_id: bytes


class ListLackingParts(Request[list[bytes]]):
    records: list[bytes]


class AddPart(Request[None]):
    sealed: bytes


class AddRecords(Request[int]):
    """Gives how many were new."""

    records: list[bytes]
    certificates: list[bytes]


class FinishBundle(Request[None]):
    """A whole bundle counts as a sync, for files that wait for one."""
