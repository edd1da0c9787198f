"""Blocks that hash rightly, under an address that somebody made up."""

from hashlib import sha256

import pytest
from varint import encode as varint

from soulchain import Soul, UserError
from soulchain.features.pinning.unixfs import BlockError, Cid, IpfsFile
from soulchain_protocol.token import Token
from tests.features.pinning.rig import Server


class Blocks(dict):
    def put(self, data, codec=b"\x01\x55"):
        self[cid := Cid(codec, sha256(data).digest())] = data
        return cid

    def file(self, size, *children):
        links = (field(2, field(1, each.codec + b"\x12\x20" + each.digest)) for each in children)
        return self.put(b"".join(links) + field(1, b"\x08\x02\x18" + varint(size)), b"\x01\x70")


def field(number, data):
    return varint(number << 3 | 2) + varint(len(data)) + data


def nested(blocks, depth, width):
    cid = blocks.put(b"")
    for _ in range(depth):
        cid = blocks.file(0, *[cid] * width)
    return cid


@pytest.mark.parametrize(
    ("make", "complaint"),
    [
        (lambda blocks: blocks.file(3, blocks.put(b"four")), "longer than it says"),
        (lambda blocks: blocks.file(5, blocks.put(b"four")), "shorter than it says"),
        (lambda blocks: nested(blocks, 9, 1), "too deeply"),
        (lambda blocks: nested(blocks, 7, 100), "too many blocks"),
        (lambda blocks: blocks.put(b"\xff\xff", b"\x01\x70"), "not a single file"),
        (lambda blocks: blocks.put(b"\x08\x01\x10\x01", b"\x01\x70"), "not a single file"),
        (lambda blocks: blocks.file(4, blocks.put(b"four", b"\x01\x71")), "not a single file"),
    ],
)
def test_a_malformed_file_is_refused(make, complaint):
    blocks = Blocks()
    with pytest.raises(BlockError, match=complaint):
        list(IpfsFile(make(blocks), blocks.get))


def test_a_file_too_large_for_the_disk_is_refused_at_its_first_block(tmp_path):
    blocks = Blocks()
    cid = blocks.file(1 << 60, blocks.put(b"x"))
    with Server(lambda *_: (200, blocks[cid])) as gateway, pytest.raises(UserError, match="has free"):
        Soul.recover(Token(bytes(17)).words, str(cid), gateway=gateway.url, home=tmp_path)
    assert len(gateway.received) == 1
