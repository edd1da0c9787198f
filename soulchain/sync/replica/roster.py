"""The soul's devices, as a table that syncs: their names, and where they can be reached.

A retired device keeps its name, for history, and is otherwise no member: nobody dials it or waits for it, and it
sends nothing. One that is leaving has retired itself, and still sends, or nobody would hear of that.
"""

import re
from collections.abc import Iterable

from msgspec import Struct

from soulchain.base.errors import UserError
from soulchain.sync.replica.replica import Replica, device_id
from soulchain_protocol.keys import KEY_BYTES
from soulchain_protocol.records import FORMAT

ROSTER = "/devices"
NAME_LETTERS_MAX = 64
ORIGINS_KEPT = 8

_LISTS = "addresses", "relays", "servers", "reached"


class Member(Struct, frozen=True):
    key: bytes
    name: str
    addresses: tuple[str, ...]
    is_retired: bool = False
    format: int = 1
    relays: tuple[str, ...] = ()
    servers: tuple[str, ...] = ()
    reached: tuple[str, ...] = ()


def is_name(text: str) -> bool:
    return 0 < len(text) <= NAME_LETTERS_MAX and text.isprintable() and text == text.strip()


def checked_name(given: str) -> str:
    if not is_name(name := given.strip()):
        raise UserError(f"A device's name has 1 to {NAME_LETTERS_MAX} printable characters. Choose another.")
    return name


def default_keeper_name(peer_id: str) -> str:
    """All peer ids begin alike."""
    return f"keeper-{peer_id[-6:]}" if peer_id else "keeper"


class Roster:
    def __init__(self, replica: Replica) -> None:
        self._replica = replica
        self._own_key = replica.device.public_key
        self.tag = replica.keys.tag(ROSTER)

    def members(self) -> list[Member]:
        return [member for member in self._all() if not member.is_retired or member.key == self._own_key]

    def others(self) -> list[Member]:
        return [member for member in self.members() if member.key != self._own_key]

    def own(self) -> Member:
        unlisted = Member(self._own_key, device_id(self._own_key), ())
        return next((member for member in self._all() if member.key == self._own_key), unlisted)

    def retired(self) -> list[Member]:
        return [member for member in self._all() if member.is_retired]

    @property
    def has_own_name(self) -> bool:
        return f"{self._own_key.hex()}.name" in self._rows()

    @property
    def is_self_retired(self) -> bool:
        return f"{self._own_key.hex()}.retired" in self._rows() and not self.is_self_leaving

    @property
    def is_self_leaving(self) -> bool:
        return f"{self._own_key.hex()}.leaving" in self._rows()

    @property
    def has_joined(self) -> bool:
        """Whether this device joined the soul, and did not create it."""
        return f"{self._own_key.hex()}.joined" in self._rows()

    @property
    def has_creator(self) -> bool:
        """Until then, all that is here may have come from other devices that have only just joined."""
        rows = self._rows()
        return any(row.endswith(".name") and f"{row.removesuffix('.name')}.joined" not in rows for row in rows)

    @property
    def has_met_only_joiners(self) -> bool:
        return not self.has_creator and sum(row.endswith(".joined") for row in self._rows()) > 1

    def name_of(self, device: str) -> str:
        """A device's name by its id, or the id where no name has arrived."""
        return next((member.name for member in self._all() if device_id(member.key) == device), device)

    def set_own_name(self, name: str) -> None:
        self._put_own(name=name)

    def enter_self(self, name: str, *, is_creator: bool) -> None:
        self._put_own(name=name, **({} if is_creator else {"joined": "yes"}))

    def set_name(self, key: bytes, name: str) -> None:
        self._replica.put(ROSTER, {f"{key.hex()}.name": name})

    def set_retired(self, key: bytes, *, is_retired: bool) -> None:
        self._replica.put(ROSTER, {f"{key.hex()}.retired": "yes" if is_retired else None, f"{key.hex()}.leaving": None})

    def set_leaving(self, *, is_leaving: bool) -> None:
        own, value = self._own_key.hex(), "yes" if is_leaving else None
        self._replica.put(ROSTER, {f"{own}.retired": value, f"{own}.leaving": value})

    def keeper_name(self, peer_id: str) -> str:
        """Empty unless the owner has named it."""
        return self._rows().get(f"{peer_id}.keeper", "")[:NAME_LETTERS_MAX]

    def set_keeper_name(self, peer_id: str, name: str) -> None:
        self._replica.put(ROSTER, {f"{peer_id}.keeper": name})

    def set_own_list(self, field: str, items: Iterable[str]) -> None:
        """One of the fields that say where nodes and servers are."""
        self._put_own(**{field: " ".join(items)})

    def set_own_site(self, origin: str, *, uses_authority: bool) -> None:
        """Where this device serves the app. Earlier origins stay listed, since a phone's app keeps the one it had."""
        own = self._own_key.hex()
        earlier = [each for each in self._rows().get(f"{own}.origins", "").split() if each != origin]
        site, origins = origin + " authority" * uses_authority, " ".join([*earlier, origin][-ORIGINS_KEPT:])
        self._replica.put(ROSTER, {f"{own}.app": site, f"{own}.origins": origins})

    def clear_own_site(self) -> None:
        self._replica.put(ROSTER, {f"{self._own_key.hex()}.app": None})

    def app_origins(self) -> set[str]:
        """Those of retired devices too: a phone outlives the computer that it got the app from."""
        return {each for row, value in self._rows().items() if row.endswith(".origins") for each in value.split()}

    def note_connected(self, key: bytes, its_format: int) -> None:
        """List a device, whether or not it writes a row about itself."""
        rows = {f"{key.hex()}.format": str(its_format), f"{self._own_key.hex()}.format": str(FORMAT)}
        if not rows.items() <= self._rows().items():
            self._replica.put(ROSTER, rows)

    def _put_own(self, **fields: str) -> None:
        own, fields = self._own_key.hex(), {**fields, "format": str(FORMAT)}
        self._replica.put(ROSTER, {f"{own}.{field}": value for field, value in fields.items()})

    def _rows(self) -> dict[str, str]:
        return self._replica.open(ROSTER).table.items()

    def _all(self) -> list[Member]:
        rows, found = self._rows(), []
        for owner in {row.partition(".")[0] for row in rows if row.partition(".")[2] in ("name", "format")}:
            if key := _key_of(owner):
                name = rows.get(f"{owner}.name", "")[:NAME_LETTERS_MAX] or device_id(key)
                addresses, *leads = (tuple(rows.get(f"{owner}.{field}", "").split()) for field in _LISTS)
                its_format = _format_of(rows.get(f"{owner}.format", ""))
                found.append(Member(key, name, addresses, f"{owner}.retired" in rows, its_format, *leads))
        return sorted(found, key=lambda member: (member.name, member.key))


def _key_of(text: str) -> bytes | None:
    return bytes.fromhex(text) if re.fullmatch(f"[0-9a-f]{{{2 * KEY_BYTES}}}", text) else None


def _format_of(text: str) -> int:
    return int(text) if re.fullmatch("[1-9][0-9]{0,2}", text) else 1
