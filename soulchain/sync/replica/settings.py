"""Settings of the whole soul, as a table that syncs. What concerns one device alone is not here."""

from collections.abc import Callable
from typing import NamedTuple

from soulchain.base.errors import UserError
from soulchain.base.hours import span_of, zone_of
from soulchain.sync.replica.replica import Replica

SETTINGS = "/settings"
RETENTION_DAYS_MAX = 36500
DAILY_MESSAGES_MAX = 12


class _Rule(NamedTuple):
    default: str
    wanted: str
    accepts: Callable[[str], object]


def _number(default: int, low: int, high: int) -> _Rule:
    def accepts(value: str) -> bool:
        return value.isascii() and value.isdecimal() and len(value) < 6 and low <= int(value) <= high

    return _Rule(str(default), f"a number from {low} to {high}", accepts)


def _choice(default: str, *choices: str) -> _Rule:
    return _Rule(default, f"{', '.join(choices[:-1])} or {choices[-1]}", choices.__contains__)


_RULES = {
    "retention-days": _number(30, 1, RETENTION_DAYS_MAX),
    "guard-axioms": _choice("on", "on", "off"),
    "heartbeat": _choice("off", "on", "off"),
    "upkeep": _choice("auto", "on", "off", "auto"),
    "frozen": _choice("off", "on", "off"),
    "timezone": _Rule("auto", "auto or a zone such as Europe/Berlin", lambda value: value == "auto" or zone_of(value)),
    "quiet-hours": _Rule("22:00-08:00", "off or hours like 23:00-07:30", lambda each: each == "off" or span_of(each)),
    "daily-messages": _number(3, 0, DAILY_MESSAGES_MAX),
    "temperament": _choice("balanced", "focused", "balanced", "expansive"),
}
DEFAULTS = {name: rule.default for name, rule in _RULES.items()}


class Settings:
    def __init__(self, replica: Replica) -> None:
        self._replica = replica
        self.tag = replica.keys.tag(SETTINGS)

    def get(self, name: str) -> str:
        value = self._replica.open(SETTINGS).table.get(name)
        return value if value and _RULES[name].accepts(value) else DEFAULTS[name]

    def is_on(self, name: str) -> bool:
        return self.get(name) == "on"

    def put(self, name: str, value: str) -> None:
        if name not in _RULES:
            raise UserError(f"There is no setting {name!r}. Choose one of {', '.join(_RULES)}.")
        if not _RULES[name].accepts(value):
            raise UserError(f"{name} cannot be {value!r}. Give {_RULES[name].wanted}.")
        self._replica.put(SETTINGS, {name: value})
