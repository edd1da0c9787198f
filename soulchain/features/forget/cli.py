"""Commands for what only the owner decides: `forget`, `audit`, `approve`, `freeze`, `thaw` and `config`."""

from typing import Any

import click

from soulchain.base.formatting import count, local_time
from soulchain.features.history.api import Forgetting
from soulchain.frontends.cli.options import json_option, open_soul, soul_option, yes_option
from soulchain.frontends.cli.output import confirm, say, say_json, say_patch, say_table

FINDINGS_SHOWN_MAX = 40
LETTERS_SHOWN_MAX = 160


@click.command()
@click.argument("text", required=False)
@click.option("--entity", metavar="NAME", help="An entity of the graph, with its observations and relations.")
@click.option("--path", metavar="PATH", help="A file or a folder, with its name.")
@click.option("--before", metavar="DATE", help="Every file whose path holds an earlier date.")
@click.option("--substring", is_flag=True, help="Match TEXT inside longer words too.")
@click.option("--reason", default="", metavar="WHY", help="For the audit log.")
@click.option("--dry-run", is_flag=True, help="Only show what would go.")
@yes_option
@soul_option
@json_option
def forget(dry_run: bool, yes: bool, as_json: bool, **request: Any) -> None:
    """Erase every line or fact that holds a phrase, from every device and all history."""
    if sum(request[kind] is not None for kind in ("text", "entity", "path", "before")) != 1:
        raise click.UsageError("Give one of TEXT, --entity, --path and --before. Put a phrase in quotes.")
    if dry_run or not yes:
        with open_soul() as soul:
            preview = soul.forget(**request)
        say_json(preview) if as_json else _say_preview(preview)
        if dry_run:
            return
        confirm("Erase this for good, on every device?" if preview.findings else "Erase it wherever else it is?")
    with open_soul() as soul:
        done = soul.forget(**request, confirm=True)
    if as_json:
        say_json(done)
        return
    say(f"Forgotten: {_extent(len(done.findings), len({finding.path for finding in done.findings}))}.")
    for notice in done.notices if yes else ():
        say(notice)
    if done.unconfirmed:
        say(f'Yet to confirm: {", ".join(done.unconfirmed)}. "soulchain audit" shows when they have.')


@click.command()
@soul_option
@json_option
def audit(as_json: bool) -> None:
    """List the forgets: who, when, why and how much."""
    with open_soul() as soul:
        entries = soul.audit()
    if as_json:
        say_json({"forgets": entries})
        return
    for each in entries:
        say(f"{each.id}  {local_time(each.time)}  {each.device}  by {each.kind}: {_extent(each.pieces, each.files)}")
        if each.reason:
            say(f"  reason: {each.reason}")
        say(f"  yet to confirm: {', '.join(each.unconfirmed)}" if each.unconfirmed else "  every device has confirmed")
    if not entries:
        say("Nothing has been forgotten.")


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
                    say_patch(soul.proposal_diff(each.id) or f"  Only {each.device} can show what it changes.")
            say('Run "soulchain approve ID", with --reject to turn one down.' if waiting else "No proposals.")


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


def _extent(pieces: int, files: int) -> str:
    return f"{count(pieces, 'line')} or fact{'s' * (pieces != 1)} in {count(files, 'file')}"


def _say_preview(preview: Forgetting) -> None:
    findings = preview.findings
    say_table([[each.path, f"({each.where})", each.text[:LETTERS_SHOWN_MAX]] for each in findings[:FINDINGS_SHOWN_MAX]])
    if len(findings) > FINDINGS_SHOWN_MAX:
        say(f"  and {len(findings) - FINDINGS_SHOWN_MAX:,} more, which --dry-run --json lists")
    say("These files lose their earlier history too." if findings else "This device holds none of it.")
    for notice in preview.notices:
        say(notice)
