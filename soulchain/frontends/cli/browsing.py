"""Commands that show the soul's files, also on a device that has no folder: `ls` and `cat`."""

import shlex
import unicodedata
from base64 import b64encode
from typing import TYPE_CHECKING

import click

from soulchain.base import soul_paths
from soulchain.base.errors import UserError
from soulchain.base.formatting import nearest
from soulchain.frontends.cli.options import folder_option, json_option, open_soul, soul_option, soul_path
from soulchain.frontends.cli.output import say_file, say_json, say_table, say_text

if TYPE_CHECKING:
    from soulchain.client.soul import Soul

_PATH = click.Path(readable=False)  # so that a shell completes it


@click.command()
@click.argument("path", type=_PATH, required=False)
@click.option("--ignored", "is_ignored", is_flag=True, help="List what this device leaves out instead, and why.")
@folder_option
@soul_option
@json_option
def ls(path: str | None, is_ignored: bool, as_json: bool) -> None:
    """List the soul's files, or those under a path. Run inside one of several folders, it lists that one."""
    with open_soul(hurry=is_ignored) as soul:
        top = _top(soul, path) if path else ""
        if is_ignored:
            left_out = [each for each in soul.ignored() if _overlap(each.path, top)]
            say_json({"ignored": left_out}) if as_json else say_table([[each.path, each.reason] for each in left_out])
            return
        files = soul.files()
        found = [each for each in files if soul_paths.is_under(each, top)]
        if not found and soul_paths.inner_of(top):
            raise _missing(soul, top, files)
    if as_json:
        say_json({"files": found})
        return
    for each in found:
        say_text(each)


@click.command()
@click.argument("path", type=_PATH)
@click.option("--at", metavar="TIME", help='As it was then, such as "2 days ago", or after a change in the log.')
@click.option("--snapshot", metavar="NAME", help="As it is in this snapshot.")
@folder_option
@soul_option
@json_option
def cat(path: str, at: str | None, snapshot: str | None, as_json: bool) -> None:
    """Print a file of the soul. A pipe gets its exact bytes."""
    if at is not None and snapshot is not None:
        raise click.UsageError("Choose one of --at and --snapshot.")
    with open_soul() as soul:
        path = _top(soul, path)
        if at is None and snapshot is None:
            content = _read(soul, path)
        elif (earlier := soul.read_at(path, at, snapshot=snapshot)) is not None:
            content = earlier
        else:
            raise UserError(f'The soul had no file {path} then. "soulchain log" shows when it did.')
    say_json({"path": path, **_as_fields(content)}) if as_json else say_file(content)


def _top(soul: "Soul", typed: str) -> str:
    """A path says which folder is meant, so from here on the soul has none chosen."""
    path = soul_paths.in_full(soul_path(soul, typed)) if typed else ""
    soul.use_folder(soul_paths.folder_of(path))  # which refuses one that there is not
    soul.use_folder(None)
    folder, inner = soul_paths.split(unicodedata.normalize("NFC", path))
    inner = inner.removeprefix("./").rstrip("/")
    return soul_paths.whole(folder) if inner in ("", ".") else soul_paths.join(folder, inner)


def _read(soul: "Soul", path: str) -> bytes:
    try:
        return soul.read(path)
    except UserError:
        if path in (files := soul.files()):
            raise
        if any(soul_paths.is_under(each, path) for each in files):
            raise UserError(f'{path} is a folder. "soulchain ls" lists its files.') from None
        raise _missing(soul, path, files) from None


def _missing(soul: "Soul", path: str, files: list[str]) -> UserError:
    if left_out := next((each for each in soul.ignored() if soul_paths.is_under(path, each.path)), None):
        return UserError(f'{path} is left out of the soul ({left_out.reason}). See "soulchain ignored".')
    if any(soul_paths.is_under(each.path, path) for each in soul.skipped().files):
        fetch = f"soulchain fetch {shlex.quote(soul_paths.in_full(path))}"
        return UserError(f"This device skips {path}. To get it, run: {fetch}")
    return UserError(f"The soul has no file {path}. {nearest(path, files) or 'It is empty.'}")


def _overlap(path: str, other: str) -> bool:
    return soul_paths.is_under(path, other) or soul_paths.is_under(other, path)


def _as_fields(content: bytes) -> dict[str, str | None]:
    try:
        return {"text": content.decode(), "base64": None}
    except UnicodeDecodeError:
        return {"text": None, "base64": b64encode(content).decode()}
