"""The companion's mood. It is derived from the conversation and never stored, so devices have nothing to merge."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from soulchain.features.chat.turn_api import PastExchange

PULL = 0.3  # how far one exchange takes the mood towards the user's
STEP_MAX = 0.3
HALF_LIFE_S = 6 * 3600


@dataclass(frozen=True)
class Mood:
    valence: float
    """From -1 to 1."""
    energy: float
    """From 0 to 1."""

    @property
    def label(self) -> str:
        low, high = ("content", "cheerful") if self.valence > 0.2 else ("calm", "alert")
        low, high = ("subdued", "concerned") if self.valence < -0.2 else (low, high)
        return high if self.energy > 0.5 else low

    def differs_from(self, other: "Mood") -> bool:
        """Enough to tell of."""
        has_moved = abs(self.valence - other.valence) > 0.1 or abs(self.energy - other.energy) > 0.15
        return has_moved or self.label != other.label


BASELINE = Mood(0.3, 0.5)


def mood_after(exchanges: Sequence[PastExchange], now: datetime) -> Mood:
    mood = BASELINE
    for exchange, then in zip(exchanges, [*(each.time for each in exchanges[1:]), now], strict=False):
        if exchange.valence or exchange.arousal:
            mood = Mood(_towards(mood.valence, exchange.valence), _towards(mood.energy, exchange.arousal))
        left = 0.5 ** (max(0, (then - exchange.time).total_seconds()) / HALF_LIFE_S)
        mood = Mood(
            BASELINE.valence + left * (mood.valence - BASELINE.valence),
            BASELINE.energy + left * (mood.energy - BASELINE.energy),
        )
    return Mood(round(mood.valence, 2), round(mood.energy, 2))


def _towards(value: float, goal: float) -> float:
    return value + max(-STEP_MAX, min(STEP_MAX, PULL * (max(-1, min(1, goal)) - value)))
