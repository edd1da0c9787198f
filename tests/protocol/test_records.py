"""A record is accepted only as its author signed it, and opens only as it was sealed."""

import pytest
import zstandard
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import replace

from soulchain_protocol import bodies
from soulchain_protocol.bodies import Body, open_body, seal_record
from soulchain_protocol.errors import NewerFormatError, RecordError
from soulchain_protocol.packing import pack
from soulchain_protocol.records import FORMAT, PART_BYTES_MAX, Envelope, Record
from tests.properties import examples
from tests.protocol.nodes import KEYS, OTHER_KEYS, Node, flips, hashes

AUTHOR = Node("author")
ENVELOPE = Envelope(KEYS.tag("note.md"), AUTHOR.device.public_key, b"writer 1", 1)
writers, counters = st.binary(min_size=8, max_size=8), st.integers(1, 2**32 - 1)


def sealed(body, envelope=ENVELOPE):
    return seal_record(envelope, body, KEYS, AUTHOR.device, AUTHOR.entropy)


@examples()
@given(st.text(), st.integers(0, bodies.TIME_MS_MAX), st.dictionaries(writers, counters), st.binary())
def test_a_record_reads_back(path, time_ms, vector, update):
    envelope = replace(ENVELOPE, tag=KEYS.tag(path), covers=vector)
    body = Body(path, time_ms, tuple(vector.items()), bodies.compress(update))
    record = Record.parse(sealed(body, envelope).data)
    record.verify(KEYS.access.soul_key)
    assert (record.envelope, open_body(record, KEYS)) == (envelope, body)
    assert bodies.decompress(body.update) == update


def test_a_change_to_any_byte_or_to_the_length_is_refused():
    data = AUTHOR.make(parts=hashes(range(2)), covers={b"writer 1": 3}).data
    for damaged in [*flips(data), *(data[:size] for size in range(len(data))), data + b"\0"]:
        with pytest.raises(RecordError):
            Record.parse(damaged).verify(KEYS.access.soul_key)


def test_a_record_does_not_verify_in_another_soul():
    with pytest.raises(RecordError, match="signature"):
        AUTHOR.make().verify(OTHER_KEYS.access.soul_key)


def test_a_body_cannot_be_claimed_by_another_author():
    thief = Node("thief").device
    stolen = replace(ENVELOPE, author=thief.public_key).encode() + sealed(Body("note.md", 1)).sealed_body
    with pytest.raises(RecordError, match="does not open"):
        open_body(Record.sign(stolen, thief, KEYS.access.soul_key), KEYS)


def test_a_checkpoint_may_not_name_a_writer_twice():
    data = AUTHOR.make(covers={b"writer 1": 1, b"writer 2": 2}).data
    with pytest.raises(RecordError, match="twice"):
        Record.parse(data.replace(b"writer 2", b"writer 1"))


def test_neither_path_nor_content_shows():
    data = sealed(Body("note.md", 1, update=b"green tea")).data
    assert b"note.md" not in data and b"green tea" not in data


def test_a_later_format_verifies_and_asks_for_an_upgrade():
    record = sealed(Body("note.md", 1), replace(ENVELOPE, format=FORMAT + 1))
    record.verify(KEYS.access.soul_key)
    with pytest.raises(NewerFormatError):
        open_body(record, KEYS)


def test_unknown_keys_of_a_body_are_ignored():
    assert open_body(sealed({"path": "note.md", "time": 1, "later": [{"a": 1}]}), KEYS) == Body("note.md", 1)


@pytest.mark.parametrize(
    "fields",
    [{"path": b"note.md"}, {"time": -1}, {"time": 2**47 + 1}, {"time": 1.0}, {"follows": [[1]]}, {"update": "dGVh"}],
    ids=str,
)
def test_a_body_of_the_wrong_shape_is_unreadable(fields):
    with pytest.raises(RecordError, match="malformed"):
        open_body(sealed({"path": "note.md", "time": 1} | fields), KEYS)


def test_an_update_must_be_a_whole_frame_that_states_its_size():
    unsized = zstandard.ZstdCompressor(write_content_size=False).compress(b"tea")
    for packed in (unsized, b"", pack("tea"), bodies.compress(b"tea")[:-1]):
        with pytest.raises(RecordError):
            bodies.decompress(packed)


@pytest.mark.parametrize("size", [0, 1, 1000, 1 << 20, (2 << 20) + 1, 20 << 20])
def test_content_is_padded_only_as_far_as_its_bound_needs(size):
    packed = bodies.compress(bytes(size))
    assert bodies.decompress(packed) == bytes(size)
    assert len(packed) <= size // bodies.EXPANSION_MAX + 16


def test_a_frame_cannot_ask_for_a_large_window_or_bring_another():
    wide = bytes.fromhex("28b52ffd808803000000190000746561")
    with pytest.raises(RecordError, match="window"):
        bodies.decompress(wide)
    assert bodies.decompress(bodies.compress(b"tea") + wide) == b"tea"


def test_a_full_piece_makes_a_part_of_the_greatest_size():
    assert len(bodies.seal_part(bytes(bodies.PART_CONTENT_BYTES), KEYS, AUTHOR.entropy)) == PART_BYTES_MAX
