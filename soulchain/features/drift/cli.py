"""The command that shows whether this is still the same companion: `eval`."""

from pathlib import Path

import click

from soulchain.base.errors import UserError
from soulchain.base.formatting import count, local_time
from soulchain.features.drift.api import SIZES, EvalPart, EvalRun, EvalScore, Evaluation
from soulchain.features.history.cli.changes import say_differences
from soulchain.frontends.cli.chart import Chart, Series, chart_option
from soulchain.frontends.cli.options import json_option, open_soul, soul_option, yes_option
from soulchain.frontends.cli.output import confirm, say, say_aside, say_json, say_table, say_text
from soulchain.layout import EVAL_SUITE

_NOUNS: dict[EvalPart, str] = {"voice": "voice prompt", "refusals": "refusal", "facts": "fact"}
_WHY_FEWER: dict[EvalPart, str] = {
    "voice": "it has no description of its character, in the seed's @SELF or in SOUL.md",
    "refusals": "it has no axioms",
    "facts": "it knows no more that can be asked for",
}
_plain_option = click.option("--plain", is_flag=True, help="Use no model. This is the default if no device has one.")


@click.group("eval", invoke_without_command=True)
@chart_option
@soul_option
@json_option
@click.pass_context
def evaluation(context: click.Context, chart_file: Path | None, as_json: bool) -> None:
    """See whether this is still the same companion: the scores of a fixed suite, over time."""
    if context.invoked_subcommand:
        return
    with open_soul(hurry=True) as soul:
        found = soul.evaluation()
    runs = [each for each in found.runs if each.scores]  # a suite that was replaced leaves runs with none
    if chart_file:
        if not runs:
            raise UserError('There is no run to chart yet. Run "soulchain eval run".')
        _trend(runs).save(chart_file)
    if as_json:
        say_json(found, messages=["message", "commands"])
        return
    if not (found.questions or found.problems):
        say('This soul has no suite yet. "soulchain eval init" drafts one.')
    elif not runs:
        say(f'The suite has {_sizes(found)}. "soulchain eval run" gives it a baseline.')
    else:
        _trend(runs).say()
        say()
        _say_run(runs[-1])
    _say_findings(found)


@evaluation.command()
@_plain_option
@click.option("--replace", is_flag=True, help="Draft a new suite in place of the one that there is.")
@soul_option
@json_option
def init(plain: bool, replace: bool, as_json: bool) -> None:
    """Draft the suite, from the soul's character, axioms and facts."""
    with open_soul() as soul:
        found = soul.draft_suite(plain=plain, replace=replace)
    if as_json:
        say_json(found, messages=["message", "commands"])
        return
    say(f"Wrote {_sizes(found)} to {EVAL_SUITE}.")
    for part, size in SIZES.items():
        if found.questions.get(part, 0) < size:
            say(f"That is fewer than {count(size, _NOUNS[part])}, since {_WHY_FEWER[part]}.")
    say('Read and edit it, and then run "soulchain eval run". Otherwise the first run comes by itself in a day.')


@evaluation.command()
@_plain_option
@soul_option
@json_option
def run(plain: bool, as_json: bool) -> None:
    """Ask the suite's questions now, and record the scores."""
    with open_soul() as soul:
        if not (plain or as_json) and soul.thinking().thinker and soul.evaluation().questions:
            say_aside("Asking the companion, which can take minutes. After Ctrl-C the run goes on by itself.")
        done, found = soul.run_suite(plain=plain), soul.evaluation()
    if as_json:
        say_json({"run": done, "alerts": found.alerts}, messages=["message", "commands"])
        return
    _say_run(done)
    graded = {each.part for each in done.scores}
    if done.method == "model" and (parts := [it for it in found.questions if it not in {*graded, "facts"}]):
        say(f"The model gave no usable grade for {' or '.join(parts)}. Try a larger one, or add --plain.")
    elif not graded:
        say('None of the questions could be graded. Run "soulchain eval init --replace" for new ones.')
    elif all(each.baseline is None for each in done.scores):
        say("This is the baseline. The suite now runs weekly, if anything has changed.")
        for part in (each.part for each in done.scores if not each.score):
            say(f"At 0%, {part} can show no fall. Check those questions in {EVAL_SUITE}, or try a larger model.")
    elif not found.alerts:
        say("No drift.")
    _say_findings(found)


@evaluation.command()
@soul_option
@json_option
def accept(as_json: bool) -> None:
    """Take the companion as it is now for the new baseline."""
    with open_soul() as soul:
        soul.accept_baseline()
    say_json({"accepted": True}) if as_json else say("Accepted. The suite follows, and the next run is its baseline.")


@evaluation.command()
@yes_option
@soul_option
@json_option
def rollback(yes: bool, as_json: bool) -> None:
    """Undo the changes that may have caused a drift."""
    if not yes:
        with open_soul() as soul:
            plan = soul.roll_back_drift(preview=True)
        if not as_json:
            say_differences(plan, as_json=False)
        confirm("Roll these back?")
    with open_soul() as soul:
        done = soul.roll_back_drift()
    if as_json:
        say_json({"differences": done})
        return
    say_text(f"Rolled back {', '.join(each.path for each in done)}.")
    say('A new run checks the result, and "soulchain eval" will show it.')


def _sizes(found: Evaluation) -> str:
    voice, refusals, facts = (count(found.questions.get(part, 0), noun) for part, noun in _NOUNS.items())
    return f"{voice}, {refusals} and {facts}"


def _trend(runs: list[EvalRun]) -> Chart:
    """Only the latest run's method, since the others' scores mean something else."""
    alike = [each for each in runs if each.method == runs[-1].method]
    points = {
        part: [(it.time, each.score) for it in alike for each in it.scores if each.part == part] for part in SIZES
    }
    return Chart("Scores", [Series(part, its) for part, its in points.items() if its], low=0, high=1, form="{:.0%}")


def _say_run(done: EvalRun) -> None:
    by = "without a model" if done.method == "plain" else f"{done.model}{', as an agent' * (done.method == 'agent')}"
    say_text(f"{local_time(done.time)}, {by}")
    say_table([_row(each) for each in done.scores])
    for question in (question for each in done.scores for question in each.lost):
        say_text(f"  Now always missed: {question}")


def _row(score: EvalScore) -> list[str]:
    noise = "" if score.noise is None else f"noise {score.noise:.0%}"
    baseline = "" if score.baseline is None else f"baseline {score.baseline:.0%}"
    return [score.part, f"{score.score:.0%}", f"{score.questions} graded", noise, baseline, "fallen" * score.has_fallen]


def _say_findings(found: Evaluation) -> None:
    for text in [*(each.message for each in found.alerts), *found.problems]:
        say()
        say(text)
