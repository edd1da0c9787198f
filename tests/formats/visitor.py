"""A holder of the token that speaks message by message, so that it can play a device of any format."""

import os

from soulchain.sync.replica.replica import device_id
from soulchain_protocol.channel import Channel
from soulchain_protocol.errors import PeerError
from soulchain_protocol.keys import Signer, SoulKeys
from soulchain_protocol.messages import Listing, Progress, Reconcile, Records, parse_message
from soulchain_protocol.packing import pack
from soulchain_protocol.token import Token


class Visitor:
    def __init__(self, words, its_format, device=None):
        self.format = its_format
        self._keys, self._device = SoulKeys(Token.parse(words)), device or Signer(os.urandom(32))
        self.id = device_id(self._device.public_key)
        self.is_cut_off = False

    def call(self, node):
        """Connect, ask for everything, and acknowledge what comes. Returns the node's messages."""
        peers, heard, self.is_cut_off = node.core.peers, [], False
        connection = peers.connect(lambda: None, is_initiator=False, peer_id=self.id)
        channel = Channel(self._keys.access.handshake_key, is_initiator=True)

        def exchange(*messages):
            for message in messages:
                channel.send(pack(message))
            peers.receive(connection, channel.drain())
            heard.extend(map(parse_message, channel.receive(connection.session.drain())))

        try:
            exchange()
            exchange(self._hello(channel), Reconcile([Listing("", [])]))
            taken = sum(isinstance(message, Records) for message in heard)
            exchange(Progress(taken, waiting=0, owed=0, is_reconciled=False))
        except PeerError:
            self.is_cut_off = True
        peers.disconnect(connection)
        return heard

    def _hello(self, channel):
        proof = self._device.sign(b"soulchain hello\1" + channel.handshake_hash)
        of_format_1 = [0, os.urandom(16), 0, self._keys.certify(self._device.public_key), proof]
        return of_format_1 if self.format == 1 else [*of_format_1, self.format]
