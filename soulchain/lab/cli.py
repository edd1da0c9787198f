"""The laboratory's command: `lab`."""

from collections.abc import Callable
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import click

from soulchain.base.errors import UserError
from soulchain.features.companion.api import ModelSetup
from soulchain.frontends.cli.chart import Chart, chart_option
from soulchain.frontends.cli.options import json_option, open_soul, soul_name, soul_option
from soulchain.frontends.cli.output import progress_bar, say_file, say_json
from soulchain.lab import printing
from soulchain.lab.experiment import DAILY_TOKENS, Experiment, LabModel, check_settings
from soulchain.lab.measures import LabReport, report_of
from soulchain.lab.sample import sample_soul
from soulchain.lab.scenario import BUILT_IN, DAYS_MAX, find_scenario, source_of
from soulchain.lab.specimen import Specimen, copy_of
from soulchain.sync.home import Home


def _settings(context: click.Context, parameter: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    if wrong := [each for each in given if "=" not in each]:
        raise click.BadParameter(f"{wrong[0]!r} has no value. Write it like temperament=focused.")
    return {name.strip().lower(): value.strip() for name, _, value in (each.partition("=") for each in given)}


@click.command()
@click.argument("name", metavar="[SCENARIO]", default="month")
@click.option(
    "--set", "changes", metavar="NAME=VALUE", multiple=True, callback=_settings, help="A setting for the copy."
)
@click.option("--compare", metavar="NAME=VALUE", multiple=True, callback=_settings, help="Run it again with this one.")
@click.option("--days", type=click.IntRange(1, DAYS_MAX), help="Run so many days, whatever the scenario says.")
@click.option("--seed", type=int, default=0, help="Another seed has other partitions and restarts.")
@click.option("--sample", is_flag=True, help="Use the sample soul, and not a copy of yours.")
@click.option(
    "--real-model",
    "tokens_max",
    metavar="TOKENS",
    type=click.IntRange(1),
    help="Use this device's model, for so many tokens in all. It is shown the copy.",
)
@click.option("--show", is_flag=True, help="Only print a built-in scenario's file, to make your own from.")
@chart_option
@soul_option
@json_option
def lab(
    name: str,
    changes: dict[str, str],
    compare: dict[str, str],
    days: int | None,
    seed: int,
    sample: bool,
    tokens_max: int | None,
    show: bool,
    chart_file: Path | None,
    as_json: bool,
) -> None:
    """Run the companion on a copy of the soul, on virtual time. It sends nothing and changes nothing.

    SCENARIO is month, silence, reversal, noise, orders, year, or a file of your own.
    """
    if show:
        if name.lower() not in BUILT_IN:
            raise UserError(f"Only a built-in scenario can be shown. Give one of {', '.join(BUILT_IN)}.")
        return say_file(source_of(name.lower()))
    scenario = find_scenario(name).lasting(days)
    variants = [changes, changes | compare] if compare else [changes]
    for each in variants:
        check_settings(scenario.settings_as_text | each)
    if chart_file:
        Chart.check_path(chart_file)
    own, setup = _own_soul(is_copied=not sample)
    if tokens_max and not setup:
        raise UserError('This device has no model. Run "soulchain model use", or leave out --real-model.')
    specimen = own or sample_soul()
    if setup and setup.daily_tokens:
        specimen = replace(specimen, settings=specimen.settings | {DAILY_TOKENS: str(setup.daily_tokens)})

    def run(model: Callable[[], LabModel | None]) -> list[LabReport]:
        with progress_bar("Living") as progress:
            experiments = (Experiment(specimen, scenario, each, model=model(), seed=seed) for each in variants)
            return [report_of(each.run(progress)) for each in experiments]

    if tokens_max and setup:
        from soulchain.lab.real_model import with_real_model

        reports = with_real_model(setup, tokens_max // len(variants), run)
    else:
        reports = run(lambda: None)
    model = setup.label if tokens_max and setup else None
    outcome = printing.LabOutcome(name, scenario.about, not own, model, seed, list(compare), reports)
    if as_json:
        say_json(outcome)
    else:
        printing.say_outcome(outcome)
    if chart_file:
        printing.chart_of(outcome).save(chart_file)
    return None


def _own_soul(*, is_copied: bool) -> tuple[Specimen | None, ModelSetup | None]:
    """The soul is closed again before anything runs. One that was asked for by name must exist."""
    home = Home.find(soul_name())
    if not (home.has_soul or soul_name()):
        return None, None
    with open_soul() as soul:
        return copy_of(soul, datetime.now(UTC)) if is_copied else None, soul.model_setup()
