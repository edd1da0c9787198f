"""Each target takes any bytes, and raises only if the parser is at fault."""

import json
import sqlite3
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from soulchain.base.world import World
from soulchain.sync.store.database import Database
from soulchain.sync.store.records import RecordStore
from soulchain_crdt import BadUpdateError, Document, File, Stamp
from soulchain_protocol.bodies import decompress, open_body
from soulchain_protocol.channel import Channel
from soulchain_protocol.errors import PeerError, RecordError, TokenError
from soulchain_protocol.keys import Signer, SoulKeys
from soulchain_protocol.messages import Hello, parse_message
from soulchain_protocol.packing import pack
from soulchain_protocol.records import Envelope, Record
from soulchain_protocol.session import Host, Session
from soulchain_protocol.token import Token

CUT = b"\n%%\n"
"""Divides one input into several messages, or several versions of a file."""
NOTE = "memory/2026-03-02.md"
SEED = (
    b"#SEED v0.1\n#born:2026-01-01 #condensed:2026-03-02T10:00 #sessions:4\n\n"
    b"@KERN{\n  1:be honest|always\n}\n\n@STATE{\n  mood:calm\n}\n\n@MEM{\n  [active|c:0.8]2026-03-02:tea\n}\n"
)
GRAPH = (
    b'{"type":"entity","name":"Ada","entityType":"person","observations":["likes tea","calm"]}\n'
    b'{"type":"relation","from":"Ada","to":"Bo","relationType":"knows"}\n'
)
JSON = b'{\n  "mood": "calm",\n  "log": [{"id": 1, "n": 1.5e3}, {"id": 2, "likes": ["tea", null, "\\u00e9"]}]\n}\n'
TEXT = b"---\nmood: calm\n---\n# Monday\r\n\r\n- tea\n- rain\n"


@dataclass(frozen=True)
class Target:
    run: Callable[[bytes], None]
    examples: list[bytes]


def _vectors(name: str) -> Any:
    return json.loads((Path(__file__).parents[2] / "protocol" / "vectors" / f"{name}.json").read_bytes())


def _field(cases: list[dict[str, str]], name: str) -> list[bytes]:
    return [bytes.fromhex(case[name]) for case in cases]


KEYS = SoulKeys(Token(bytes.fromhex(_vectors("keys")["secret"])))
AUTHOR = Signer(bytes(32))
HISTORY = _vectors("records")["history"]


def token(data: bytes) -> None:
    try:
        parsed = Token.parse(data.decode(errors="surrogateescape"))
    except TokenError as error:
        assert str(error).isprintable()
    else:
        assert Token.parse(parsed.words) == parsed


def frames(data: bytes) -> None:
    """As a stranger's first bytes, and as frames after a handshake."""
    initiator, responder = Channel(bytes(32), is_initiator=True), Channel(bytes(32), is_initiator=False)
    responder.receive(initiator.drain())
    for channel in (Channel(bytes(32), is_initiator=False), initiator, responder):
        with suppress(PeerError):
            assert channel.receive(data) == []


def message(data: bytes) -> None:
    try:
        parsed = parse_message(data)
    except PeerError:
        return
    assert parsed is None or parse_message(pack(parsed)) == parsed


def session(data: bytes) -> None:
    """As the messages of a peer that holds the access secret."""
    database = Database(sqlite3.connect(":memory:"), "fuzz")
    database.create()
    store = RecordStore(database, World())
    store.add([Record.parse(each) for each in _field(HISTORY[1:2], "record")], [])
    node = Session(Host(KEYS.access, store, bytes(16)), is_initiator=False, now_s=0, clock_ms=0)
    peer = Channel(KEYS.access.handshake_key, is_initiator=True)
    node.receive(peer.drain(), 0)
    with suppress(PeerError):
        for packed in [pack(Hello(b"p" * 16, 0, b"", b"")), *data.split(CUT)]:
            peer.receive(node.drain())
            peer.send(packed)
            for stored in node.receive(peer.drain(), 0):
                assert stored.id in _GENUINE
        node.drain()
    node.close()
    database.close()


def record(data: bytes) -> None:
    with suppress(RecordError):
        parsed = Record.parse(data)
        assert len(parsed.envelope.encode()) == parsed.body_offset
        parsed.verify(KEYS.access.soul_key)
        assert parsed.id in _GENUINE


def body(data: bytes) -> None:
    """As what a member has sealed."""
    envelope = Envelope(KEYS.tag(NOTE), AUTHOR.public_key, bytes(8), 1)
    sealed = KEYS.document(envelope.tag).close(data, envelope.encode(), bytes)
    with suppress(RecordError):
        decompress(open_body(Record.parse(envelope.encode() + sealed + bytes(64)), KEYS).update)


def update(data: bytes) -> None:
    """Whatever updates are accepted, the state carries them, and the next save stands."""
    document, copy = Document(NOTE, client_id=2**53 - 1), Document(NOTE, client_id=2**53 - 2)
    for each in data.split(CUT):
        with suppress(BadUpdateError):
            document.apply(each)
    copy.apply(document.state())
    assert (copy.render(), copy.conflicts()) == (document.render(), document.conflicts())
    document.save(File(TEXT, False), Stamp(1, "0" * 16))
    assert document.render() == File(TEXT, False)


def saves(path: str, data: bytes) -> None:
    """A file and two concurrent edits of it: each save reads back, and both devices merge to the same bytes."""
    base, ours, theirs = (File(content, False) for content in [*data.split(CUT), b"", b""][:3])
    first, second = Document(path, client_id=1), Document(path, client_id=2)
    second.apply(first.save(base, Stamp(1, "a" * 16)) or b"")
    assert second.render() == base
    updates = first.save(ours, Stamp(2, "a" * 16)), second.save(theirs, Stamp(3, "b" * 16))
    assert (first.render(), second.render()) == (ours, theirs)
    for document, other in zip((second, first), updates, strict=True):
        if other:
            document.apply(other)
    assert (first.render(), first.conflicts()) == (second.render(), second.conflicts())


def _file_target(path: str, content: bytes) -> Target:
    versions = [content, content.replace(b"tea", b"coffee"), content.replace(b"calm", b"glad")]
    return Target(partial(saves, path), [content, CUT.join(versions)])


def _conversation() -> bytes:
    flights = [flight for flight in _vectors("session")["flights"] if flight["from"] == "initiator"]
    return CUT.join([bytes.fromhex(packed) for flight in flights for packed in flight["messages"]][1:])


_GENUINE = set(_field([*HISTORY, _vectors("parts")["record"]], "id"))
_MESSAGES = _field(_vectors("messages")["messages"], "packed")

TARGETS = {
    "token": Target(token, [text.encode() for text in _vectors("token")["spellings_of_the_first"]]),
    "frames": Target(frames, _field(_vectors("session")["flights"], "bytes")),
    "message": Target(message, _MESSAGES),
    "session": Target(session, [_conversation(), *_MESSAGES]),
    "record": Target(record, _field([*HISTORY, _vectors("parts")["record"]], "record")),
    "body": Target(body, _field(HISTORY, "packed_body")),
    "update": Target(update, [CUT.join(_field(HISTORY[:3], "update")), *_field(HISTORY[3:], "update")]),
    "seed": _file_target("SEED.md", SEED),
    "graph": _file_target("knowledge-graph.jsonl", GRAPH),
    "json": _file_target("state.json", JSON),
    "text": _file_target(NOTE, TEXT),
}
