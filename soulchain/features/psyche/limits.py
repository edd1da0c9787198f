"""When a change of personality may be proposed: seldom enough not to nag, and never so that steps add up to a leap."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import Annotated, Literal

from msgspec import Meta, Struct

from soulchain.features.psyche.api import Direction, Facet
from soulchain.features.psyche.personality import TRAITS

PAUSE = timedelta(days=7)
OPEN_FOR = timedelta(days=30)
REFUSAL_HOLDS = timedelta(days=90)
YEAR = timedelta(days=365)
TRAIT_STEPS_A_YEAR = 3
STYLE_STEPS_A_YEAR = 1


class FacetStep(Struct, frozen=True):
    """A row of /personality. It holds no text, and no file can change it."""

    folder: str
    """The start of its tag."""
    facet: Facet
    direction: Direction
    remark: str
    time: Annotated[datetime, Meta(tz=True)]
    device: str
    state: Literal["open", "approved", "rejected"] = "open"

    def is_within(self, span: timedelta, of: datetime) -> bool:
        """Either way, so that a wrong clock blocks nothing for good."""
        return abs(of - self.time) < span


def is_paused(earlier: Sequence[FacetStep], now: datetime) -> bool:
    return any(each.is_within(OPEN_FOR if each.state == "open" else PAUSE, now) for each in earlier)


def objection_to(step: FacetStep, earlier: Sequence[FacetStep]) -> str:
    """Empty if it may be proposed."""
    if is_paused(earlier, step.time):
        return "Another change of personality was proposed lately. Wait until a week after it, and until it is decided."
    if any(each.remark == step.remark for each in earlier):
        return "Those words have been the reason for a proposal already. Wait for new ones."
    alike = [each for each in earlier if (each.facet, each.direction) == (step.facet, step.direction)]
    if any(each.state != "approved" and each.is_within(REFUSAL_HOLDS, step.time) for each in alike):
        return f"The owner did not take that change. Leave it for {REFUSAL_HOLDS.days} days."
    taken = sum(each.state == "approved" and each.is_within(YEAR, step.time) for each in alike)
    if taken >= (TRAIT_STEPS_A_YEAR if step.facet in TRAITS else STYLE_STEPS_A_YEAR):
        return f'{step.facet} has moved as far as it may in a year. The owner can set it with "soulchain personality".'
    return ""
