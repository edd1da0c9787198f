"""What `connect` has done on this device, so that it can be undone. A change is entered before it is made."""

import json
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field

import msgspec

from soulchain.base.errors import UserError
from soulchain.features.connect import config_file
from soulchain.features.connect.edits import Reversal
from soulchain.sync.home import LOCK_PATIENCE_S, Home

FORMAT = 1


@dataclass
class AgentRecord:
    observes: bool = True
    reversals: list[Reversal] = field(default_factory=list)
    folders: dict[str, str] = field(default_factory=dict)
    """The name under which each path was attached."""


@dataclass
class _Stored:
    format: int
    agents: dict[str, AgentRecord]


def read(home: Home) -> dict[str, AgentRecord]:
    if (text := config_file.read(path := home.directory / "connections.json")) is None:
        return {}
    try:
        stored = msgspec.convert(json.loads(text), _Stored)
    except (ValueError, msgspec.ValidationError):
        raise UserError(f'{path} is damaged. Delete it, and run "soulchain connect" again.') from None
    if stored.format != FORMAT:
        raise UserError(f"{path} is from a later release. Upgrade soulchain.")
    return stored.agents


@contextmanager
def changing(home: Home) -> Iterator[dict[str, AgentRecord]]:
    """Under a lock, since the hooks of several sessions can run at once."""
    from filelock import FileLock, Timeout

    with home.writing():
        try:
            lock = FileLock(home.directory / "connections.lock").acquire(LOCK_PATIENCE_S)
        except Timeout:
            raise UserError('Another "soulchain connect" is at work. Let it finish, and try again.') from None
        with lock:
            yield (agents := read(home))
            text = json.dumps(msgspec.to_builtins(_Stored(FORMAT, agents)), indent=2)
            config_file.replace(home.directory / "connections.json", text + "\n")


def delete(home: Home) -> None:
    """After the soul has left, this is the last of its directory."""
    with suppress(OSError):
        for name in ("connections.json", "connections.lock"):
            (home.directory / name).unlink(missing_ok=True)
        home.directory.rmdir()
