"""`archive` with its commands, and `recover`."""

import sys

import click

from soulchain.base.formatting import count, size_text
from soulchain.features.pinning.api import SERVICE_WAIT_S, PinnedBundle
from soulchain.frontends.cli.joining import folder_and_words, new_passphrase, passphrase_option, read_words
from soulchain.frontends.cli.options import (
    default_folder,
    json_option,
    name_option,
    named_folder,
    open_soul,
    soul_name,
    soul_option,
    yes_option,
)
from soulchain.frontends.cli.output import confirm, progress_bar, say, say_aside, say_json, say_table

WARNING = (
    "A forget cannot reach a published copy. This puts the whole soul on IPFS, with its history. It is encrypted, but "
    "anyone can keep it for good, and today's 16 words will always open it, even after a rotation."
)
KEY_BYTES_MAX = 1 << 14

_node_option = click.option("--node", metavar="URL", help="The API of your IPFS node. Default: this device's kubo.")


@click.group(invoke_without_command=True)
@_node_option
@click.option("--service", metavar="URL", help="A pinning service. Its key is asked for, or read from standard input.")
@click.option("--gateway", metavar="URL", help="Also read the bundle back through this gateway.")
@click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.IntRange(0, 1 << 20),
    default=int(SERVICE_WAIT_S),
    help="How long the service has to fetch it. Default: 600.",
)
@yes_option
@soul_option
@json_option
def archive(node: str | None, service: str | None, gateway: str | None, timeout: int, yes: bool, as_json: bool) -> None:
    """Pin the sealed soul to IPFS, to outlive every device.

    The node and the service are remembered. For a .soul archive, see "export".
    """
    if click.get_current_context().invoked_subcommand:
        return
    from soulchain.features.pinning.remote import service_url
    from soulchain.sync.home import Home

    Home.find(soul_name()).require_soul()
    service = None if service is None else service_url(service)
    say_aside(WARNING)
    if not yes:
        confirm("Publish it?")
    key = _read_key(service) if service else None
    with open_soul() as soul:
        soul.set_pinning(node=node, service=service, key=key)
        pinned = soul.pin_bundle(gateway=gateway, timeout=timeout)
        others = len({each.address for each in soul.pinned_bundles()}) - 1
    if as_json:
        say_json(pinned)
        return
    say(f"Pinned {size_text(pinned.size)} on the IPFS node at {pinned.node}, and read it all back.")
    if pinned.is_at_service:
        say(f"{pinned.service} says that it has pinned it too.")
    else:
        say("It lasts only as long as that node does. For a copy elsewhere, add --service URL.")
    say(f"  {pinned.address}")
    say('Write this address down, away from your devices. "soulchain recover ADDRESS" needs it and the 16 words.')
    if others:
        say(f'"soulchain archive list" shows {count(others, "other bundle")} that this device has pinned.')


@archive.command("list")
@soul_option
@json_option
def list_(as_json: bool) -> None:
    """List the bundles that this device has pinned."""
    with open_soul(hurry=True) as soul:
        found = soul.pinned_bundles()
    if as_json:
        say_json({"pinned": found})
    elif found:
        say_table([_row(each) for each in found])
    else:
        say("This device has pinned nothing.")


@archive.command()
@click.argument("address")
@yes_option
@soul_option
def unpin(address: str, yes: bool) -> None:
    """Take a bundle off your IPFS node and pinning service."""
    if not yes:
        confirm("You may then be unable to recover from it. Unpin it?")
    with open_soul(hurry=True) as soul:
        left = soul.unpin_bundle(address)
    say('Unpinned it. Your IPFS node serves it until "ipfs repo gc", and whoever has copied it keeps it.')
    if left.service:
        say(f"This device no longer has the key of {left.service}. Remove the pin there yourself.")


@archive.command()
@soul_option
def logout() -> None:
    """Take the pinning service and its key off this device."""
    with open_soul(hurry=True) as soul:
        soul.set_pinning(service="")
    say("This device has no pinning service now. What is pinned there stays.")


@click.command()
@click.argument("address")
@click.argument("arguments", metavar="[FOLDER]", nargs=-1)
@_node_option
@click.option("--gateway", metavar="URL", help="Fetch through this IPFS gateway, and not a node of your own.")
@name_option
@passphrase_option
@soul_option
@json_option
def recover(
    address: str,
    arguments: tuple[str, ...],
    node: str | None,
    gateway: str | None,
    name: str | None,
    passphrase: bool,
    as_json: bool,
) -> None:
    """Bring a soul back from IPFS, with the 16 words.

    ADDRESS is the one that "archive" showed. FOLDER defaults to ~/soul, and what it or this device holds is merged.
    The words are asked for, or read from standard input.
    """
    from soulchain.client.soul import Soul
    from soulchain.features.pinning.unixfs import Cid
    from soulchain.sync.home import Home

    folder, words = folder_and_words(arguments)
    if words:
        raise click.UsageError("Others can read a command's arguments. Give the words at the prompt instead.")
    Cid.parse(address)  # before the words are typed
    path = named_folder(folder) or (None if Home.find(soul_name()).has_soul else default_folder())
    words, secret = read_words(), new_passphrase() if passphrase else None
    with (
        progress_bar("Recovering") as progress,
        Soul.recover(
            words,
            address,
            path,
            node=node,
            gateway=gateway,
            name=soul_name(),
            device=name,
            passphrase=secret,
            progress=progress,
        ) as soul,
    ):
        status, unattached = soul.status(), [each.name for each in soul.folders() if not each.path]
    if as_json:
        say_json({"folder": status.folder, "files": status.files, "device": status.device})
        return
    say(f"Recovered {count(status.files, 'file')}{f' into {status.folder}' if status.folder else ''}.")
    if unattached:
        say(f'For {", ".join(unattached)}, run "soulchain folder attach".')
    say('Run "soulchain start" to begin syncing.')


def _read_key(service: str) -> str:
    if sys.stdin.isatty():
        return str(click.prompt(f"Access token for {service}", hide_input=True, err=True))
    return sys.stdin.buffer.read(KEY_BYTES_MAX).decode(errors="replace")


def _row(pinned: PinnedBundle) -> list[str]:
    service = f", {pinned.service}{'' if pinned.is_at_service else ' (not confirmed)'}" if pinned.service else ""
    return [f"{pinned.time.astimezone():%Y-%m-%d %H:%M}", pinned.address, size_text(pinned.size), pinned.node + service]
