"""A file as a list of *tokens*: its lines, sentences, values or facts, without the spacing and brackets around them.

This is far cheaper than parsing, and only has to be good enough to tell versions apart.
"""

import re
from collections import Counter

from soulchain_crdt.graph import GraphKind
from soulchain_crdt.kinds import kind_of
from soulchain_crdt.patterns import regex
from soulchain_crdt.seed import SeedKind
from soulchain_crdt.text import TextKind

_STRING = r'"[^"\\\n]*+(?>\\.[^"\\\n]*+)*+"'
_SCALAR = rf'{_STRING}|[^\s,{{}}\[\]"]++'
_VALUE = regex(rf"{_STRING}\s*+:\s*+(?:{_SCALAR})?|{_SCALAR}")  # in JSON, with its name if it has one
_NAME = regex(rf"({_STRING})\s*+:\s*+")
# The fields that entries have in common are no tokens of their own, or they would pass for evidence.
_ENTRIES: dict[type, re.Pattern[str]] = {
    GraphKind: regex(rf"\{{[^\[\n]*|{_SCALAR}"),  # a relation, an entity's name and type, or an observation
    SeedKind: regex(r"(?:\[[^\[\]\n]*\]|[^,|{}\n])+"),  # an entry with its tag
}
_IDEOGRAPHS = r"\u2e80-\u9fff\uac00-\ud7af"  # in Chinese, Japanese and Korean, each character is a word
_MARKS = r"\u0300-\u036f\u0900-\u0963\u0966-\u109f\u1780-\u17d3"  # `\w` lacks accents and the vowels of Indic scripts
_WORD = regex(rf"[{_IDEOGRAPHS}]|(?>[^\W_{_IDEOGRAPHS}]++|[{_MARKS}])++")
_LOG_TIME = regex(r"\W*((?:\d{4}-\d\d-\d\d[T ])?\d\d?:\d\d[:.\d]*|\d{4}-\d\d-\d\d)")
_ITEM_NUMBER = regex(r"(\n[ \t]*+)[0-9]{1,3}[.)] ")  # it changes with every item above
_CELL_END = regex("[,;\t]")
_ID = regex(rf'"id": ?(?:{_SCALAR})')
_LONG_LINE = 160
_TELLING_DIGITS_MIN = 6  # fewer are a date, a time or a count
_SENTENCE_END = regex(r"(?<=[.!?])\s+|(?<=[。！？])")


def is_structured(path: str) -> bool:
    return kind_of(path) is not TextKind


def tokens_of(path: str, text: str) -> list[str]:
    if entry := _ENTRIES.get(kind_of(path)):
        return list(filter(None, map(str.strip, entry.findall(text))))
    if is_structured(path):
        return [_without_gap(value) if value[0] == '"' else value for value in _VALUE.findall(text)]
    if max(map(len, pieces := _ITEM_NUMBER.sub(r"\1- ", "\n" + text).split("\n"))) > _LONG_LINE:
        pieces = [part for line in pieces for part in (_SENTENCE_END.split(line) if len(line) > _LONG_LINE else [line])]
    return list(filter(None, map(str.rstrip, pieces)))  # a line's indentation says whose child it is


def _without_gap(value: str) -> str:
    """Programs differ in the space that they put behind a name."""
    return f"{name[1]}:{value[name.end() :]}" if (name := _NAME.match(value)) else value


def words_of(text: str) -> list[str]:
    return _WORD.findall(text.casefold())


def entry_key(path: str, line: str) -> str:
    """What tells an entry of a log or table from the next, however alike their words. Empty for any other line."""
    if path.endswith((".csv", ".tsv")):
        return _CELL_END.split(line, maxsplit=1)[0]
    if path.endswith((".jsonl", ".ndjson")):
        return found[0] if (found := _ID.search(line)) else line
    return found[1] if (found := _LOG_TIME.match(line)) else ""


def key_of(token: str) -> str:
    """The name of a value, or all of a token that has none."""
    return token.partition(":")[0]


def is_label(token: str) -> bool:
    """Whether it is a heading, a key, a date or the like, which two writers arrive at alike."""
    if token.lstrip().startswith(("#", "@", "```")) or token.endswith(":"):
        return True
    return all(word.isdecimal() and len(word) < _TELLING_DIGITS_MIN for word in words_of(token))


def has_common_value(token: str) -> bool:
    """Such as a count, a time, or a one-word state like a mood."""
    value = token.partition(":")[2]
    return is_label(token) or (bool(value) and (is_label(value) or value.strip(' "').isalpha()))


def telling_tokens(path: str, text: str | None) -> set[str]:
    return {token for token in tokens_of(path, text or "") if not is_label(token)}


def rewritten_values(path: str, older: str, newer: str) -> set[str]:
    """The tokens of a structured file whose name it has once in each version, with another value in the newer."""
    if not is_structured(path):
        return set()
    old, new = (Counter(key_of(token) for token in tokens_of(path, text) if ":" in token) for text in (older, newer))
    gone = telling_tokens(path, older) - telling_tokens(path, newer)
    return {token for token in gone if token[0] not in "[{" and old[key_of(token)] == new[key_of(token)] == 1}


def seems_made_apart(path: str, older: str, newer: str) -> bool:
    """Whether `newer` keeps nothing of `older`. A single line may have been rewritten, so then no word may be left."""
    if len(old := telling_tokens(path, older)) > 1:
        return old.isdisjoint(tokens_of(path, newer))
    return set(words_of(older)).isdisjoint(words_of(newer))


def shares_most_tokens(path: str, older: str, newer: str) -> bool:
    old, new = telling_tokens(path, older), telling_tokens(path, newer)
    return 2 * len(old & new) > max(len(old), len(new))
