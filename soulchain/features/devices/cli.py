"""`devices` and its commands, and `quota`."""

import click

from soulchain.base.errors import UserError
from soulchain.base.formatting import ago, count, size_text
from soulchain.features.devices.api import Device
from soulchain.frontends.cli.options import SIZE, json_option, open_soul, soul_option
from soulchain.frontends.cli.output import say, say_json
from soulchain.sync.keeper_reports import Keeper, Usage


@click.group(invoke_without_command=True)
@soul_option
@json_option
@click.pass_context
def devices(context: click.Context, as_json: bool) -> None:
    """List the soul's devices with their addresses, or rename or retire one."""
    if context.invoked_subcommand:
        context.meta["as_json"] = as_json
        return
    with open_soul() as soul:
        found, retired, keepers = soul.devices(), soul.retired_devices(), soul.keepers()
    if as_json:
        former = [{"id": key, "name": name} for key, name in retired.items()]
        say_json({"devices": found, "retired": former, "keepers": keepers})
        return
    for device in found:
        say(f"{device.name} ({device.id}): {device_state(device)}")
        for address in device.addresses:
            say(f"  {address}/p2p/{device.peer_id}")
    for key, name in retired.items():
        say(f"{name} ({key}): retired")
    for keeper in keepers:
        say(f"{keeper.name} ({keeper.peer_id or 'no id'}): a keeper, {keeper_state(keeper)}")


@devices.command()
@click.argument("device")
@click.argument("name")
@soul_option
@json_option
def rename(device: str, name: str, as_json: bool) -> None:
    """Give a device or a keeper, by its name or id, another name."""
    with open_soul() as soul:
        former = soul.rename_device(device, name)
    say_json({"was": former, "name": name.strip()}) if _wants_json(as_json) else say(f"{former} is now {name.strip()}.")


@devices.command()
@click.argument("device")
@soul_option
@json_option
def retire(device: str, as_json: bool) -> None:
    """Stop dialling a device and waiting for it. Once it hears of that, it stops sending."""
    with open_soul() as soul:
        name = soul.retire_device(device)
    if _wants_json(as_json):
        say_json({"retired": name})
    else:
        say(f"Retired {name}. It stops sending once it hears of that.")
        say('Whoever has its token can still read and write: "soulchain rotate" shuts them out.')


@click.command()
@click.argument("size", type=SIZE, required=False)
@soul_option
@json_option
def quota(size: int | None, as_json: bool) -> None:
    """On a keeper, show or set how much it may store."""
    with open_soul() as soul:
        if size is not None:
            soul.set_quota(size)
        if (usage := soul.usage()) is None:
            raise UserError("This node is a device, and only a keeper has a quota. Run this on the keeper.")
    say_json(usage) if as_json else say_usage(usage)


def say_usage(usage: Usage) -> None:
    room = f"{size_text(usage.used_bytes)} of {size_text(usage.quota_bytes)}"
    say(f"Keeper   {count(usage.records, 'sealed record')}, {room}")


def _wants_json(as_json: bool) -> bool:
    """The option may also stand before the subcommand."""
    return as_json or bool(click.get_current_context().meta.get("as_json"))


def device_state(device: Device) -> str:
    if device.is_this_device:
        return "this device"
    up_to_date = f"up to date, but {device.shortfall}" if device.shortfall else "up to date"
    if device.is_connected:
        return f"connected, {count(device.lacks, 'change')} to go" if device.lacks else f"connected, {up_to_date}"
    if device.last_contact is None:
        return "never met directly"
    lacks = f"may lack {count(device.lacks, 'change')}" if device.lacks else up_to_date
    return f"last seen {ago(device.last_contact)}, {lacks}"


def keeper_state(keeper: Keeper) -> str:
    contact = "connected" if keeper.is_connected else f"last seen {ago(keeper.last_contact)}"
    stored = "everything stored" if keeper.is_stored else f"may lack {count(keeper.lacks, 'change')}"
    return f"{contact}, {stored}" + ", full" * keeper.is_full
