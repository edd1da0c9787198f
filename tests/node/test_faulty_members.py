"""Signed records that make no sense cost at most their own document, and never an honest edit."""

import os

import pytest
from msgspec.structs import replace

from soulchain_protocol.bodies import COUNTER_MAX, Body, compress, seal_record
from soulchain_protocol.records import FORMAT, Envelope

NOTE = "note.md"


def publish(device, update, follows=(), **envelope):
    replica = device.engine.replica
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
    replay = rogue.engine.replica.open(NOTE)
    state, covers = replay.content.state(), dict(replay.version)
    if fault == "false heads":
        publish(rogue, state, (*replay.heads, (b"nowhere!", 5)), covers=covers)
    elif fault == "last counter":
        publish(rogue, state, replay.heads, covers=dict.fromkeys(covers, COUNTER_MAX))
    else:
        publish(rogue, b"\xff" * 100, replay.heads)
    house.meet(laptop, rogue)
    laptop.append(NOTE, "- three\n")
    assert house.meet(house.add("phone"), laptop) == {NOTE: b"- one\n- two\n- three\n"}


def test_a_record_of_a_later_format_is_kept_passed_on_and_reported(house):
    laptop, newer = house.pair({NOTE: "- one\n"})
    publish(newer, b"", format=FORMAT + 1)
    house.meet(laptop, newer)
    house.meet(phone := house.add("phone"), laptop)
    tag = laptop.engine.replica.keys.tag(NOTE)
    assert set(phone.engine.store.arrivals(tag)) == set(newer.engine.store.arrivals(tag))
    assert "upgrade soulchain" in phone.problems()[NOTE]


def test_a_damaged_certificate_is_issued_again(house):
    laptop, server = house.pair({NOTE: "- one\n"})
    laptop.engine.database.run("UPDATE certificates SET data = zeroblob(96)")
    laptop.append(NOTE, "- two\n")
    assert house.meet(server, laptop) == {NOTE: b"- one\n- two\n"}
