"""What a node tells of itself in its card: all to a member, and nothing to a stranger."""

import os
from contextlib import nullcontext

import pytest
from nacl.signing import SigningKey

from soulchain.net.address import Address
from soulchain.net.card import CARD_BYTES, Cards
from soulchain.net.introduction import NOD_BYTES, Introducer
from soulchain.net.link import LinkClosedError
from soulchain.net.upgrade import HUB, Identity, propose
from tests.net.loopback import Node, dialled, linked

pytestmark = pytest.mark.timeout(60)


async def test_a_stranger_who_dials_twice_is_told_nothing_twice():
    told = []
    async with Node().running() as node:
        for _ in range(2):
            session = await Identity().secure(wire := await dialled(node))
            await session.write(os.urandom(CARD_BYTES + NOD_BYTES))
            said = session.get_remote_peer().to_bytes()[-32:] + session.get_remote_public_key().to_bytes()
            told.append(said + await session.read())
            await wire.drop()
    told.append(bytes(SigningKey(node.seed).verify_key))
    pieces = [{said[at : at + 8] for at in range(len(said) - 7)} for said in told]
    assert len(told[0]) == len(told[1]) == 64 + CARD_BYTES + NOD_BYTES
    assert len(set.union(*pieces)) == sum(map(len, pieces))


async def test_nodes_of_different_souls_learn_no_id_though_one_knows_whom_to_dial():
    async with linked(a := Node(trusts=False), b := Node(trusts=False, secret=b"theirs")) as first:
        a.hang_up(first[0])
        b.hang_up(first[1])
        links = *first, await a.next_link(), await b.next_link()
    assert len({a.id, b.id, *(link.peer_id for link in links)}) == 6


async def test_devices_that_know_each_other_are_recognised_under_different_tokens():
    b = Node(secret=b"rotated")
    async with linked(a := Node(knows=[Node().id, b.id]), b) as (inbound, outbound):
        assert (inbound.peer_id, outbound.peer_id) == (b.id, a.id)


def test_a_card_is_good_in_one_context_and_for_one_soul():
    node, addresses = Node(), (Address.of_ip("10.0.0.1", 1), Address.of_ip("2a00::1", 65535))
    card = Cards(node.seed, b"ours").write(b"here", addresses)
    ours, theirs = Cards(bytes(32), b"ours"), Cards(bytes(32), b"theirs")
    assert (ours.read(b"here", card).peer_id, ours.read(b"here", card).addresses) == (node.id, addresses)
    assert [ours.read(b"there", card), theirs.read(b"here", card), ours.read(b"here", card[:9])] == [None] * 3
    assert {len(ours.write(b"", addresses * count)) for count in (0, 1, 100)} == {CARD_BYTES}


def test_a_member_cannot_write_another_devices_card():
    cards = Cards(bytes(32), b"ours")
    cards._signer.public_key = bytes(SigningKey(Node().seed).verify_key)
    assert cards.read(b"", cards.write(b"", [])) is None


@pytest.mark.parametrize("secret", [b"secret", b"theirs"])
async def test_a_node_is_a_relay_for_its_own_soul_alone(secret):
    caller = Introducer(os.urandom(32), secret, tuple, tuple)
    async with Node(knows=[caller.peer_id]).running() as node:
        session, _ = await caller.meet(wire := await dialled(node), node.id)
        with nullcontext() if secret == node.secret else pytest.raises(LinkClosedError, match="does not speak"):
            await propose(session, HUB)
        await wire.drop()
