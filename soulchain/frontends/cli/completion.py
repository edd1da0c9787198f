"""`completion`."""

import click
from click.shell_completion import BashComplete, FishComplete, ZshComplete

from soulchain.frontends.cli.options import soul_option

_SHELLS = {"bash": BashComplete, "zsh": ZshComplete, "fish": FishComplete}


@click.command()
@click.argument("shell", type=click.Choice(list(_SHELLS)))
@soul_option
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print the script that completes commands in a shell.

    \b
    bash, in ~/.bashrc:  eval "$(soulchain completion bash)"
    zsh, in ~/.zshrc:    eval "$(soulchain completion zsh)"
    fish, once:          soulchain completion fish > ~/.config/fish/completions/soulchain.fish
    """
    click.echo(_SHELLS[shell](context.find_root().command, {}, "soulchain", "_SOULCHAIN_COMPLETE").source())
