"""What a writer reads from the shape of a text: where each line belongs, and which lines are long prose.

None of this is format. It decides only which units of two writers coincide.
"""

import re
from functools import cached_property

from soulchain_crdt.text.diff import is_blank

LONG_LINE = 160  # characters

_SENTENCE_END = re.compile(r"(?<=[^0-9 ][.!?])(?= +[^ ])|(?<=[。！？])(?=.)")
_NOT_PROSE = re.compile(r"""\t| {4}(?! *(?:[-*+]|[0-9]+[.)]) )| *(?:[|{<]|\[ *[\[{"0-9]+[",:])|.* \| """)
_FENCE = re.compile(r" *(`{3,}|~{3,})(.*)")


def split_sentences(line: str) -> list[str]:
    """The sentences of a long line, each with the space before it, or nothing if the line stays whole."""
    if len(line) <= LONG_LINE or _NOT_PROSE.match(line):
        return []
    sentences = _SENTENCE_END.split(" " + line)
    return sentences if len(sentences) > 1 else []


class Outline:
    def __init__(self, lines: list[str], has_prose: bool) -> None:
        self.lines = lines
        self.has_prose = has_prose
        self._scanned = 0
        self._heading = self._parent = ""

    def sentences(self, n: int) -> list[str]:
        sentences = split_sentences(self.lines[n]) if self.has_prose else []
        return sentences if sentences and n not in self._fenced else []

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
        passed = self.lines[self._scanned : n][::-1]
        self._parent = next((line for line in passed if line[:1] not in " \t"), self._parent)
        self._heading = next((line for line in passed if line and line[0] == "#"), self._heading)
        self._scanned = n

    @cached_property
    def _fenced(self) -> set[int]:
        """The lines inside blocks of code."""
        inside, opener = set[int](), ""
        for n, line in enumerate(self.lines):
            fence = _FENCE.match(line)
            if opener:
                inside.add(n)
                if fence and fence[1].startswith(opener) and is_blank(fence[2]):
                    opener = ""
            elif fence and "`" not in fence[2]:
                opener = fence[1]
        return inside
