"""A few kilobytes from a member never become hundreds of megabytes, while an honest file may be very regular."""

import os
import tracemalloc
from hashlib import sha256

import pytest
import zstandard

from soulchain_crdt import Blob, Document, File, Stamp
from soulchain_protocol.bodies import Attachment, Body, seal_record
from soulchain_protocol.records import Envelope
from tests.features.rotation.rig import rotate
from tests.formats.sample import SHOWN

PATH = "rule.txt"
REGULAR = b"-" * (8 << 20)


def publish(device, content, parts=(), format=2, **fields):
    """With no padding, as the first release did."""
    replica = device.core.replica
    update = zstandard.compress(Document(PATH, 1).save(File(content), Stamp(1, "0" * 16)))
    envelope = Envelope(replica.keys.tag(PATH), replica.device.public_key, os.urandom(8), 1, parts, format=format)
    body = Body(PATH, 1, update=update, **fields)
    replica.store.add([seal_record(envelope, body, replica.keys, replica.device, os.urandom)], [replica.certificate])
    device.stop()
    device.start()


@pytest.mark.parametrize(("token", "its_format"), [(None, 2), (None, 1), (SHOWN["token"], 2)])
def test_an_update_that_expands_too_far_is_left_out_and_reported(house, token, its_format):
    house.token = token or house.token
    laptop, rogue = house.add("laptop"), house.add("rogue")
    publish(rogue, REGULAR, format=its_format)
    tracemalloc.start()
    try:
        assert PATH not in house.meet(laptop, rogue)
        assert tracemalloc.get_traced_memory()[1] < len(REGULAR) / 2
    finally:
        tracemalloc.stop()
    assert "does not state a size within" in laptop.problems()[PATH]


def test_what_the_first_release_compressed_reaches_a_new_device_and_outlives_a_rotation(house):
    house.token = SHOWN["token"]
    publish(laptop := house.add("laptop"), REGULAR, format=1)
    assert house.meet(laptop, house.add("server"))[PATH] == REGULAR
    house.token = rotate(laptop)
    assert house.meet(laptop, house.add("desktop"))[PATH] == REGULAR


def test_a_very_regular_file_syncs_and_so_does_a_snapshot_of_it(house):
    laptop, server = house.pair({PATH: REGULAR})
    laptop.soul.snapshot("ruled")
    assert house.meet(laptop, server)[PATH] == REGULAR
    assert server.soul.read_at(PATH, snapshot="ruled") == REGULAR
    assert server.soul.verify().faults == []


def test_a_new_soul_keeps_its_bound_through_a_rotation(house):
    laptop, _ = house.pair({"note.md": "- tea\n"})
    rotate(laptop)
    publish(laptop, REGULAR, format=1)
    house.settle()
    assert "does not state a size within" in laptop.problems()[PATH]


def test_a_part_counts_once(house):
    laptop, rogue = house.pair({})
    piece, times = os.urandom(4096), 1000
    blob = Blob(sha256(piece * times).digest(), len(piece) * times)
    publish(rogue, blob, rogue.core.replica.parts.put(piece) * times, attachments=(Attachment(blob.digest, times),))
    assert PATH not in house.meet(laptop, rogue)
    assert any("cannot be read" in problem for problem in laptop.problems().values())
