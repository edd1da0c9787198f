"""The graph kind: the MCP memory server's file, as add-wins sets of entities, observations and relations.

Each line is a slot, and each observation a slot inside its entity. A merge only joins whole lines, and whole strings
inside an entity's list, so it loads wherever the merged files did. A line that is not understood is kept as it is.
"""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import msgspec

from soulchain_crdt.tree import Form, Piece, Step, TreeKind, digest
from soulchain_crdt.tree.rows import Role
from soulchain_crdt.tree.times import is_timestamp_name, read_time_ms
from soulchain_crdt.tree.view import Child, Slot

_SPACE = " \t\r\n"
_LINE = re.compile(r"\n[ \t\r\n]*+[^\n]+")  # with the blank lines above it
_STRING = r'"[^"\\]*+(?>\\.[^"\\]*+)*+"'
_OBSERVATION = re.compile(rf"[ \t\r]*+{_STRING}[ \t\r]*+")
_MEMBER = re.compile(rf"[ \t\r]*+[{{,][ \t\r]*+({_STRING})[ \t\r]*+:[ \t\r]*+")
_RELATION_FIELDS = ("from", "to", "relationType")


class GraphKind(TreeKind):
    is_judged_by_last_line = True

    def parse(self, text: str) -> Piece:
        return _parse_file("\n" + text, ())

    def parse_save(self, text: str) -> Piece:
        shown = next(iter(self._tree.root.versions), None)
        is_lines = shown and shown.row.form is Form.PLAIN and shown.row.role is Role.VALUE and not shown.row.whole
        return _parse_file("\n" + text, shown.children if shown and is_lines else ())

    def unwrap(self, source: str) -> str:
        return source.removeprefix("\n")

    def where(self, steps: list[Step]) -> str:
        return _line_of([*steps[0].above, steps[0].slot])

    def looks_cut_short(self, text: str) -> bool:
        last = text[text.rfind("\n") + 1 :]
        return last.lstrip().startswith("{") and _read(last) is None

    def caveat(self) -> str | None:
        """Names the first line that the memory server would refuse to load."""
        root = self._tree.root
        lines = root.versions[0].children if root.versions else ()
        broken = [n for n, line in enumerate(lines) if line.is_remark]
        if not broken:
            return None
        others = f" ({len(broken)} such lines in all)" if len(broken) > 1 else ""
        return f"{_line_of(lines[: broken[0] + 1])} is not a JSON object{others}"


class _Names(msgspec.Struct, rename={"source": "from", "kind": "relationType"}):
    type: str
    name: str | None = None
    source: str | None = None
    to: str | None = None
    kind: str | None = None


_read_names = msgspec.json.Decoder(_Names).decode


def _parse_file(source: str, shown: Sequence[Child]) -> Piece:
    """The lines at either end that read as those `shown` are not cut out, since a save changes few of very many."""
    start, size = 0, len(source.rstrip(_SPACE))
    head, tail, end = 0, 0, size
    for child in shown:
        after = start + len(child.source)
        if not source.startswith(child.source, start, size) or not (after == size or source[after] == "\n"):
            break
        head, start = head + 1, after
    for child in reversed(shown[head:]):
        if not source.endswith(child.source, start, end):
            break
        tail, end = tail + 1, end - len(child.source)
    lines = _LINE.findall(source, start, end)
    if (head or tail) and sum(map(len, lines)) != end - start:  # a blank line has come above an unchanged one
        return _parse_file(source, ())
    return Piece(
        "", Form.PLAIN, "", source, "", "", source[size:], lines, _parse_line, _key_of_line, unchanged=(head, tail)
    )


def _line_of(lines: Sequence[Child]) -> str:
    """Of the last of the file's first `lines`."""
    number = sum((line.before if isinstance(line, Slot) else line.source).count("\n") for line in lines)
    return f"line {number}"


def _key_of_line(source: str) -> str | None:
    with suppress(msgspec.DecodeError, RecursionError):
        names = _read_names(source)
        if names.type == "entity" and names.name is not None:
            return "entity " + names.name
        if names.type == "relation":
            return "relation " + _canonical([names.source, names.to, names.kind])
    piece = _parse_line(source)
    return None if piece.form is Form.REMARK else piece.key


def _number(digits: str) -> tuple[str, str]:
    return "number", digits  # neither rounded nor limited in length


def _refuse(constant: str) -> None:
    raise ValueError(f"{constant} is not JSON")


_DECODER = json.JSONDecoder(parse_int=_number, parse_float=_number, parse_constant=_refuse)
_canonical = json.JSONEncoder(sort_keys=True, ensure_ascii=False, separators=(",", ":")).encode


def _read(line: str) -> dict[str, Any] | None:
    try:
        fields = _DECODER.decode(line)
    except (ValueError, RecursionError):
        return None
    return fields if isinstance(fields, dict) else None


def _trim(source: str) -> tuple[str, str, str]:
    body = source.lstrip(_SPACE)
    text = body.rstrip(_SPACE)
    return source[: len(source) - len(body)], text, body[len(text) :]


def _parse_line(source: str) -> Piece:
    before, line, close = _trim(source)
    try:
        if (fields := _read(line)) is not None:
            time_ms = _take_timestamps(fields) if fields.get("type") in ("entity", "relation") else None
            piece = _parse_fields(fields, before, line, close)
            piece.rank, piece.time_ms = time_ms or 0, time_ms
            return piece
    except RecursionError:
        pass  # nested so deep that it could be read but not written
    return Piece.leaf("broken " + line, "", before, line, close, Form.REMARK)


def _take_timestamps(fields: dict[str, Any]) -> int | None:
    """Removes fields such as `updatedAt`, in which two lines may differ with no conflict. Returns their latest time."""
    times = []
    for name in [name for name in fields if is_timestamp_name(name)]:
        value = fields[name][1] if isinstance(fields[name], tuple) else fields[name]
        if isinstance(value, str) and (time_ms := read_time_ms(value) or 0) > 0:
            del fields[name]
            times.append(int(time_ms))
    return max(times, default=None)


def _parse_fields(fields: dict[str, Any], before: str, line: str, close: str) -> Piece:
    if fields.get("type") == "relation":
        key = "relation " + _canonical([fields.get(name) for name in _RELATION_FIELDS])
        return Piece.leaf(key, digest(_canonical(fields)), before, line, close)
    if fields.get("type") != "entity" or not isinstance(fields.get("name"), str):
        return Piece.leaf("other " + _canonical(fields), "", before, line, close)
    key, observations = "entity " + fields["name"], fields.get("observations")
    if not isinstance(observations, list) or not set(map(type, observations)) <= {str}:
        return Piece.leaf(key, digest(_canonical(fields)), before, line, close)
    start, end = _find_observations(line)
    sense = digest(_canonical(fields | {"observations": None}))
    items = _OBSERVATION.findall(line, start, end)
    source = before + line + close
    frame = before, line[:start], line[end:] + close
    return Piece(key, Form.ARRAY, sense, source, *frame, items, _parse_observation, _key_of_observation)


def _find_observations(line: str) -> tuple[int, int]:
    """Where the items of a valid entity's list start and end. Of repeated fields the last counts, as in JavaScript."""
    start = end = offset = 0
    while member := _MEMBER.match(line, offset):
        offset = _DECODER.raw_decode(line, member.end())[1]
        if json.loads(member[1]) == "observations":
            start, end = member.end() + 1, offset - 1
    return start, start + len(line[start:end].rstrip(_SPACE))


def _parse_observation(source: str) -> Piece:
    before, text, close = _trim(source)
    return Piece.leaf(_unquoted(text), "", before, text, close)


def _key_of_observation(source: str) -> str | None:
    return _unquoted(source.strip(_SPACE)) or None


def _unquoted(string: str) -> str:
    return json.loads(string) if "\\" in string else string[1:-1]
