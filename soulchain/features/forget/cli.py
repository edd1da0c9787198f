"""`forget` and `audit`."""

from typing import Any

import click
from msgspec import Struct

from soulchain.base import json_lines
from soulchain.base.formatting import count, local_time
from soulchain.base.provenance import without_citations
from soulchain.features.forget.api import Finding, Forgetting
from soulchain.frontends.cli.options import json_option, open_soul, soul_option, soul_path, yes_option
from soulchain.frontends.cli.output import confirm, say, say_json, say_table
from soulchain.system import scratch

FINDINGS_SHOWN_MAX = 40
LETTERS_SHOWN_MAX = 160


class _Said(Struct):
    """Of a JSON line, whose ids and times would crowd its words out of the preview."""

    id: str
    text: str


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
    if request["path"]:
        with open_soul(hurry=True) as soul:
            request["path"] = soul_path(soul, request["path"])
    if dry_run or not yes:
        with open_soul() as soul:
            preview = soul.forget(**request)
        say_json(preview, messages=["notices"]) if as_json else _say_preview(preview)
        if dry_run:
            return
        confirm("Erase this for good, on every device?" if preview.findings else "Erase it wherever else it is?")
    with open_soul() as soul:
        done, pinned = soul.forget(**request, confirm=True), soul.pinned_bundles()
    scratch.sweep()  # a killed "archive" or "recover" leaves a bundle there
    if as_json:
        say_json(done, messages=["notices"])
        return
    say(f"Forgotten: {_extent(len(done.findings), len({finding.path for finding in done.findings}))}.")
    for notice in done.notices if yes else ():
        say(notice)
    if pinned:
        say('The bundles that this device has put on IPFS are out of reach. "soulchain archive list" shows them.')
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
        for name in each.folders:
            say(f'  still in the name of the folder "{name}": "soulchain forget {name} --dry-run" says how to erase it')
        say(f"  yet to confirm: {', '.join(each.unconfirmed)}" if each.unconfirmed else "  every device has confirmed")
    if not entries:
        say("Nothing has been forgotten.")


def _extent(pieces: int, files: int) -> str:
    return f"{count(pieces, 'line')} or fact{'s' * (pieces != 1)} in {count(files, 'file')}"


def _row(finding: Finding) -> list[str]:
    where = f"({finding.where}, derived)" if finding.is_derived else f"({finding.where})"
    said = next((item.text for _, item in json_lines.numbered(finding.text, _Said)), "")
    return [finding.path, where, without_citations(" ".join(said.split()) or finding.text)[:LETTERS_SHOWN_MAX]]


def _say_preview(preview: Forgetting) -> None:
    findings = preview.findings
    say_table([_row(each) for each in findings[:FINDINGS_SHOWN_MAX]])
    if len(findings) > FINDINGS_SHOWN_MAX:
        say(f"  and {len(findings) - FINDINGS_SHOWN_MAX:,} more, which --dry-run --json lists")
    say("These files lose their earlier history too." if findings else "This device holds none of it.")
    for notice in preview.notices:
        say(notice)
