"""A phrase is looked for in what was said, and not in what soulchain notes beside it (protocol/TABLES.md).

Or forgetting "time", "fact" or a friend called Claude would erase every entry, and all that was derived from them.
"""

import json
import re
from collections.abc import Iterator

from soulchain import layout
from soulchain.base.provenance import is_id, without_citations
from soulchain.sync.forgetting.items import front_matter, ids_in
from soulchain.sync.forgetting.phrases import Phrase

LOG_FIELDS_REQUIRED = {"id", "role", "time", "order", "device"}
LOG_FIELDS = LOG_FIELDS_REQUIRED | {
    "channel", "reply_to", "media", "is_cut", "cost", "grounds", "valence", "arousal", "is_remembered", "episode",
    "is_forwarded", "failure", "occasion", "sources",
}  # fmt: skip
_LOG_WORDS = {"text", "reasons"}
_LABELS = {
    "id", "sources", "kind", "type", "entry", "event", "role", "device", "model", "source", "state", "occasion", "by",
    "ending", "effect", "wish", "impulse",
}  # fmt: skip

_TIME = r"\d{4}-\d\d-\d\d(?:[T ]\d\d:[\d:.]+(?:Z|[+-][\d:]+)?)?"
_MEMORY_FIELD = re.compile(
    rf"""tier:[ ](?:{"|".join(layout.TIERS)}) | source:[ ](?:user|tool|web|model) | (?:event|recorded):[ ]{_TIME}
    | (?:importance|confidence|valence|arousal):[ ][-+.\de]+
    | (?:sources|derived_from|supersedes):(?:[][ ",-]|[0-9a-f]|\.md)* | [a-z_]+:[ ]\[[0-9a-f]{{12}}[0-9a-f, ]*\]""",
    re.VERBOSE,
)


def noted_lines(path: str, text: str) -> set[str]:
    """Those of a memory's front matter that hold nobody's words."""
    lines = front_matter(text).split("\n") if layout.memory_name_of(path) else ()
    return set(filter(_MEMORY_FIELD.fullmatch, lines))


def is_said_in(phrase: Phrase, path: str, piece: str) -> bool:
    """`piece` is a line or fact that holds the phrase somewhere."""
    pairs = _pairs(piece) if path.endswith(".jsonl") else ()
    fields = dict(pairs)
    own = fields.get("id")
    if layout.CONVERSATION_LOG.fullmatch(path) and fields.keys() >= LOG_FIELDS_REQUIRED:
        said = [value if key in _LOG_WORDS else (key, value) for key, value in pairs if key not in LOG_FIELDS]
    elif (fields and layout.is_ledger(path)) or (isinstance(own, str) and is_id(own) and "sources" in fields):
        said = [text for text in _strings(pairs) if not _is_noted(phrase, text)]
    else:
        return phrase.is_in(without_citations(piece))
    return any(phrase.is_in(json.dumps(each, ensure_ascii=False)) for each in said)


def is_named_in(phrase: Phrase, path: str) -> bool:
    """Not where it is only a part of an id."""
    for each in ids_in(path):
        if phrase.is_in(each) and not phrase.equals(each.encode()):
            path = path.replace(each, "")
    return phrase.is_in(path)


def _pairs(line: str) -> tuple[tuple[str, object], ...]:
    """Unlike a dict, these keep a key that stands twice."""
    try:
        pairs = json.loads(line, object_pairs_hook=tuple)
    except (ValueError, RecursionError):
        return ()
    return pairs if isinstance(pairs, tuple) else ()


def _strings(value: object) -> Iterator[str]:
    waiting = [value]
    while waiting:
        match waiting.pop():
            case tuple(pairs):
                waiting += (each for key, each in pairs if key not in _LABELS)
            case list(elements):
                waiting += elements
            case str(text):
                yield text


def _is_noted(phrase: Phrase, text: str) -> bool:
    return bool(re.fullmatch(_TIME, text)) or (is_id(text) and not phrase.equals(text.encode()))
