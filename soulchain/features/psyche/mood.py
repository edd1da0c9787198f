"""The mood follows what the owner has said, in bounded steps, and returns to its baseline. It is never stored."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime
from typing import NamedTuple

from soulchain.features.psyche.api import BASELINE, Mood, Traits

PULL = 0.3  # how far one remark takes the mood towards the owner's
STEP_MAX = 0.3
HOUR_MAX = 0.6
HOUR_S = 3600
HALF_LIFE_S = 6 * HOUR_S
TRAIT_WEIGHT = 0.4


class Stir(NamedTuple):
    time: datetime
    valence: float
    energy: float
    is_inherited: bool = False
    """The mood itself, as an archive had it."""


def baseline_of(traits: Traits) -> Mood:
    return Mood(
        round(BASELINE.valence - TRAIT_WEIGHT * (traits.neuroticism - 0.5), 2),
        round(BASELINE.energy + TRAIT_WEIGHT * (traits.extraversion - 0.5), 2),
    )


def mood_after(stirs: Iterable[Stir], baseline: Mood, now: datetime) -> Mood:
    """The order in which they are given does not matter."""
    valence, energy = _Axis(baseline.valence, -1), _Axis(baseline.energy, 0)
    for stir in sorted(stirs):
        for axis, felt in ((valence, stir.valence), (energy, stir.energy)):
            axis.rest_until(stir.time.timestamp())
            axis.take(felt) if stir.is_inherited else axis.follow(felt)
    return Mood(*(round(axis.rest_until(now.timestamp()), 2) or 0.0 for axis in (valence, energy)))


@dataclass
class _Axis:
    baseline: float
    lowest: float
    offset: float = 0.0
    time_s: float = float("-inf")
    # Each way has its own allowance, so that good news can still cheer it up after a bad hour.
    steps: dict[bool, deque[tuple[float, float]]] = field(default_factory=lambda: {True: deque(), False: deque()})

    def rest_until(self, time_s: float) -> float:
        if time_s > self.time_s:
            self.offset *= 0.5 ** ((time_s - self.time_s) / HALF_LIFE_S)
            self.time_s = time_s
        return self.baseline + self.offset

    def take(self, value: float) -> None:
        self.offset = self._offset_of(value)

    def follow(self, felt: float) -> None:
        wanted = PULL * (self._offset_of(felt) - self.offset)
        recent = self.steps[wanted > 0]
        while recent and recent[0][0] < self.time_s - HOUR_S:
            recent.popleft()
        if (size := min(abs(wanted), STEP_MAX, HOUR_MAX - sum(size for _, size in recent))) > 0:
            recent.append((self.time_s, size))
            self.offset += size if wanted > 0 else -size

    def _offset_of(self, value: float) -> float:
        return max(self.lowest, min(1, value)) - self.baseline
