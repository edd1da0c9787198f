"""The command that checks and repairs: `verify`."""

import click

from soulchain.base.formatting import count
from soulchain.client.soul import Soul
from soulchain.features.verify.api import Fault, Verdict
from soulchain.frontends.cli.options import json_option, soul_name, soul_option
from soulchain.frontends.cli.output import say, say_json


@click.command()
@click.option("--repair", is_flag=True, help="Repair what can be repaired.")
@click.option("--alone", is_flag=True, help="With --repair: no other device will return, so do not wait for one.")
@soul_option
@json_option
@click.pass_context
def verify(context: click.Context, repair: bool, alone: bool, as_json: bool) -> None:
    """Check every record, and the folder against the store.

    Exits with 1 if a fault remains. Without --repair it changes nothing.
    """
    if alone and not repair:
        raise click.UsageError("--alone goes with --repair.")
    verdict = Soul.verify_unopened(soul_name(), repair=repair, alone=alone)
    say_json(verdict, messages=["message", "notices"]) if as_json else _show(verdict, was_repair=repair)
    context.exit(1 if verdict.faults else 0)


def _show(verdict: Verdict, *, was_repair: bool) -> None:
    _list("Repaired", verdict.mended)
    _list("Faults", verdict.faults)
    checked = f"{count(verdict.records, 'record')}, {count(verdict.parts, 'part')} and {count(verdict.files, 'file')}"
    advice = ' Run "soulchain verify --repair".' if verdict.faults and not was_repair else ""
    say(f"Checked {checked}: {count(len(verdict.faults), 'fault') if verdict.faults else 'no faults'}.{advice}")
    if verdict.pending:
        say(f"The mirror has yet to read or write {count(verdict.pending, 'file')}.")
    for notice in verdict.notices:
        say(notice)


def _list(title: str, faults: list[Fault]) -> None:
    if faults:
        say(title)
        for fault in faults:
            say(f"  {fault.path}: {fault.message}" if fault.path else f"  {fault.message}")
        say()
