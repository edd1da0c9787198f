"""Honest nodes end up with the same live records, and say that they are synced only when they are."""

from random import Random

import pytest

from soulchain_protocol.bodies import PART_CONTENT_BYTES
from soulchain_protocol.errors import PeerError, StrangerError
from soulchain_protocol.inbox import WAITING_BYTES_MAX, WAITING_RECORDS_MAX
from soulchain_protocol.messages import IDS_MAX
from soulchain_protocol.outbox import WINDOW_BYTES
from soulchain_protocol.session import DRAIN_BYTES, Peer
from tests.properties import share_of
from tests.protocol.nodes import OTHER_KEYS, Link, Node, settle


@pytest.fixture
def laptop():
    return Node("laptop")


@pytest.fixture
def phone():
    return Node("phone")


def has_whole(node, record):
    return record.id in node.ids and all(node.store.part(part) for part in record.envelope.parts)


@pytest.mark.parametrize("bytes_max", [None, 1])
def test_each_side_gets_what_the_other_wrote_while_apart(laptop, phone, bytes_max):
    from_laptop, from_phone = laptop.write_many(40), [phone.write(part_sizes=[100, 200])]
    link = settle(Link(laptop, phone), bytes_max=bytes_max)
    assert (laptop.received, set(laptop.ids)) == (from_phone, phone.ids)
    assert all(has_whole(node, record) for node in link.nodes for record in from_laptop + from_phone)
    assert link.sessions[0].peer == Peer(phone.host.run, phone.device.public_key, 1_700_000_000_000, format=2)


def test_a_live_edit_arrives_in_one_flight(laptop, phone):
    link = settle(Link(laptop, phone))
    record = laptop.write()
    assert link.sessions[0].peer_lacks == 1
    link.carry(0)
    assert phone.received == [record] and not link.sessions[0].is_synced
    link.carry(1)
    assert link.sessions[0].is_synced


def test_records_are_passed_on_along_a_line(laptop, phone):
    server = Node("server")
    links = Link(laptop, server), Link(server, phone)
    settle(*links)
    record = laptop.write(part_sizes=[100_000])
    settle(*links)
    assert has_whole(phone, record) and phone.store.certificate(laptop.device.public_key) == laptop.certificate


def test_a_record_is_not_sent_to_a_peer_that_had_it_directly(laptop, phone):
    server = Node("server")
    links = Link(laptop, phone), Link(laptop, server), Link(server, phone)
    settle(*links)
    laptop.write(size=30_000)
    settle(*links)
    assert laptop.ids == phone.ids == server.ids
    assert sum(links[2].sent_bytes) < 2000


def test_a_keeper_carries_records_between_devices_that_never_meet(laptop, phone):
    keeper = Node("keeper", is_keeper=True)
    record = laptop.write(part_sizes=[100])
    link = settle(Link(laptop, keeper))
    assert link.sessions[0].peer.device_key is None
    link.cut()
    settle(Link(keeper, phone))
    assert has_whole(phone, record)


def cut_within_a_part(sender, receiver):
    link = Link(sender, receiver)
    link.run_until(lambda: link.sent_bytes[0] > 700_000, bytes_max=10_000)
    link.cut()
    assert not receiver.ids


def test_a_part_resumes_where_its_connection_broke(laptop, phone):
    record = laptop.write(part_sizes=[PART_CONTENT_BYTES])
    cut_within_a_part(laptop, phone)
    assert settle(Link(laptop, phone)).sent_bytes[0] < 450_000
    assert has_whole(phone, record)


def test_a_peer_is_not_blamed_for_the_beginning_that_another_sent(laptop, phone):
    record = laptop.write(part_sizes=[100_000])
    phone.host.unfinished[record.envelope.parts[0]] = b"not how it begins"
    settle(Link(laptop, phone))
    assert has_whole(phone, record)


def test_sync_finishes_over_connections_that_each_carry_100_kb(laptop, phone):
    laptop.write_many(200, size=1000)
    laptop.write(part_sizes=[PART_CONTENT_BYTES, 100_000])
    for _ in range(25):
        link = Link(laptop, phone)
        while sum(link.sent_bytes) < 100_000 and link.step(5000):
            pass
        link.cut()
    assert laptop.ids == phone.ids


def test_a_checkpoint_replaces_what_it_covers_on_both_sides(laptop, phone):
    for _ in range(3):
        laptop.write()
    settle(Link(laptop, phone)).cut()
    checkpoint, concurrent = laptop.write(covers={laptop.writer: 3}), phone.write()
    settle(Link(laptop, phone))
    assert laptop.ids == phone.ids == {checkpoint.id, concurrent.id}
    assert laptop.received == [concurrent]


def test_a_checkpoint_covers_nothing_until_its_parts_are_here(laptop, phone):
    record = laptop.write()
    link = settle(Link(laptop, phone))
    checkpoint = laptop.write(covers={laptop.writer: 1}, part_sizes=[500_000])
    link.step()
    link.step()
    assert phone.ids == {record.id}
    settle(link)
    assert phone.ids == {checkpoint.id}


def test_a_record_that_is_covered_while_its_parts_travel_is_given_up(laptop, phone):
    link = settle(Link(laptop, phone))
    laptop.write(part_sizes=[300_000] * 6)
    link.step()
    link.step()
    checkpoint = laptop.write(covers={laptop.writer: 1})
    laptop.store.mark("changed", checkpoint.envelope.tag, is_set=False)
    laptop.store.sweep(keep=())
    settle(link)
    assert phone.received == [checkpoint]


def test_of_two_records_at_one_position_both_sides_keep_the_lower_id(laptop, phone):
    phone.writer = laptop.writer
    rivals = laptop.write(), phone.write()
    settle(Link(laptop, phone))
    assert laptop.ids == phone.ids == {min(record.id for record in rivals)}


def test_another_souls_token_gets_no_data(laptop):
    laptop.write()
    link = Link(Node("stranger", OTHER_KEYS), laptop)
    with pytest.raises(StrangerError):
        link.carry(0)
    assert link.sessions[1].drain() == b""


def test_dialling_a_stranger_tells_it_only_the_greeting(laptop):
    laptop.write()
    link = Link(laptop, Node("stranger", OTHER_KEYS))
    with pytest.raises(StrangerError):
        link.carry(0)
    laptop.write()
    assert link.sent_bytes[0] == 50 and link.sessions[0].drain() == b""


def test_a_node_that_dials_itself_notices(laptop):
    with pytest.raises(PeerError, match="this very node"):
        settle(Link(laptop, laptop))


def test_a_peer_has_ten_seconds_to_prove_itself_however_it_trickles(laptop, phone):
    link = Link(laptop, phone)
    link.now_s = 9
    link.carry(0, bytes_max=1)
    link.sessions[1].tick(9.9)
    with pytest.raises(PeerError, match="prove itself"):
        link.sessions[1].tick(10)


def test_pings_keep_an_idle_link_open(laptop, phone):
    link = settle(Link(laptop, phone))
    before = sum(link.sent_bytes)
    for link.now_s in range(600):
        for session in link.sessions:
            session.tick(link.now_s)
        settle(link)
    assert 0 < sum(link.sent_bytes) - before < 600 * 15


@pytest.mark.parametrize("woken_s", [10, 8 * 3600], ids=["awake", "after sleep"])
def test_a_silent_peer_has_fifteen_seconds_to_answer_a_ping(laptop, phone, woken_s):
    session = settle(Link(laptop, phone)).sessions[0]
    session.tick(woken_s)
    assert session.drain() and session.next_tick_s == woken_s + 15
    session.tick(woken_s + 14.9)
    with pytest.raises(PeerError, match="silent"):
        session.tick(woken_s + 15)


def test_a_link_so_slow_that_pings_are_late_stays_open(laptop, phone):
    record = laptop.write(part_sizes=[300_000])
    link = Link(laptop, phone)
    while link.step(bytes_max=2000):
        link.now_s += 1
        for session in link.sessions:
            session.tick(link.now_s)
    assert has_whole(phone, record)


@pytest.mark.parametrize("seed", range(share_of(12)))
def test_synced_is_never_claimed_too_early(laptop, phone, seed):
    chance = Random(seed)
    for node in (laptop, phone):
        node.write_many(chance.choice([0, 1, 80]))
        node.write_many(chance.choice([0, 2]), "photo", part_sizes=[3000, 10])
    at_first, link = laptop.ids | phone.ids, Link(laptop, phone)
    for step in range(1500):
        if step < 300 and chance.random() < 0.02:
            chance.choice(link.nodes).write(part_sizes=chance.choice([[], [500]]))
        link.carry(chance.randrange(2), chance.choice([1, 30, 5000]))
        for session, ours, theirs in zip(link.sessions, link.nodes, reversed(link.nodes), strict=True):
            assert not session.is_synced or at_first <= ours.ids <= theirs.ids
    assert link.is_synced


@pytest.mark.parametrize(
    ("count", "bulk"), [(400, {"size": 10_000}), (1, {"part_sizes": [1_000_000] * 4})], ids=["records", "parts"]
)
def test_a_fresh_record_overtakes_a_bulk_transfer(laptop, phone, count, bulk):
    laptop.write_many(count, **bulk)
    link = Link(laptop, phone)
    link.run_until(lambda: link.sent_bytes[0] > WINDOW_BYTES, bytes_max=10_000)
    before, fresh = link.sent_bytes[0], laptop.write("fresh.md")
    link.run_until(lambda: fresh.id in phone.store.ids, bytes_max=10_000)
    assert link.sent_bytes[0] - before < 3 * DRAIN_BYTES
    assert not link.sessions[0].is_synced


@pytest.mark.parametrize(
    ("count", "each"),
    [
        (IDS_MAX + 1, {"size": 0}),
        (3, {"size": 1_048_000}),
        (WAITING_RECORDS_MAX + 100, {"size": 0, "part_sizes": [1]}),
        (WAITING_BYTES_MAX // 1_000_000 + 4, {"size": 1_000_000, "part_sizes": [1] * 40}),
    ],
    ids=["many records", "the largest records", "many that wait", "large ones that wait"],
)
@pytest.mark.slow
def test_an_honest_peer_trips_no_limit(laptop, phone, count, each):
    server = Node("server")
    onward = settle(Link(phone, server))
    laptop.write_many(count, **each)
    settle(Link(laptop, phone))
    settle(onward)
    assert len(server.ids) == count
