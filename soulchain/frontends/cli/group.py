"""The top-level group: it imports only the command that runs, and is the boundary for that command's failures."""

from importlib import import_module
from typing import Any

import click

from soulchain.base.errors import UserError
from soulchain.frontends.cli.output import hinted, printable


class LazyCommand(click.Command):
    """Stands for a command in `--help`, completions and suggestions. `module` is where it is defined."""

    def __init__(self, name: str, module: str, summary: str) -> None:
        super().__init__(name, help=summary)
        self._module = module

    def load(self) -> click.Command:
        members = vars(import_module(f"soulchain.{self._module}")).values()
        return next(each for each in members if isinstance(each, click.Command) and each.name == self.name)


class Group(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(self.commands)  # by topic, as they were given

    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, found, rest = super().resolve_command(ctx, args)
        return name, found.load() if isinstance(found, LazyCommand) else found, rest

    def invoke(self, ctx: click.Context) -> Any:
        """A failure that is not a bug becomes one line."""
        try:
            return super().invoke(ctx)
        except UserError as error:
            raise click.ClickException(printable(hinted(str(error)))) from None
