"""A memory as a file: Markdown under front matter.

People and agents edit these files by hand, so any bytes can be read: a value that makes no sense gives way to its
default. A file's name holds none of its words, so that forgetting them leaves no trace in a path.
"""

import json
import math
import re
import tomllib
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, fields
from datetime import UTC, date, datetime, time

from soulchain.base.soul_paths import inner_of
from soulchain.base.text import decoded
from soulchain.features.memory import dates
from soulchain.layout import GERMAN_NAMES, TIERS, tier_folder_of

SOURCES = ("user", "tool", "web", "model")

RANGES = {"importance": (1, 10), "confidence": (0, 1), "valence": (-1, 1), "arousal": (0, 1)}

_TIER_NAMED = {name: tier for tier in TIERS for name in (tier, GERMAN_NAMES[tier])}

_FRONT_MATTER = re.compile(r"\s*---[ \t]*\r?\n(.*?)^---[ \t]*\r?$\n?", re.DOTALL | re.MULTILINE)
_TOML_FRONT_MATTER = re.compile(r"\s*\+\+\+[ \t]*\r?\n(.*?)^\+\+\+[ \t]*\r?$\n?", re.DOTALL | re.MULTILINE)
_TOML_KEY = re.compile(r"""[ \t]*\[*["']?(\w[\w -]*?)["']?[ \t]*[=.\]]""")
_KEY = re.compile(r"(\w[\w.-]*(?: [\w.-]+)?)[ \t]*:")
_CONTINUATION = re.compile(r"\s*$|[\s#\]}]|-\s")
_COMMENT = re.compile(r"(?:^|\s)#.*")


@dataclass(frozen=True)
class Memory:
    text: str
    tier: str = "semantic"
    importance: int = 5
    confidence: float = 1.0
    valence: float = 0.0
    arousal: float = 0.0
    source: str = "user"
    event: datetime | None = None
    """When it happened."""
    recorded: datetime | None = None
    supersedes: str = ""
    """The file name of the memory that this one replaced."""
    derived_from: tuple[str, ...] = ()
    """The file names of the episodes that this fact was drawn from."""
    extra: dict[str, str] = field(default_factory=dict)
    """Any other front matter: for each key, what follows the colon, unparsed. One line of JSON is a safe value."""


KEYS = tuple(each.name for each in fields(Memory) if each.name not in ("text", "extra"))


def parse(content: bytes, path: str = "") -> Memory:
    """Never fails. The folder in `path` decides the tier, where it names one."""
    return of_parts(*split(decoded(content)), path)


def of_parts(front_matter: Mapping[str, str], text: str, path: str) -> Memory:
    values = dict(front_matter)
    known = {key: scalar(values.pop(key, "")) for key in KEYS}
    folder = tier_folder_of(inner_of(path))
    return Memory(
        text=text.strip(),
        tier=folder if folder in TIERS else _TIER_NAMED.get(_keyword(known["tier"]), Memory.tier),
        importance=round(_number(known, "importance")),
        confidence=_number(known, "confidence"),
        valence=_number(known, "valence"),
        arousal=_number(known, "arousal"),
        source=_source(_keyword(known["source"])),
        event=parse_time(known["event"]),
        recorded=parse_time(known["recorded"]),
        supersedes=known["supersedes"],
        derived_from=tuple(re.findall(r"[\w.-]+\.md\b", known["derived_from"])),
        extra=values,
    )


def render(memory: Memory) -> bytes:
    values = {
        "tier": memory.tier,
        **{name: f"{getattr(memory, name):g}" for name in RANGES},
        "source": memory.source,
        "event": memory.event and memory.event.isoformat(),
        "recorded": memory.recorded and memory.recorded.isoformat(),
        "supersedes": memory.supersedes and json.dumps(memory.supersedes, ensure_ascii=False),
        "derived_from": memory.derived_from and f"[{', '.join(memory.derived_from)}]",
    }
    lines = [f"{key}: {value}".rstrip(" ") for key, value in {**values, **memory.extra}.items() if value]
    return "\n".join(["---", *lines, "---", memory.text, ""]).encode()


def split(text: str) -> tuple[dict[str, str], str]:
    """The front matter's unparsed values by lower-case key, and the text below it."""
    values, key = dict[str, str](), ""
    if found := _TOML_FRONT_MATTER.match(text):
        values = _of_toml(found[1])
        return (values, text[found.end() :]) if values else ({}, text)
    if not (found := _FRONT_MATTER.match(text)):
        return {}, text
    for line in found[1].removesuffix("\n").split("\n"):
        if match := _KEY.match(line):
            key = match[1].lower()
            values[key] = line[match.end() :].strip()
        elif not _CONTINUATION.match(line):
            return {}, text  # prose between two horizontal rules
        elif key and line.strip():
            values[key] += "\n" + line.rstrip()
    return (values, text[found.end() :]) if values else ({}, text)


def key_lines(head: str) -> dict[str, int]:
    """The line on which each key of this front matter first stands."""
    pattern, lines = _TOML_KEY if _TOML_FRONT_MATTER.match(head) else _KEY, dict[str, int]()
    for number, line in enumerate(head.split("\n"), 1):
        if match := pattern.match(line):
            lines.setdefault(match[1].lower(), number)
    return lines


def parse_time(text: str) -> datetime | None:
    """None if it is ambiguous. One without a zone counts as UTC, so that all devices read it alike."""
    if len(meanings := dates.readings(text)) != 1:
        return None
    return meanings[0] if meanings[0].tzinfo else meanings[0].replace(tzinfo=UTC)


def scalar(raw: str) -> str:
    with suppress(ValueError):
        if raw.startswith('"'):
            return str(json.JSONDecoder().raw_decode(raw)[0]).encode(errors="replace").decode()
    return _COMMENT.sub("", raw).strip().strip("'\"")


def _of_toml(source: str) -> dict[str, str]:
    """As Hugo and Zola write it. Each value is put as it would stand after a colon, so that `render` can keep it."""
    with suppress(ValueError, RecursionError):
        return {
            key.lower(): value.isoformat()
            if isinstance(value, date | time)
            else json.dumps(value, ensure_ascii=False, default=str)
            for key, value in tomllib.loads(source).items()
            if _KEY.fullmatch(f"{key}:")
        }
    return {}


def _keyword(text: str) -> str:
    return unicodedata.normalize("NFKC", text).lower().strip(" .,;!")


def _source(keyword: str) -> str:
    """A web clipper writes the page's address, and its text must not pass for the user's."""
    if keyword.startswith(("http://", "https://", "www.")):
        return "web"
    return keyword if keyword in SOURCES else Memory.source


def _number(known: Mapping[str, str], name: str) -> float:
    lowest, highest = RANGES[name]
    with suppress(ValueError):
        text = known[name].replace(",", ".").replace("\u2212", "-")
        number = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
        if math.isfinite(number):
            return float(min(max(number, lowest), highest))
    return float(getattr(Memory, name))
