"""Owning a soul's store from this process: the engine, on the real disk and clock, under the lock."""

import os
import sys
import time
from collections.abc import Callable
from getpass import getpass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from soulchain.errors import UserError
from soulchain.folder.local import LocalDisk
from soulchain.folder.marker import attachment_of
from soulchain.node.engine import Engine
from soulchain.node.home import Home
from soulchain.node.operations import Operations
from soulchain.node.service import Service
from soulchain.store.database import Database
from soulchain.store.secrets import Secrets, load_secrets
from soulchain.world import World

if TYPE_CHECKING:
    from filelock import BaseFileLock

SETTLE_PATIENCE_S = 6.0

Progress = Callable[[int], None]
"""Told how many changes are still to be dealt with."""


class Owner:
    def __init__(self, home: Home, lock: "BaseFileLock", secrets: Secrets | None = None) -> None:
        """Takes over the lock, and releases it on `close` or on failure."""
        self.home = home
        self._lock = lock
        self.disk: LocalDisk | None = None
        database = None
        try:
            secrets = secrets or load_secrets(home.secrets, ask_passphrase)
            database = Database.open(home.store)
            self.engine = Engine(database, secrets, World())
            self.service = Service(self.engine, home.name)
            self._operations = Operations(self.engine, self.service)
            self.mirror_attached_folder()
        except BaseException:
            if database:
                database.close()
            lock.release()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def mirror_attached_folder(self) -> None:
        if attachment := attachment_of(self.engine.notes):
            self.disk = LocalDisk(Path(os.fsdecode(attachment.folder)))
            self.engine.mirror_to(self.disk)

    def call(self, operation: str, arguments: dict[str, object]) -> object:
        result = self._operations.call(operation, arguments)
        if not self.service.is_running:
            self.settle()
        return result

    def settle(self, progress: Progress | None = None) -> None:
        """Work until the folder and the soul agree. A file that is still being written is waited for only briefly."""
        engine, waited_s = self.engine, 0.0
        while not engine.is_settled and waited_s < SETTLE_PATIENCE_S:
            if (delay_s := min(engine.next_due_s - time.monotonic(), 0.1)) > 0:
                time.sleep(delay_s)
                waited_s += delay_s
            engine.work()
            if progress:
                progress(engine.pending)

    def close(self) -> None:
        try:
            self.engine.close()
        finally:
            self._lock.release()


def ask_passphrase() -> str:
    if passphrase := os.environ.get("SOULCHAIN_PASSPHRASE"):
        return passphrase
    if not sys.stdin.isatty():
        raise UserError(
            "This device's token is under a passphrase. Run this in a terminal, or set SOULCHAIN_PASSPHRASE."
        )
    return getpass("Passphrase: ")
