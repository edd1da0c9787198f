"""What a writer reads from the shape of a text: where each line belongs, and which lines are long prose.

None of this is format. It decides only which units of two writers coincide.
"""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from functools import cached_property

from soulchain_crdt.text.diff import is_blank

LONG_LINE = 160  # characters

_SENTENCE_END = re.compile(r"(?<=[^0-9 ][.!?])(?= +[^ ])|(?<=[。！？])(?=.)")
_NOT_PROSE = re.compile(r"""\t| {4}(?! *(?:[-*+]|[0-9]+[.)]) )| *(?:[|{<]|\[ *[\[{"0-9]+[",:])|.* \| """)
_FENCE = re.compile(r" *(`{3,}|~{3,})(.*)")
_WORD = re.compile(r"[0-9A-Za-z]|[^\0-\x7f]")
_ITEM = re.compile(r"[ \t]*(?:[-*+]|[0-9]{1,9}[.)]) ")
_HEADING = re.compile(r"#{1,6}(?= )")

# A line belongs to the nearest one above it that is less deep. Depths are even: a heading's is twice its level, and
# text goes by its indentation. A blank line is just less deep than the line that it leads up to.
_DEPTHS = "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz"
_TEXT, _CODE = 14, 60
_INDENT_MAX = 20
SENTENCE_DEPTH = _DEPTHS[_TEXT]


def has_word(text: str) -> bool:
    return bool(_WORD.search(text))


class Outline:
    def __init__(self, lines: list[str], has_prose: bool, text: str | None = None) -> None:
        """`text` is the lines joined, if the caller has that at hand."""
        self.lines = lines
        self._text = "\n".join(lines) if text is None else text
        self.has_prose = has_prose
        self._scanned = 0
        self._heading = self._parent = ""
        self._enclosed = 0
        self._enclosing: list[tuple[int, int]] = []  # of that line, as (depth, number), the outermost first

    def sentences(self, n: int) -> list[str]:
        """The sentences of a long line, or nothing if the line stays whole."""
        sentences = self.split(n) if len(self.lines[n]) > LONG_LINE else []
        return sentences if len(sentences) > 1 else []

    def split(self, n: int) -> list[str]:
        """The sentences of any line of prose, each with the space before it."""
        line = self.lines[n]
        if not self.has_prose or is_blank(line) or _NOT_PROSE.match(line) or self._is_code(n):
            return []
        return _SENTENCE_END.split(" " + line)

    def depths(self, start: int, end: int) -> str:
        below = next((self._depth(n) for n in range(end, len(self.lines)) if not is_blank(self.lines[n])), _TEXT)
        depths, lines, has_code = [], self.lines, bool(self.fences)
        for n in reversed(range(start, end)):
            if not has_code and "!" <= lines[n][:1] <= "z" and lines[n][0] != "#":  # as most lines are
                depths.append(_DEPTHS[below := _TEXT])
            elif is_blank(lines[n]):
                depths.append(_DEPTHS[_CODE if self._is_code(n) else below - 1])
            else:
                depths.append(_DEPTHS[below := self._depth(n)])
        return "".join(reversed(depths))

    def enclosing(self, end: int) -> list[tuple[str, int]]:
        """The lines that one at `end` may belong to, as (depth, number), the outermost first. Ask in order."""
        found, least = [], _CODE
        above = range(end - 1, self._enclosed - 1, -1)
        for n in above:
            if least <= _TEXT:
                break
            if not is_blank(self.lines[n]) and (depth := self._depth(n)) < least:
                found.append((least := depth, n))
        if self.has_prose and least <= _TEXT:  # only headings are less deep, and a long text has few
            for n in reversed(self._headings_in(self._enclosed, found[-1][1])):
                if least <= 2:
                    break
                if (depth := self._depth(n)) < least:
                    found.append((least := depth, n))
        self._enclosing = [each for each in self._enclosing if each[0] < least] + found[::-1]
        self._enclosed = end
        return [(_DEPTHS[depth], n) for depth, n in self._enclosing]

    def is_unfinished(self, n: int) -> bool:
        """Whether the line opens a block of code that nothing closes, or a table that has no second row."""
        if self.fences and self.fences[-1] == (n, len(self.lines)):
            return True
        return self._is_row(n) and not self._is_row(n - 1) and not self._is_row(n + 1)

    def is_item(self, n: int) -> bool:
        return bool(_ITEM.match(self.lines[n])) and not self._is_code(n)

    def is_telling(self, n: int) -> bool:
        """Whether a line is known by its text alone, unlike a rule, a fence or a line that stands twice."""
        line = self.lines[n]
        return has_word(line) and not _FENCE.match(line) and self._counts[line] == 1

    @cached_property
    def _counts(self) -> Counter[str]:
        return Counter(self.lines)

    def keys(self, start: int, end: int) -> list[str]:
        """Each line's words behind its heading and the unindented line above it. Ask for runs in their order.

        A blank line goes by the line after it, or by the one before where a list follows.
        """
        lines = self.lines
        first, last = max(start - 1, 0), end
        while last < len(lines) and is_blank(lines[last]):
            last += 1
        self._skip_to(first)
        heading, parent, keys, blanks = self._heading, self._parent, [], []
        for n, line in enumerate(lines[first : last + 1]):
            if line[:1] not in " \t":
                heading, parent = line if line[0] == "#" else heading, line
            elif is_blank(line):
                blanks.append(n)
            keys.append(f"{heading}\n{parent}\n{line}")
        keys.append("")
        for n in reversed(blanks):
            opens_list = n and "".join(lines[first + n + 1 : first + n + 2]).lstrip().startswith(("- ", "* "))
            keys[n] = f"{keys[n - 1 if opens_list else n + 1].rstrip()}\n{lines[first + n]}"
        return keys[start - first : end - first]

    def _skip_to(self, n: int) -> None:
        passed = map(self.lines.__getitem__, reversed(range(self._scanned, n)))
        self._parent = next((line for line in passed if line[:1] not in " \t"), self._parent)
        if n > self._scanned and (headings := self._headings_in(self._scanned, n)):
            self._heading = self.lines[headings[-1]]
        self._scanned = n

    def _headings_in(self, start: int, end: int) -> list[int]:
        return self._headings[bisect_left(self._headings, start) : bisect_left(self._headings, end)]

    @cached_property
    def _headings(self) -> list[int]:
        """The lines that start with "#". A long text has few, and searching it is quicker than asking each line."""
        found, text, n, counted, at = [], self._text, 0, 0, -1
        while (at := text.find("#", at + 1)) >= 0:
            if at == 0 or text[at - 1] == "\n":
                n, counted = n + text.count("\n", counted, at), at
                found.append(n)
        return found

    def _depth(self, n: int) -> int:
        line = self.lines[n]
        if self._is_code(n):
            return _CODE
        if line[0] == "#" and self.has_prose and (heading := _HEADING.match(line)):
            return 2 * heading.end()
        margin = line[: len(line) - len(line.lstrip(" \t"))]
        indent = min(len(margin) + 3 * margin.count("\t"), _INDENT_MAX)
        return _TEXT + 2 * (indent + (self._is_row(n) and self._is_row(n - 1)))

    def _is_row(self, n: int) -> bool:
        return self.has_prose and 0 <= n < len(self.lines) and self.lines[n].lstrip(" ")[:1] == "|"

    def _is_code(self, n: int) -> bool:
        at = bisect_right(self.fences, (n, 0))
        return at > 0 and n <= self.fences[at - 1][1]

    @cached_property
    def fences(self) -> list[tuple[int, int]]:
        """The first and last line of each block of code. One that nothing closes ends past the text."""
        blocks, opener = list[tuple[int, int]](), ""
        if not self.has_prose or ("`" not in self._text and "~" not in self._text):
            return blocks
        for n in [n for n, line in enumerate(self.lines) if "```" in line or "~~~" in line]:
            if not (fence := _FENCE.match(self.lines[n])):
                continue
            if opener and fence[1].startswith(opener) and is_blank(fence[2]):
                blocks[-1], opener = (blocks[-1][0], n), ""
            elif not opener and "`" not in fence[2]:
                blocks.append((n, len(self.lines)))
                opener = fence[1]
        return blocks
