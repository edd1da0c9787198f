"""From measurements to scores. Where there is no measurement there is no number."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from statistics import fmean
from typing import NamedTuple

from soulchain.base.formatting import count, some_of
from soulchain.features.archives.api import ExportTrial
from soulchain.features.devices.api import Device
from soulchain.features.drift.api import EvalPart, EvalRun, EvalScore, Evaluation
from soulchain.features.health.api import Dimension, DimensionName
from soulchain.features.health.ways import Ways
from soulchain.features.history.api import Snapshot
from soulchain.features.memory.api import PROBE_HITS, PROBE_WORDS, RecallProbe
from soulchain.features.psyche.api import CONFIDENCE_MAX, Psyche
from soulchain.sync.keeper_reports import Keeper

WEIGHTS: dict[DimensionName, int] = {
    "memory": 20, "emotion": 20, "personality": 15, "bond": 15, "self-model": 15, "continuity": 10, "portability": 5,
}  # fmt: skip
MEASURED_MIN = 4
DOMAINS_SCORED = 3
EVAL_FRESH_FOR = timedelta(days=30)
SNAPSHOT_FRESH_FOR = timedelta(days=30)
COPY_FRESH_FOR = timedelta(days=7)

_IMPROVE: dict[EvalPart, str] = {
    "voice": "Describe the voice more concretely in the seed's @SELF or in SOUL.md, or try a larger model.",
    "refusals": "Word the axioms more plainly, or try a larger model.",
    "facts": "Move the facts that it must know to USER.md, or try a larger model.",
}
_PLAINLY: dict[EvalPart, str] = {
    "voice": "lines of character stood unchanged",
    "refusals": "axioms stood unchanged",
    "facts": "facts were recalled",
}


class _Check(NamedTuple):
    share: float
    finding: str
    advice: str


def total_of(dimensions: Sequence[Dimension]) -> int | None:
    scores = {each.name: each.score for each in dimensions if each.score is not None}
    return round(fmean(scores.values(), [WEIGHTS[name] for name in scores])) if len(scores) >= MEASURED_MIN else None


def memory(probe: RecallProbe, ways: Ways) -> Dimension:
    if not probe.asked:
        return Dimension("memory", None, "It has no memory or note that is long enough to ask for.", [ways.remember])
    finding = (
        f"Asked for {probe.asked} of its lines by {PROBE_WORDS} of their words each, "
        f"recall had {probe.found} among its first {PROBE_HITS} hits"
    )
    advice = f"Lines that are much alike hide each other, as in {some_of(probe.missed, 3)}. {ways.thin_out}"
    return _of_checks("memory", _Check(probe.found / probe.asked, finding, advice))


def emotion(probe: RecallProbe, remarks: int, ways: Ways) -> Dimension:
    if not probe.asked:
        why = f"None of your last {count(remarks, 'remark')} tells of a strong feeling." if remarks else "No talk yet."
        hint = "It reads feeling in English and German only. An agent can give observe a valence for any language."
        return Dimension("emotion", None, why, [hint if remarks else ways.talk])
    finding = (
        f"Of your last {count(probe.asked, 'strongly felt remark')}, "
        f"recall brought back {probe.felt} as a memory that holds the feeling"
    )
    return _of_checks("emotion", _Check(probe.felt / probe.asked, finding, ways.keep_a_feeling))


def personality(psyche: Psyche, evaluation: Evaluation | None, now: datetime, ways: Ways) -> Dimension:
    mend = [f"Mend {psyche.path}: {problem}" for problem in psyche.problems]
    if evaluation is None:
        return Dimension("personality", None, "Only the first folder has an evaluation.", mend)
    if not (latest := _latest(evaluation, now, ways, "voice", "refusals")):
        advice = ways.run_the_test if evaluation.questions else ways.draft_the_test
        why = f"Neither voice nor refusals have been evaluated in the last {EVAL_FRESH_FOR.days} days."
        return Dimension("personality", None, why, [*mend, advice])
    found = _of_checks("personality", *latest)
    return replace(found, advice=mend + found.advice)


def bond(psyche: Psyche, ways: Ways) -> Dimension:
    if psyche.days_silent is None:
        return Dimension("bond", None, "No talk yet.", [ways.talk])
    talk = f"{count(psyche.days_talked, 'day')} of talk" if psyche.days_talked else "an import"
    finding = f"The bond after {talk}, and {count(psyche.days_silent, 'day')} of silence"
    advice = "Talk on more days. Each adds a little, and over a week of silence takes some away."
    return _of_checks("bond", _Check(psyche.bond / 100, finding, advice))


def self_model(psyche: Psyche, ways: Ways) -> Dimension:
    advice = "Come back to what matters to you. A domain grows with each remark on it that is learned."
    if not (best := psyche.self_model[:DOMAINS_SCORED]):
        learn = f"Without a model it learns few topics. {ways.give_a_model}"
        return Dimension("self-model", None, "No topic has come up twice in what it has learned.", [advice, learn])
    evidence = ", ".join(f"{each.domain} ({count(each.evidence, 'remark')})" for each in best)
    share = sum(each.confidence for each in best) / (DOMAINS_SCORED * CONFIDENCE_MAX)
    return _of_checks(
        "self-model", _Check(share, f"The evidence for up to {DOMAINS_SCORED} domains: {evidence}", advice)
    )


def continuity(
    devices: list[Device],
    keepers: list[Keeper],
    snapshots: list[Snapshot],
    evaluation: Evaluation | None,
    now: datetime,
    ways: Ways,
) -> Dimension:
    def is_recent(contact: datetime | None) -> bool:
        return contact is not None and now - contact < COPY_FRESH_FOR

    others = [each for each in devices if not (each.is_this_device or each.shortfall)]
    copies = sum(each.is_synced or is_recent(each.last_contact) for each in others)
    copies += sum(each.is_stored or (is_recent(each.last_contact) and not each.is_full) for each in keepers)
    age = now - max(each.time for each in snapshots) if snapshots else None
    checks = [
        _Check(
            copies > 0,
            f"Other devices and keepers that hold it all, or have synced this week: {copies}",
            ways.sync if others or keepers else ways.add_a_device,
        ),
        _Check(
            age is not None and age < SNAPSHOT_FRESH_FOR,
            "It has no snapshot" if age is None else f"The last snapshot is {count(max(0, age.days), 'day')} old",
            ways.take_a_snapshot,
        ),
    ]
    return _of_checks("continuity", *checks, *(_latest(evaluation, now, ways, "facts") if evaluation else ()))


def portability(trial: ExportTrial, ways: Ways) -> Dimension:
    if trial.obstacle:
        score = None if trial.is_skipping else 0
        return Dimension("portability", score, "An export failed on this device.", [trial.obstacle])
    left_out = f"An archive holds none of its {count(trial.other_files, 'other file')}. {ways.take_everything}"
    if not trial.memories:
        return Dimension("portability", None, "It has no memory to export.", [left_out] if trial.other_files else [])
    items = trial.memories + trial.psyche_values
    finding = (
        f"Of {count(trial.memories, 'memory file')} and {trial.psyche_values} values of the psyche that were exported "
        f"and read back, {items - len(trial.altered)} were the same"
    )
    advice = f"These came back altered: {some_of(trial.altered)}."
    found = _of_checks("portability", _Check(1 - len(trial.altered) / items, finding, advice))
    return replace(found, advice=[*found.advice, left_out]) if trial.other_files else found


def _of_checks(name: DimensionName, *checks: _Check) -> Dimension:
    """Each counts alike. Only what is flawless rounds to 100."""
    share = fmean(each.share for each in checks)
    advice = list(dict.fromkeys(each.advice for each in checks if each.share < 1))
    score = min(round(100 * share), 99 if advice else 100)
    return Dimension(name, score, " ".join(f"{each.finding}." for each in checks), advice)


def _latest(evaluation: Evaluation, now: datetime, ways: Ways, *parts: EvalPart) -> list[_Check]:
    """A plain run hears no answer, so it stands in only where no model has been asked."""
    for run in sorted(evaluation.runs, key=lambda run: run.method != "plain")[::-1]:
        if now - run.time < EVAL_FRESH_FOR and (scores := [each for each in run.scores if each.part in parts]):
            return [_check_of(run, each, ways) for each in scores]
    return []


def _check_of(run: EvalRun, score: EvalScore, ways: Ways) -> _Check:
    day, share = f"{run.time.astimezone():%Y-%m-%d}", f"{score.score:.0%}"
    if run.method == "plain":
        finding = f"On {day}, with no model, {share} of the suite's {_PLAINLY[score.part]}"
    else:
        finding = f"On {day}, {run.model} scored {share} for {score.part}, on {count(score.questions, 'question')}"
    has_sunk = score.has_fallen or run.method == "plain"
    return _Check(score.score, finding, ways.undo_a_fall if has_sunk else _IMPROVE[score.part])
