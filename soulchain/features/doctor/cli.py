"""The command that explains why devices do not meet: `doctor` (docs/guides/troubleshooting.md)."""

import os
from dataclasses import replace
from datetime import UTC, datetime

import click

from soulchain.base.errors import UserError
from soulchain.base.formatting import count
from soulchain.client.soul import Soul
from soulchain.features.doctor.api import Advice, Diagnosis, GetNodeReport
from soulchain.features.doctor.diagnosis import Facts, diagnose
from soulchain.features.doctor.interfaces import usable_interfaces
from soulchain.features.doctor.ways import TITLES
from soulchain.features.status.api import GetSyncState
from soulchain.frontends.cli.options import json_option, soul_name, soul_option
from soulchain.frontends.cli.output import say, say_json, say_table
from soulchain.node.config import Options, discovery_methods, load_options
from soulchain.sync.home import Home


class _Patient(Soul):
    def diagnose(self, home: Home) -> Diagnosis:
        faults, chosen = [], os.environ.get("SOULCHAIN_DISCOVERY")
        try:
            options = load_options(home, discovery=discovery_methods(chosen) if chosen else None)
        except (UserError, ValueError) as error:
            cause = str(error) if isinstance(error, UserError) else f"SOULCHAIN_DISCOVERY {error}."
            options, faults = Options(), [Advice("settings", "A node cannot start with these settings.", cause)]
        observed = self._ask(GetNodeReport())
        settings = observed.settings if observed else options.network
        state = self._ask(GetSyncState())
        found = diagnose(
            Facts(self.status(), state, settings, observed, usable_interfaces(), datetime.now(UTC), self.keepers())
        )
        return replace(found, faults=faults + found.faults)


@click.command()
@soul_option
@json_option
@click.pass_context
def doctor(context: click.Context, as_json: bool) -> None:
    """Say why devices do not meet, and what to do.

    Exits with 1 if it finds a fault. It asks the running node what it has seen, and sends nothing itself.
    """
    with _Patient.open(soul_name()) as patient:
        found = patient.diagnose(Home.find(soul_name()))
    if as_json:
        say_json(found, messages=["message", "advice", "details"])
    else:
        if found.ways:
            say("Ways to meet")
            say_table([[TITLES[each.way], each.state, each.detail] for each in found.ways])
            say()
        _list("Faults", found.faults)
        _list("Notes", found.notes)
        connected = f"Connected to {', '.join(found.connected)}. " if found.connected else ""
        say(f"{connected}Found {count(len(found.faults), 'fault') if found.faults else 'no faults'}.")
    context.exit(1 if found.faults else 0)


def _list(title: str, findings: list[Advice]) -> None:
    if findings:
        say(title)
    for finding in findings:
        say(f"  {finding.message}")
        for detail in finding.details:
            say(f"    - {detail}")
        say(f"    {finding.advice}")
        say()
