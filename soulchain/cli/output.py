"""How every command talks to its user. All text passes through `say`, because some of it comes from peers."""

import re
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Any

import click
import msgspec

from soulchain.errors import UserError
from soulchain.soul import Soul

if TYPE_CHECKING:
    from rich.progress import Progress

PROGRESS_AFTER_S = 0.5

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


class Group(click.Group):
    """The boundary of a command: a failure that is not a bug becomes one line."""

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except UserError as error:
            raise click.ClickException(printable(str(error))) from None

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)


def _remember_soul(ctx: click.Context, parameter: click.Parameter, name: str | None) -> None:
    if name is not None:
        ctx.meta["soul"] = name


soul_option = click.option(
    "--soul", metavar="NAME", expose_value=False, callback=_remember_soul, help="Which of this device's souls to use."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
yes_option = click.option("--yes", is_flag=True, help="Do not ask first.")


def soul_name() -> str | None:
    name: str | None = click.get_current_context().meta.get("soul")
    return name


def open_soul() -> Soul:
    with progress_bar("Scanning") as progress:
        return Soul.open(soul_name(), progress=progress)


def confirm(question: str) -> None:
    if not sys.stdin.isatty():
        raise UserError("Nothing was changed, because there is no terminal to ask on. Add --yes to go ahead.")
    if not click.confirm(printable(question), err=True):
        raise UserError("Nothing was changed.")


def printable(text: str) -> str:
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def say(line: str = "") -> None:
    encoding = sys.stdout.encoding or "utf-8"
    print(printable(line).encode(encoding, "backslashreplace").decode(encoding), flush=True)


def say_json(value: object) -> None:
    import json

    print(json.dumps(msgspec.to_builtins(value), indent=2), flush=True)


def say_table(rows: list[list[str]]) -> None:
    rows = [[printable(cell) for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        say("  " + "  ".join(cell.ljust(width) for cell, width in zip(row, widths, strict=True)).rstrip())


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def ago(then: datetime) -> str:
    seconds = (datetime.now(UTC) - then).total_seconds()
    for unit_s, unit in ((86400, "day"), (3600, "hour"), (60, "minute")):
        if seconds >= unit_s:
            return f"{count(int(seconds // unit_s), unit)} ago"
    return "just now"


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
