"""A document with no file: strings by key (FORMAT.md, "Table"). A value beats a concurrent removal of its key."""

import json
import re
from collections.abc import Mapping

from soulchain_crdt.first_update import LazyRows
from soulchain_crdt.kind import Change

_STRING = r'"(?:[ !#-\[\]-~]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"'  # JSON, in ASCII
_ROW = re.compile(f"({_STRING}):({_STRING})")


class Table:
    def __init__(self, client_id: int) -> None:
        self._rows = LazyRows(client_id)
        self._values: dict[str, dict[str, str]] = {}  # by key, then by row: concurrent puts leave several

    def apply(self, update: bytes) -> None:
        """Raises `BadUpdateError`."""
        self._rows.apply(update)

    def state(self) -> bytes:
        return self._rows.state()

    def items(self) -> dict[str, str]:
        """All entries, by key. Of concurrent values for one key, every device picks the same."""
        self._refresh()
        return {key: values[max(values)] for key, values in sorted(self._values.items())}

    def get(self, key: str) -> str | None:
        self._refresh()
        return values[max(values)] if (values := self._values.get(key)) else None

    def put(self, changes: Mapping[str, str | None]) -> bytes | None:
        """Set keys, or remove those given as None. Returns the update, or None if nothing changed."""
        self._refresh()
        change = Change()
        for key, value in changes.items():
            held = self._values.get(key, {})
            if set(held.values()) != {value} - {None}:
                change.removed += held
                if value is not None:
                    change.added.append(f"{json.dumps(key)}:{json.dumps(value)}")
        return self._rows.write(change) if change else None

    def _refresh(self) -> None:
        came, went = self._rows.news()
        for match in filter(None, map(_ROW.fullmatch, came)):
            self._values.setdefault(json.loads(match[1]), {})[match[0]] = json.loads(match[2])
        for match in filter(None, map(_ROW.fullmatch, went)):
            key = json.loads(match[1])
            del self._values[key][match[0]]
            if not self._values[key]:
                del self._values[key]
