"""Knowing erased text again without keeping it (protocol/TABLES.md, "Fingerprints").

A rule spares what is written with knowledge of it, and an old copy that is saved later passes for that. So each erased
line, fact and file leaves a keyed hash, which tells the old text from new text on the same subject.
"""

import hmac
import json
import re
from collections import Counter
from collections.abc import Container, Iterable, Iterator

from soulchain.sync.forgetting.incarnations import contents, digest_of
from soulchain.sync.forgetting.phrases import normal_form, unescaped
from soulchain.sync.forgetting.rules import FINGERPRINT_BYTES, RuleBook
from soulchain.sync.replica.handle import DocumentHandle, OpenedRecord
from soulchain.sync.replica.replica import Replica
from soulchain_crdt import Blob, decode, is_graph, redact
from soulchain_crdt.encoding import encode
from soulchain_crdt.json import JsonKind
from soulchain_crdt.kinds import kind_for

CONTEXT_BYTES_MIN = 10  # with less beside the phrase, a sentence or value may be a mere name
VALUE_LETTERS_MIN = 8  # any two JSON files may share a shorter value

_PUNCTUATION = re.compile(rb"[ -/:-@\[-`{-~]+")
_SENTENCE_END = re.compile(r'"|[.!?]\s|[。！？]')
_STRING = re.compile(r'"((?>[^"\\\n]|\\.)*+)"(\s*:)?')
_FRONT_MATTER = re.compile(r"\A---\n.*?\n---(?=\n|\Z)", re.DOTALL)


class Fingerprints:
    """Those of one rule. A line or fact that held its subject is known anywhere, and a whole file at its own path."""

    def __init__(self, replica: Replica, book: RuleBook, rule_id: bytes) -> None:
        self._replica = replica
        self._book = book
        self._rule_id = rule_id
        self._rule = book.rules[rule_id].lasting

    def add_pieces(self, path: str, pieces: Iterable[str]) -> None:
        self._book.add_fingerprints(self._rule_id, self._of_pieces(path, pieces))

    def add_version(self, path: str, content: bytes | Blob) -> None:
        found = {self._hash(path, each) for each in (digest_of(content).hex(), *_passages(path, _text(content)))}
        self._book.add_fingerprints(self._rule_id, found - {b""})

    def add_file(self, handle: DocumentHandle, newer: Container[bytes]) -> None:
        """Every version of the document, but for what it shares with the versions that the `newer` records left."""
        path, previous = handle.path, b""
        digests, passages, pieces = (set[str](), set[str]()), (set[str](), set[str]()), set[str]()
        for change, content in contents(self._replica, handle):
            is_newer = change.id in newer
            digests[is_newer].add(digest_of(content).hex())
            if isinstance(content, Blob):
                continue
            is_append = not is_newer and previous.endswith(b"\n") and content.startswith(previous)
            added, previous = content.removeprefix(previous) if is_append else content, content
            passages[is_newer].update(_passages(path, _text(added)))
            pieces.update(() if is_newer else self._rule.apply_inside(path, added)[1])
        old = (digests[False] - digests[True]) | (passages[False] - passages[True])
        found = {self._hash(path, each) for each in old} | self._of_pieces(path, pieces)
        self._book.add_fingerprints(self._rule_id, found - {b""})

    def was_at(self, path: str, handle: DocumentHandle, change: OpenedRecord) -> bool:
        """Whether what this change brought is, by half at least, the file that was forgotten at another path."""
        for content in (content for each, content in contents(self._replica, handle) if each.id == change.id):
            telling = _telling(path, _text(content))
            known = [each for each in telling if self._has(path, each)]
            if self._has(path, digest_of(content).hex()) or (known and 2 * len(known) >= len(telling)):
                return True
        return False

    def may_be_old_file(self, path: str, content: bytes | Blob, earlier: bytes = b"") -> bool:
        """Looks only at what a file that was found clean did not have."""
        new = _telling(path, _text(content)) - _telling(path, _text(earlier))
        return any(self._has(path, each) for each in (digest_of(content).hex(), *new))

    def strip(self, path: str, content: bytes | Blob) -> bytes | Blob | None:
        """What remains of a file without the text that was forgotten. None if that is all there was to it."""
        rest: bytes | Blob | None = content
        if self._rule.name_of(path) and self.may_be_old_file(path, content):
            rest = self._strip_file(path, content)
        if not (isinstance(rest, bytes) and self._rule.looks_inside(path)):
            return rest
        rest = self._rule.apply_inside(path, rest, lambda piece: not self._is_old(piece))[0]
        return self._strip_observations("", rest) if is_graph(path) and isinstance(rest, bytes) else rest

    def _strip_file(self, path: str, content: bytes | Blob) -> bytes | None:
        def holds(text: str) -> bool:
            return any(self._has(path, each) for each in _passages(path, text))

        if isinstance(content, Blob) or self._has(path, digest_of(content).hex()):
            return None
        if is_graph(path):
            rest = self._strip_observations(path, content)
        else:
            rest = redact(path if _is_json(path) else "lines", content, holds)[0]
        return rest if _telling(path, _text(rest)) else None

    def _strip_observations(self, scope: str, graph: bytes) -> bytes:
        """An entity that has gained an observation stays, with only that."""
        if (decoded := decode(graph)) is None:
            return graph
        lines = []
        for line in decoded[0].split("\n"):
            observations = _observations(line) if scope or self._rule.phrase.is_in(line) else {}
            new = [text for text, fact in observations.items() if not self._has(scope, fact)]
            if len(new) == len(observations):
                lines += [] if scope and self._has(scope, line) else [line]
            elif new:
                lines.append(
                    json.dumps(json.loads(line) | {"observations": new}, ensure_ascii=False, separators=(",", ":"))
                )
        return encode("\n".join(lines), decoded[1]) if lines != decoded[0].split("\n") else graph

    def _is_old(self, piece: str) -> bool:
        return any(self._has("", each) for each in (piece, *self._sentences(piece)))

    def _of_pieces(self, path: str, pieces: Iterable[str]) -> set[bytes]:
        texts, entities = set[str](), {piece: _entity(piece) if is_graph(path) else None for piece in pieces}
        described = {entity[0] for entity in entities.values() if entity and entity[1]}
        for piece, entity in entities.items():
            if entity is None:
                texts.update([piece], self._sentences(piece))
            elif entity[1] or entity[0] not in described:  # every entity may begin as a bare name, a new one too
                texts.update([piece], _observations(piece).values())
        return {self._hash("", text) for text in texts} - {b""}

    def _sentences(self, piece: str) -> Iterator[str]:
        """Those with the phrase, and JSON's strings likewise. They tell a piece of which another part has changed."""
        for part in _SENTENCE_END.split(piece) if self._rule.kind == "text" else ():
            if len(_words(part)) >= self._rule.length + CONTEXT_BYTES_MIN and self._rule.phrase.is_in(part):
                yield part

    def _has(self, scope: str, text: str) -> bool:
        return self._hash(scope, text) in self._book.fingerprints(self._rule_id)

    def _hash(self, scope: str, text: str) -> bytes:
        if not (words := _words(text)):
            return b""
        message = b"\xfd" + scope.encode(errors="replace") + b"\0" + words
        return hmac.digest(self._rule.salt, message, "sha256")[:FINGERPRINT_BYTES]


def _words(text: str) -> bytes:
    """The same however a line is bulleted or a fact is laid out."""
    return _PUNCTUATION.sub(b" ", normal_form(unescaped(text))).strip()


def _text(content: bytes | Blob) -> str:
    return decoded[0] if isinstance(content, bytes) and (decoded := decode(content)) else ""


def _is_json(path: str) -> bool:
    return not is_graph(path) and isinstance(kind_for(path), JsonKind)


def _passages(path: str, text: str) -> set[str]:
    """What a file is known by: its lines, a graph's observations, or the values that stand only once in JSON."""
    if _is_json(path):
        values = Counter(value for value, colon in _STRING.findall(text) if not colon)
        return {value for value, count in values.items() if count == 1 and len(value) >= VALUE_LETTERS_MIN}
    lines = set(text.split("\n"))
    return lines.union(*(_observations(line).values() for line in lines)) if is_graph(path) else lines


def _telling(path: str, text: str) -> set[str]:
    """Not headings and front matter, which a new file may well share with the old."""
    passages = _passages(path, _FRONT_MATTER.sub("", text))
    return {each for each in passages if not each.startswith("#") and any(map(str.isalnum, each))}


def _observations(line: str) -> dict[str, str]:
    """If the line is an entity, each of its observations, and the same with the entity's name."""
    name, texts = _entity(line) or ("", [])
    return {text: f"{name} {text}" for text in texts}


def _entity(line: str) -> tuple[str, list[str]] | None:
    try:
        entity = json.loads(line)
    except (ValueError, RecursionError):
        return None
    match entity:
        case {"name": str(name), "observations": list(texts)} if all(isinstance(text, str) for text in texts):
            return name, texts
    return None
