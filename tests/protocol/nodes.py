"""Nodes with a real store in memory, and links between them that a test steps by hand."""

import sqlite3
from contextlib import contextmanager
from hashlib import sha256
from random import Random
from unittest.mock import patch

from cryptography.hazmat.primitives.asymmetric.x25519 import X25519PrivateKey

from soulchain.base.world import World
from soulchain.sync.store.database import Database
from soulchain.sync.store.records import RecordStore
from soulchain_protocol.bodies import Attachment, Body, seal_part, seal_record
from soulchain_protocol.channel import Channel
from soulchain_protocol.keys import Signer, SoulKeys
from soulchain_protocol.messages import Hello, parse_message
from soulchain_protocol.packing import pack
from soulchain_protocol.records import Envelope, part_hash
from soulchain_protocol.session import Host, Session
from soulchain_protocol.token import Token

KEYS = SoulKeys(Token(bytes(range(17))))
OTHER_KEYS = SoulKeys(Token(bytes(17)))
STEPS_MAX = 100_000


def hashes(numbers):
    return [sha256(number.to_bytes(8)).digest() for number in numbers]


def flips(data):
    """Each copy of `data` with one byte changed."""
    return [data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :] for at in range(len(data))]


@contextmanager
def ephemeral_key(private_key):
    """Have the Noise library draw this key."""
    with patch.object(X25519PrivateKey, "generate", lambda: X25519PrivateKey.from_private_bytes(private_key)):
        yield


class Node:
    def __init__(self, name, keys=KEYS, *, is_keeper=False):
        self.keys = keys
        self.entropy = Random(name).randbytes
        self.device = Signer(self.entropy(32))
        self.certificate = keys.certify(self.device.public_key)
        self.writer = self.entropy(8)
        self.database = Database(sqlite3.connect(":memory:"), name)
        self.database.create()
        self.store = RecordStore(self.database, World())
        identity = () if is_keeper else (self.device, self.certificate)
        self.host = Host(keys.access, self.store, self.entropy(16), *identity)
        self.sessions = []
        self.received = []
        self._counters = {}

    @property
    def ids(self):
        return set(self.store.ids.snapshot().ids(""))

    def make(self, path="note.md", *, size=40, parts=(), covers=None):
        """A sound record that is not stored. A session never opens one, so its update is only filling."""
        if covers:
            position = self.entropy(8), 1
        else:
            self._counters[path] = self._counters.get(path, 0) + 1
            position = self.writer, self._counters[path]
        envelope = Envelope(self.keys.tag(path), self.device.public_key, *position, tuple(parts), covers or {})
        attachments = (Attachment(bytes(32), len(parts)),) if parts else ()
        body = Body(path, 1, update=bytes(size), attachments=attachments)
        return seal_record(envelope, body, self.keys, self.device, self.entropy)

    def write(self, path="note.md", *, part_sizes=(), **options):
        parts = [seal_part(bytes(size), self.keys, self.entropy) for size in part_sizes]
        for sealed in parts:
            self.store.add_part(part_hash(sealed), sealed)
        record = self.make(path, parts=[part_hash(sealed) for sealed in parts], **options)
        self.store.add([record], [self.certificate])
        for session in self.sessions:
            session.push([record.id])
        return record

    def write_many(self, count, prefix="note", **options):
        return [self.write(f"{prefix}-{n}.md", **options) for n in range(count)]

    def open_session(self, *, is_initiator):
        self.sessions.append(Session(self.host, is_initiator=is_initiator, now_s=0, clock_ms=1_700_000_000_000))
        return self.sessions[-1]

    def receive(self, session, data, now_s=0):
        stored = session.receive(data, now_s)
        self.received += stored
        for other in self.sessions:
            if other is not session:
                other.offer([record.id for record in stored])


class Link:
    """Like a socket, it takes more from a session only when what it took before has arrived."""

    def __init__(self, initiator, responder):
        self.nodes = initiator, responder
        self.sessions = initiator.open_session(is_initiator=True), responder.open_session(is_initiator=False)
        self.sent_bytes = [0, 0]
        self.now_s = 0
        self._in_flight = [b"", b""]

    def carry(self, side, bytes_max=None):
        """Deliver some of what one side says. Returns whether there was anything."""
        data = self._in_flight[side] or self.sessions[side].drain()
        piece = data[:bytes_max]
        self._in_flight[side] = data[len(piece) :]
        self.sent_bytes[side] += len(piece)
        if piece:
            self.nodes[1 - side].receive(self.sessions[1 - side], piece, self.now_s)
        return bool(piece)

    def step(self, bytes_max=None):
        return self.carry(0, bytes_max) | self.carry(1, bytes_max)

    def run_until(self, is_reached, bytes_max=None):
        while not is_reached():
            assert self.step(bytes_max), "the link fell silent first"

    def cut(self):
        for node, session in zip(self.nodes, self.sessions, strict=True):
            session.close()
            node.sessions.remove(session)

    @property
    def is_synced(self):
        return all(session.is_synced for session in self.sessions)


def settle(*links, bytes_max=None):
    for _ in range(STEPS_MAX):
        if not sum(link.step(bytes_max) for link in links):
            assert all(link.is_synced for link in links)
            return links[0]
    raise AssertionError("the links never fall silent")


class Puppet:
    """A peer that holds the access secret, and says to a node whatever the test likes."""

    def __init__(self, node, *, says_hello=True):
        self.session = node.open_session(is_initiator=False)
        self.channel = Channel(node.keys.access.handshake_key, is_initiator=True)
        self.session.receive(self.channel.drain(), 0)
        (self.heard_hello,) = self.listen()
        if says_hello:
            self.say(Hello(bytes(16), 0, b"", b""))

    def say(self, *messages):
        for message in messages:
            self.channel.send(message if isinstance(message, bytes) else pack(message))
        return self.session.receive(self.channel.drain(), 0)

    def listen(self):
        return [parse_message(data) for data in self.channel.receive(self.session.drain())]
