"""Real nodes on loopback, with discovery off. Most tests stand for one way in which plain libp2p would fail."""

import random
import socket
import struct
import subprocess
import sys
from contextlib import asynccontextmanager, suppress

import pytest
import trio
import trio.testing
from libp2p.stream_muxer.yamux import yamux
from libp2p.utils import encode_delim, encode_uvarint

from soulchain.base.errors import UserError
from soulchain.net import network
from soulchain.net.address import Address
from soulchain.net.handshake_limiter import STRANGERS_MAX
from soulchain.net.link import LinkClosedError
from soulchain.net.report import NetworkReport, PeerReport
from soulchain.net.settings import NetworkSettings
from soulchain.net.wire import STRANGER_BYTES_MAX, Wire
from soulchain.net.yamux import RECEIVE_BYTES_MAX, WINDOW_BYTES
from tests.net.loopback import Node, linked

pytestmark = pytest.mark.timeout(60)

MULTISTREAM = encode_delim(b"/multistream/1.0.0")


@asynccontextmanager
async def cable(node):
    """A TCP relay to this node. Yields its multiaddr, and a function that makes it a black hole."""
    copying = []

    async def copy(source, sink):
        with trio.CancelScope() as scope, suppress(trio.BrokenResourceError):
            copying.append(scope)
            async for data in source:
                await sink.send_all(data)
        await trio.sleep_forever()

    async def relay(near):
        async with await trio.open_tcp_stream("127.0.0.1", node.network.port) as far, trio.open_nursery() as both:
            both.start_soon(copy, near, far)
            both.start_soon(copy, far, near)

    async with trio.open_nursery() as nursery:
        (listener,) = await trio.open_tcp_listeners(0, host="127.0.0.1")
        nursery.start_soon(trio.serve_listeners, relay, [listener])
        yield address_of(listener.socket, node), lambda: [scope.cancel() for scope in copying]
        nursery.cancel_scope.cancel()


def address_of(sock, node):
    return f"/ip4/127.0.0.1/tcp/{sock.getsockname()[1]}/p2p/{node.id}"


async def receive(link, count):
    data = bytearray()
    while len(data) < count:
        batch = await link.receive()
        assert 0 < len(batch) <= RECEIVE_BYTES_MAX
        data += batch
    return data


async def read_to_end(stream):
    data = b""
    with suppress(trio.BrokenResourceError):
        async for more in stream:
            data += more
    return data


async def assert_carries(one, other):
    for sender, receiver in ((one, other), (other, one)):
        await sender.send(b"hello")
        assert await receive(receiver, 5) == b"hello"


async def assert_admits_a_member(node):
    async with Node().running(node.address) as member:
        await assert_carries(await node.next_link(), await member.next_link())


async def test_a_link_names_its_peer_and_carries_bytes():
    a, b = Node(), Node()
    async with linked(a, b) as (inbound, outbound):
        assert (inbound.peer_id, inbound.is_initiator) == (b.id, False)
        assert (outbound.peer_id, outbound.is_initiator) == (a.id, True)
        assert outbound.remote_address == f"/ip4/127.0.0.1/tcp/{a.network.port}"
        await assert_carries(inbound, outbound)


@pytest.mark.parametrize("host", ["dns/localhost", "dns4/localhost"])
async def test_a_peer_is_reached_by_name(host):
    async with Node().running() as a, Node().running(f"/{host}/tcp/{a.network.port}/p2p/{a.id}") as b:
        await assert_carries(await a.next_link(), await b.next_link())


async def test_a_peer_is_reached_over_ipv6():
    listen = "/ip6/::1/tcp/0"
    try:
        NetworkSettings(listen=(listen,)).check()
    except UserError:
        pytest.skip("this machine has no IPv6 loopback")
    async with Node().running(listen=listen) as a:
        await assert_admits_a_member(a)


async def test_bulk_data_crosses_both_ways_at_once():
    data = random.Random(1).randbytes(3 * WINDOW_BYTES)

    async def expect(link):
        assert await receive(link, len(data)) == data

    async with linked() as links, trio.open_nursery() as nursery:
        for link in links:
            nursery.start_soon(link.send, data)
            nursery.start_soon(expect, link)


async def test_a_sender_waits_for_a_reader_that_pauses_for_minutes(mock_clock):
    mock_clock.rate = 1
    data = bytes(2 * WINDOW_BYTES)
    async with linked() as (a, b), trio.open_nursery() as nursery:
        nursery.start_soon(a.send, data)
        await trio.testing.wait_all_tasks_blocked(0.1)
        mock_clock.jump(600)
        await trio.testing.wait_all_tasks_blocked(0.1)
        assert nursery.child_tasks, "the sender was not held back"
        assert await receive(b, len(data)) == data


async def test_a_cancelled_receive_loses_nothing():
    data, received = random.Random(2).randbytes(2_000_000), b""
    async with linked() as (a, b), trio.open_nursery() as nursery:
        nursery.start_soon(a.send, data)
        for timeout_s in random.Random(3).choices([0, 1e-5, 1e-4, 1e-3], k=100):
            with trio.move_on_after(timeout_s):
                received += await b.receive()
        assert received + await receive(b, len(data) - len(received)) == data


async def test_the_last_words_before_a_hang_up_are_read_late_and_whole():
    node, data = Node(), random.Random(4).randbytes(200_000)
    async with linked(node) as (a, b):
        await b.send(b"never read")
        await a.send(data)
        node.hang_up(a)
        with pytest.raises(LinkClosedError):
            while True:
                await b.send(b"still there?")
        assert await receive(b, len(data)) == data
        with pytest.raises(LinkClosedError):
            await b.receive()


async def test_the_last_words_before_a_shutdown_arrive():
    async with Node().running() as a:
        async with Node().running(a.address) as b:
            link = await a.next_link()
            await (await b.next_link()).send(b"goodbye")
        assert await link.receive() == b"goodbye"


async def test_a_black_hole_holds_up_neither_a_cancel_nor_a_redial_nor_the_shutdown():
    async with Node().running() as a, cable(a) as (address, cut), Node().running(address) as b:
        link = await b.next_link()
        cut()
        with trio.move_on_after(0.2) as sending:
            await link.send(bytes(4 * WINDOW_BYTES))
        assert sending.cancelled_caught
        with pytest.raises(LinkClosedError):
            await link.send(b"after half a message")
        b.hang_up(link)
        assert (await b.next_link()).peer_id == a.id
        cut()


async def test_a_message_may_arrive_in_hundreds_of_pieces():
    near, far = trio.testing.memory_stream_pair()

    async def trickle():
        for _ in range(500):
            await far.send_all(b"x")
            await trio.testing.wait_all_tasks_blocked()

    async with trio.open_nursery() as nursery:
        nursery.start_soon(trickle)
        assert await Wire(near, Address.of_ip("127.0.0.1", 1), is_initiator=False).read(500) == b"x" * 500


async def test_closing_one_of_two_links_to_a_peer_leaves_the_other():
    a, b = Node(), Node()
    async with a.running(), b.running():
        a.network.learn(b.id, b.network.addresses())
        b.network.learn(a.id, a.network.addresses())
        at_a, at_b = [
            sorted([await node.next_link(), await node.next_link()], key=lambda link: link.is_initiator)
            for node in (a, b)
        ]
        a.hang_up(at_a[0])
        with pytest.raises(LinkClosedError):
            await at_b[1].receive()
        await assert_carries(at_a[1], at_b[0])


async def test_clones_are_served_side_by_side():
    async with Node().running() as hub, Node().running(hub.address) as original:
        first = await hub.next_link(), await original.next_link()
        async with Node(original.seed).running(hub.address) as clone:
            await assert_carries(await hub.next_link(), await clone.next_link())
            await assert_carries(*first)


async def test_a_node_links_to_its_clone_but_never_to_itself():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        node = Node()
        own = address_of(probe, node)
    async with Node(node.seed).running() as clone, node.running(own, clone.address, listen=own):
        await assert_carries(await node.next_link(), await clone.next_link())
        assert len(node.served) == 1


async def test_the_right_address_wins_over_silent_and_mistaken_ones(monkeypatch):
    monkeypatch.setattr(network, "TRUST_TIMEOUT_S", 3600)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        async with Node().running() as a, Node().running() as other:
            mistaken = f"{other.network.addresses()[0]}/p2p/{a.id}"
            async with Node().running(address_of(silent, a), mistaken, a.address) as b:
                assert (await b.next_link()).peer_id == a.id
                assert not other.served


async def test_a_restarted_peer_is_dialled_again():
    a = Node()
    async with Node().running() as b:
        async with a.running():
            b.network.learn(a.id, a.network.addresses())
            await a.next_link()
            link = await b.next_link()
        b.hang_up(link)
        async with a.running(listen=a.address):
            await assert_carries(await a.next_link(), await b.next_link())
    assert b.notices == []


async def test_malformed_addresses_from_the_soul_are_ignored():
    async with Node().running() as a, Node().running() as b:
        b.network.learn("not an id", a.network.addresses())
        b.network.learn(a.id, ["", "/ip4/\0/tcp/1", "/ip6/x/tcp/9", "/dns/" + "a" * 9999, *a.network.addresses()])
        await assert_carries(await a.next_link(), await b.next_link())


async def test_a_second_node_cannot_share_the_port():
    async with Node().running() as a:
        with pytest.raises(UserError, match="already in use"):
            async with Node().running(listen=a.address):
                pass


async def test_the_callers_exception_leaves_the_block_unwrapped():
    with pytest.raises(KeyError):
        async with Node().running():
            raise KeyError


async def test_a_fault_in_serve_closes_its_link_and_is_reported_once():
    class Faulty(Node):
        async def serve(self, link):
            raise RuntimeError("a bug")

    async with Faulty().running() as a, Node().running(a.address) as b:
        for _ in range(2):
            link = await b.next_link()
            with pytest.raises(LinkClosedError):
                await link.receive()
            b.hang_up(link)
    assert ["a bug" in notice for notice in a.notices] == [True]


async def test_a_plaintext_client_is_refused():
    async with Node().running() as node, await trio.open_tcp_stream("127.0.0.1", node.network.port) as stream:
        await stream.send_all(MULTISTREAM + encode_delim(b"/plaintext/2.0.0"))
        await stream.send_eof()
        assert await read_to_end(stream) == MULTISTREAM + encode_delim(b"na")


@pytest.mark.parametrize(
    "garbage",
    [
        b"GET / HTTP/1.1\r\n" * 10,
        encode_uvarint(1 << 60),
        MULTISTREAM + encode_delim(b"\xff\xfe"),
        MULTISTREAM + encode_delim(b"/noise") + b"\x00\x03abc",
        MULTISTREAM + encode_delim(b"/noise") + (b"\x00\x20" + b"k" * 32) * 2,
    ],
    ids=["http", "huge length", "not utf-8", "short key", "bad seal"],
)
async def test_garbage_ends_only_its_own_connection(garbage, monkeypatch):
    monkeypatch.setattr(network, "TRUST_TIMEOUT_S", 3600)
    async with Node().running() as node:
        async with await trio.open_tcp_stream("127.0.0.1", node.network.port) as stream:
            await stream.send_all(garbage)
            await read_to_end(stream)
        await assert_admits_a_member(node)
    assert node.notices == []


@pytest.mark.slow
def test_library_logs_are_dropped():
    # In a process of its own, because pytest's log handlers would swallow the noise anyway.
    script = """
import logging, trio
from soulchain.net.network import NetworkSettings, open_network

async def main():
    async with open_network(NetworkSettings(listen=("/ip4/127.0.0.1/tcp/0",)), bytes(32), b"", None, print):
        for name in ("libp2p.stream_muxer", "zeroconf", "multiaddr"):
            logging.getLogger(name).error("noise")

trio.run(main)
"""
    assert subprocess.check_output([sys.executable, "-c", script], stderr=subprocess.STDOUT) == b""


async def test_idle_strangers_are_capped_and_keep_no_member_out(monkeypatch):
    monkeypatch.setattr(network, "TRUST_TIMEOUT_S", 3600)
    node = Node()
    async with linked(node) as earlier:
        strangers = []
        for _ in range(STRANGERS_MAX + 5):
            strangers.append(await trio.open_tcp_stream("127.0.0.1", node.network.port))
            await strangers[-1].receive_some()
        for displaced in strangers[:5]:
            assert await read_to_end(displaced) == b""
        await assert_admits_a_member(node)
        await assert_carries(*earlier)
        for stranger in strangers:
            await stranger.aclose()


async def test_a_link_that_earns_no_trust_is_closed_in_time(mock_clock):
    mock_clock.rate = 1
    async with linked(Node(trusts=False)) as (_, link):
        mock_clock.jump(network.TRUST_TIMEOUT_S + 1)
        with pytest.raises(LinkClosedError):
            await link.receive()


async def test_a_strangers_bytes_wait_until_it_is_trusted():
    data = random.Random(5).randbytes(1_000_000)
    async with linked(Node(trusts=False)) as (a, b), trio.open_nursery() as nursery:
        nursery.start_soon(b.send, data)
        early = b""
        with trio.move_on_after(0.3):
            while True:
                early += await a.receive()
        assert len(early) <= STRANGER_BYTES_MAX
        a.trust()
        assert early + await receive(a, len(data) - len(early)) == data


async def test_a_peer_that_ignores_the_window_is_cut_off():
    async with linked() as (a, b):
        b._send_window = 1 << 40
        with trio.move_on_after(0.5):
            await b.send(bytes(4 * WINDOW_BYTES))
        count = 0
        with pytest.raises(LinkClosedError):
            while True:
                count += len(await a.receive())
        assert count <= WINDOW_BYTES


async def test_a_peer_that_opens_a_second_stream_is_cut_off():
    async with linked() as (a, b):
        await b._write(struct.pack(yamux.YAMUX_HEADER_FORMAT, 0, yamux.TYPE_WINDOW_UPDATE, yamux.FLAG_SYN, 3, 0))
        with pytest.raises(LinkClosedError):
            await a.receive()


async def test_a_fault_at_the_moment_of_a_cancel_stays_inside_the_connection():
    wire = Wire(trio.testing.memory_stream_pair()[0], Address.of_ip("127.0.0.1", 1), is_initiator=False)
    probation = trio.CancelScope()
    async with network._closing(wire, probation), trio.open_nursery() as nursery:
        nursery.start_soon(trio.sleep_forever)
        probation.cancel()
        raise ValueError("bad bytes")
    assert probation.cancelled_caught


async def last_error(node):
    while not (error := node.network.report().peers[0].last_error):  # noqa: ASYNC110
        await trio.sleep(0.01)
    return error


async def test_the_report_says_why_a_dial_failed():
    class Foreign(Node):
        async def serve(self, link):
            pass

    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        async with Node().running(address_of(closed, Node())) as node:
            assert (await last_error(node)).endswith(f"/tcp/{closed.getsockname()[1]}: connection refused")
    async with Node().running() as other:
        async with Node().running(f"{other.network.addresses()[0]}/p2p/{Node().id}") as node:
            assert "did not prove this peer id" in await last_error(node)
        async with Foreign().running(other.address) as node:
            assert "token" in await last_error(node)


async def test_the_report_shows_a_linked_peer_and_that_discovery_is_off():
    async with Node().running() as a, Node().running(a.address) as b:
        await b.next_link()
        listed = PeerReport(a.id, {"settings": tuple(a.network.addresses())}, "direct", "")
        assert b.network.report() == NetworkReport(
            listening=tuple(b.network.addresses()), peers=(listed,), direct_links=(a.id,)
        )
