"""What two nodes say to each other (SPEC.md, "Messages").

A message is an array that starts with its number. Unknown numbers and extra fields are ignored, which is how later
releases add to the protocol.
"""

from typing import Annotated

from msgspec import Meta, Struct

from soulchain_protocol.errors import PeerError
from soulchain_protocol.packing import shape, unpack_plain

FAN_OUT = 16
FINGERPRINT_BYTES = 16
RUN_BYTES = 16
IDS_MAX = 4096
BROADCAST_BYTES_MAX = 16 << 10
COUNT_MAX = 2**53 - 1  # what JavaScript counts exactly

Count = Annotated[int, Meta(ge=0, le=COUNT_MAX)]
Hash = Annotated[bytes, Meta(min_length=32, max_length=32)]
Ids = Annotated[list[Hash], Meta(max_length=IDS_MAX)]
Tags = Annotated[list[Annotated[bytes, Meta(min_length=16, max_length=16)]], Meta(max_length=IDS_MAX)]
Position = tuple[Annotated[bytes, Meta(min_length=8, max_length=8)], Annotated[int, Meta(ge=1, le=2**32 - 1)]]
Prefix = Annotated[str, Meta(pattern=r"\A[0-9a-f]{0,63}\Z")]


class Message(Struct, frozen=True, array_like=True):
    pass


class Hello(Message, frozen=True, tag=0):
    run: Annotated[bytes, Meta(min_length=RUN_BYTES, max_length=RUN_BYTES)]
    clock_ms: Count
    certificate: bytes  # empty from a keeper, like the proof
    proof: bytes
    format: Annotated[int, Meta(ge=1, le=255)] = 1  # of the records that the sender writes
    skips: Annotated[int, Meta(ge=0, le=2)] = 0  # nothing, only documents with attachments, or any document


class Split(Struct, frozen=True, array_like=True, tag=0):
    """The fingerprints of the sixteen ranges inside one."""

    prefix: Prefix
    fingerprints: Annotated[bytes, Meta(min_length=FAN_OUT * FINGERPRINT_BYTES, max_length=FAN_OUT * FINGERPRINT_BYTES)]


class Listing(Struct, frozen=True, array_like=True, tag=1):
    """Every id that the sender holds in a range."""

    prefix: Prefix
    ids: Ids


class Reconcile(Message, frozen=True, tag=1):
    ranges: Annotated[list[Split | Listing], Meta(max_length=IDS_MAX)]


class Offer(Message, frozen=True, tag=2):
    ids: Ids


class Want(Message, frozen=True, tag=3):
    ids: Ids


class Records(Message, frozen=True, tag=4):
    certificates: Annotated[list[bytes], Meta(max_length=IDS_MAX)]
    records: Annotated[list[bytes], Meta(max_length=IDS_MAX)]


class Progress(Message, frozen=True, tag=5):
    taken: Count  # how many of your Offer and Records messages I have dealt with, durably
    waiting: Count  # how many records of those still wait for their parts
    owed: Count  # how many records I have that you may lack
    is_reconciled: bool


class Fetch(Message, frozen=True, tag=6):
    part: Hash
    offset: Count


class Chunk(Message, frozen=True, tag=7):
    part: Hash
    data: bytes
    is_last: bool


class Gone(Message, frozen=True, tag=8):
    part: Hash


class Ping(Message, frozen=True, tag=9):
    pass


class Pong(Message, frozen=True, tag=10):
    pass


class Declined(Message, frozen=True, tag=11):
    count: Count  # how many of your records I have turned away for lack of room


class Facts(Struct, frozen=True, array_like=True):
    """What a device needs to know of a document in order to skip it."""

    path: str
    time: Count  # of its latest change
    size: Count | None  # of the file, if there is one
    largest: Count  # the bytes of its largest attachment, in the past too


class Stub(Struct, frozen=True, array_like=True):
    """As much of a record as decides whether it is live."""

    id: Hash
    position: Position
    covers: tuple[Position, ...]


class Outline(Struct, frozen=True, array_like=True):
    facts: Facts
    stubs: Annotated[list[Stub], Meta(max_length=IDS_MAX)]


class Outlines(Message, frozen=True, tag=12):
    outlines: Annotated[list[Outline], Meta(max_length=IDS_MAX)]


class Inquire(Message, frozen=True, tag=13):
    ids: Ids


class Skipped(Message, frozen=True, tag=14):
    documents: Count  # of which I have only stubs
    files: Count  # how many of those show a file


class Name(Message, frozen=True, tag=15):
    name: str  # of a keeper, which cannot write to the roster


class Missing(Message, frozen=True, tag=16):
    """The tags of documents that I know of, and cannot send."""

    files: Tags
    others: Tags


class Broadcast(Message, frozen=True, tag=17):
    sealed: Annotated[bytes, Meta(max_length=BROADCAST_BYTES_MAX)]


_BY_NUMBER = {kind.__struct_config__.tag: kind for kind in Message.__subclasses__()}


def parse_message(data: bytes) -> Message | None:
    """None stands for a message of a later release."""
    try:
        plain = unpack_plain(data)
        if not (isinstance(plain, list) and plain and type(plain[0]) is int):
            raise ValueError("it does not start with a number")
        return shape(plain, kind) if (kind := _BY_NUMBER.get(plain[0])) else None
    except ValueError as error:
        raise PeerError(f"a message is malformed: {error}") from None
