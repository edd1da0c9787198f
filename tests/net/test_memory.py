"""What a node remembers, and what it writes into the soul, stays small and comes to rest."""

import time
from dataclasses import replace

import pytest

from soulchain.features.devices.address_book import addresses_in, servers_in
from soulchain.net import memory as memories
from soulchain.net.address import peer_id
from soulchain.net.memory import MEMBER_ADDRESSES_MAX, MEMBER_KEPT_DAYS, MEMBERS_MAX, PORTS_MAX, NetworkMemory
from soulchain.net.report import Health, NetworkReport
from soulchain.node.address_trade import SERVERS_SHARED, WRITE_EARNED_S, WRITES_AT_ONCE_MAX, AddressTrade
from soulchain.sync.replica.roster import ROSTER

PEERS = [peer_id(bytes([number]) * 32) for number in range(100)]
SERVERS = [f"/ip4/11.0.0.1/tcp/1/p2p/{peer}" for peer in PEERS]


class Network:
    """Stands still, so that the test decides what changes."""

    def __init__(self):
        self.state = NetworkReport(listening=("/ip4/10.0.0.1/tcp/1",), dht=Health("working"))
        self.learnt, self.forgotten = {}, set()
        self.learn, self.forget = self.learnt.__setitem__, self.forgotten.add

    def report(self):
        return self.state

    def learn_servers(self, lists):
        self.servers = lists


@pytest.fixture
def pair(house):
    return house.pair({})


def writes(device):
    return len(device.core.replica.open(ROSTER).applied)


def test_members_addresses_and_ports_are_bounded():
    memory = NetworkMemory()
    for number, peer in enumerate(PEERS):
        memory.note_member(peer, (f"/ip4/10.0.0.1/tcp/{port}" for port in range(1, 20)))
        memory.note_port(f"10.0.{number}.1", 1000 + number)
    assert {len(each.addresses) for each in memory.kept.members.values()} == {MEMBER_ADDRESSES_MAX}
    assert (len(memory.kept.members), len(memory.kept.ports)) == (MEMBERS_MAX, PORTS_MAX)
    assert PEERS[-1] in memory.kept.members
    assert memory.kept.ports["10.0.0.1"] == 1000


def test_a_member_is_dropped_only_after_long_absence_while_another_is_in_reach(monkeypatch):
    memory, (gone, linked, back) = NetworkMemory(), PEERS[:3]
    for peer in (gone, linked, back):
        memory.note_member(peer, ["/ip4/11.0.0.1/tcp/1"])
    later = memories.today() + MEMBER_KEPT_DAYS + 1
    monkeypatch.setattr(memories, "today", lambda: later)
    memory.note_member(back, [], also_linked=[linked])
    assert memory.kept.members.keys() == {linked, back}


def test_servers_relays_and_a_keeper_reach_the_other_device_in_one_write_each(house, pair):
    (laptop, server), network, memory = pair, Network(), NetworkMemory()
    network.state = replace(network.state, relays=(relay := f"{SERVERS[0]}/p2p-circuit/p2p/{PEERS[1]}",))
    memory.note_servers("public", SERVERS)
    memory.note_member(PEERS[2], ["/dns/attic.test/tcp/1"])
    before, trade = writes(laptop), AddressTrade(laptop.core.roster, network)
    for first in range(SERVERS_SHARED // 2 + 1):
        memory.note_servers("public", SERVERS[first:])
        trade.trade(memory.kept)
    assert writes(laptop) - before == 4
    house.meet(laptop, server)
    found = addresses_in(server.core.roster)
    assert found[laptop.soul.status().peer_id] == [relay, "/ip4/10.0.0.1/tcp/1"]
    assert found[PEERS[2]] == ["/dns/attic.test/tcp/1"]
    assert [each.servers for each in servers_in(server.core.roster)] == [tuple(SERVERS[:SERVERS_SHARED])]


def test_a_relay_that_flaps_all_day_costs_a_write_an_hour(pair, monkeypatch):
    laptop, network, began_s = pair[0], Network(), time.monotonic()
    (trade := AddressTrade(laptop.core.roster, network)).trade(NetworkMemory().kept)
    before = writes(laptop)
    for turn in range(24 * 10):
        monkeypatch.setattr(time, "monotonic", lambda turn=turn: began_s + 1 + turn * WRITE_EARNED_S / 10)
        network.state = replace(network.state, relays=(f"{SERVERS[turn % 97]}/p2p-circuit/p2p/{PEERS[0]}",))
        trade.trade(NetworkMemory().kept)
    assert 24 <= writes(laptop) - before <= 24 + WRITES_AT_ONCE_MAX


def test_a_retired_device_is_forgotten_though_another_has_reached_it(pair):
    (laptop, server), network, memory = pair, Network(), NetworkMemory()
    memory.note_member(peer := server.soul.status().peer_id, ["/dns/server.test/tcp/1"])
    (trade := AddressTrade(laptop.core.roster, network)).trade(memory.kept)
    assert network.learnt[peer] == ["/dns/server.test/tcp/1"]
    laptop.soul.retire_device("server")
    trade.trade(memory.kept)
    assert not network.learnt[peer] and network.forgotten == {peer}
