"""What in a folder syncs and what does not, by names alone."""

from dataclasses import dataclass, field

from soulchain.base.jobs import Job
from soulchain.sync.folder.disk import Disk, Stat
from soulchain.sync.folder.ignore import IgnoreRules, Reason
from soulchain.sync.folder.paths import RefusedError, check_path


@dataclass
class Survey:
    taken: dict[str, int] = field(default_factory=dict)
    """The size of each file that syncs."""
    left_out: dict[str, Reason] = field(default_factory=dict)
    """A folder stands for all that is in it."""
    refused: dict[str, Exception] = field(default_factory=dict)
    """What no rule leaves out, but cannot sync, such as a link."""


def survey(disk: Disk, rules: IgnoreRules) -> Job[Survey]:
    found = Survey()

    def is_left_out(path: str, *, is_folder: bool = True) -> bool:
        if reason := rules.reason(path, is_folder=is_folder):
            found.left_out[path] = reason
        return bool(reason)

    for path, stat in disk.walk("", is_left_out):
        if not is_left_out(path, is_folder=False):
            if not isinstance(stat, Stat):
                found.refused[path] = stat
            elif refusal := _refusal_of(path):
                found.refused[path] = refusal
            else:
                found.taken[path] = stat.size
        yield None
    return found


def _refusal_of(path: str) -> RefusedError | None:
    try:
        check_path(path)
    except RefusedError as error:
        return error
    return None
