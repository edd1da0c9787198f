"""`approve`, `guard`, `freeze`, `thaw` and `config`."""

import click

from soulchain.base.formatting import count, local_time
from soulchain.frontends.cli.options import (
    folder_option,
    json_option,
    open_soul,
    soul_option,
    soul_path,
)
from soulchain.frontends.cli.output import say, say_json, say_patch, say_table


@click.command()
@click.argument("ids", metavar="[ID]…", nargs=-1)
@click.option("--reject", is_flag=True, help="Turn them down instead.")
@click.option("--all", "--yes", "is_all", is_flag=True, help="Every proposal that is waiting.")
@soul_option
@json_option
def approve(ids: tuple[str, ...], reject: bool, is_all: bool, as_json: bool) -> None:
    """List the proposals that wait for you, or decide on them."""
    with open_soul() as soul:
        waiting = soul.proposals()
        if chosen := list(ids) or [each.id for each in waiting if is_all]:
            for proposal_id in chosen:
                soul.reject(proposal_id) if reject else soul.approve(proposal_id)
            outcome = "rejected" if reject else "approved"
            say_json({outcome: chosen}) if as_json else say(f"{count(len(chosen), 'proposal')} {outcome}.")
        elif as_json:
            say_json({"proposals": waiting})
        else:
            for each in waiting:
                what = ": ".join(filter(None, (each.path, each.summary)))
                say(f"{each.id}  {local_time(each.time)}  {each.device}  {what}")
                if each.kind in ("axioms", "forget"):
                    say_patch(soul.proposal_diff(each.id) or f"  Nothing to show here. Look on {each.device}.")
            say('Run "soulchain approve ID", with --reject to turn one down.' if waiting else "No proposals.")


@click.command()
@click.argument("paths", metavar="[FILE]…", nargs=-1)
@click.option("--remove", is_flag=True, help="Stop guarding them. A change that waits then goes through.")
@folder_option
@soul_option
@json_option
def guard(paths: tuple[str, ...], remove: bool, as_json: bool) -> None:
    """List the files that change only with your approval, or add some."""
    if remove and not paths:
        raise click.UsageError("Name the files that are no longer to be guarded.")
    with open_soul() as soul:
        for path in [soul_path(soul, typed) for typed in paths]:
            soul.unguard(path) if remove else soul.guard(path)
        guarded, is_on = soul.guarded(), soul.settings()["guard-axioms"] == "on"
    if as_json:
        say_json({"guarded": guarded})
        return
    say("Guarded:" if guarded else "No file is guarded.")
    for path in guarded:
        say(f"  {path}")
    if not is_on:
        say('The guard is off. Run "soulchain config guard-axioms on".')


@click.command()
@soul_option
@json_option
def freeze(as_json: bool) -> None:
    """Stop every device from taking changes."""
    with open_soul() as soul:
        soul.freeze()
    say_json({"frozen": True}) if as_json else say('Frozen. Saves wait in their folders until "soulchain thaw".')


@click.command()
@soul_option
@json_option
def thaw(as_json: bool) -> None:
    """Take changes again, with those that have waited."""
    with open_soul() as soul:
        soul.thaw()
    say_json({"frozen": False}) if as_json else say("Thawed.")


@click.command()
@click.argument("setting", metavar="[NAME VALUE]", nargs=2, required=False)
@soul_option
@json_option
def config(setting: tuple[str, str] | None, as_json: bool) -> None:
    """Show or change the settings that all devices share."""
    with open_soul() as soul:
        if setting:
            soul.configure(*setting)
        settings = soul.settings()
    say_json(settings) if as_json else say_table([list(item) for item in settings.items()])
