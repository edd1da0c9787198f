"""Reads a file of IPFS block by block, and believes no block that does not hash to its address.

A bundle's own checks are not enough here. They would pass an older bundle, or one with records left out.
"""

import re
from base64 import b32decode, b32encode
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from hashlib import sha256
from typing import Any, NamedTuple, Self

from base58 import b58decode
from google.protobuf.empty_pb2 import Empty
from google.protobuf.message import DecodeError
from google.protobuf.unknown_fields import UnknownFieldSet

from soulchain.base.errors import UserError

DEPTH_MAX = 8
BLOCKS_FREE, BYTES_PER_FURTHER_BLOCK = 1024, 16 << 10

_RAW, _DAG_PB, _SHA256 = b"\x01\x55", b"\x01\x70", b"\x12\x20"  # as a CID of version 1 spells them
_IN_TEXT = re.compile(r"(?:.*/ipfs/|\w+://)?(Qm[1-9A-HJ-NP-Za-km-z]{44}|[bB][A-Za-z2-7]{58})(?:[/?.].*)?")
_NODE_DATA, _NODE_LINKS, _LINK_CID = 1, 2, 1  # the field numbers of dag-pb
_FILE_TYPE, _FILE_DATA, _FILE_SIZE = 1, 2, 3  # and of UnixFS
_TYPES_OF_A_FILE = ([0], [2])


class BlockError(Exception):
    """Completes the sentence "What is at this address ..."."""


@dataclass(frozen=True)
class Cid:
    """A content address by SHA-256."""

    codec: bytes
    digest: bytes

    @classmethod
    def parse(cls, text: str) -> Self:
        """Also as it is copied from paper, or within a link."""
        if found := _IN_TEXT.fullmatch("".join(text[:2000].removeprefix("\ufeff").split())):
            name = found[1]
            if cid := cls.decode(b58decode(name) if name[0] == "Q" else b32decode(name[1:].upper() + "======")):
                return cid
        # What was given is not shown, since it may be the words.
        raise UserError('That is no address. Give the one that "soulchain archive" showed: 59 letters, from "baf" on.')

    @classmethod
    def decode(cls, data: bytes) -> Self | None:
        codec, kind, digest = data[:-34] or _DAG_PB, data[-34:-32], data[-32:]
        return cls(codec, digest) if codec in (_RAW, _DAG_PB) and kind == _SHA256 else None

    def __str__(self) -> str:
        return "b" + b32encode(self.codec + _SHA256 + self.digest).decode().rstrip("=").lower()


GetBlock = Callable[[Cid], bytes]


class _Block(NamedTuple):
    data: bytes
    children: list[Cid]
    size: int


class IpfsFile:
    def __init__(self, cid: Cid, get_block: GetBlock) -> None:
        self._get_block = get_block
        self._root = self._load(cid)
        self.size = self._root.size
        """It gives exactly this many bytes, or fails."""

    def __iter__(self) -> Iterator[bytes]:
        size = 0
        for count, data in enumerate(self._walk(self._root, depth=1)):
            if (size := size + len(data)) > self.size:
                raise BlockError("is longer than it says")
            if count > BLOCKS_FREE + size // BYTES_PER_FURTHER_BLOCK:
                raise BlockError("is split into too many blocks")
            yield data
        if size < self.size:
            raise BlockError("is shorter than it says")

    def _walk(self, block: _Block, depth: int) -> Iterator[bytes]:
        if depth > DEPTH_MAX:
            raise BlockError("is nested too deeply")
        yield block.data
        for child in block.children:
            yield from self._walk(self._load(child), depth + 1)

    def _load(self, cid: Cid) -> _Block:
        if sha256(block := self._get_block(cid)).digest() != cid.digest:
            raise BlockError("came back altered")
        if cid.codec == _RAW:
            return _Block(block, [], len(block))
        try:
            node = _fields(block)
            file = _fields(b"".join(node[_NODE_DATA]))
            links = [Cid.decode(b"".join(_fields(link)[_LINK_CID])) for link in node[_NODE_LINKS]]
            if file[_FILE_TYPE] in _TYPES_OF_A_FILE and all(links):
                return _Block(b"".join(file[_FILE_DATA]), list(filter(None, links)), sum(file[_FILE_SIZE]))
        except (DecodeError, TypeError):  # the second for a field of another type
            pass
        raise BlockError("is not a single file")


def _fields(message: bytes) -> defaultdict[int, list[Any]]:
    fields = defaultdict(list)
    for field in UnknownFieldSet(Empty.FromString(message)):  # type: ignore[attr-defined]  # a sequence
        fields[field.field_number].append(field.data)
    return fields
