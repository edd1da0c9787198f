"""The channel delivers exactly the messages that were sent, however the stream is cut, or it raises."""

import pytest

from soulchain_protocol.channel import FRAME_BYTES_MAX, MESSAGE_BYTES_MAX, Channel
from soulchain_protocol.errors import PeerError, StrangerError
from tests.protocol.nodes import flips

KEY = bytes(range(32))
MESSAGES = [b"a", b"tea" * 20_000, b"rain"]


def open_pair():
    initiator, responder = Channel(KEY, is_initiator=True), Channel(KEY, is_initiator=False)
    responder.receive(initiator.drain())
    initiator.receive(responder.drain())
    return initiator, responder


def stream_of(sender, messages):
    for message in messages:
        sender.send(message)
    return sender.drain()


def feed(receiver, data, size):
    return [message for at in range(0, len(data), size) for message in receiver.receive(data[at : at + size])]


@pytest.mark.parametrize("size", [1, 7, FRAME_BYTES_MAX, 1 << 20])
def test_handshake_and_messages_arrive_in_pieces_of_any_size(size):
    initiator, responder = Channel(KEY, is_initiator=True), Channel(KEY, is_initiator=False)
    assert feed(responder, initiator.drain(), size) == []
    assert feed(initiator, stream_of(responder, MESSAGES), size) == MESSAGES
    assert feed(responder, stream_of(initiator, MESSAGES), size) == MESSAGES
    assert initiator.handshake_hash == responder.handshake_hash


@pytest.mark.parametrize(("end", "count"), [(1, 0), (FRAME_BYTES_MAX + 1, 0), (FRAME_BYTES_MAX + 2, 1), (-1, 1)])
def test_a_truncated_stream_gives_only_whole_messages(end, count):
    sender, receiver = open_pair()
    assert receiver.receive(stream_of(sender, MESSAGES)[:end]) == MESSAGES[:count]


def test_the_largest_message_arrives_and_one_byte_more_is_refused_at_the_first_frame():
    sender, receiver = open_pair()
    assert receiver.receive(stream_of(sender, [bytes(MESSAGE_BYTES_MAX)])) == [bytes(MESSAGE_BYTES_MAX)]
    with pytest.raises(PeerError, match="a message of 2097153 bytes"):
        receiver.receive(stream_of(sender, [bytes(MESSAGE_BYTES_MAX + 1)])[: 2 + FRAME_BYTES_MAX])


@pytest.mark.parametrize("length", [0, FRAME_BYTES_MAX + 1])
def test_a_frame_out_of_range_is_refused_by_its_length(length):
    with pytest.raises(PeerError, match=f"a frame of {length} bytes"):
        open_pair()[1].receive(length.to_bytes(2))


@pytest.mark.parametrize("at", range(2, 25))
def test_an_altered_frame_is_refused(at):
    sender, receiver = open_pair()
    with pytest.raises(PeerError, match="altered"):
        receiver.receive(flips(stream_of(sender, [b"tea"]))[at])


def test_a_frame_that_is_repeated_or_out_of_turn_or_reflected_is_refused():
    sender, receiver = open_pair()
    first, second = stream_of(sender, [b"1"]), stream_of(sender, [b"2"])
    with pytest.raises(PeerError):
        receiver.receive(first + first)
    with pytest.raises(PeerError):
        sender.receive(second)
    sender, receiver = open_pair()
    stream_of(sender, [b"lost"])
    with pytest.raises(PeerError):
        receiver.receive(stream_of(sender, [b"2"]))


def test_a_stranger_hears_nothing():
    greetings = [Channel(bytes(32), is_initiator=True).drain(), *flips(Channel(KEY, is_initiator=True).drain())[2:]]
    for greeting in greetings + [size.to_bytes(2) + bytes(size) for size in range(1, 49)]:
        responder = Channel(KEY, is_initiator=False)
        with pytest.raises(StrangerError):
            responder.receive(greeting)
        assert responder.drain() == b"" and not responder.is_open


def test_a_false_answer_to_our_greeting_is_a_strangers():
    for size in range(1, 49):
        with pytest.raises(StrangerError):
            Channel(KEY, is_initiator=True).receive(size.to_bytes(2) + bytes(size))


def test_a_recorded_connection_cannot_be_played_again():
    initiator, responder = Channel(KEY, is_initiator=True), Channel(KEY, is_initiator=False)
    responder.receive(greeting := initiator.drain())
    initiator.receive(responder.drain())
    with pytest.raises(PeerError):
        Channel(KEY, is_initiator=False).receive(greeting + stream_of(initiator, [b"tea"]))
