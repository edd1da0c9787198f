"""What a service is to run, and the file and commands that a service manager needs for that."""

import getpass
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from soulchain.base.errors import UserError

MARK = 'Written by "soulchain service install", which may replace it.'
RESTART_AFTER_S = 10


@dataclass(frozen=True)
class SecretFile:
    path: Path
    credential: str
    """The name under which systemd hands it to the program."""
    option: str
    """The program's option for it, under any other manager."""


@dataclass(frozen=True)
class ServiceSpec:
    """Others can read a service's file, so neither the command nor the environment may hold a secret."""

    name: str
    description: str
    command: Sequence[str]
    environment: Mapping[str, str]
    directory: Path
    """Where the program keeps its state."""
    is_system: bool
    secret_file: SecretFile | None = None

    @property
    def command_with_secret(self) -> list[str]:
        return [*self.command, *([secret.option, str(secret.path)] if (secret := self.secret_file) else [])]

    @property
    def account(self) -> str:
        """A system service runs as whoever owns the state directory, or the place where that will be."""
        nearest = next(folder for folder in (self.directory, *self.directory.parents) if folder.exists())
        if sys.platform == "win32":
            return getpass.getuser()
        try:
            return nearest.owner()
        except KeyError:
            raise UserError(f"{nearest} belongs to a user who does not exist. Give it to one with chown.") from None


@dataclass(frozen=True)
class Unit:
    path: Path
    text: str
    environment: list[str]
    """The pieces of `text` that set the variables."""
    start: list[list[str]]
    stop: list[list[str]]
    is_active: list[list[str]]
    """Commands of which one succeeds if `stop` has something to do."""
    logs: str
    """The command that shows its log."""
    encoding: str = "utf-8"


def printable(text: str) -> str:
    if not text.isprintable():
        raise UserError(f"{text!r} cannot be written into a service's file. Use a path without control characters.")
    return text
