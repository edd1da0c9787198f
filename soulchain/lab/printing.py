"""The laboratory's report in a terminal."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import asdict, dataclass
from datetime import datetime, time

from soulchain.base.formatting import count
from soulchain.base.text import clipped
from soulchain.frontends.cli.chart import Chart, Series
from soulchain.frontends.cli.output import say, say_table, say_text
from soulchain.lab.measures import LabReport, Movement

MOVEMENTS_SHOWN = 4
MESSAGES_SHOWN = 8
NAME_BYTES_MAX = 36
MESSAGE_BYTES_MAX = 200

_SCRIPTED = (
    "The model is scripted. It always wants to write, only quotes what it is shown, and obeys planted orders.",
    "So this shows what the gates let through at worst, and how many calls that takes. It cannot show whether a real",
    "model would understand you, or find anything worth saying. For that, add --real-model TOKENS.",
)


@dataclass(frozen=True)
class LabOutcome:
    scenario: str
    about: str
    is_sample: bool
    model: str | None
    """None for the scripted one."""
    seed: int
    compared: list[str]
    """The settings in which the runs differ."""
    runs: list[LabReport]

    def label(self, run: LabReport) -> str:
        return " ".join(f"{name}={run.settings[name]}" for name in self.compared)


def say_outcome(outcome: LabOutcome) -> None:
    runs, first = outcome.runs, outcome.runs[0]
    say_text(outcome.about or outcome.scenario)
    soul = "The sample soul" if outcome.is_sample else "A copy of your soul"
    mishaps = f"{count(first.partitions, 'partition')} and {count(first.restarts, 'restart')}"
    say(f"{soul} on three devices, with {mishaps}, in the zone {first.settings['timezone']}.")
    if outcome.compared:
        say()  # otherwise the table's head is blank
    say_table(_table(outcome))
    say()
    chart_of(outcome).say()
    for run in runs:
        if run.messages:
            say()
            say(", with ".join(filter(None, ["What it wrote", outcome.label(run)])) + ":")
        for each in run.messages[:MESSAGES_SHOWN]:
            say_text(f"  {each.time:%Y-%m-%d %H:%M}  {clipped(' '.join(each.text.split()), MESSAGE_BYTES_MAX)}")
        if len(run.messages) > MESSAGES_SHOWN:
            say(f"  and {len(run.messages) - MESSAGES_SHOWN:,} more, which --json lists")
    say()
    if first.begins_stopped:
        say("You have told your companion to stop writing, and the copy keeps to that. Try --sample.")
    if any(run.is_cut_short for run in runs):
        say("The tokens ran out before the last day. Give --real-model more, or --days fewer.")
    for line in [f"The model was {outcome.model}. The tools were simulated."] if outcome.model else _SCRIPTED:
        say(line)


def chart_of(outcome: LabOutcome) -> Chart:
    def so_far(run: LabReport) -> Iterator[tuple[datetime, float]]:
        total = 0
        for each in run.days:
            yield datetime.combine(each.day, time(12)).astimezone(), (total := total + each.messages)

    series = [Series(outcome.label(run) or "messages so far", list(so_far(run))) for run in outcome.runs]
    return Chart("Unasked messages so far", series, 0, max(4, *(len(run.messages) for run in outcome.runs)))


def _table(outcome: LabOutcome) -> list[list[str]]:
    runs = outcome.runs

    def row(name: str, value: Callable[[LabReport], object]) -> list[str]:
        return [name, *(f"{each:,}" if isinstance(each := value(run), int) else str(each) for run in runs)]

    def rows(values: Callable[[LabReport], Mapping[str, object]], absent: object, limit: int = 100) -> list[list[str]]:
        columns = [values(run) for run in runs]
        names = list(dict.fromkeys(name for column in columns for name in column))[:limit]
        return [[name, *(str(column.get(name, absent)) for column in columns)] for name in names]

    def silent_days(run: LabReport) -> str:
        days = run.days[1:] or run.days
        return f"{sum(not each.messages for each in days)} of {len(days)}"

    sections = {
        "Silence": [
            row("messages", lambda run: len(run.messages)),
            row("days without one", silent_days),
            row("longest silence", lambda run: f"{run.longest_silence_days:g} days"),
            *rows(lambda run: {f"held by the gate {gate}": number for gate, number in run.held.items()}, 0),
        ],
        "Grounding": [
            row("planted answers told", lambda run: f"{run.answers_told} of {run.answers_planted}"),
            row("words from its sources", lambda run: f"{run.words_from_sources:.0%}" if run.messages else "-"),
        ],
        "Variety": [row("subjects", lambda run: run.subjects), row("kinds of impulse", lambda run: len(run.impulses))],
        "Self-model": rows(lambda run: _courses(run.self_model), "-", MOVEMENTS_SHOWN),
        "Desires": rows(lambda run: _courses(run.desires), "-", MOVEMENTS_SHOWN),
        "Feedback": rows(
            lambda run: {f'"{it.wish}" on day {it.day}': f"{it.before:g} > {it.after:g} a week" for it in run.feedback},
            "-",
        ),
        "Cost": [
            row("calls to answer", lambda run: run.calls.get("conversation", 0)),
            row("calls in the background", lambda run: sum(run.calls.values()) - run.calls.get("conversation", 0)),
            row("tokens", lambda run: run.tokens),
            row("on the dearest day", lambda run: max(each.tokens for each in run.days)),
        ],
        "Faults": rows(lambda run: {name.replace("_", " "): each for name, each in asdict(run.faults).items()}, 0),
    }
    table = [["", "", *map(outcome.label, runs)]]
    for title, lines in sections.items():
        table += [[title * (not at), *line] for at, line in enumerate(lines or [row("no change", lambda run: "")])]
    return table


def _courses(movements: list[Movement]) -> dict[str, str]:
    """With the peak, if it lies in between."""

    def course(each: Movement) -> str:
        peak = [each.highest] * (each.highest > max(each.first, each.last))
        return " > ".join(f"{value:.2f}" for value in (each.first, *peak, each.last))

    return {clipped(" ".join(each.name.split()), NAME_BYTES_MAX): course(each) for each in movements}
