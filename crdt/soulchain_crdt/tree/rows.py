"""The rows of a tree, each a JSON array (crdt/STRUCTURED.md, "Rows"). All of this is format."""

import re
from enum import StrEnum
from typing import Annotated

import msgspec

from soulchain_crdt.kind import STAMP_PATTERN

NESTING_MAX = 100  # of the text that parsers accept
DEPTH_MAX = NESTING_MAX + 3  # of slots, which adds the root, a block and a leaf
SPACE = " \t\r\n"
_PACK_POSITION_MAX = 128  # integers, of which each member gets a copy
_INTEGER_MAX = 2**53 - 1  # what JavaScript counts exactly

Position = tuple[Annotated[int, msgspec.Meta(ge=-_INTEGER_MAX, le=_INTEGER_MAX)], ...]
Tallies = dict[str, Annotated[int, msgspec.Meta(ge=0, le=_INTEGER_MAX)]]


class Role(StrEnum):
    VALUE = "v"  # what a save put into the slot
    SPARE = "s"  # a container's frame, in case the container is deleted while something is written inside it
    OFFER = "o"  # what a copy of unknown ancestry held instead
    STYLE = "y"  # another spelling or place, which neither keeps a slot alive nor rivals an edit
    RIVAL = "r"  # a value that was hidden when a save replaced or deleted the slot; it is only ever a conflict's side


class Form(StrEnum):
    """How a slot's children are joined, or for a leaf how its parent treats it."""

    OBJECT = "{"
    ARRAY = "["
    FACETS = "|"
    FIELDS = "~"
    PLAIN = ":"
    LEAF = "="
    REMARK = "#"  # takes no comma


class Row(msgspec.Struct, frozen=True, array_like=True, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    role: Role
    parent: str  # the id and form of each ancestor, from the root down
    id: str
    form: Form
    sense: str  # equal for all spellings of one value; "+N" for a counter that started at N
    stamp: str
    position: Position
    before: str
    text: str
    close: str = ""
    rank: float = 0  # decides between rivals before the stamp does
    quiet: bool = False  # losing is no conflict
    tallies: Tallies | None = None  # what each device has added to a counter
    whole: str = ""  # a spare's complete text, to show in place of the surviving children
    was: tuple[Position, ...] = ()  # the positions that a style replaces
    former: str = ""  # the fingerprints of values that this one has replaced
    steps: Tallies | None = None  # each device's latest additions to a counter, by their stamps
    key: str = ""  # of a value that came out of a pack, which counts only while no `Removal` lists the key


class _Tagged(msgspec.Struct, frozen=True, array_like=True, forbid_unknown_fields=True, gc=False):
    pass


class Head(_Tagged, frozen=True, tag="p"):
    """What never changes in a pack. Only its maker writes this row, so a pack that was deleted stays deleted."""

    parent: str
    name: str
    stamp: str
    position: Annotated[Position, msgspec.Meta(max_length=_PACK_POSITION_MAX)]  # a member's is this and its index
    ids: str  # separated by spaces; empty if the members have none


class Body(_Tagged, frozen=True, tag="m"):
    parent: str
    name: str
    stamp: str
    sources: list[str]  # empty for a member that has left


class Removal(_Tagged, frozen=True, tag="k"):
    """Several devices may unpack one value, so removing one's own copy of its row is not enough."""

    keys: str  # separated by spaces


class Tombstones(_Tagged, frozen=True, tag="g"):
    container: str  # its parent and id
    stamp: str
    digests: str  # separated by spaces


AnyRow = Row | Head | Body | Removal | Tombstones


STEP = re.compile(r"([\w-]*)([{\[|~:])/", re.ASCII)
COUNTER = re.compile(r"\+[0-9]{1,15}")
_IDS = re.compile(r"[\w -]*", re.ASCII)
_ADDRESS = re.compile(rf"(?:{STEP.pattern}){{0,{DEPTH_MAX}}} [\w-]* {STAMP_PATTERN}", re.ASCII)
_decode = msgspec.json.Decoder(Row).decode
_decode_tagged = msgspec.json.Decoder(Head | Body | Removal | Tombstones).decode
_encode = msgspec.json.Encoder().encode


def read_row(line: str) -> AnyRow | None:
    try:
        row = _decode(line)
    except msgspec.DecodeError:
        return _read_tagged(line)
    return row if _ADDRESS.fullmatch(f"{row.parent} {row.id} {row.stamp}") else None


def _read_tagged(line: str) -> AnyRow | None:
    try:
        row: AnyRow = _decode_tagged(line)
    except msgspec.DecodeError:
        return None
    if isinstance(row, Head | Body) and not (row.parent and _ADDRESS.fullmatch(f"{row.parent} {row.name} {row.stamp}")):
        return None
    return None if isinstance(row, Head) and not _IDS.fullmatch(row.ids) else row


def write_row(row: AnyRow) -> str:
    return _encode(row).decode()


def path_below(parent: str, slot_id: str, form: Form) -> str:
    return f"{parent}{slot_id}{form}/"
