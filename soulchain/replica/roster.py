"""The soul's devices, as a table that syncs: their names, and where they can be reached.

A retired device keeps its name, for history, and is otherwise no member: nobody dials it or waits for it.
"""

from dataclasses import dataclass

from soulchain.errors import UserError
from soulchain.replica.replica import Replica, device_id
from soulchain_protocol.keys import KEY_BYTES

ROSTER = "/devices"
NAME_LETTERS_MAX = 64


@dataclass(frozen=True)
class Member:
    key: bytes
    name: str
    addresses: tuple[str, ...]
    is_retired: bool = False


def checked_name(given: str) -> str:
    if not (0 < len(name := given.strip()) <= NAME_LETTERS_MAX and name.isprintable()):
        raise UserError(f"A device's name has 1 to {NAME_LETTERS_MAX} printable characters. Choose another.")
    return name


class Roster:
    def __init__(self, replica: Replica) -> None:
        self._replica = replica
        self._own_key = replica.device.public_key
        self.tag = replica.keys.tag(ROSTER)

    def members(self) -> list[Member]:
        return [member for member in self._all() if not member.is_retired or member.key == self._own_key]

    def retired(self) -> list[Member]:
        return [member for member in self._all() if member.is_retired]

    @property
    def has_own_name(self) -> bool:
        return any(member.key == self._own_key for member in self.members())

    def name_of(self, device: str) -> str:
        """A device's name by its id, or the id where no name has arrived."""
        return next((member.name for member in self._all() if device_id(member.key) == device), device)

    def set_own_name(self, name: str) -> None:
        self.set_name(self._own_key, name)

    def set_name(self, key: bytes, name: str) -> None:
        self._replica.put(ROSTER, {f"{key.hex()}.name": name})

    def set_retired(self, key: bytes, *, is_retired: bool) -> None:
        self._replica.put(ROSTER, {f"{key.hex()}.retired": "yes" if is_retired else None})

    def set_own_addresses(self, addresses: list[str]) -> None:
        self._replica.put(ROSTER, {f"{self._own_key.hex()}.addresses": " ".join(sorted(addresses))})

    def _all(self) -> list[Member]:
        rows = self._replica.open(ROSTER).table.items()
        found = []
        for row, name in rows.items():
            owner, _, field = row.partition(".")
            if field == "name" and (key := _key_of(owner)):
                addresses = tuple(rows.get(f"{owner}.addresses", "").split())
                found.append(Member(key, name[:NAME_LETTERS_MAX], addresses, f"{owner}.retired" in rows))
        return sorted(found, key=lambda member: (member.name, member.key))


def _key_of(text: str) -> bytes | None:
    try:
        return key if len(key := bytes.fromhex(text)) == KEY_BYTES else None
    except ValueError:
        return None
