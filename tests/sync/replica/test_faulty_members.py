"""Signed records that make no sense cost at most their own document, and never an honest edit."""

import os

import pytest
from msgspec.structs import replace

from soulchain_protocol.bodies import COUNTER_MAX, Body, compress, seal_record
from soulchain_protocol.records import FORMAT, Envelope

NOTE = "note.md"


def publish(device, update, follows=(), **envelope):
    replica = device.core.replica
    plain = Envelope(replica.keys.tag(NOTE), replica.device.public_key, os.urandom(8), 1)
    body = Body(NOTE, replica.world.clock_ms(), follows, compress(update))
    record = seal_record(replace(plain, **envelope), body, replica.keys, replica.device, os.urandom)
    replica.store.add([record], [replica.certificate])
    device.stop()
    device.start()


@pytest.mark.parametrize("fault", ["false heads", "last counter", "bad update"])
def test_edits_after_a_faulty_record_reach_a_new_device(house, fault):
    laptop, rogue = house.pair({NOTE: "- one\n"})
    laptop.append(NOTE, "- two\n")
    house.meet(laptop, rogue)
    handle = rogue.core.replica.open(NOTE)
    state, covers = handle.content.state(), dict(handle.version)
    if fault == "false heads":
        publish(rogue, state, (*handle.heads, (b"nowhere!", 5)), covers=covers)
    elif fault == "last counter":
        publish(rogue, state, handle.heads, covers=dict.fromkeys(covers, COUNTER_MAX))
    else:
        publish(rogue, b"\xff" * 100, handle.heads)
    house.meet(laptop, rogue)
    laptop.append(NOTE, "- three\n")
    assert house.meet(house.add("phone"), laptop) == {NOTE: b"- one\n- two\n- three\n"}


def test_a_record_of_a_later_format_is_kept_passed_on_and_reported(house):
    laptop, newer = house.pair({NOTE: "- one\n"})
    publish(newer, b"", format=FORMAT + 1)
    house.meet(laptop, newer)
    house.meet(phone := house.add("phone"), laptop)
    tag = laptop.core.replica.keys.tag(NOTE)
    assert set(phone.core.store.arrivals(tag)) == set(newer.core.store.arrivals(tag))
    assert "upgrade soulchain" in phone.problems()[NOTE]


def test_a_damaged_certificate_is_issued_again(house):
    laptop, server = house.pair({NOTE: "- one\n"})
    laptop.core.database.run("UPDATE certificates SET data = zeroblob(96)")
    laptop.append(NOTE, "- two\n")
    assert house.meet(server, laptop) == {NOTE: b"- one\n- two\n"}
