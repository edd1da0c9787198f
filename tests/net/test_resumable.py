"""A stream over circuits that are cut, in memory and on a virtual clock."""

import random
import struct
from contextlib import asynccontextmanager, suppress

import pytest
import trio
import trio.testing
from hypothesis import given
from hypothesis import strategies as st

from soulchain.net.wan.resumable import FRUITLESS_PAUSE_S, RESUME_TIMEOUT_S, WINDOW_BYTES, StreamResumer
from tests.properties import examples

GREETING_BYTES = 32


class Relay:
    """Like a real one, it passes so many bytes each way, then tells only the receiver and drops the rest."""

    def __init__(self, nursery, limits):
        self.nursery, self.limits = nursery, iter(limits)
        self.listener = StreamResumer(nursery)
        self.answered, self.circuits = [], []
        self.is_up = True

    async def open_circuit(self):
        if not self.is_up:
            raise ConnectionError("no reservation")
        (near, left), (right, far) = trio.testing.memory_stream_pair(), trio.testing.memory_stream_pair()
        self.circuits.append((left, right))
        limit = next(self.limits, 1 << 40)
        self.nursery.start_soon(self.copy, left, right, limit)
        self.nursery.start_soon(self.copy, right, left, limit)
        self.nursery.start_soon(self.listener.answer, far, self.answered.append)
        return near

    async def copy(self, source, sink, limit):
        with suppress(trio.BrokenResourceError, trio.ClosedResourceError):
            while limit and (data := await source.receive_some(limit)):
                await sink.send_all(data)
                limit -= len(data)
            await sink.send_eof()

    async def cut(self):
        for end in self.circuits[-1]:
            await end.aclose()


@asynccontextmanager
async def relayed_streams(limits=()):
    async with trio.open_nursery() as nursery:
        relay = Relay(nursery, limits)
        dialled = await StreamResumer(nursery).dial(relay.open_circuit)
        yield dialled, relay.answered[0], relay
        nursery.cancel_scope.cancel()


async def read_to_end(stream):
    return b"".join([data async for data in stream])


@examples(40)
@given(st.lists(st.integers(GREETING_BYTES, 40_000), max_size=30), st.integers(0, 300_000), st.integers(0, 300_000))
def test_every_byte_arrives_once_wherever_the_cuts_fall(limits, size_there, size_back):
    there, back = random.Random(1).randbytes(size_there), random.Random(2).randbytes(size_back)

    async def send(stream, data):
        await stream.send_all(data)
        await stream.send_eof()

    async def expect(stream, data):
        assert await read_to_end(stream) == data

    async def main():
        with trio.fail_after(3600):
            async with relayed_streams(limits) as (dialled, answered, relay), trio.open_nursery() as nursery:
                for sender, receiver, data in ((dialled, answered, there), (answered, dialled, back)):
                    nursery.start_soon(send, sender, data)
                    nursery.start_soon(expect, receiver, data)
        assert len(relay.answered) == 1

    trio.run(main, clock=trio.testing.MockClock(autojump_threshold=0))


async def test_an_idle_stream_outlives_many_cuts(autojump_clock):
    async with relayed_streams() as (dialled, answered, relay):
        for _ in range(5):
            await trio.sleep(120)
            await relay.cut()
        await answered.send_all(b"hello")
        assert await dialled.receive_some() == b"hello"
        assert len(relay.circuits) == 6


async def test_both_ends_give_up_when_no_circuit_follows(autojump_clock):
    async with relayed_streams() as (dialled, answered, relay):
        relay.is_up = False
        await relay.cut()
        with trio.fail_after(RESUME_TIMEOUT_S + 1):
            assert (await dialled.receive_some(), await answered.receive_some()) == (b"", b"")
        with pytest.raises(trio.BrokenResourceError):
            await dialled.send_all(b"late")


async def test_a_stream_that_one_end_has_dropped_is_not_resumed(autojump_clock):
    async with relayed_streams() as (dialled, answered, relay):
        await answered.send_all(b"hello")
        await trio.testing.wait_all_tasks_blocked()
        await answered.aclose()
        assert await read_to_end(dialled) == b"hello"
        assert relay.answered == [answered]


async def test_a_relay_that_carries_nothing_is_not_hammered(autojump_clock):
    async with relayed_streams([GREETING_BYTES] * 1000) as (_, _, relay):
        await trio.sleep(10)
        assert len(relay.circuits) <= 10 / FRUITLESS_PAUSE_S + 1


async def test_a_sender_waits_for_the_reader(autojump_clock):
    async with relayed_streams() as (dialled, _, _):
        with pytest.raises(trio.TooSlowError), trio.fail_after(600):
            await dialled.send_all(bytes(WINDOW_BYTES + 1))


@pytest.mark.parametrize(
    "frames",
    [struct.pack(">QH", 1, 0), (struct.pack(">QH", 0, 40_000) + bytes(40_000)) * 2],
    ids=["reads what was not sent", "ignores the window"],
)
async def test_a_faulty_peer_ends_the_stream(frames, autojump_clock):
    async with relayed_streams() as (_, answered, relay):
        await trio.testing.wait_all_tasks_blocked()
        await relay.circuits[0][1].send_all(frames)
        await trio.testing.wait_all_tasks_blocked()
        assert answered.is_closed
