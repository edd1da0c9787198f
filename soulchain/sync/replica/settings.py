"""Settings of the whole soul, as a table that syncs. What concerns one device alone is not here."""

from soulchain.base.errors import UserError
from soulchain.sync.replica.replica import Replica

SETTINGS = "/settings"
RETENTION_DAYS_MAX = 36500

DEFAULTS = {"retention-days": "30", "guard-axioms": "on", "heartbeat": "off", "frozen": "off"}


class Settings:
    def __init__(self, replica: Replica) -> None:
        self._replica = replica
        self.tag = replica.keys.tag(SETTINGS)

    def get(self, name: str) -> str:
        value = self._replica.open(SETTINGS).table.get(name) or ""
        return value if _is_valid(name, value) else DEFAULTS[name]

    def is_on(self, name: str) -> bool:
        return self.get(name) == "on"

    def put(self, name: str, value: str) -> None:
        if name not in DEFAULTS:
            raise UserError(f"There is no setting {name!r}. Choose one of {', '.join(DEFAULTS)}.")
        if not _is_valid(name, value):
            wanted = f"a number from 1 to {RETENTION_DAYS_MAX}" if name == "retention-days" else "on or off"
            raise UserError(f"{name} cannot be {value!r}. Give {wanted}.")
        self._replica.put(SETTINGS, {name: value})


def _is_valid(name: str, value: str) -> bool:
    if name == "retention-days":
        return value.isascii() and value.isdecimal() and len(value) < 6 and 1 <= int(value) <= RETENTION_DAYS_MAX
    return value in ("on", "off")
