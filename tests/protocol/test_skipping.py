"""Outlines name files and stand in for records, so they pass only between devices, and only to one that skips."""

import pytest

from soulchain.testing import Simulation
from soulchain_protocol.channel import Channel
from soulchain_protocol.errors import PeerError
from soulchain_protocol.messages import (
    Facts,
    Hello,
    Listing,
    Outline,
    Outlines,
    Reconcile,
    Records,
    Stub,
    parse_message,
)
from soulchain_protocol.packing import pack
from soulchain_protocol.skipping import ANYTHING
from tests.protocol.nodes import Node, Puppet

OUTLINES = Outlines([Outline(Facts("videos/film.mp4", 1, 1, 1), [Stub(bytes(32), (bytes(8), 1), ())])])


def as_a_keeper(device, *messages):
    """What the device answers to one that says these."""
    core = device.process.core
    connection = core.peers.connect(lambda: None, is_initiator=False)
    channel = Channel(core.access.handshake_key, is_initiator=True)
    core.peers.receive(connection, channel.drain())
    channel.receive(connection.session.drain())
    for message in (Hello(bytes(16), 0, b"", b"", 2, ANYTHING), *messages):
        channel.send(pack(message))
    core.peers.receive(connection, channel.drain())
    return [parse_message(data) for data in channel.receive(connection.session.drain())]


def test_a_keeper_that_claims_to_skip_gets_sealed_records_and_no_path():
    simulation = Simulation()
    laptop = simulation.add("laptop", {"diary.md": "- tea\n"})
    simulation.settle()
    heard = as_a_keeper(laptop, Reconcile([Listing("", [])]))
    assert any(isinstance(message, Records) for message in heard)
    assert b"diary" not in b"".join(map(pack, heard))


def test_a_keeper_cannot_make_a_device_believe_that_it_has_skipped_a_record():
    laptop = Simulation().add("laptop")
    laptop.soul.skip("videos/")
    with pytest.raises(PeerError, match="is a keeper"):
        as_a_keeper(laptop, OUTLINES)
    assert laptop.soul.skipped().files == []


def test_a_node_that_skips_nothing_takes_no_outlines():
    with pytest.raises(PeerError, match="outlines"):
        Puppet(Node("laptop")).say(OUTLINES)
