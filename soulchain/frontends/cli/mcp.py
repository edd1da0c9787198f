"""The command that opens the soul to an agent: `mcp`."""

from functools import partial

import click

from soulchain.base.errors import UserError
from soulchain.frontends.cli.options import folder_name, folder_option, soul_name, soul_option, working_folder_name
from soulchain.sync.home import Home

_STRIPPED = (
    "This server looked in {}. MCP clients pass on few variables, so if your shell sets SOULCHAIN_HOME or "
    'XDG_DATA_HOME, set it in the server\'s "env" too.'
)


@click.command()
@click.option("--listen", metavar="ADDR", multiple=True, help='As for "start", if a node has to be started.')
@click.option("--peer", metavar="ADDR", multiple=True, help='As for "start", if a node has to be started.')
@click.option("--claude-project", is_flag=True, help="Use the memory folder of the Claude Code project that runs this.")
@click.option("--confined", is_flag=True, help="With --folder: let no tool reach another folder, not even recall.")
@folder_option
@soul_option
def mcp(listen: tuple[str, ...], peer: tuple[str, ...], claude_project: bool, confined: bool) -> None:
    """Serve the soul to an agent over MCP. Starts a node if none runs."""
    if confined and not folder_name():
        raise click.UsageError("--confined goes with --folder NAME.")
    home = Home.find(soul_name())
    try:
        home.require_soul()
    except UserError as error:
        raise UserError(f"{error} {_STRIPPED.format(home.root)}") from None
    from soulchain.features.connect.sessions import project_folder_name
    from soulchain.frontends.mcp.server import serve

    start_options = [*(f"--listen={address}" for address in listen), *(f"--peer={address}" for address in peer)]
    named = folder_name()
    find = partial(project_folder_name, home) if claude_project else working_folder_name
    serve(home, start_options, lambda soul: named or find(soul), named if confined else None)
