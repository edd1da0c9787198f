"""What an agent's files should hold, as edits of their text that each say how they are taken back.

An edit that finds its work done changes nothing. Taking one back touches only what it wrote, so whatever the user or
the agent has changed in the file since then stays.
"""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Literal

from soulchain.base.errors import UserError
from soulchain.features.connect import config_file, json_text
from soulchain.features.connect.json_text import Keys

_ABSENT: Any = object()


@dataclass(frozen=True)
class Reversal:
    """How to take back one change. These are stored, so their fields are a format."""

    file: str
    action: Literal["delete file", "delete if empty", "remove", "remove if empty", "remove item", "restore"]
    keys: tuple[str, ...] = ()
    written: Any = None
    """The value that we wrote, or the mark of an item."""
    previous: Any = None


@dataclass
class Draft:
    """One file's text as edits are made to it. None is no file."""

    path: Path
    text: str | None
    reversals: list[Reversal] = field(default_factory=list)
    summary: list[str] = field(default_factory=list)

    def get(self, keys: Keys) -> Any:
        value: Any = config_file.parsed(self.path, self.text)
        for key in keys:
            value = value.get(key, _ABSENT) if isinstance(value, dict) else _ABSENT
        return value

    def put(self, keys: Keys, value: object) -> None:
        if self.text is None:
            self.reversals.append(Reversal(str(self.path), "delete if empty"))
        text = self.text or ""
        self.text = json_text.put(text + "{}\n" if config_file.is_blank(text) else text, keys, value)

    def remove(self, keys: Keys) -> None:
        self.text = json_text.remove(self.text or "", keys)

    def ensure(self, keys: tuple[str, ...], empty: dict[str, Any] | list[Any]) -> None:
        """That there is an object or an array at `keys`."""
        if not keys:
            return
        self.ensure(keys[:-1], {})
        if (found := self.get(keys)) is _ABSENT:
            self.put(keys, empty)
            self.reversals.append(Reversal(str(self.path), "remove if empty", keys))
        elif not isinstance(found, type(empty)):
            kind = "an object" if isinstance(empty, dict) else "a list"
            raise UserError(f'In {self.path}, "{".".join(keys)}" is not {kind}. Fix that, and try again.')

    def tell(self, verb: str, keys: Keys, value: object = _ABSENT) -> None:
        shown = "" if value is _ABSENT else f": {json.dumps(value, ensure_ascii=False)}"
        self.summary.append(f"{verb} {'.'.join(map(str, keys))}{shown}")


@dataclass(frozen=True)
class SetValue:
    """An object is merged into one that is there, so that the user's own keys in it stay."""

    file: Path
    keys: tuple[str, ...]
    value: Any

    def apply(self, draft: Draft) -> None:
        draft.ensure(self.keys[:-1], {})
        found = draft.get(self.keys)
        if isinstance(found, dict) and isinstance(self.value, dict):
            for key, value in self.value.items():
                SetValue(self.file, (*self.keys, key), value).apply(draft)
        elif found is _ABSENT:
            draft.put(self.keys, self.value)
            draft.reversals.append(Reversal(str(self.file), "remove", self.keys))
            draft.tell("add", self.keys, self.value)
        elif found != self.value:
            draft.put(self.keys, self.value)
            draft.reversals.append(Reversal(str(self.file), "restore", self.keys, self.value, found))
            draft.tell("replace", self.keys, self.value)


@dataclass(frozen=True)
class AddItem:
    """`mark` is a run of strings that only our item holds. It tells one that was written with other paths."""

    file: Path
    keys: tuple[str, ...]
    value: Any
    mark: list[str]

    def apply(self, draft: Draft) -> None:
        draft.ensure(self.keys, [])
        if self.value in draft.get(self.keys):
            return
        _remove_items(draft, self.keys, self.mark)
        draft.put((*self.keys, len(draft.get(self.keys))), self.value)
        draft.reversals.append(Reversal(str(self.file), "remove item", self.keys, self.mark))
        draft.tell("add to", self.keys, self.value)


@dataclass(frozen=True)
class OwnFile:
    """For a file that is all ours."""

    file: Path
    text: str

    def apply(self, draft: Draft) -> None:
        if draft.text != self.text:
            draft.text = self.text
            draft.reversals.append(Reversal(str(self.file), "delete file"))
            draft.summary.append("write")


Edit = SetValue | AddItem | OwnFile


def take_back(draft: Draft, reversal: Reversal) -> None:
    """Harmless if the change was never made, or is gone already."""
    if draft.text is None:
        return
    keys = reversal.keys
    match reversal.action:
        case "delete file":
            draft.text = None
            draft.summary.append("delete")
        case "delete if empty" if draft.text.strip() == "{}":
            draft.text = None
            draft.summary.append("delete the file, which is then empty")
        case "remove" if draft.get(keys) is not _ABSENT:
            draft.remove(keys)
            draft.tell("remove", keys)
        case "remove if empty" if draft.get(keys) in ({}, []):
            draft.remove(keys)
        case "remove item" if isinstance(draft.get(keys), list):
            _remove_items(draft, keys, reversal.written)
        case "restore" if draft.get(keys) == reversal.written:
            draft.put(keys, reversal.previous)
            draft.tell("put back", keys)


def _remove_items(draft: Draft, keys: tuple[str, ...], mark: list[str]) -> None:
    for place in reversed(_places(draft.get(keys), json.dumps(mark)[1:-1])):
        draft.remove((*keys, *place))
        draft.tell("remove soulchain from", keys)


def _places(items: list[Any], mark: str) -> list[Keys]:
    """Claude Code's hooks come in groups, and the user may have put one of their own in ours."""
    places: list[Keys] = []
    for index, item in enumerate(items):
        group = item.get("hooks") if isinstance(item, dict) else None
        if isinstance(group, list) and len(ours := _places(group, mark)) < len(group):
            places += [(index, "hooks", *place) for place in ours]
        elif mark in json.dumps(item):
            places.append((index,))
    return places
