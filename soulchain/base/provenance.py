"""Saying what a derived item was made from, so that a forget takes it too (protocol/TABLES.md, "Provenance").

A JSON line and a memory's front matter list ids under `sources`. A line of prose, a line of the seed and a graph's
observation end in ` ^ID`.
"""

import re

ID = re.compile(r"[0-9a-f]{12,64}")
"""A whole word of this form names a message, a memory, a derived item or a file."""
FILE_ID_DIGITS = 16

_CITATION = re.compile(rf"[ \t]\^({ID.pattern})(?![0-9A-Za-z])")


def is_id(word: str) -> bool:
    return ID.fullmatch(word) is not None


def file_id(tag: bytes) -> str:
    """For a source that has no id of its own. `tag` is `keys.tag(path)`."""
    return tag.hex()[:FILE_ID_DIGITS]


def citing(text: str, source: str) -> str:
    """The text as one line that cites the source, and nothing else: the text may be a model's or a stranger's."""
    if not is_id(source):
        raise ValueError(f"{source!r} is not an id")
    return f"{without_citations(' ' + ' '.join(text.split())).strip()} ^{source}"


def citations(text: str) -> list[str]:
    """Wherever they stand, since an edit or a merge may add words after one."""
    return _CITATION.findall(text)


def without_citations(text: str) -> str:
    """For display, prompts and searching."""
    return _CITATION.sub("", text)
