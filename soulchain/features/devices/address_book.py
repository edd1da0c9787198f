"""All that a device knows of where its soul's nodes and the DHT's servers are: from the roster, and from its memory."""

from collections.abc import Iterable
from contextlib import suppress
from itertools import chain, islice, zip_longest

from soulchain.base.errors import StoreFullError, UserError
from soulchain.net.address import Address, parse
from soulchain.net.invitation import Invitation
from soulchain.net.memory import MEMBER_ADDRESSES_MAX, MEMBERS_MAX, NetworkFacts, NetworkMemory, ServerList
from soulchain.net.settings import peer_id
from soulchain.sync.replica.roster import Roster
from soulchain.sync.store.local_state import LocalState, LocalTable
from soulchain.sync.store_switch import NETWORK_TABLE
from soulchain_protocol.keys import Access
from soulchain_protocol.token import Token

INVITED_MEMBERS_MAX = 4
INVITED_SERVERS_MAX = 4

_NO_ADDRESS = (
    'This device knows no address to put into an invitation. Run "soulchain start" once, without a --listen on '
    "loopback, or join with the 16 words."
)


def open_memory(local_state: LocalState) -> NetworkMemory:
    table = LocalTable(local_state, NETWORK_TABLE, NetworkFacts)

    def save(kept: NetworkFacts) -> None:
        with suppress(StoreFullError):  # the core reports that, and the next change saves this one too
            table.put("memory", kept)

    return NetworkMemory(table.get("memory"), save)


def addresses_in(roster: Roster) -> dict[str, list[str]]:
    """By peer id: what each device says of itself, and then where the others have reached it, or a keeper."""
    members, retired = roster.members(), {peer_id(member.key) for member in roster.retired()}
    found = {peer_id(member.key): [*member.relays, *member.addresses] for member in members}
    for member in members:
        for text in member.reached[: MEMBERS_MAX * MEMBER_ADDRESSES_MAX]:
            address, _, peer = text.rpartition("/p2p/")
            found.setdefault(peer, []).append(address)
    return {peer: addresses for peer, addresses in found.items() if peer not in retired}


def servers_in(roster: Roster) -> list[ServerList]:
    return [ServerList(member.servers[0], member.servers[1:]) for member in roster.others() if member.servers]


def invite(key: Token | Access, roster: Roster, kept: NetworkFacts) -> Invitation:
    """Nodes on the internet go first. Relays are left out, since what they know us by changes every day."""
    known = addresses_in(roster)
    for peer, sighting in kept.members.items():
        known[peer] = [*sighting.addresses, *known.get(peer, ())]
    usable = {peer: best for peer, addresses in known.items() if (best := _best(addresses))}
    chosen = sorted(usable, key=lambda peer: _is_local(usable[peer][0]))[:INVITED_MEMBERS_MAX]
    servers = next((each for each in (kept.servers, *servers_in(roster)) if each.servers), ServerList())
    if not (chosen or servers.servers):
        raise UserError(_NO_ADDRESS)
    members = {peer: tuple(map(str, usable[peer])) for peer in chosen}
    return Invitation(key, members, ServerList(servers.dht, servers.servers[:INVITED_SERVERS_MAX]))


def _best(texts: Iterable[str]) -> list[Address]:
    """Some that are far and some that are near, because the guest may be either."""
    parsed = []
    for text in dict.fromkeys(texts):
        with suppress(ValueError):
            parsed.append(parse(text)[0])
    usable = [address for address in parsed if address.is_dialable and not address.is_loopback]
    far, near = ([each for each in usable if _is_local(each) == is_local] for is_local in (False, True))
    return list(islice(filter(None, chain.from_iterable(zip_longest(far, near))), MEMBER_ADDRESSES_MAX))


def _is_local(address: Address) -> bool:
    return address.is_ip and not address.is_public
