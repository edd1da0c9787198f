"""What a forget erases, and the table in which rules and confirmations sync (protocol/TABLES.md).

Each rule names the latest rules that its author knew. So a record can say all that its author knew in one or two ids.
"""

import json
import re
from collections.abc import Iterable
from functools import cached_property
from typing import Annotated, Literal

from msgspec import Meta, Struct

from soulchain.folder.paths import parents
from soulchain.forgetting.phrases import Phrase, normal_form
from soulchain.replica.replica import Replica
from soulchain.replica.rows import decoded, encoded
from soulchain_crdt import Blob, is_graph, redact
from soulchain_protocol.bodies import Time

FORGETS = "/forgets"
RULE_ID_BYTES = 8

Kind = Literal["text", "entity", "path", "before"]

_DATE = re.compile(r"(?<!\d)\d{4}-[01]\d-[0-3]\d(?!\d)")
_HOLLOW = re.compile(rb"(?:\xef\xbb\xbf)?(?:---\r?\n.*?\n---)?\s*", re.DOTALL)
_RULE_ID = re.compile(f"[0-9a-f]{{{2 * RULE_ID_BYTES}}}")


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

    @cached_property
    def phrase(self) -> Phrase:
        return Phrase(self.salt, self.length, self.digest, self.sieve, is_whole_words=self.whole_words)

    def takes_whole(self, path: str) -> bool:
        """Whether the file goes, and its name with it."""
        if self.kind == "path":
            return any(self.phrase.equals(each.encode()) for each in (path, *parents(path)))
        if self.kind == "before":
            return bool(dates := _DATE.findall(path)) and dates[-1] < self.date
        return self.kind == "text" and self.phrase.is_in(path)

    def looks_inside(self, path: str) -> bool:
        return self.kind == "text" or (self.kind == "entity" and is_graph(path))

    def apply(self, path: str, content: bytes | Blob) -> tuple[bytes | Blob | None, list[str]]:
        """What remains of a file, and the lines or facts that went."""
        if self.takes_whole(path):
            return None, ["(the whole file)"]
        if isinstance(content, Blob) or not self.looks_inside(path):
            return content, []
        if self.kind == "entity":
            return redact("lines", content, self._names_entity)
        rest, gone = redact(path, content, self.phrase.is_in)
        # A memory is a file whose front matter only describes its text.
        return None if gone and path.endswith(".md") and _HOLLOW.fullmatch(rest) else rest, gone

    def _names_entity(self, lines: str) -> bool:
        for line in lines.split("\n") if self.phrase.is_in(lines) else ():
            try:
                fields = json.loads(line)
                names = [fields.get(key) for key in ("name", "from", "to")]
            except (ValueError, AttributeError, RecursionError):
                continue
            if any(isinstance(name, str) and self.phrase.equals(normal_form(name)) for name in names):
                return True
        return False


class RuleBook:
    def __init__(self, replica: Replica) -> None:
        self._replica = replica
        self.tag = replica.keys.tag(FORGETS)
        self.rules: dict[bytes, Rule] = {}
        self._unknown_to: dict[tuple[bytes, ...], frozenset[bytes]] = {}
        self.reload()

    def reload(self) -> None:
        found = decoded(self._replica.open(FORGETS), Rule)
        self.rules = {bytes.fromhex(key): rule for key, rule in found.items() if _RULE_ID.fullmatch(key)}
        self._unknown_to.clear()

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

    def add(self, rule: Rule) -> bytes:
        rule_id = self._replica.world.entropy(RULE_ID_BYTES)
        self._replica.put(FORGETS, {rule_id.hex(): encoded(rule)})
        return rule_id

    def confirm(self, ids: Iterable[bytes], device: str) -> None:
        self._replica.put(FORGETS, {f"{rule_id.hex()}.{device}": "done" for rule_id in ids})

    def confirmations(self) -> set[tuple[str, str]]:
        """Pairs of a rule's id in hex and a device."""
        keys = (key.partition(".") for key in self._replica.open(FORGETS).table.items())
        return {(rule_id, device) for rule_id, _, device in keys if device}
