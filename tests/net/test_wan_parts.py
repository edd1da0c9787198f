"""The parts of the wide area one at a time, in memory or on loopback. Nothing here joins a DHT."""

import random
import socket
import struct
from contextlib import asynccontextmanager
from hashlib import sha256

import base58
import dns.asyncresolver
import dns.message
import dns.rrset
import pytest
import trio
import trio.testing
from libp2p.stream_muxer.yamux import yamux
from libp2p.utils import encode_uvarint, read_varint_prefixed_bytes
from multiaddr import Multiaddr

from soulchain.net import roaming, sockets
from soulchain.net.address import Address, parse, peer_id
from soulchain.net.memory import SERVERS_MAX, NetworkMemory, ServerList
from soulchain.net.upgrade import Identity
from soulchain.net.wan import bootstrap, dht, messages, mux, relay
from soulchain.net.wan.aliases import SLOTS, DaySlot, alias_of, slot_for
from soulchain.net.wan.known_servers import KnownServers
from soulchain.net.wan.server import ServerContact, ServerError
from soulchain.net.wire import Wire

SOMEWHERE = Address.of_ip("127.0.0.1", 1)
KEY = DaySlot(20_000, 0).key(b"secret")
RELAY = peer_id(bytes(32))


def contacts(count, seed=0):
    chance = random.Random(seed)
    return [ServerContact(peer_id(chance.randbytes(32)), (SOMEWHERE,)) for _ in range(count)]


def position(contact):
    return int.from_bytes(sha256(base58.b58decode(contact.peer_id)).digest())


def test_no_two_souls_days_or_networks_share_a_key_or_an_alias():
    cases = [(secret, DaySlot(day, number)) for secret in (b"a", b"b") for day in (1, 11) for number in (1, 11)]
    assert len({slot.key(secret) for secret, slot in cases}) == 8
    assert len({alias_of(secret, peer, slot) for secret, slot in cases for peer in ("one", "other")}) == 16


def test_each_network_of_a_day_has_its_own_slot_however_many_there_are():
    memory, places = NetworkMemory(), [f"place {number}" for number in range(3 * SLOTS)]
    slots = [slot_for(place, 1, memory) for place in places]
    assert len(set(slots)) == len(places) and len(memory.kept.places) == SLOTS
    assert [slot_for(place, 1, NetworkMemory(memory.kept)) for place in reversed(places)] == slots[::-1]
    assert slot_for(places[5], 2, memory) == DaySlot(2, 0)


def public_servers(count):
    return [ServerContact(each.peer_id, (Address.of_ip("11.0.0.1", 1),)) for each in contacts(count)]


def test_the_list_of_servers_is_bounded_and_changes_only_when_one_fails():
    saved, servers = [], public_servers(100)
    known = KnownServers((), memory := NetworkMemory(save=saved.append))
    for first in range(0, 100, 20):
        known.note(dht.Walk(servers[first : first + 20]))
    assert (len(saved), len(memory.kept.servers.servers)) == (1, SERVERS_MAX)
    known.note(dht.Walk(servers[50:], failed={servers[0].peer_id}))
    kept = [text.rpartition("/")[2] for text in memory.kept.servers.servers]
    assert kept == [each.peer_id for each in (*servers[1:SERVERS_MAX], servers[50])]


async def test_a_node_with_bootstrap_peers_of_its_own_takes_no_server_of_another_dht():
    own, ours, public = public_servers(3)
    entry_points = (f"{own.addresses[0]}/p2p/{own.peer_id}",)
    KnownServers((), memory := NetworkMemory()).note(dht.Walk([public]))
    KnownServers(entry_points, sibling := NetworkMemory()).note(dht.Walk([ours]))
    known = KnownServers(entry_points, memory)
    junk = ServerList(sibling.kept.servers.dht, ("", "/ip4/11.0.0.1/tcp/1", f"/ip4/127.0.0.1/tcp/1/p2p/{RELAY}"))
    known.heard = [memory.kept.servers, junk, sibling.kept.servers]
    assert await known.seeds() == [own, ours]


async def test_a_walk_finds_the_closest_of_thousands_though_a_third_are_dead(autojump_clock):
    servers, target = contacts(2000), int.from_bytes(sha256(KEY).digest())
    positions = {server: position(server) for server in servers}
    dead, asked = set(servers[1::3]), []

    def closest(candidates):
        return sorted(candidates, key=lambda server: positions[server] ^ target)[: dht.REPLICAS]

    async def ask(server):
        asked.append(server)
        await trio.sleep(3 if server in dead else 0.1)
        if server in dead:
            raise ServerError("no answer in time")
        buckets = {}
        for other in servers:
            buckets.setdefault((positions[other] ^ positions[server]).bit_length(), []).append(other)
        return closest(other for bucket in buckets.values() for other in bucket[: dht.REPLICAS])

    walk = await dht.walk(KEY, servers[:2], ask)
    alive = [server for server in closest(servers) if server not in dead]
    assert walk.answered[: len(alive)] == alive
    assert len(asked) == len(set(asked)) < dht.QUERIES_MAX / 2


async def test_a_walk_ends_though_there_is_always_a_closer_server():
    target = int.from_bytes(sha256(KEY).digest())
    ever_closer = iter(sorted(contacts(1000), key=lambda server: position(server) ^ target, reverse=True))

    async def ask(server):
        return [next(ever_closer)]

    assert len((await dht.walk(KEY, [next(ever_closer)], ask)).answered) == dht.QUERIES_MAX


def test_only_public_tcp_addresses_are_taken_from_a_server():
    taken = ["/ip4/11.0.0.1/tcp/1", "/ip6/2a00::1/tcp/1", f"/ip4/11.0.0.1/tcp/1/p2p/{RELAY}/p2p-circuit"]
    hosts = ["ip4/127.0.0.1", "ip4/192.168.0.1", "ip4/169.254.0.1", "ip4/224.0.0.1", "ip6/::1", "dns/localhost"]
    refused = [f"/{host}/tcp/1" for host in [*hosts, "ip6/::ffff:127.0.0.1"]]
    refused += ["/ip4/11.0.0.1/udp/1/quic-v1", "/ip4/11.0.0.1/tcp/1/ws", "/ip4/11.0.0.1/tcp/1/p2p-circuit"]
    packed = [Multiaddr(text).to_bytes() for text in refused + taken]
    damaged = [b"", packed[-1][:6], packed[-1][:20], packed[-3] + b"\xff"]
    assert list(map(str, messages.public_addresses(damaged + packed))) == taken


@pytest.mark.parametrize(("left_s", "delay_s"), [(60, 30), (1, 2), (3600, 600), (90_000, 600), (-80_000, 600)])
def test_a_wrong_clock_neither_floods_a_relay_nor_lets_an_hours_reservation_lapse(left_s, delay_s):
    assert relay.renewal_delay_s(1_000_000 + left_s, 1_000_000) == delay_s


async def test_bootstrap_names_are_followed_through_their_txt_records(nursery):
    ours, other = (contact.peer_id for contact in contacts(2))
    zone = {
        "_dnsaddr.all.test.": [f"/dnsaddr/one.test/p2p/{ours}", f"/ip4/11.0.0.9/tcp/1/p2p/{other}"],
        "_dnsaddr.one.test.": [
            f"/dns/one.test/tcp/4001/p2p/{ours}",
            f"/dns/one.test/udp/4001/quic-v1/p2p/{ours}",
            f"/dnsaddr/all.test/p2p/{ours}",
        ],
    }

    async def serve(sock):
        while True:
            data, sender = await sock.recvfrom(4096)
            reply = dns.message.make_response(dns.message.from_wire(data))
            name = reply.question[0].name
            if texts := [f'"dnsaddr={text}"' for text in zone.get(str(name), [])]:
                reply.answer.append(dns.rrset.from_text_list(name, 60, "IN", "TXT", texts))
            await sock.sendto(reply.to_wire(), sender)

    with trio.socket.socket(type=socket.SOCK_DGRAM) as sock:
        await sock.bind(("127.0.0.1", 0))
        nursery.start_soon(serve, sock)
        resolver = dns.asyncresolver.Resolver(configure=False)
        resolver.nameservers, resolver.port = ["127.0.0.1"], sock.getsockname()[1]
        found = await bootstrap.resolve([f"/dnsaddr/all.test/p2p/{ours}", f"/dnsaddr/no.test/p2p/{other}"], resolver)
        nursery.cancel_scope.cancel()
    assert found == [ServerContact(ours, (parse("/dns/one.test/tcp/4001")[0],))]


@asynccontextmanager
async def muxes():
    """Our end of a connection, the other end, and the streams that arrive there."""
    identities = Identity(), Identity()
    arrived, arrivals = trio.open_memory_channel(1000)
    ends = {}

    async def run(stream, is_initiator, nursery):
        wire = Wire(stream, SOMEWHERE, is_initiator=is_initiator)
        session = await identities[is_initiator].secure(wire, identities[0].peer_id if is_initiator else None)
        wire.trusted.set()
        ends[is_initiator] = mux.Mux(wire, session)
        await nursery.start(ends[is_initiator].run, (lambda stream: None) if is_initiator else arrived.send_nowait)

    async with trio.open_nursery() as nursery:
        async with trio.open_nursery() as handshake:
            for is_initiator, stream in zip((True, False), trio.testing.memory_stream_pair(), strict=True):
                handshake.start_soon(run, stream, is_initiator, nursery)
        yield ends[True], ends[False], arrivals
        nursery.cancel_scope.cancel()


async def test_a_stream_carries_more_than_its_window_and_keeps_what_came_before_a_reset():
    data, received = random.Random(1).randbytes(1_000_000), b""
    async with muxes() as (ours, _, arrivals), trio.open_nursery() as nursery:

        async def send_and_reset():
            async with await arrivals.receive() as stream:
                await stream.send_all(data)

        nursery.start_soon(send_and_reset)
        async for more in await ours.open_stream():
            received += more
            await trio.testing.wait_all_tasks_blocked()
    assert received == data


async def test_streams_cancelled_at_any_step_harm_no_other_and_leave_nothing_behind():
    async with muxes() as (ours, theirs, arrivals):
        for steps in range(2 * mux.STREAMS_MAX):
            async with await ours.open_stream() as stream, await arrivals.receive(), trio.open_nursery() as nursery:
                nursery.start_soon(stream.send_all, bytes(200_000))
                for _ in range(steps):
                    await trio.lowlevel.checkpoint()
                nursery.cancel_scope.cancel()
        await trio.testing.wait_all_tasks_blocked()
        assert ours.is_idle and theirs.is_idle
        await (await ours.open_stream()).send_all(b"hello")
        assert await (await arrivals.receive()).read(5) == b"hello"


async def test_a_server_that_ignores_the_window_is_cut_off():
    async with muxes() as (ours, theirs, _):
        stream = await theirs.open_stream()
        stream._stream.send_window = 1 << 40
        await stream.send_all(bytes(yamux.DEFAULT_WINDOW_SIZE + 1))
        await trio.testing.wait_all_tasks_blocked()
        assert ours.is_ended


async def test_a_server_that_opens_too_many_streams_is_cut_off():
    async with muxes() as (ours, theirs, _):
        for number in range(1, mux.STREAMS_MAX + 2):
            assert not ours.is_ended
            opening = struct.pack(yamux.YAMUX_HEADER_FORMAT, 0, yamux.TYPE_WINDOW_UPDATE, yamux.FLAG_SYN, 2 * number, 0)
            await theirs.frames._write_frame(opening)
            await trio.testing.wait_all_tasks_blocked()
        assert ours.is_ended


async def test_an_oversized_message_is_refused_unread():
    async with muxes() as (ours, _, arrivals):
        stream = await ours.open_stream()
        await (await arrivals.receive()).send_all(encode_uvarint(mux.MESSAGE_BYTES_MAX + 1))
        with pytest.raises(trio.BrokenResourceError, match="oversized"):
            await read_varint_prefixed_bytes(stream)


async def test_an_idle_connection_lasts_and_a_silent_one_ends(autojump_clock):
    async def swallow(data):
        await trio.lowlevel.checkpoint()

    async with muxes() as (ours, theirs, _):
        await trio.sleep(600)
        assert not ours.is_ended
        theirs.frames._write_frame = swallow
        await trio.sleep(2 * (mux.PING_AFTER_S + mux.PONG_TIMEOUT_S))
        assert ours.is_ended


async def test_a_change_of_address_ends_only_the_connections_that_used_it(monkeypatch, autojump_clock, nursery):
    ips, moves = ["10.0.0.1", "10.0.1.1"], []
    monkeypatch.setattr(sockets, "interface_ips", lambda: ips)
    watcher, wifi, cable = roaming.Roaming(), trio.CancelScope(), trio.CancelScope()
    watcher.subscribers.append(lambda: moves.append(list(ips)))
    nursery.start_soon(watcher.watch)
    with watcher.tether(wifi, "10.0.0.1"), watcher.tether(cable, "10.0.1.1"):
        await trio.sleep(60)
        ips[0] = "10.0.2.1"
        await trio.sleep(60)
    assert (wifi.cancel_called, cable.cancel_called, moves) == (True, False, [ips])
