"""Reconciliation finds exactly the difference, in few turns, and ends whatever the peer says."""

from dataclasses import dataclass, field

import pytest
from hypothesis import given
from hypothesis import strategies as st

from soulchain_protocol.errors import PeerError
from soulchain_protocol.messages import Listing, Reconcile, Split, parse_message
from soulchain_protocol.packing import pack
from soulchain_protocol.reconcile import TURN_BYTES, IdSet, Reconciler
from tests.properties import examples
from tests.protocol.nodes import hashes

TURNS_MAX = 1000
NO_FINGERPRINTS = bytes(256)


@dataclass
class Exchange:
    sizes: list = field(default_factory=list)
    lacks: tuple = field(default_factory=lambda: (set(), set()))


def reconcile(initiator_ids, responder_ids):
    """Run both sides to the end, and check that they find the difference."""
    sides, exchange = [Reconciler(IdSet(initiator_ids)), Reconciler(IdSet(responder_ids))], Exchange()
    message = sides[0].begin()
    while message is not None:
        exchange.sizes.append(len(packed := pack(message)))
        assert len(exchange.sizes) < TURNS_MAX
        side = len(exchange.sizes) % 2
        turn = sides[side].take(parse_message(packed))
        exchange.lacks[side].update(turn.we_lack)
        exchange.lacks[1 - side].update(turn.they_lack)
        message = turn.answer
    assert all(side.is_done for side in sides)
    assert exchange.lacks == (set(responder_ids) - set(initiator_ids), set(initiator_ids) - set(responder_ids))
    return exchange


sizes = st.sampled_from([0, 1, 2, 31, 32, 33, 500, 2000])


@examples()
@given(sizes, sizes, sizes, st.integers(0, 30))
def test_any_difference_is_found_even_among_ids_that_begin_alike(only_first, shared, only_second, alike_bytes):
    ids = list(dict.fromkeys((b"\xff" * alike_bytes + each)[:32] for each in hashes(range(5000))))
    reconcile(ids[: only_first + shared], ids[only_first : only_first + shared + only_second])


def test_equal_sets_cost_one_split():
    ids = hashes(range(100_000))
    assert reconcile(ids, ids).sizes == [265, 3, 3]


@pytest.mark.parametrize("initiator_has_it", [True, False])
@pytest.mark.slow
def test_one_record_among_100_000_is_found_in_two_round_trips(initiator_has_it):
    ids = hashes(range(100_000))
    exchange = reconcile(*((ids, ids[1:]) if initiator_has_it else (ids[1:], ids)))
    assert len(exchange.sizes) == 4 + 2  # the last two turns are empty
    assert sum(exchange.sizes) < 2000


def test_a_new_device_needs_one_turn():
    assert len(reconcile([], hashes(range(50_000))).sizes) == 1 + 2


def test_large_sets_with_nothing_in_common_end_in_turns_of_bounded_size():
    exchange = reconcile(hashes(range(50_000)), hashes(range(50_000, 100_000)))
    assert max(exchange.sizes) < TURN_BYTES * 1.2
    assert sum(exchange.sizes) < 50_000 * 32 * 1.3  # little more than one side's ids


@examples()
@given(st.lists(st.tuples(st.booleans(), st.sampled_from(hashes(range(8))))))
def test_an_id_set_keeps_its_order_through_any_changes(changes):
    ids, model = IdSet(), set()
    for is_added, record_id in changes:
        for each in (ids, model):
            (each.add if is_added else each.discard)(record_id)
        assert ids.snapshot().ids("") == sorted(model) and len(ids) == len(model)


@pytest.mark.parametrize(
    "turns",
    [
        [[Listing("a", [])]],
        [[Listing("", []), Listing("", [])]],
        [[Split("", NO_FINGERPRINTS)], [Split("", NO_FINGERPRINTS)]],
        [[Split("", NO_FINGERPRINTS)], [Listing("abc", [])]],
        [[Split("", NO_FINGERPRINTS)], [Split("ab", NO_FINGERPRINTS)], [Split("ab", NO_FINGERPRINTS)]],
        [[], []],
    ],
    ids=["not from the top", "twice in a turn", "the top again", "too deep", "a range again", "after the end"],
)
def test_a_peer_cannot_make_us_go_over_a_range_again(turns):
    reconciler = Reconciler(IdSet(hashes(range(2000))))
    for ranges in turns[:-1]:
        reconciler.take(Reconcile(ranges))
    with pytest.raises(PeerError):
        reconciler.take(Reconcile(turns[-1]))
