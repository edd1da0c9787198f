"""Whether a new file is a missing one that has moved.

Equal bytes do not show that, because files are made from templates. Nor does an equal inode number, which a file system
hands out again at once. In doubt it is no move: a late edit then brings the old file back, which loses nothing.
"""

import re
from itertools import pairwise

from soulchain.sync.folder.disk import Reading, Stat
from soulchain.sync.folder.file_index import FileEntry
from soulchain.sync.replica.handle import DocumentHandle
from soulchain_crdt import File, decode, text_of
from soulchain_crdt.stale import telling_tokens

TEMPLATE_BYTES_MAX = 64 << 10
FILLED_LINES_PER_BLANK_MAX = 4

_HEADING = re.compile(r"(#{1,6}) ")
_BLANK = re.compile(
    r"""
      ^(?:[-*+]|\d+\.)?\s*(?:\[\ \])?$                          # an empty item
    | (?:^|[:=])[-*_\s]*(?:\(.*\)|<.*>|\[[^",]*\]|\.{3}|…)[*_\s]*$    # a hint in the place of a value
    | :\s*(?:""|null|\[\]|\{\}|0)\s*(?:[,}]|$)                  # an empty value in JSON or YAML
    | \{\{.*\}\} | \b(?:TODO|TBD)\W*$ | ___
    """,
    re.VERBOSE,
)
_LABEL = re.compile(r":[*_]*$")


def is_renamed(old: FileEntry, digest: bytes, new: Reading) -> bool:
    """Whether it is the very same file on the disk, edited since or not."""
    if not old.stat.inode or old.stat.inode != new.stat.inode:
        return False
    if new.birth_ns is not None:
        return new.birth_ns <= old.stat.ctime_ns
    return (old.digest, old.stat.mtime_ns) == (digest, new.stat.mtime_ns)


def keeps_nothing(path: str, old: File, new: File) -> bool:
    """Not so if the old one was there to be filled in, or the new one is empty and may yet be written."""
    if (text := text_of(old)) is None:
        return new.content != b""
    had = set() if looks_like_a_template(text.encode()) else telling_tokens(path, text)
    return bool(had and new.content) and had.isdisjoint(telling_tokens(path, text_of(new)))


def is_copied(old: FileEntry, source: DocumentHandle, new: Stat) -> bool:
    """Whether the only file with a missing one's bytes is a copy of that, and not of a template that they share."""
    if not (file := source.document.render()):
        return False
    if source.document.conflicts():
        return True
    # A copy stood beside its original, so it has another inode. Git removes the original first.
    is_plausible = new.inode != old.stat.inode or len(source.applied) > 1
    return is_plausible and not (isinstance(file.content, bytes) and looks_like_a_template(file.content))


def looks_like_a_template(content: bytes) -> bool:
    """Whether much of it waits to be filled in: empty sections, labels without values, and placeholders."""
    if len(content) > TEMPLATE_BYTES_MAX or not (decoded := decode(content)):
        return False
    lines = [line.rstrip() for line in decoded[0].splitlines() if line.strip()]
    blanks = filled = 0
    for line, following in pairwise([*lines, "# "]):
        if heading := _HEADING.match(line):
            blanks += bool((next_heading := _HEADING.match(following)) and next_heading[1] <= heading[1])
        elif _BLANK.search(line.strip()) or (_LABEL.search(line) and _indent(following) <= _indent(line)):
            blanks += 1
        else:
            filled += 1
    return filled <= blanks * FILLED_LINES_PER_BLANK_MAX


def _indent(line: str) -> int:
    """An item of a list counts as further in than the line that introduces it."""
    return len(line) - len(line.lstrip(" \t-*+"))
