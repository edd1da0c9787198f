"""How property tests run: with the same examples each time, and with few of them where slow tests are left out."""

from hypothesis import HealthCheck, settings

QUICK_SHARE = 0.05

_share = 1.0


def make_quick():
    global _share
    _share = QUICK_SHARE


def share_of(count):
    """How many of so many examples this run tries."""
    return max(1, round(count * _share))


def examples(count=100):
    """Decorates a test that Hypothesis drives."""
    return settings(
        max_examples=share_of(count), derandomize=True, deadline=None, database=None, suppress_health_check=HealthCheck
    )
