"""A confirmed fall, in words. It stands until a run shows none, or the owner accepts it or rolls back."""

import re
from collections.abc import Callable, Iterator
from typing import get_args

from soulchain import layout
from soulchain.base.formatting import count, some_of
from soulchain.features.drift.api import DriftAlert, EvalMethod, EvalRun, EvalScore
from soulchain.features.drift.ledger import Ledger, RunLine, scores_of
from soulchain.sync.replica.replica import Replica

ROLL_BACK = "soulchain eval rollback"

CommandFor = Callable[[str], str]
"""What gives this device a model again, by its name. Empty if it never had it."""


def alerts(ledger: Ledger, replica: Replica, command_for: CommandFor) -> Iterator[DriftAlert]:
    for track in map(ledger.track, get_args(EvalMethod)):
        if (last := track.fall) and (well := track.last_well):
            run = EvalRun(last.id, last.time, last.method, last.model, scores_of(ledger.suite, track, last.grades))
            if any(each.has_fallen for each in run.scores):  # unless the questions have gone since
                tags = (bytes.fromhex(tag) for tag in last.suspects if re.fullmatch("[0-9a-f]{32}", tag))
                paths = [handle.path for handle in map(replica.open_file, tags) if handle]
                yield _alert(run, well, paths, command_for(well.model))


def _alert(run: EvalRun, well: RunLine, paths: list[str], use_model: str) -> DriftAlert:
    files = [path for path in paths if path not in layout.PERSONALITY_PATHS.values()]
    earlier_model = well.model if well.model != run.model else None
    changes = [some_of(files)] if files else []
    changes += ["the personality"] if files != paths else []
    changes += [f"the model, from {earlier_model} to {run.model}"] if earlier_model else []
    commands = [ROLL_BACK] if paths else []
    has_new_model = earlier_model and run.method == "model"
    commands += [use_model] if has_new_model and use_model else []
    since = well.time.astimezone()
    sentences = [f"Drift: {'; '.join(_fall(each) for each in run.scores if each.has_fallen)}."]
    if changes:
        sentences.append(f"Changed since {since:%Y-%m-%d}: {'; '.join(changes)}.")
    else:
        look = f"soulchain diff --since {since:%Y-%m-%dT%H:%M:%S}"
        sentences.append(f'No file that shapes this has changed since {since:%Y-%m-%d}. "{look}" shows what has.')
    if has_new_model and not use_model:
        sentences.append(f'"soulchain status" on the device that had {earlier_model} says how to go back to it.')
    sentences.append('If it is as you want it, run "soulchain eval accept".')
    sentences += [f"To roll back, run: {' && '.join(commands)}"] if commands else []
    return DriftAlert(run, well.time, files, files != paths, earlier_model, commands, " ".join(sentences))


def _fall(score: EvalScore) -> str:
    lost = f", with {count(len(score.lost), 'question')} now always missed" if score.lost else ""
    return f"{score.part} fell from {score.baseline or 0:.0%} to {score.score:.0%}{lost}"
