"""What a forget erases, and the table in which rules and confirmations sync (protocol/TABLES.md).

Each rule names the latest rules that its author knew. So a record can say all that its author knew in one or two ids.
"""

import hmac
import json
import re
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from functools import cached_property
from hashlib import sha256
from typing import Annotated, Literal

import msgspec
from msgspec import Meta, Struct, structs

from soulchain import layout
from soulchain.base import soul_paths
from soulchain.base.provenance import citations
from soulchain.sync.folder.paths import parents
from soulchain.sync.forgetting import bookkeeping, items
from soulchain.sync.forgetting.phrases import Haystack, Phrase, normal_form
from soulchain.sync.replica.replica import Replica
from soulchain.sync.replica.rows import encoded
from soulchain_crdt import Blob, decode, is_graph, redact
from soulchain_crdt.encoding import encode
from soulchain_protocol.bodies import Time
from soulchain_protocol.records import Position

FORGETS = "/forgets"
WHOLE_FILE = "(the whole file)"
RULE_ID_BYTES = 8
SALT_BYTES = 16
NAME_HASH_BYTES = 16
FINGERPRINT_BYTES = 8
FINGERPRINTS_PER_ROW = 512
AWAITED_MS = 3600 * 1000

Kind = Literal["text", "entity", "path", "before", "derived"]

_DATE = re.compile(r"(?<!\d)\d{4}-[01]\d-[0-3]\d(?!\d)")
_HOLLOW = re.compile(rb"(?:\xef\xbb\xbf)?(?:---\r?\n.*?\n---)?\s*", re.DOTALL)
_KEY = re.compile(f"([0-9a-f]{{{2 * RULE_ID_BYTES}}})(?:([/#])([0-9a-f]+))?")


class Name(Struct, frozen=True, omit_defaults=True):
    """A path to or from which a file was renamed. It is `reused` if another file has been there since."""

    fate: Literal["erased", "reused", "unrelated"]
    end: tuple[Position, ...] = ()  # records that follow one of these are of another file


UNRELATED = Name("unrelated")


class Rule(Struct, frozen=True, dict=True, omit_defaults=True):
    kind: Kind
    time: Time
    device: str
    after: tuple[bytes, ...] = ()
    reason: str = ""
    files: int = 0
    pieces: int = 0
    salt: bytes = b""
    length: Annotated[int, Meta(ge=1)] = 1
    digest: bytes = b""
    sieve: Annotated[int, Meta(ge=0, le=255)] = 0
    date: str = ""
    whole_words: bool = False
    loose: bool = False
    names: dict[str, Name] = {}  # by `name_hash`; each has a row of its own
    provenance: bool = False  # which release 0.1.0 did not know
    gone: tuple[str, ...] = ()
    changed: tuple[str, ...] = ()
    continues: bytes = b""  # in a rule of the kind "derived", the forget that it is a part of

    @cached_property
    def ids(self) -> frozenset[str]:
        """What cites one of these is erased."""
        return frozenset(self.gone + self.changed)

    @cached_property
    def lasting(self) -> "Rule":
        """What holds for an old copy. From a file that was only changed, the same line may rightly be derived again."""
        return structs.replace(self, changed=())

    @cached_property
    def phrase(self) -> Phrase:
        return Phrase(
            self.salt, self.length, self.digest, self.sieve, is_whole_words=self.whole_words, is_loose=self.loose
        )

    def name_hash(self, path: str) -> str:
        return hmac.digest(self.salt, b"\xfe" + path.encode(errors="replace"), "sha256")[:NAME_HASH_BYTES].hex()

    def with_names(self, names: Mapping[str, Name]) -> "Rule":
        return structs.replace(self, names=self.names | {self.name_hash(path): name for path, name in names.items()})

    def name_of(self, path: str) -> Name | None:
        """What becomes of this path, if a file there is forgotten as a whole."""
        if self.names_path(path):
            return Name("erased")
        name = self.names.get(self.name_hash(path)) if self.names else None
        return name if name != UNRELATED else None

    def has_judged(self, path: str) -> bool:
        return self.names_path(path) or self.name_hash(path) in self.names

    def takes_whole(self, path: str) -> bool:
        """Whether the file goes, and its name with it."""
        return (name := self.name_of(path)) is not None and name.fate == "erased"

    def takes_name(self, path: str) -> bool:
        """Whether a file of which nothing is left loses its name too. A person's is named after what was said."""
        return self.takes_whole(path) or (self.provenance and layout.shows_beliefs(path))

    def names_path(self, path: str) -> bool:
        """Whether the rule takes this path by itself, with no rename."""
        folder, inner = soul_paths.split(path)
        if layout.CONVERSATION_MEDIA.fullmatch(inner) and not self.ids.isdisjoint(items.ids_in(inner)):
            return True
        if self.kind == "path":
            return any(self.phrase.equals(each.encode()) for each in (path, *parents(path), soul_paths.whole(folder)))
        if self.kind == "before":
            return bool(dates := _DATE.findall(inner)) and dates[-1] < self.date
        if self.kind != "text":
            return False
        return bookkeeping.is_named_in(self.phrase, inner) if self.provenance else self.phrase.is_in(inner)

    def looks_inside(self, path: str) -> bool:
        return self.searches(path) or bool(self.ids)

    def searches(self, path: str) -> bool:
        """Whether it looks for its own subject in this file."""
        return self.kind == "text" or (self.kind == "entity" and is_graph(path))

    def may_be_in(self, text: str | Haystack) -> bool:
        """False only if no line or fact of this text would go."""
        haystack = Haystack(text) if isinstance(text, str) else text
        is_cited = bool(self.ids) and not self.ids.isdisjoint(haystack.ids)
        return is_cited or (self.kind in ("text", "entity") and self.phrase.is_in(haystack))

    def apply(self, path: str, content: bytes | Blob) -> tuple[bytes | Blob | None, list[str]]:
        """What remains of a file, and the lines or facts that went."""
        if self.takes_whole(path):
            return None, [WHOLE_FILE]
        return self.apply_inside(path, content)

    def apply_inside(
        self, path: str, content: bytes | Blob, keeps: Callable[[str], bool] = lambda piece: False
    ) -> tuple[bytes | Blob | None, list[str]]:
        """The same, whatever the file's name, and without the lines or facts that `keeps` accepts."""
        if isinstance(content, Blob) or not self.looks_inside(path):
            return content, []
        text = decoded[0] if self.provenance and (decoded := decode(content)) else ""
        rest, gone = self._without_subject(path, content, text, keeps)
        sources = items.sources_of_memory(path, text)
        if sources and (gone or not self.ids.isdisjoint(sources)):
            lines = [line for line in items.body_lines(text) or [text] if not keeps(line)]
            if gone or lines:
                return None, list(dict.fromkeys(gone + lines))
        if self._names_id(text):
            rest, derived = self._without_derived(path, rest, keeps)
            gone += derived
            rest = self._without_emptied_entities(rest, text) if gone and is_graph(path) else rest
        # A memory is a file whose front matter only describes its text.
        return None if gone and path.endswith(".md") and _HOLLOW.fullmatch(rest) else rest, gone

    def _without_subject(
        self, path: str, content: bytes, text: str, keeps: Callable[[str], bool]
    ) -> tuple[bytes, list[str]]:
        if not self.searches(path):
            return content, []
        if self.kind == "entity":
            return redact("lines", content, self._names_entity, keeps)
        noted = bookkeeping.noted_lines(path, text)

        def stays(piece: str) -> bool:
            is_noted = self.provenance and (piece in noted or not bookkeeping.is_said_in(self.phrase, path, piece))
            return is_noted or keeps(piece)

        return redact(path, content, self.phrase.is_in, stays)

    def _without_derived(self, path: str, content: bytes, keeps: Callable[[str], bool]) -> tuple[bytes, list[str]]:
        """First whole lines, and then the facets, observations and values that have a citation of their own."""

        def stays(line: str) -> bool:
            return self.ids.isdisjoint(items.item_of(path, line).sources) or keeps(line)

        rest, lines = redact("lines", content, self._names_id, stays)
        rest, facts = redact(path, rest, lambda text: not self.ids.isdisjoint(citations(text)), keeps)
        return rest, lines + facts

    def _without_emptied_entities(self, graph: bytes, before: str) -> bytes:
        """Those that were there only for the sake of what was derived. Their names were taken from the same words."""
        if not (now := decode(graph)):
            return graph
        citing = (items.fields_of(".jsonl", line) for line in before.split("\n") if self._names_id(line))
        names = {str(fields.get(key)) for fields in citing for key in ("name", "from", "to")}
        emptied = {line for line, name in items.bare_entities(now[0]).items() if name in names}
        return encode("\n".join(line for line in now[0].split("\n") if line not in emptied), now[1])

    def _names_id(self, text: str) -> bool:
        return bool(self.ids) and not self.ids.isdisjoint(items.ids_in(text))

    def _names_entity(self, lines: str) -> bool:
        for line in lines.split("\n") if self.phrase.is_in(lines) else ():
            try:
                fields = json.loads(line)
                names = [fields.get(key) for key in ("name", "from", "to")]
            except (ValueError, AttributeError, RecursionError):
                continue
            if any(
                isinstance(name, str) and self.phrase.equals(normal_form(name, is_loose=self.loose)) for name in names
            ):
                return True
        return False


class RuleBook:
    def __init__(self, replica: Replica) -> None:
        self._replica = replica
        self.tag = replica.keys.tag(FORGETS)
        self.rules: dict[bytes, Rule] = {}
        self._packed: dict[bytes, list[str]] = {}
        self._fingerprints: dict[bytes, set[bytes]] = {}
        self._unknown_to: dict[tuple[bytes, ...], frozenset[bytes]] = {}
        self._covered: dict[bytes, frozenset[str]] = {}
        self.reload()

    def reload(self) -> None:
        self.rules, self._packed, self._fingerprints, self._unknown_to, self._covered = {}, {}, {}, {}, {}
        for key, value in self._replica.open(FORGETS).table.items().items():  # a rule sorts before its other rows
            if match := _KEY.fullmatch(key):
                with suppress(ValueError, KeyError):
                    self._read_row(bytes.fromhex(match[1]), match[2], match[3], value)

    @property
    def name_count(self) -> int:
        return sum(len(rule.names) for rule in self.rules.values())

    def latest(self, ids: Iterable[bytes]) -> tuple[bytes, ...]:
        """The fewest ids that stand for all of these."""
        held = self.rules.keys() & set(ids)
        return tuple(sorted(held.difference(*(self.rules[each].after for each in held))))

    def unknown_to(self, knows: tuple[bytes, ...]) -> frozenset[bytes]:
        """The rules that the author of a record had not applied. None yet, while it names one that is still to come."""
        if knows not in self._unknown_to:
            unknown = set(self.rules) if self.rules.keys() >= set(knows) else set()
            trail = list(knows)
            while trail:
                if (each := trail.pop()) in unknown:
                    unknown.remove(each)
                    trail += self.rules[each].after
            self._unknown_to[knows] = frozenset(unknown)
        return self._unknown_to[knows]

    def covered_since(self, rule_id: bytes) -> frozenset[str]:
        """The ids in this rule and in those made after it, which a record that does not know it cannot know either."""
        if rule_id not in self._covered:
            later = (rule for key, rule in self.rules.items() if rule_id not in self.unknown_to((key,)))
            self._covered[rule_id] = frozenset().union(*(rule.ids for rule in later))
        return self._covered[rule_id]

    def awaiting(self, time_ms: int) -> set[bytes]:
        """The rules of about that time that found nothing. A program may hold their text, which has no fingerprint."""
        empty = ((key, rule) for key, rule in self.rules.items() if rule.kind == "text" and not rule.pieces)
        return {key for key, rule in empty if abs(time_ms - rule.time) < AWAITED_MS}

    def add(self, rule: Rule) -> bytes:
        rule_id = self._replica.world.entropy(RULE_ID_BYTES)
        own_row = {rule_id.hex(): encoded(structs.replace(rule, names={}))}
        self._replica.put(FORGETS, own_row | _name_rows(rule_id, rule.names))
        self.reload()
        return rule_id

    def add_names(self, rule_id: bytes, names: Mapping[str, Name]) -> None:
        if not names:
            return
        rule = self.rules[rule_id]
        self._replica.put(FORGETS, _name_rows(rule_id, {rule.name_hash(path): name for path, name in names.items()}))
        self.rules[rule_id] = rule.with_names(names)

    def fingerprints(self, rule_id: bytes) -> set[bytes]:
        if rule_id not in self._fingerprints:
            found = self._fingerprints[rule_id] = set()
            for row in self._packed.get(rule_id, ()):
                with suppress(ValueError):
                    packed = msgspec.json.decode(row, type=bytes)
                    found.update(packed[at : at + FINGERPRINT_BYTES] for at in range(0, len(packed), FINGERPRINT_BYTES))
        return self._fingerprints[rule_id]

    def add_fingerprints(self, rule_id: bytes, fingerprints: set[bytes]) -> None:
        if new := sorted(fingerprints - self.fingerprints(rule_id)):
            rows = (b"".join(new[at : at + FINGERPRINTS_PER_ROW]) for at in range(0, len(new), FINGERPRINTS_PER_ROW))
            self._replica.put(
                FORGETS, {f"{rule_id.hex()}#{sha256(row).hexdigest()[:16]}": encoded(row) for row in rows}
            )
            self._fingerprints[rule_id].update(new)

    def confirm(self, ids: Iterable[bytes], device: str) -> None:
        self._replica.put(FORGETS, {f"{rule_id.hex()}.{device}": "done" for rule_id in ids})

    def confirmations(self) -> set[tuple[str, str]]:
        """Pairs of a rule's id in hex and a device."""
        keys = (key.partition(".") for key in self._replica.open(FORGETS).table.items())
        return {(rule_id, device) for rule_id, _, device in keys if device}

    def _read_row(self, rule_id: bytes, sign: str | None, name: str, value: str) -> None:
        if sign == "#":
            self._packed.setdefault(rule_id, []).append(value)
        elif sign == "/":
            self.rules[rule_id].names[name] = msgspec.json.decode(value, type=Name)
        else:
            self.rules[rule_id] = msgspec.json.decode(value, type=Rule)


def _name_rows(rule_id: bytes, names: Mapping[str, Name]) -> dict[str, str]:
    return {f"{rule_id.hex()}/{name_hash}": encoded(name) for name_hash, name in names.items()}
