"""`service` and its commands, for a node that runs unattended (docs/guides/home-server.md)."""

import sys
from collections.abc import Callable
from pathlib import Path

import click

from soulchain.base.errors import UserError
from soulchain.frontends.cli.options import json_option, soul_name, soul_option
from soulchain.frontends.cli.output import say, say_json
from soulchain.frontends.cli.units import environment_of, service_name
from soulchain.node.config import load_options
from soulchain.node.credentials import TOKEN_CREDENTIAL
from soulchain.sync.home import Home
from soulchain.sync.store.secrets import has_passphrase, keyring_account, move_out_of_keyring
from soulchain.system.services import install as steps
from soulchain.system.services.unit import SecretFile, ServiceSpec, Unit

# A user who has turned discovery off in the shell must not find the service on the public DHT.

_MOVE_TOKEN = '"soulchain service move-token"'
_LINGER = "To keep it running while you are logged out: loginctl enable-linger"
_LOCKED_AT_BOOT = (
    "It cannot start at boot, because the token is in your keyring, which is locked until you log in with your "
    f'password. To have it start at boot, run {_MOVE_TOKEN} and "loginctl enable-linger".'
)
_LOCAL_NETWORK = (
    'macOS 15 and later may keep this service off the local network without asking. "soulchain doctor" says if that '
    "seems so. A service with --system is exempt."
)


@click.group()
@soul_option
def service() -> None:
    """Keep the node running, as a service of the system."""


def _unit_options(command: Callable[..., None]) -> Callable[..., None]:
    system = click.option("--system", "is_system", is_flag=True, help="For the whole machine, from boot. Needs root.")
    manager = click.option(
        "--manager",
        type=click.Choice(list(steps.MANAGERS)),
        default=steps.NATIVE_MANAGER,
        show_default=True,
    )
    return system(manager(soul_option(json_option(command))))


@service.command()
@click.option(
    "--token-file",
    type=click.Path(exists=True, dir_okay=False, resolve_path=True, path_type=Path),
    help="Join with the token in this file at the first start.",
)
@click.option("--print", "only_print", is_flag=True, help="Print the service's file, and change nothing.")
@click.option("--no-start", is_flag=True, help="Write the file, but neither enable nor start the service.")
@_unit_options
def install(
    token_file: Path | None, only_print: bool, no_start: bool, is_system: bool, manager: str, as_json: bool
) -> None:
    """Write the service's file, enable it and start it."""
    home = Home.find(soul_name())
    unit = _unit(home, manager, is_system, token_file)
    if only_print:
        say_json({"path": str(unit.path), "text": unit.text}) if as_json else click.echo(unit.text, nl=False)
        return
    _check_can_run(home, token_file)
    if is_system and keyring_account(home.secrets):
        raise UserError(
            "The token is in your keyring, which a system service cannot open. Leave out --system, or first run "
            f"{_MOVE_TOKEN} as yourself."
        )
    if has_passphrase(home.secrets) and not no_start:
        raise UserError("The token is under a passphrase. Use --no-start, and give the service that as a credential.")
    was_installed = steps.is_installed(unit)
    if not no_start:
        if was_installed:
            steps.stop(unit)
        if home.has_soul or manager != "systemd":  # which does not make the folder for its log
            home.lock().release()
    steps.write(unit)
    if not no_start:
        steps.start(unit)
    notes = [] if is_system else _notes(home, manager)
    if as_json:
        say_json({"path": str(unit.path), "is_started": not no_start, "notes": notes}, messages=["notes"])
        return
    if no_start:
        say(f"Wrote {unit.path}. To start it: {steps.start_command(unit)}")
    else:
        say(f"Wrote {unit.path}, and started the service. To see its log: {unit.logs}")
    for note in notes:
        say(note)


def _notes(home: Home, manager: str) -> list[str]:
    """What stands in the way of a user's own service."""
    if manager == "systemd":
        return [_LOCKED_AT_BOOT if keyring_account(home.secrets) else _LINGER]
    return [_LOCAL_NETWORK] if manager == "launchd" else []


@service.command("move-token")
@soul_option
@json_option
def move_token(as_json: bool) -> None:
    """Move the token from the keyring to a file, so that the node can start before you log in.

    Only your user can read the file. But unless the disk is encrypted, so can whoever takes the disk.
    """
    (home := Home.find(soul_name())).require_soul()
    with home.writing():
        move_out_of_keyring(home.secrets)
    said = f"The token is in {home.secrets}, which only your user can read, and not in the keyring."
    say_json({"path": str(home.secrets)}) if as_json else say(said)


@service.command()
@_unit_options
def uninstall(is_system: bool, manager: str, as_json: bool) -> None:
    """Stop the service and remove its file. The soul stays."""
    unit = _unit(Home.find(soul_name()), manager, is_system, None)
    if not steps.is_installed(unit):
        raise UserError(f"There is no {unit.path}. Give the --system and --soul that it was installed with.")
    steps.stop(unit)
    steps.remove(unit)
    say_json({"path": str(unit.path)}) if as_json else say(f"Removed {unit.path}. The soul is as it was.")


def _unit(home: Home, manager: str, is_system: bool, token_file: Path | None) -> Unit:
    """The command has no flags for the network: those belong in the settings file."""
    if not home.name.isascii():
        raise UserError(f'A service cannot be called "{home.name}". Use a soul whose name is ASCII.')
    spec = ServiceSpec(
        name=service_name(home),
        description=f"soulchain node ({home.name})",
        # With -P, a folder called soulchain in the working directory is not mistaken for the package.
        command=[sys.executable, "-P", "-m", "soulchain", "start", "--soul", home.name],
        environment=environment_of(home),
        directory=home.directory,
        is_system=is_system,
        secret_file=SecretFile(token_file, TOKEN_CREDENTIAL, "--token-file") if token_file else None,
    )
    return steps.MANAGERS[manager](spec)


def _check_can_run(home: Home, token_file: Path | None) -> None:
    """With neither a soul nor a token, the service would create a new soul where nobody sees it."""
    if not load_options(home, token_file=token_file).token_file and not home.has_soul:
        raise UserError(f'There is no soul in {home.directory}. Run "soulchain join" first, or give --token-file.')
