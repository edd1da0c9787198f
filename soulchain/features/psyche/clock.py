"""The time at which a mood or a bond is read. Devices that are connected take it from the same clock."""

from collections.abc import Iterable
from datetime import datetime
from statistics import median_low

from soulchain.base.times import time_of

MINUTE_MS = 60_000
TRUSTED_SKEW_MS = 86_400_000


def shared_time(own_ms: int, skews_ms: Iterable[int]) -> datetime:
    """The middle clock, to the minute. Of just two that are days apart, neither can tell which is wrong."""
    skews = [0, *skews_ms]
    skew_ms = 0 if len(skews) == 2 and abs(skews[1]) > TRUSTED_SKEW_MS else median_low(skews)
    return time_of((own_ms + skew_ms) // MINUTE_MS * MINUTE_MS)
