"""The options that commands share, and the soul and the folder that they choose."""

import os
import re
from pathlib import Path
from typing import TYPE_CHECKING

import click

from soulchain.frontends.cli.output import progress_bar

if TYPE_CHECKING:
    from soulchain.client.soul import Soul


class _Size(click.ParamType):  # type: ignore[type-arg]  # generic only in recent releases of click
    name = "size"

    def convert(self, value: object, param: click.Parameter | None, ctx: click.Context | None) -> int:
        if not (found := re.fullmatch(r"(\d{1,16}(?:\.\d+)?) ?([kmgt])(i?)b?", str(value).strip().lower())):
            self.fail(f"{value!r} is not a size. Write it like 500MB or 20GB.", param, ctx)
        return int(float(found[1]) * (1024 if found[3] else 1000) ** ("kmgt".index(found[2]) + 1))


SIZE = _Size()


def _remember_soul(ctx: click.Context, parameter: click.Parameter, name: str | None) -> None:
    if name is not None:
        ctx.meta["soul"] = name


soul_option = click.option(
    "--soul", metavar="NAME", expose_value=False, callback=_remember_soul, help="Which of this device's souls to use."
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
yes_option = click.option("--yes", is_flag=True, help="Do not ask first.")
name_option = click.option("--name", metavar="DEVICE", help="What to call this device. Default: its host name.")


def soul_name() -> str | None:
    name: str | None = click.get_current_context().meta.get("soul")
    return name


def open_soul(*, hurry: bool = False) -> "Soul":
    from soulchain.client.soul import Soul  # which `--help` is spared

    progress = click.get_current_context().with_resource(progress_bar("Working"))
    return Soul.open(soul_name(), progress=progress, hurry=hurry)


def named_folder(argument: str | None) -> Path | None:
    named = argument or os.environ.get("SOUL_PATH")
    return Path(named) if named else None


def default_folder() -> Path:
    return Path.cwd() if Path(".soul-chain").exists() else Path("~/soul")
