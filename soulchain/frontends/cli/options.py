"""The options that commands share, and the soul and the folder that they choose."""

import os
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

import click

from soulchain.base import soul_paths
from soulchain.base.formatting import parse_size
from soulchain.frontends.cli import places
from soulchain.frontends.cli.output import progress_bar

if TYPE_CHECKING:
    from soulchain.client.soul import Soul


class _Size(click.ParamType):  # type: ignore[type-arg]  # generic only in recent releases of click
    name = "size"

    def convert(self, value: object, param: click.Parameter | None, ctx: click.Context | None) -> int:
        if (size_bytes := parse_size(str(value))) is None:
            self.fail(f"{value!r} is not a size. Write it like 500MB or 20GB.", param, ctx)
        return size_bytes


SIZE = _Size()


def _remember(ctx: click.Context, parameter: click.Parameter, name: str | None) -> None:
    if name is not None:
        ctx.meta[str(parameter.name)] = name


soul_option = click.option(
    "--soul", metavar="NAME", expose_value=False, callback=_remember, help="Which of this device's souls to use."
)
folder_option = click.option(
    "--folder",
    metavar="NAME",
    expose_value=False,
    callback=_remember,
    help="Which of the soul's folders to use. Default: the one that this is run in.",
)
folder_filter_option = click.option(
    "--folder", metavar="NAME", expose_value=False, callback=_remember, help="Only this folder. Default: all of them."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
yes_option = click.option("--yes", is_flag=True, help="Do not ask first.")
name_option = click.option("--name", metavar="DEVICE", help="What to call this device. Default: its host name.")


def soul_name() -> str | None:
    name: str | None = click.get_current_context().meta.get("soul")
    return name


def folder_name() -> str | None:
    """As given with `--folder`."""
    name: str | None = click.get_current_context().meta.get("folder")
    return name


def open_soul(*, hurry: bool = False) -> "Soul":
    """A command that has `folder_option` gets the soul with that folder chosen, or else the one that it is run in."""
    from soulchain.client.soul import Soul  # which `--help` is spared

    context = click.get_current_context()
    progress = context.with_resource(progress_bar("Working"))
    with ExitStack() as on_failure:
        soul = on_failure.enter_context(Soul.open(soul_name(), progress=progress, hurry=hurry, folder=folder_name()))
        if folder_name() is None and any("--folder" in each.opts for each in context.command.params):
            soul.use_folder(working_folder_name(soul))
        on_failure.pop_all()
    return soul


def working_folder_name(soul: "Soul") -> str | None:
    """None outside every folder, and in a soul that has only one."""
    folders = soul.folders()
    return here.name if len(folders) > 1 and (here := places.working_folder(folders)) else None


def soul_path(soul: "Soul", typed: str) -> str:
    """Any path that a user gives, as `Soul` takes it whichever folder is chosen."""
    folders = soul.folders()
    path = places.path_in_full(folders, typed, folder_name())
    return path if len(folders) > 1 else soul_paths.resolve(path)


def named_folder(argument: str | None) -> Path | None:
    named = argument or os.environ.get("SOUL_PATH")
    return Path(named) if named else None


def default_folder() -> Path:
    return Path.cwd() if Path(".soul-chain").exists() else Path("~/soul")
