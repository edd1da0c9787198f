"""The command that shows the soul in a terminal: `monitor` (docs/guides/monitor.md)."""

import io
import sys

import click

from soulchain.base.errors import UserError
from soulchain.base.soul_paths import MAIN
from soulchain.frontends.cli.options import (
    folder_name,
    folder_option,
    soul_name,
    soul_option,
)
from soulchain.frontends.cli.places import working_folder
from soulchain.sync.home import Home


@click.command()
@folder_option
@soul_option
def monitor() -> None:
    """Watch the soul live. The keys 1 to 7 choose a view, and the arrow keys replay past days."""
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UserError('The monitor needs a terminal. In a script, use "soulchain status --json".')
    from soulchain.frontends.monitor.app import Monitor
    from soulchain.frontends.monitor.source import look

    home = Home.find(soul_name())
    first = look(home, folder_name() or MAIN)
    if not folder_name() and (here := working_folder(first.status.folders)) and here.name != MAIN:
        first = look(home, here.name)
    app = Monitor(home, first)
    sys.stdin = io.StringIO()  # Textual reads the terminal itself, and a prompt for a passphrase would fight it
    app.run()
    sys.exit(app.return_code)
