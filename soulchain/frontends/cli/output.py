"""How every command talks to its user. All text passes through `say_text`, because some of it comes from peers."""

import os
import re
import sys
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING

import click

from soulchain.base.errors import UserError
from soulchain.base.hints import DEFAULT_SOUL, for_soul

if TYPE_CHECKING:
    from rich.progress import Progress

PROGRESS_AFTER_S = 0.5
WORDS_PER_ROW = 4

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def confirm(question: str) -> None:
    if not sys.stdin.isatty():
        raise UserError("Nothing was changed, because there is no terminal to ask on. Add --yes to go ahead.")
    if not click.confirm(printable(hinted(question)), err=True):
        raise UserError("Nothing was changed.")


def printable(text: str) -> str:
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def hinted(message: str) -> str:
    """With `--soul` in each command that it suggests, if this command needed that."""
    context = click.get_current_context(silent=True)
    chosen = context.meta.get("soul") if context else None
    return for_soul(message, None if chosen in ("", os.environ.get("SOULCHAIN_SOUL") or DEFAULT_SOUL) else chosen)


def say(line: str = "") -> None:
    """A line of our own."""
    say_text(hinted(line))


def say_aside(line: str) -> None:
    """A line of our own that is no part of the command's result."""
    click.echo(printable(hinted(line)), err=True)


def say_text(line: str) -> None:
    """A line from a file, in which a command is no hint."""
    encoding = sys.stdout.encoding or "utf-8"
    print(printable(line).encode(encoding, "backslashreplace").decode(encoding), flush=True)


def say_json(value: object, *, messages: Collection[str] = ()) -> None:
    """`messages` names the fields, at any depth, that hold our own words. In any other, a command is no hint."""
    import json

    import msgspec

    plain = msgspec.to_builtins(value)
    print(json.dumps(_with_hints(plain, messages) if messages else plain, indent=2), flush=True)


def _with_hints(value: object, messages: Collection[str], field: str = "") -> object:
    if isinstance(value, dict):
        return {key: _with_hints(each, messages, key) for key, each in value.items()}
    if isinstance(value, list | tuple):
        return [_with_hints(each, messages, field) for each in value]
    return hinted(value) if isinstance(value, str) and field in messages else value


def say_table(rows: list[list[str]]) -> None:
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say_text("  " + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def say_words(words: str) -> None:
    """Numbered for copying by hand. `join` reads this form too, so the output can be piped into it."""
    cells = [f"{number:2}. {word}" for number, word in enumerate(words.split(), 1)]
    say_table([cells[at : at + WORDS_PER_ROW] for at in range(0, len(cells), WORDS_PER_ROW)])


def present_token(words: str) -> None:
    say()
    say_words(words)
    say()
    say("These words are the soul's token. Write them down, and show them to nobody: they read and change everything.")
    say('On another device, run "soulchain join FOLDER" and type them.')


def say_patch(patch: str) -> None:
    for line in patch.split("\n"):
        say_text(line.expandtabs(4))


def say_file(content: bytes) -> None:
    """Byte for byte, except to a terminal, which would obey the control characters."""
    if sys.stdout.isatty():
        for line in re.split(r"\r?\n", content.decode(errors="replace").removesuffix("\n")) if content else ():
            say_text(line.removesuffix("\r").expandtabs(4))
    else:
        sys.stdout.buffer.write(content)
        sys.stdout.buffer.flush()


@contextmanager
def progress_bar(label: str) -> Iterator[Callable[[int], None]]:
    """Gives a function that takes how much remains. A bar shows only on a terminal, and only if the work lasts."""
    bar = _Bar(label)
    try:
        yield bar.update if sys.stderr.isatty() else lambda remaining: None
    finally:
        bar.update(0)


class _Bar:
    def __init__(self, label: str) -> None:
        self._label = label
        self._shown: Progress | None = None
        self._total = 0
        self._began_s = 0.0

    def update(self, remaining: int) -> None:
        if not remaining:
            if self._shown:
                self._shown.stop()
            self._shown, self._total = None, 0
            return
        if not self._total:
            self._began_s = time.monotonic()
        self._total = max(self._total, remaining)
        if self._shown is None and time.monotonic() - self._began_s >= PROGRESS_AFTER_S:
            from rich.console import Console
            from rich.progress import Progress

            self._shown = Progress(console=Console(stderr=True), transient=True, redirect_stdout=sys.stdout.isatty())
            self._shown.add_task(self._label)
            self._shown.start()
        if self._shown:
            self._shown.update(self._shown.task_ids[0], total=self._total, completed=self._total - remaining)
