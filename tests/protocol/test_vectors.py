"""The protocol, as protocol/vectors fixes it. A failure here means that other devices would not understand us."""

import json
from hashlib import sha256
from pathlib import Path

import pytest
from cryptography.hazmat.primitives.ciphers.aead import AESGCM

from soulchain_crdt import Blob, Document, Table
from soulchain_protocol.bodies import decompress, open_body, open_part, seal_part, seal_record
from soulchain_protocol.channel import Channel
from soulchain_protocol.errors import PeerError, RecordError, TokenError
from soulchain_protocol.keys import Signer, SoulKeys, derive
from soulchain_protocol.messages import Message, parse_message
from soulchain_protocol.packing import pack, unpack_plain
from soulchain_protocol.reconcile import IdSet, Reconciler
from soulchain_protocol.records import Envelope, Record, part_hash
from soulchain_protocol.session import Host, Session
from soulchain_protocol.token import Token
from tests.protocol.nodes import Node, ephemeral_key, hashes

unhex = bytes.fromhex


def vectors(name):
    return json.loads((Path(__file__).parents[2] / "protocol" / "vectors" / f"{name}.json").read_text("utf-8"))


def as_json(value):
    return json.loads(json.dumps(value, default=bytes.hex))


def cases(name, key):
    return pytest.mark.parametrize("case", vectors(name)[key], ids=lambda case: case["why"])


SOUL = vectors("keys")
KEYS = SoulKeys(Token(unhex(SOUL["secret"])))
DEVICES = [Signer(unhex(device["seed"])) for device in SOUL["devices"]]
CERTIFICATES = [unhex(device["certificate"]) for device in SOUL["devices"]]
ROLES = ("initiator", "responder")


def opened(case):
    """Check a record's vector in both directions, and return the record and its body."""
    record, fields = Record.parse(unhex(case["record"])), case["envelope"]
    record.verify(KEYS.access.soul_key)
    assert record.id.hex() == case["id"]
    assert record.envelope == Envelope(
        *(unhex(fields[name]) for name in ("tag", "author", "writer")),
        fields["counter"],
        tuple(map(unhex, fields["parts"])),
        {unhex(writer): counter for writer, counter in fields["covers"]},
        fields["format"],
    )
    body = open_body(record, KEYS)
    assert pack(body).hex() == case["packed_body"]
    assert as_json(unpack_plain(pack(body))) == case["body"]
    (author,) = (device for device in DEVICES if device.public_key == record.envelope.author)
    assert seal_record(record.envelope, body, KEYS, author, lambda size: unhex(case["nonce"])) == record
    return record, body


def test_tokens():
    found = vectors("token")
    for case in found["tokens"]:
        assert Token(unhex(case["secret"]), case["version"]).words == case["words"]
        assert Token.parse(case["words"]) == Token(unhex(case["secret"]), case["version"])
    for spelling in found["spellings_of_the_first"]:
        assert Token.parse(spelling).secret.hex() == found["tokens"][0]["secret"]


@cases("token", "refused")
def test_refused_token(case):
    with pytest.raises(TokenError):
        Token.parse(case["words"])


def test_keys():
    for name, label in {"content": "content", "parts": "parts", "naming": "naming", "soul_seed": "soul"}.items():
        assert derive(unhex(SOUL["secret"]), label).hex() == SOUL[name]
    access = KEYS.access
    held = [KEYS.local_secret, access.soul_key, access.secret, access.handshake_key, access.discovery_secret]
    assert as_json(held) == [SOUL[name] for name in ("local", "soul_key", "access_secret", "handshake", "discovery")]
    for document in SOUL["documents"]:
        assert KEYS.tag(document["path"]).hex() == document["tag"]
        sealed = KEYS.document(unhex(document["tag"])).close(b"plain", b"associated", bytes)
        assert AESGCM(unhex(document["key"])).decrypt(sealed[:12], sealed[12:], b"associated") == b"plain"
    for device, case in zip(DEVICES, SOUL["devices"], strict=True):
        assert KEYS.certify(device.public_key).hex() == case["certificate"]
        assert access.certified_device(unhex(case["certificate"])).hex() == case["key"]


@pytest.mark.parametrize("chosen", [slice(0, 3), slice(3, 4)], ids=["one by one", "from the checkpoint"])
def test_records_give_the_file(chosen):
    document = Document("memory/2026-03-02.md", client_id=99)
    for case in vectors("records")["history"][chosen]:
        _, body = opened(case)
        assert decompress(body.update).hex() == case["update"]
        document.apply(decompress(body.update))
        assert document.render().content.decode() == case["file"]


def test_a_record_of_format_2_builds_on_those_of_format_1():
    cases, document = vectors("records"), Document("memory/2026-03-02.md", client_id=99)
    for case in [*cases["history"][:2], cases["format_2"]]:
        record, body = opened(case)
        document.apply(decompress(body.update))
    assert (record.envelope.format, document.render().content.decode()) == (2, case["file"])


def test_device_table():
    case, table = vectors("records")["devices"], Table(client_id=99)
    table.apply(decompress(opened(case)[1].update))
    assert table.items() == case["table"]


@cases("records", "refused")
def test_refused_record(case):
    with pytest.raises(RecordError):
        Record.parse(unhex(case["record"])).verify(KEYS.access.soul_key)


@cases("records", "kept_but_unreadable")
def test_unreadable_record(case):
    record = Record.parse(unhex(case["record"]))
    record.verify(KEYS.access.soul_key)
    with pytest.raises(RecordError):
        open_body(record, KEYS)


def test_parts():
    found, pieces = vectors("parts"), {}
    for case in found["parts"]:
        sealed = unhex(case["part"])
        assert seal_part(unhex(case["piece"]), KEYS, lambda size, sealed=sealed: sealed[:size]) == sealed
        assert part_hash(sealed).hex() == case["hash"]
        pieces[part_hash(sealed)] = open_part(sealed, KEYS)
    record, body = opened(found["record"])
    document, content = Document(body.path, client_id=99), unhex(found["record"]["content"])
    document.apply(decompress(b"".join(map(pieces.get, record.envelope.parts[: body.update_parts]))))
    assert document.render().content == Blob(sha256(content).digest(), len(content))
    assert b"".join(map(pieces.get, body.attached_parts(record.envelope)[sha256(content).digest()])) == content


def test_messages():
    found = vectors("messages")
    assert {case["name"] for case in found["messages"]} == {kind.__name__ for kind in Message.__subclasses__()}
    for case in found["messages"]:
        message = parse_message(unhex(case["packed"]))
        assert (type(message).__name__, pack(message).hex()) == (case["name"], case["packed"])
        assert as_json(unpack_plain(pack(message))) == case["plain"]
    for case in found["extended"]:
        assert pack(parse_message(unhex(case["packed"]))).hex() == case["same_as"]
    for case in found["ignored"]:
        assert parse_message(unhex(case["packed"])) is None


@cases("messages", "refused")
def test_refused_message(case):
    with pytest.raises(PeerError):
        parse_message(unhex(case["packed"]))


def test_reconciliation():
    found = vectors("reconciliation")
    for case in found["fingerprints"]:
        assert IdSet(hashes(range(*case["set"]))).snapshot().fingerprint(case["prefix"]).hex() == case["fingerprint"]
    sides = [Reconciler(IdSet(hashes(range(*found[role])))) for role in ROLES]
    message = sides[0].begin()
    for number, case in enumerate(found["turns"], 1):
        assert pack(message).hex() == case["packed"]
        turn = sides[number % 2].take(message)
        assert as_json([sorted(turn.they_lack), turn.we_lack]) == [case["receiver_sends"], case["receiver_wants"]]
        message = turn.answer
    assert message is None


@pytest.mark.parametrize("role", ROLES)
def test_channel_says_and_reads_the_transcript(role):
    found = vectors("session")
    with ephemeral_key(unhex(found[role]["ephemeral_key"])):
        channel = Channel(KEYS.access.handshake_key, is_initiator=role == "initiator")
        for flight in found["flights"]:
            if flight["from"] == role:
                for message in flight["messages"]:
                    channel.send(unhex(message))
                assert channel.drain().hex() == flight["bytes"]
            else:
                assert as_json(channel.receive(unhex(flight["bytes"]))) == flight["messages"]
    assert channel.handshake_hash.hex() == found["handshake_hash"]


@pytest.mark.parametrize("role", ROLES)
def test_session_plays_its_side_of_the_transcript(role):
    found, node = vectors("session"), Node(role)
    side = found[role]
    for sealed in map(unhex, side["parts"]):
        node.store.add_part(part_hash(sealed), sealed)
    node.store.add([Record.parse(unhex(data)) for data in side["records"]], CERTIFICATES)
    host = Host(KEYS.access, node.store, unhex(side["run"]), DEVICES[side["device"]], CERTIFICATES[side["device"]])
    with ephemeral_key(unhex(side["ephemeral_key"])):
        session = Session(host, is_initiator=role == "initiator", now_s=0, clock_ms=side["clock_ms"])
        for flight in found["flights"]:
            if flight["from"] == role:
                assert session.drain().hex() == flight["bytes"]
            else:
                session.receive(unhex(flight["bytes"]), now_s=0)
    assert session.is_synced
    assert node.ids == {Record.parse(unhex(data)).id for each in ROLES for data in found[each]["records"]}
