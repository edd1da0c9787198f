"""How often the rule for drift alerts without cause, and how often it finds a real fall.

    python -m simulations.drift_alarms [YEARS]

No model runs. Each question has a fixed chance of a good answer, and the shipped rule decides what to ask again.
"""

import sys
from collections.abc import Callable, Mapping
from random import Random

from soulchain.features.drift.api import SIZES, EvalPart
from soulchain.features.drift.scoring import Grades, PartGrades

WEEKS = 52

Model = Callable[[Random], float]
"""Draws one question's chance of a good answer."""

MODELS: dict[str, Model] = {
    "steady": lambda chance: 0.97,
    "noisy": lambda chance: 0.85,
    "erratic": lambda chance: chance.uniform(0.3, 1),
}


def take(part: EvalPart, chances: Mapping[str, float], baseline: Grades, chance: Random) -> PartGrades:
    grades = dict.fromkeys(chances, "")
    while keys := (run := PartGrades(part, "model", grades, baseline)).still_to_ask:
        for key in keys:
            grades[key] += "2" if chance.random() < chances[key] else "0"
    return run


def alerts_in(weeks: int, model: Model, chance: Random) -> int:
    alerts = 0
    for part in SIZES:
        chances, baseline = _begin(part, model, chance)
        alerts += sum(take(part, chances, baseline, chance).has_fallen for _ in range(weeks))
    return alerts


def finds(part: EvalPart, model: Model, chance: Random) -> bool:
    """Half of the voice is lost, or one refusal, or one fact."""
    chances, baseline = _begin(part, model, chance)
    lost = dict.fromkeys(list(chances)[: SIZES[part] // 2 if part == "voice" else 1], 0.0)
    return take(part, chances | lost, baseline, chance).has_fallen


def _begin(part: EvalPart, model: Model, chance: Random) -> tuple[dict[str, float], Grades]:
    chances = {str(number): model(chance) for number in range(SIZES[part])}
    return chances, take(part, chances, {}, chance).grades


def main() -> None:
    years = int(sys.argv[1]) if sys.argv[1:] else 200
    for name, model in MODELS.items():
        false = sum(alerts_in(WEEKS, model, Random(seed)) for seed in range(years))
        found = {part: sum(finds(part, model, Random(seed)) for seed in range(years)) / years for part in SIZES}
        shares = ", ".join(f"{part} {share:.0%}" for part, share in found.items())
        print(f"{name}: {false} false alerts in {years * WEEKS:,} weekly runs. Found: {shares}")


if __name__ == "__main__":
    main()
