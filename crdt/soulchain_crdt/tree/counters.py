"""What the rows of a counter add up to (crdt/STRUCTURED.md, "Counters"). This is format.

A device's greatest tally would do if its saves followed one another. But two agents on it may save from one version,
so a row also lists each device's latest steps, and a step that the greatest tally lacks is added to it.
"""

from soulchain_crdt.tree.rows import Row, Tallies

STEPS_KEPT = 4  # for each device
_TIME_DIGITS = 12  # of a stamp, before its device


def add_up(rows: list[Row]) -> tuple[Tallies, Tallies]:
    """The tallies and steps of all `rows` together. Of rows with equal tallies for a device, the last leads."""
    tallies: Tallies = {}
    steps: Tallies = {}
    for device in {device for row in rows for device in row.tallies or ()}:
        leader = max(reversed(rows), key=lambda row: (row.tallies or {}).get(device, 0))
        counted = _steps_of(leader.steps, device)
        oldest = min(counted) if len(counted) >= STEPS_KEPT else ""
        others = {stamp: size for row in rows for stamp, size in _steps_of(row.steps, device).items()}
        missed = {stamp: size for stamp, size in others.items() if stamp > oldest and stamp not in counted}
        tallies[device] = (leader.tallies or {}).get(device, 0) + sum(missed.values())
        steps |= counted | missed
    return dict(sorted(tallies.items())), steps


def latest(steps: Tallies) -> Tallies:
    devices = {stamp[_TIME_DIGITS:] for stamp in steps}
    return dict(sorted(step for device in devices for step in sorted(_steps_of(steps, device).items())[-STEPS_KEPT:]))


def _steps_of(steps: Tallies | None, device: str) -> Tallies:
    return {stamp: size for stamp, size in (steps or {}).items() if stamp[_TIME_DIGITS:] == device}
