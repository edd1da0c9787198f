"""An archive's entry as a memory, and back.

All of the entry but its text rides in one line of the memory's front matter, so it moves and goes with the file. The
text itself stands only once, so that editing or forgetting it leaves no copy. On the way back a field keeps its
original value, to the last digit, unless the file has been changed to say otherwise.
"""

import json
import math
from contextlib import suppress
from dataclasses import dataclass, field, replace
from datetime import datetime

import msgspec

from soulchain.features.archives.members import Fields, dump, whole
from soulchain.features.memory import entry as files
from soulchain.features.memory.entry import RANGES, SOURCES, Memory
from soulchain.layout import ARCHIVE, TIERS

FRONT_MATTER_KEY = "soul_protocol"
OUR_FIELD = "soulchain"
"""In an entry that we export: what soul-protocol has no field for."""

CORE_LAYER = "core"
"""Not a list, but two texts: the entries "persona" and "human"."""
CUSTOM_PREFIX = "custom:"

_LAYER_OF_TIER = {"episodic": "episodic", "emotional": "episodic", "procedural": "procedural"}
_SUMMARIES = ("abstract", "overview")


@dataclass(frozen=True)
class ArchiveEntry:
    layer: str
    fields: Fields
    place: int | None = None
    """Its position in the layer that it was imported from."""

    @property
    def text(self) -> str:
        return whole(self.fields["content"]).strip()

    @property
    def id(self) -> str:
        return whole(str(self.fields.get("id") or ""))

    @property
    def ours(self) -> Fields:
        return ours if isinstance(ours := self.fields.get(OUR_FIELD), dict) else {}

    @property
    def is_archived(self) -> bool:
        return any(self.fields.get(name) for name in ("superseded_by", "superseded", "archived"))

    def listed(self) -> "ArchiveEntry":
        """As an entry of a list. An archive has room for one persona, so any other travels as a fact."""
        if self.layer != CORE_LAYER:
            return self
        return ArchiveEntry("semantic", self.fields | {"type": "semantic", OUR_FIELD: {"tier": "core"}})


@dataclass(frozen=True)
class _Rider:
    """The value of FRONT_MATTER_KEY. This is format."""

    layer: str
    place: int | None
    fields: Fields
    margins: tuple[str, str] = ("", "")
    """The white space around the text."""
    crlf_lines: frozenset[int] = frozenset()
    """Which lines of the text end in CR LF, which a memory's reader does not tell apart."""
    prefixes: dict[str, int] = field(default_factory=dict)
    """The lengths of those summaries that only repeat the start of the text."""


def to_memory(entry: ArchiveEntry) -> Memory:
    fields, content = dict(entry.fields), entry.fields["content"]
    del fields["content"]
    summaries = [name for name in _SUMMARIES if isinstance(fields.get(name), str) and content.startswith(fields[name])]
    prefixes = {name: len(fields.pop(name)) for name in summaries}
    margins = content[: len(content) - len(content.lstrip())], content[len(content.rstrip()) :]
    crlf_lines = [number for number, line in enumerate(entry.text.split("\n")) if line.endswith("\r")]
    spelling = {"margins": any(margins) and margins, "crlf_lines": crlf_lines, "prefixes": prefixes}
    rider = {"layer": entry.layer, "place": entry.place, "fields": fields} | {k: v for k, v in spelling.items() if v}
    return replace(_meaning(entry), extra={FRONT_MATTER_KEY: dump(rider, indent=None).decode()})


def to_entry(memory: Memory, tier_folder: str, own_id: str) -> ArchiveEntry:
    """`own_id` is for a memory that no archive brought."""
    now = _fields_of(memory, is_archived=tier_folder == ARCHIVE)
    if not (rider := _rider_of(memory)):
        layer = _LAYER_OF_TIER.get(memory.tier, "semantic")
        return ArchiveEntry(layer, {"id": own_id, "type": layer, "content": memory.text, **now})
    lines = (line + "\r" * (number in rider.crlf_lines) for number, line in enumerate(memory.text.split("\n")))
    content = "\n".join(lines).join(rider.margins)
    summaries = {name: content[:length] for name, length in rider.prefixes.items()}
    original = ArchiveEntry(rider.layer, {**rider.fields, "content": content, **summaries}, rider.place)
    imported = files.parse(files.render(_meaning(original)))
    if imported.event and memory.event and imported.event.replace(tzinfo=None) == memory.event.replace(tzinfo=None):
        imported = replace(imported, event=memory.event)  # it was imported in another time zone
    then = _fields_of(imported, is_archived=original.is_archived)
    changed = {name: value for name, value in now.items() if value != then.get(name)}
    for name in changed.keys() & original.fields.keys():
        if isinstance(changed[name], dict) and isinstance(original.fields[name], dict):
            changed[name] = original.fields[name] | changed[name]
    return replace(original, fields=original.fields | changed)


def _meaning(entry: ArchiveEntry) -> Memory:
    fields, ours = entry.fields, entry.ours
    somatic = somatic if isinstance(somatic := fields.get("somatic"), dict) else {}
    return Memory(
        text=entry.text,
        tier=next((tier for tier in (ours.get("tier"), entry.layer, fields.get("type")) if tier in TIERS), "semantic"),
        importance=round(_number(fields, "importance")),
        confidence=_number(fields, "confidence"),
        valence=_number(somatic, "valence"),
        arousal=_number(somatic, "arousal"),
        source=ours["source"] if ours.get("source") in SOURCES else "model",
        event=time_of(fields.get("created_at")),
        recorded=time_of(fields.get("ingested_at") or fields.get("created_at")),
    )


def _fields_of(memory: Memory, *, is_archived: bool) -> Fields:
    is_felt = memory.valence or memory.arousal
    fields = {
        "importance": memory.importance,
        "confidence": memory.confidence,
        "somatic": {"valence": memory.valence, "arousal": memory.arousal} if is_felt else None,
        "archived": is_archived,
        "superseded": is_archived,
        "superseded_by": "archived" if is_archived else None,  # only this keeps a fact out of soul-protocol's recall
        OUR_FIELD: {"tier": memory.tier, "source": memory.source},
    }
    with suppress(OverflowError, OSError, ValueError):  # a time at the edge of the calendar
        if time := memory.event or memory.recorded:
            fields["created_at"] = local_time(time)
    return fields


def local_time(time: datetime) -> str:
    """soul-protocol compares times with the naive local one, and fails on any that has a zone."""
    return time.astimezone().replace(tzinfo=None).isoformat()


def time_of(value: object) -> datetime | None:
    """A time without a zone is local, as soul-protocol writes it."""
    with suppress(ValueError, OverflowError, OSError):
        if isinstance(value, str) and (time := datetime.fromisoformat(value)):
            return time if time.tzinfo else time.astimezone()
    return None


def _number(fields: Fields, name: str) -> float:
    lowest, highest = RANGES[name]
    with suppress(KeyError, TypeError, ValueError, OverflowError):
        if math.isfinite(number := float(fields[name])):
            return float(min(max(number, lowest), highest))
    return float(getattr(Memory, name))


def _rider_of(memory: Memory) -> _Rider | None:
    try:
        return msgspec.convert(json.loads(memory.extra[FRONT_MATTER_KEY]), _Rider)
    except (KeyError, ValueError, RecursionError, msgspec.ValidationError):
        return None
