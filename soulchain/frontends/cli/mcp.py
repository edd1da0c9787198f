"""The command that opens the soul to an agent: `mcp`."""

import click

from soulchain.frontends.cli.options import soul_name, soul_option
from soulchain.sync.home import Home


@click.command()
@click.option("--listen", metavar="ADDR", multiple=True, help='As for "start", if a node has to be started.')
@click.option("--peer", metavar="ADDR", multiple=True, help='As for "start", if a node has to be started.')
@soul_option
def mcp(listen: tuple[str, ...], peer: tuple[str, ...]) -> None:
    """Serve the soul to an agent over MCP. Starts a node if none runs."""
    home = Home.find(soul_name())
    home.require_soul()
    from soulchain.frontends.mcp.server import serve

    serve(home, [*(f"--listen={address}" for address in listen), *(f"--peer={address}" for address in peer)])
