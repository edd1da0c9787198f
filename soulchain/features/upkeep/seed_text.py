"""Upkeep's lines in a seed: list items that end in a citation. All else is someone's own, and keeps its bytes.

The lines have no key, so those of two devices unite and never conflict. The next pass takes out what is then too much.
"""

import re
from collections.abc import Collection, Mapping, Sequence
from datetime import UTC, date, datetime

from soulchain.base import provenance
from soulchain.base.text import clipped, is_visible
from soulchain_crdt.encoding import Style, decode, encode, end_lines
from soulchain_crdt.seed.syntax import BLOCK, HEADER, parse
from soulchain_crdt.tree import Form, Piece

BLOCKS = ("STATE", "BONDS", "INTERESTS", "OPEN", "MEM")
LABEL_BYTES_MAX = 32
TEXT_BYTES_MAX = 160
CORE_TAGS = {"en": "core", "de": "kern"}

_INDENT = "  "
_OURS = re.compile(
    rf"\r?\n[ \t]*((?:- |\[(?:core|kern)(?:\|c:[\d.]+)?\])[^{{}}|\r\n]* \^{provenance.ID.pattern})[ \t]*(?=\r?\n|\Z)"
)
_PLACEHOLDER = re.compile(r"\r?\n  mood:new(?=\r?\n)")  # of a seed that soulchain has made
_EMPTY_BLOCK = re.compile(rf"@({'|'.join(BLOCKS)})(\{{\s*\}})?")
_STAMP = re.compile(
    r"(#(?:condensed|verdichtet)[ \t]*:[ \t]*)\d{4}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::[\d.]+)?(?:Z|[+-][\d:]+)?)?", re.I
)
_INERT = str.maketrans("{}[]|", "()()/")


def item(label: str, text: str, source: str) -> str:
    named = _inert(label, LABEL_BYTES_MAX).replace(":", " ")
    return provenance.citing(f"- {named}: {_inert(text, TEXT_BYTES_MAX)}", source)


def quoted(words: str, reserved_bytes: int = 0) -> str:
    """The user's own, so that their "I" is not taken for the companion's."""
    return f'"{_inert(words, TEXT_BYTES_MAX - 2 - reserved_bytes)}"'


def memory(language: str, confidence: float, day: date, topic: str, text: str, source: str) -> str:
    tag, label = CORE_TAGS[language], re.sub(r"\W+", "_", _inert(topic, LABEL_BYTES_MAX))
    return provenance.citing(f"[{tag}|c:{confidence:.1f}]{day}.{label}:{_inert(text, TEXT_BYTES_MAX)}", source)


class SeedText:
    def __init__(self, text: str, encoding: str = "utf-8") -> None:
        """`text` has its line ends as they are in the file."""
        self._style = Style(encoding)
        self.content = encode(text, self._style)
        self._newline = "\r\n" if "\r\n" in text else "\n"
        root = parse(text)
        self._pieces, self._end = [root.parsed(child) for child in root.children], root.close
        blocks = [piece for piece in self._pieces if piece.key.startswith(BLOCK)]
        self._has_braces = any(block.form is Form.FACETS for block in blocks)
        self._theirs = "".join(map(self._without_ours, self._pieces))
        self.is_seed = bool(blocks)
        self.is_cut_short = bool(blocks) and blocks[-1].form is Form.FACETS and "}" not in blocks[-1].source

    @classmethod
    def of(cls, content: bytes | None) -> "SeedText | None":
        """None for what has no blocks, and for a save that is not complete."""
        if not (found := content and decode(content)):
            return None
        text, style = found
        seed = cls(end_lines(text, style.runs), style.encoding)
        return seed if seed.is_seed and not seed.is_cut_short else None

    def handwritten(self) -> str:
        """Without all that a pass may change."""
        rest = (_STAMP.sub(r"\1", _PLACEHOLDER.sub("", self._without_ours(piece))).strip() for piece in self._pieces)
        return "\n".join(text for text in rest if not _EMPTY_BLOCK.fullmatch(text))

    def has_by_hand(self, line: str) -> bool:
        """Whether someone has made the line theirs, by moving it, adding to it or taking off its citation."""
        return provenance.without_citations(line) in self._theirs

    def with_lines(self, lines: Mapping[str, Sequence[str]], now: datetime | None = None) -> bytes:
        """With these as our lines, by block. Those that are there keep their place. `now` is the header's new stamp."""
        wanted = {name: dict.fromkeys(map(self._encodable, lines.get(name, ()))) for name in BLOCKS}
        sources = []
        for piece in self._pieces:
            if (name := piece.key.removeprefix(BLOCK)) in BLOCKS and piece.key.startswith(BLOCK):
                sources.append(self._block_with(piece, wanted.pop(name, {})))
            elif piece.key == HEADER and now:
                sources.append(_STAMP.sub(rf"\g<1>{now.astimezone(UTC):%Y-%m-%dT%H:%M}", piece.source, count=1))
            else:
                sources.append(piece.source)
        text = "".join([*sources, self._end]).removeprefix("\n")
        body = text.rstrip("\r\n")
        new = "".join(self._new_block(name, own) for name, own in wanted.items() if own)
        return encode(body + new + text[len(body) :], self._style)

    def _block_with(self, block: Piece, lines: Collection[str]) -> str:
        missing = dict.fromkeys(lines, True)
        source = _OURS.sub(lambda line: line[0] if missing.pop(line[1], False) else "", block.source)
        if block.key == BLOCK + "STATE" and lines:
            source = _PLACEHOLDER.sub("", source)
        if not missing:
            return source
        tail = block.close[block.close.index("}") :] if "}" in block.close else ""
        inside = source[: len(source) - len(tail)]
        body = inside.rstrip("\r\n")
        gap = inside[len(body) :] or (self._newline if tail else "")
        return body + self._spelled(missing) + gap + tail

    def _new_block(self, name: str, lines: Collection[str]) -> str:
        opening, closing = ("{", self._newline + "}") if self._has_braces else ("", "")
        return f"{2 * self._newline}@{name}{opening}{self._spelled(lines)}{closing}"

    def _spelled(self, lines: Collection[str]) -> str:
        return "".join(self._newline + _INDENT * self._has_braces + line for line in lines)

    def _encodable(self, line: str) -> str:
        """One letter that Latin-1 lacks would turn all of such a file into UTF-8."""
        return line.encode("latin-1", "replace").decode("latin-1") if self._style.encoding == "latin-1" else line

    @staticmethod
    def _without_ours(piece: Piece) -> str:
        return _OURS.sub("", piece.source) if piece.key in [BLOCK + name for name in BLOCKS] else piece.source


def _inert(text: str, bytes_max: int) -> str:
    """Private-use characters go too, since some stand for raw bytes."""
    if not text.isprintable():
        text = "".join(each if is_visible(each) and each < "\U000f0000" else " " for each in text)
    return clipped(" ".join(provenance.without_citations(f" {' '.join(text.split())}").split()), bytes_max).translate(
        _INERT
    )
