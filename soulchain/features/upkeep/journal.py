"""Files of which upkeep adds some lines and takes others out."""

from collections.abc import Callable, Sequence

from soulchain.sync.files import Files
from soulchain_crdt.encoding import PLAIN, Style, decode, encode, end_lines


def is_open(files: Files, path: str) -> bool:
    """Whether this device can read and write it."""
    return not (files.is_ignored(path) or files.selection.is_absent(path))


def revise(files: Files, path: str, new: Sequence[str], is_spent: Callable[[str], bool], head: str = "") -> None:
    """A file that is new begins with `head`. Lines that are not spent keep their bytes.

    These are two saves. As one they would be a rewrite, and so in conflict with the same work on another device.
    """

    def add(text: str) -> str:
        newline = "\r\n" if "\r\n" in text else "\n"
        return (text or head) + newline * (text[-1:] not in "\n") + "".join(line + newline for line in new)

    def remove(text: str) -> str:
        return "\n".join(line for line in text.split("\n") if not is_spent(line.rstrip()))

    for change in (remove, add) if new else (remove,):
        files.edit(path, lambda old: _changed(old, change))  # noqa: B023 (it is called at once)


def _changed(content: bytes, change: Callable[[str], str]) -> bytes:
    if not (found := decode(content) if content else ("", PLAIN)):
        return content
    text, style = found
    return encode(change(end_lines(text, style.runs)), Style(style.encoding))
