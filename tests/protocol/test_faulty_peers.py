"""A peer with the access secret can end its own connection, and do no other harm."""

import pytest
from msgspec.structs import replace

from soulchain_protocol.errors import PeerError
from soulchain_protocol.messages import Chunk, Fetch, Gone, Hello, Offer, Ping, Pong, Progress, Reconcile, Records, Want
from soulchain_protocol.packing import pack
from soulchain_protocol.records import Record, part_hash
from tests.protocol.nodes import KEYS, OTHER_KEYS, Node, Puppet

AUTHOR, STRANGER, THIEF = Node("author"), Node("stranger", OTHER_KEYS), Node("thief")
RECORD = AUTHOR.make()
WAITING = AUTHOR.make("photo.png", parts=[part_hash(b"part")])
SIGNED_BYTES = RECORD.envelope_bytes + RECORD.sealed_body


def by_author(*records):
    return Records([AUTHOR.certificate], [record.data for record in records])


FAULTS = {
    "no certificate": [Records([], [RECORD.data])],
    "did not issue": [Records([STRANGER.certificate], [STRANGER.make().data])],
    "signature is wrong": [by_author(Record.sign(SIGNED_BYTES, THIEF.device, KEYS.access.soul_key))],
    "bad record: its signature": [by_author(Record.sign(SIGNED_BYTES, AUTHOR.device, OTHER_KEYS.access.soul_key))],
    "cut short": [by_author(replace(RECORD, data=RECORD.data[:100]))],
    "not asked for": [Chunk(part_hash(b"part"), b"part", is_last=True)],
    "what was not sent": [Progress(1, 0, 0, is_reconciled=True)],
    "hello twice": [Hello(bytes(16), 0, b"", b"")],
    "malformed": [b"\xc1"],
}


@pytest.mark.parametrize("complaint", FAULTS)
def test_a_fault_is_refused_and_nothing_is_kept(complaint):
    node = Node("node")
    with pytest.raises(PeerError, match=complaint):
        Puppet(node).say(*FAULTS[complaint])
    assert not node.ids and not node.store.has_part(part_hash(b"part"))


def test_a_false_part_is_refused_and_not_kept():
    puppet = Puppet(node := Node("node"))
    puppet.say(by_author(WAITING))
    with pytest.raises(PeerError, match="hash"):
        puppet.say(Chunk(part_hash(b"part"), b"fake", is_last=True))
    puppet.session.close()
    assert not node.ids and not node.store.has_part(part_hash(b"part")) and not node.host.unfinished


def test_a_replayed_record_is_stored_once_and_a_covered_one_does_not_return():
    puppet = Puppet(node := Node("node"))
    assert puppet.say(by_author(RECORD, RECORD)) == [RECORD]
    assert puppet.say(by_author(RECORD)) == []
    checkpoint = AUTHOR.make(covers=dict([RECORD.envelope.position]))
    puppet.say(by_author(checkpoint))
    assert puppet.say(by_author(RECORD)) == [] and node.ids == {checkpoint.id}
    assert puppet.listen()[-1].taken == 4


def test_nothing_but_our_hello_is_said_before_theirs():
    node = Node("node")
    record = node.write()
    puppet = Puppet(node, says_hello=False)
    node.write()
    assert puppet.listen() == []
    with pytest.raises(PeerError, match="begin with a hello"):
        puppet.say(Want([record.id]))


def test_a_proof_counts_neither_reflected_nor_from_another_connection():
    node = Node("node")
    overheard = Puppet(THIEF).heard_hello
    for is_reflected in (True, False):
        puppet = Puppet(node, says_hello=False)
        hello = puppet.heard_hello if is_reflected else overheard
        with pytest.raises(PeerError, match="could not prove"):
            puppet.say(Hello(bytes(16), 0, hello.certificate, hello.proof))


def test_what_makes_no_sense_but_does_no_harm_is_passed_over():
    puppet = Puppet(Node("node"))
    puppet.say(
        pack([99, "of a later release"]), Want([bytes(32)]), Gone(bytes(32)), Fetch(bytes(32), 2**53 - 1), Ping()
    )
    assert puppet.listen() == [Pong(), Gone(bytes(32))]


def test_an_offer_of_something_new_ends_being_synced_at_once():
    puppet = Puppet(Node("node"))
    puppet.say(Reconcile([]), Progress(0, 0, 0, is_reconciled=True))
    assert puppet.session.is_synced
    puppet.say(Offer([RECORD.id]))
    assert not puppet.session.is_synced
