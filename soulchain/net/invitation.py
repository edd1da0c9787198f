"""An invitation: the token, or a keeper's credential, with addresses at which to begin (docs/internals/transport.md).

It is letters and digits, and states its own length. So it survives whatever a terminal, a mail program or a messenger
does to its lines, and whatever is pasted along with it.
"""

import re
import struct
import unicodedata
from base64 import b32decode, b32encode
from dataclasses import dataclass, field
from hashlib import sha256

import base58

from soulchain.base.errors import UserError
from soulchain.net.address import is_peer_id, parse
from soulchain.net.memory import NetworkMemory, ServerList
from soulchain_protocol.credential import is_credential, parse_credential
from soulchain_protocol.errors import TokenError
from soulchain_protocol.keys import KEY_BYTES, Access
from soulchain_protocol.packing import pack, unpack
from soulchain_protocol.token import Token

VERSION = 1
PREFIX = "soulchain-invite-"
CHECKSUM_BYTES = 4
ADDRESSES_MAX = 32

_HEADER = struct.Struct(">BH")  # the version, and the length of the body
_BLOCK_BYTES, _BLOCK_LETTERS = 5, 8  # of Base32
_MARK = PREFIX.replace("-", "")
_DAMAGED = 'This invitation is cut short or mistyped. Run "soulchain token --invite" on a device, and copy all of it.'

_Peers = list[tuple[bytes, list[str]]]


@dataclass(frozen=True)
class Invitation:
    key: Token | Access
    members: dict[str, tuple[str, ...]] = field(default_factory=dict)
    """Multiaddrs of devices and keepers, by peer id."""
    servers: ServerList = field(default_factory=ServerList)

    def hand_to(self, memory: NetworkMemory) -> None:
        for peer, addresses in self.members.items():
            memory.note_member(peer, addresses)
        if self.servers.servers:
            known = memory.kept.servers
            others = known.servers if known.dht == self.servers.dht else ()
            memory.note_servers(self.servers.dht, self.servers.servers + others)


def read_any(text: str) -> Invitation:
    """The words, a keeper's credential or an invitation, as pasted. The first two give one with no addresses."""
    if is_invitation(text):
        return parse_invitation(text)
    try:
        return Invitation(parse_credential(text) if is_credential(text) else Token.parse(text))
    except TokenError as error:
        raise UserError(str(error)) from None


def is_invitation(text: str) -> bool:
    """Whether the text is meant as an invitation, sound or not."""
    return _MARK in _squeezed(text)


def is_cut_short(text: str) -> bool:
    """Whether more lines of this invitation are to come."""
    letters = _letters_in(text)
    try:
        return len(letters) < _BLOCK_LETTERS or len(letters) < _letter_count(letters)
    except ValueError:
        return False


def write_invitation(invitation: Invitation) -> str:
    key = invitation.key
    secret = key.head if isinstance(key, Token) else key.secret + key.soul_key
    members = [(base58.b58decode(peer), list(addresses)) for peer, addresses in invitation.members.items()]
    split = (server.rpartition("/p2p/") for server in invitation.servers.servers)
    servers = [(base58.b58decode(peer), [address]) for address, _, peer in split]
    body = pack((secret, members, invitation.servers.dht, servers))
    signed = _HEADER.pack(VERSION, len(body)) + body
    signed += bytes(-(len(signed) + CHECKSUM_BYTES) % _BLOCK_BYTES)
    return PREFIX + b32encode(signed + _checksum(signed)).decode().lower()


def parse_invitation(text: str) -> Invitation:
    """Case, line breaks, quoting marks and the text around it do not matter. Raises `UserError`."""
    try:
        data = _decoded(_letters_in(text))
        version, length = _HEADER.unpack_from(data)
        if version > VERSION:
            raise UserError(f"This invitation has version {version}, from a later release. Upgrade soulchain here.")
        secret, members, dht, servers = unpack(data[_HEADER.size :][:length], tuple[bytes, _Peers, str, _Peers])
        is_for_keeper = len(secret) == 2 * KEY_BYTES
        key = Access(secret[:KEY_BYTES], secret[KEY_BYTES:]) if is_for_keeper else Token.from_head(secret)
        listed = (f"{address}/p2p/{peer}" for peer, addresses in _checked(servers).items() for address in addresses)
        return Invitation(key, _checked(members), ServerList(dht, tuple(listed)))
    except ValueError:
        raise UserError(_DAMAGED) from None


def _checked(peers: _Peers) -> dict[str, tuple[str, ...]]:
    if sum(len(addresses) + 1 for _, addresses in peers) > 2 * ADDRESSES_MAX or any(len(id) > 64 for id, _ in peers):
        raise ValueError("it lists too much")
    found = {base58.b58encode(id).decode(): tuple(str(parse(each)[0]) for each in listed) for id, listed in peers}
    if not all(map(is_peer_id, found)):
        raise ValueError("it has a bad peer id")
    return found


def _letters_in(text: str) -> str:
    """From the invitation's first on. The text around it may speak of a "soulchain invite" too."""
    candidates = _squeezed(text).split(_MARK)[1:]
    return next(filter(_is_intact, candidates), candidates[-1] if candidates else "")


def _is_intact(letters: str) -> bool:
    try:
        return bool(_decoded(letters))
    except ValueError:
        return False


def _decoded(letters: str) -> bytes:
    data = b32decode(letters[: _letter_count(letters)], casefold=True)
    if data[-CHECKSUM_BYTES:] != _checksum(data[:-CHECKSUM_BYTES]):
        raise ValueError("its checksum is wrong")
    return data


def _letter_count(letters: str) -> int:
    if len(letters) < _BLOCK_LETTERS:
        raise ValueError("it has no header")
    _, length = _HEADER.unpack_from(b32decode(letters[:_BLOCK_LETTERS], casefold=True))
    return -(-(_HEADER.size + int(length) + CHECKSUM_BYTES) // _BLOCK_BYTES) * _BLOCK_LETTERS


def _squeezed(text: str) -> str:
    return re.sub("[^a-z0-9]", "", unicodedata.normalize("NFKC", text).lower())


def _checksum(data: bytes) -> bytes:
    return sha256(b"soulchain invitation" + data).digest()[:CHECKSUM_BYTES]
