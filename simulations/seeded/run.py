"""One seed, from creating the soul to the last check.

A run has one to three rounds: random actions, then healing, then the checks. Each seed leaves out some kinds of action,
so that the rare ones are not always drowned by the common ones. Each action has a seed of its own, so that it does much
the same when others are left out.
"""

import time
import traceback
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass
from random import Random

from simulations.seeded.agents import Agents
from simulations.seeded.copies import Copies
from simulations.seeded.edits import Edits
from simulations.seeded.forgets import Forgets
from simulations.seeded.mishaps import Mishaps
from simulations.seeded.promises import Agreement, Secrecy, Words
from simulations.seeded.scene import Action, BrokenPromiseError, Feature, Scene
from simulations.seeded.upkeep import Upkeep
from soulchain.base.soul_paths import folder_of

FEATURES: list[type[Feature]] = [Edits, Agents, Mishaps, Copies, Upkeep, Agreement, Words, Secrecy, Forgets]

ROUNDS_MAX = 3
ACTIONS_PER_ROUND = 8, 24
ACTION_KEPT_SHARE = 0.7
PAUSES_S = 0, 0, 0.003, 0.02, 0.1, 0.6, 2, 12
RETRIES_S = 31.0  # the longest that a node waits before it tries a failed write again
QUIET_S = 65.0  # longer than any timer that leads to a new record, bar the daily ones
QUIET_TRIES = 3


@dataclass(frozen=True)
class Outcome:
    seed: int
    focus: Collection[str]
    failure: str
    trace: list[str]
    tally: Counter[str]
    device_count: int
    action_count: int
    cpu_s: float

    @property
    def report(self) -> str:
        options = "".join([f"--replay {self.seed}", *(f" --focus {name}" for name in self.focus)])
        return f"Seed {self.seed} failed. {self.failure}\n  Replay it: python -m simulations {options}"


def action_names() -> list[str]:
    return [action.__name__ for feature in FEATURES for action in feature(Scene(0)).actions()]


def run_seed(seed: int, focus: Collection[str] = (), left_out: Collection[int] = ()) -> Outcome:
    """`focus` names actions to make frequent, and `left_out` numbers those not to take."""
    began_s, scene, failure = time.process_time(), Scene(seed), ""
    try:
        _play(scene, focus, left_out)
    except BrokenPromiseError as error:
        failure = str(error)
    except Exception:  # noqa: BLE001 (one seed must not stop the rest)
        failure = traceback.format_exc()
    scene.tally["steps"] = scene.simulation.timeline.steps
    scene.tally["words written"] = len(scene.model.authors)
    cpu_s = time.process_time() - began_s
    trace = scene.simulation.trace
    return Outcome(seed, focus, failure, trace, scene.tally, len(scene.devices), scene.action_count, cpu_s)


def shrink(outcome: Outcome) -> Outcome:
    """Leave out more and more of a failed run's actions, for as long as the same promise breaks."""
    promise, everything = outcome.failure.partition(":")[0], set(range(ROUNDS_MAX * ACTIONS_PER_ROUND[1]))
    needed = list(range(outcome.action_count))
    for size in (8, 4, 2, 1, 1):
        for end in range(len(needed), 0, -size):
            fewer = needed[: max(0, end - size)] + needed[end:]
            attempt = run_seed(outcome.seed, outcome.focus, everything.difference(fewer))
            if attempt.failure.startswith(promise):
                outcome, needed = attempt, fewer
    return outcome


def _play(scene: Scene, focus: Collection[str], left_out: Collection[int]) -> None:
    chance = scene.chance
    features = [feature(scene) for feature in FEATURES]
    scene.populate()
    weights = _weigh(features, focus, chance)
    rounds, script = chance.choice([1, 1, 1, 2, 2, ROUNDS_MAX]), Random(chance.random())
    for number in range(1, rounds + 1):
        for action in script.choices(list(weights), list(weights.values()), k=script.randint(*ACTIONS_PER_ROUND)):
            chance.seed(script.random())
            scene.action_count += 1
            if scene.action_count - 1 not in left_out:
                action()
                scene.simulation.run(chance.choice(PAUSES_S))
                scene.model.note_what_is_read()
        chance.seed(script.random())
        _heal(scene, features)
        if number == rounds:
            _await_quiet(scene)
        for feature in features:
            feature.check()
        scene.model.note_agreement()


def _weigh(features: list[Feature], focus: Collection[str], chance: Random) -> dict[Action, float]:
    usual = {action: weight for feature in features for action, weight in feature.actions().items()}
    heaviest = max(usual.values())
    kept = {action: each for action, each in usual.items() if each == heaviest or chance.random() < ACTION_KEPT_SHARE}
    return kept | {action: heaviest for action in usual if action.__name__ in focus}


def _heal(scene: Scene, features: list[Feature]) -> None:
    scene.did(None, "healing")
    for device in scene.devices:
        device.cancel_interruptions()
    for feature in features:
        feature.heal()
    scene.simulation.run(1)
    scene.simulation.settle()
    for device in scene.devices:
        for folder in sorted(set(map(folder_of, device.soul.held_deletions()))):
            (soul := device.soul).use_folder(folder)
            if soul.held_deletions():
                scene.did(device, "confirmed deletions", soul.confirm_deletions())
                scene.simulation.settle()
    if any(problem.path for device in scene.devices for problem in device.soul.status().problems):
        scene.simulation.run(RETRIES_S)
        scene.simulation.settle()


def _await_quiet(scene: Scene) -> None:
    """A node may still fold old history. After that no store and no folder changes, and no connection breaks."""
    for _ in range(QUIET_TRIES):
        before = _activity(scene)
        scene.simulation.run(QUIET_S)
        scene.simulation.settle()
        if _activity(scene) == before:
            return
    raise BrokenPromiseError("Not quiet", f"it is still changing after {QUIET_TRIES * QUIET_S:.0f} s without an edit")


def _activity(scene: Scene) -> list[tuple[int, int]]:
    return [(len(device.events), device.process.core.store.last_seq) for device in scene.devices if device.process]
