"""The `soulchain` command (docs/commands.md). Exit status: 0 done, 1 failed, 2 wrong call."""

import click

from soulchain.cli import (
    agents,
    custody,
    history,
    inspecting,
    joining,
    memory,
    merging,
    ruling,
    running,
    serving,
    snapshots,
    verifying,
    watching,
)
from soulchain.cli.output import Group, soul_option


@click.group(cls=Group, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="soulchain")
@soul_option
def main() -> None:
    """Keep an AI companion's soul folder merged across your devices, encrypted and with no server.

    \b
    On the first device:   soulchain start ~/soul
    On each other one:     soulchain join ~/soul, and then soulchain start
    """


_MODULES = (
    running, joining, watching, inspecting, merging, history, snapshots, ruling, memory, agents, custody, serving,
)  # fmt: skip
for _module in _MODULES:
    for _command in _module.COMMANDS:
        main.add_command(_command)
main.add_command(verifying.verify)
