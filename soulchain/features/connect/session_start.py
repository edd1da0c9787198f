"""What an agent is told as a session starts: the context, without what it loads by itself, and the end of a long index.

Two devices can each keep MEMORY.md within Claude Code's limit, and their merge exceed it. The file is never rewritten
for that, since only Claude can tell what matters. It is given the rest, and asked to shorten the file.
"""

from collections.abc import Iterable
from itertools import accumulate, zip_longest
from pathlib import Path

from soulchain.features.connect import config_file

LETTERS_MAX = 9500  # of more than 10,000, Claude Code shows only a preview
OVERFLOW_LETTERS_MAX = 7000
LINES_LOADED = 200
BYTES_LOADED = 25_000

_CUT = "[cut to fit]"


def lines_of(files: Iterable[Path]) -> list[str]:
    return [line for file in files for line in (config_file.read(file) or "").strip().splitlines()]


def without(context: str, known: Iterable[str]) -> str:
    """Also drops the headings of parts that are then empty."""
    dropped = {"", _CUT, *map(str.strip, known)}
    lines = [line for line in context.splitlines() if line.strip() not in dropped]
    pairs = zip_longest(lines, lines[1:], fillvalue="# ")
    return "".join(f"{line}\n" for line, after in pairs if not (line.startswith("# ") and after.startswith("# ")))


def overflow(index: Path) -> str:
    """Empty if Claude Code loads all of it."""
    lines = lines_of([index])
    ends = accumulate(len(line.encode(errors="replace")) + 1 for line in lines[:LINES_LOADED])
    if (loaded := sum(end <= BYTES_LOADED for end in ends)) == len(lines):
        return ""
    text = (
        f"# The rest of MEMORY.md\n{index} has {len(lines)} lines, and only the first {loaded} were loaded. Notes from "
        f"other devices may have been merged into it. It needs shortening to {LINES_LOADED} lines and 25 KB, with what "
        "matters most at the top and details in topic files. It goes on:\n"
    ) + "".join(f"{line}\n" for line in lines[loaded:])
    if len(text) <= OVERFLOW_LETTERS_MAX:
        return text
    return text[: text.rfind("\n", 0, OVERFLOW_LETTERS_MAX - len(_CUT) - 1)] + f"\n{_CUT}\n"
