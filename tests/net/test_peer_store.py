"""When peers are dialled, and which handshakes may wait, on a virtual clock."""

import pytest
import trio

from soulchain.net.address import Address
from soulchain.net.handshake_limiter import STRANGERS_MAX, HandshakeLimiter
from soulchain.net.peer_store import ADDRESSES_MAX, BACKOFF_FIRST_S, BACKOFF_MAX_S, PeerStore

HOME, WORK = Address.of_ip("10.0.0.1", 1), Address.of_ip("10.0.0.2", 1)
CIRCUIT = Address("ip4", "10.0.0.3", 1, relay="relay")


@pytest.fixture
def peer_store():
    peer_store = PeerStore()
    peer_store.replace("soul", "peer", [HOME])
    return peer_store


async def wait_s(peer_store):
    """How long until the next dial, or None if there is none within an hour."""
    began = trio.current_time()
    with trio.move_on_after(3600):
        await peer_store.next_due()
        return trio.current_time() - began
    return None


async def back_off(peer_store):
    return [await wait_s(peer_store) for _ in range(12)]


async def test_dials_start_at_once_and_slow_to_a_jittered_cap(peer_store, autojump_clock):
    waits = await back_off(peer_store)
    assert waits[0] == 0
    assert 0 < waits[1] <= BACKOFF_FIRST_S
    assert all(BACKOFF_MAX_S / 2 < wait <= BACKOFF_MAX_S for wait in waits[-3:])
    assert len(set(waits[-3:])) == 3


async def test_only_a_new_address_cuts_the_wait(peer_store, autojump_clock):
    await back_off(peer_store)
    peer_store.replace("soul", "peer", [HOME])
    assert await wait_s(peer_store) > BACKOFF_MAX_S / 2
    peer_store.replace("soul", "peer", [HOME, WORK])
    assert await wait_s(peer_store) == 0


async def test_only_a_trusted_link_resets_the_backoff(peer_store, autojump_clock):
    await back_off(peer_store)
    with peer_store.linked("peer", is_outbound=True):
        assert await wait_s(peer_store) is None
    assert await wait_s(peer_store) > BACKOFF_MAX_S / 2
    with peer_store.linked("peer", is_outbound=False):
        peer_store.reset_backoff("peer")
    assert await wait_s(peer_store) <= BACKOFF_FIRST_S


async def test_a_source_replaces_only_its_own_addresses(peer_store, autojump_clock):
    peer_store.replace("lan", "peer", [WORK])
    peer_store.replace("soul", "peer", [])
    assert await peer_store.next_due() == ("peer", [WORK])
    peer_store.replace("lan", "peer", [])
    assert await wait_s(peer_store) is None


async def test_a_source_has_a_bounded_number_of_addresses(peer_store, autojump_clock):
    peer_store.replace("soul", "peer", (Address.of_ip("10.0.0.1", port) for port in range(1, 1000)))
    assert len((await peer_store.next_due())[1]) == ADDRESSES_MAX


async def test_a_crowd_from_one_host_displaces_only_its_own_oldest():
    limiter, member, crowd = (
        HandshakeLimiter(),
        trio.CancelScope(),
        [trio.CancelScope() for _ in range(STRANGERS_MAX + 2)],
    )
    limiter.enter(member, "10.0.0.1")
    for stranger in crowd:
        limiter.enter(stranger, "10.0.0.2")
    assert [scope for scope in (member, *crowd) if scope.cancel_called] == crowd[:3]


async def test_a_move_of_our_own_cuts_every_wait(peer_store, autojump_clock):
    await back_off(peer_store)
    peer_store.hurry()
    assert await wait_s(peer_store) == 0


async def test_a_relayed_link_holds_off_other_circuits_but_not_direct_dials(peer_store, autojump_clock):
    with peer_store.linked("peer", is_outbound=True, is_relayed=True):
        assert await wait_s(peer_store) == 0
        assert [peer_store.is_worth_dialling("peer", address) for address in (HOME, CIRCUIT)] == [True, False]
        assert [peer_store.has_lost_race("peer", address) for address in (HOME, CIRCUIT)] == [False, True]


async def test_a_late_circuit_gives_way_to_a_direct_link_from_either_side(peer_store):
    with peer_store.linked("peer", is_outbound=False):
        assert [peer_store.has_lost_race("peer", address) for address in (HOME, CIRCUIT)] == [False, True]
