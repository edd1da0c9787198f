"""Where a soul's state lives on this device, and the lock that lets one process at a time open it."""

import os
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from soulchain.base.errors import UserError
from soulchain.base.formatting import some_of
from soulchain.base.hints import DEFAULT_SOUL
from soulchain.base.paths import Location, located
from soulchain.rpc.client import Client
from soulchain.system import ipc

if TYPE_CHECKING:
    from filelock import BaseFileLock

LOCK_PATIENCE_S = 20.0

ANOTHER_SOUL = 'To keep a second soul beside it, add "--soul NAME".'


class Home(Struct, frozen=True):
    name: str
    directory: Path

    @classmethod
    def find(cls, name: str | None = None, root: Location | None = None) -> "Home":
        name = name or os.environ.get("SOULCHAIN_SOUL") or DEFAULT_SOUL
        if not re.fullmatch(r"\w[\w.-]{0,63}", name):
            raise UserError(f"{name!r} cannot be a soul's name. Use letters, digits, dots and dashes.")
        if not (root := root or os.environ.get("SOULCHAIN_HOME")):
            from platformdirs import user_data_dir

            root = user_data_dir("soulchain", appauthor=False)
        return cls(name, located(root) / "souls" / name)

    def neighbours(self) -> "list[Home]":
        """Every soul in this state directory, by name."""
        try:
            stores = sorted(self.directory.parent.glob(f"*/{self.store.name}"))
        except OSError as error:
            raise self._unusable(error) from None
        return [Home(store.parent.name, store.parent) for store in stores]

    @property
    def root(self) -> Path:
        """What `find` takes, and SOULCHAIN_HOME names."""
        return self.directory.parents[1]

    @property
    def store(self) -> Path:
        return self.directory / "store.db"

    @property
    def secrets(self) -> Path:
        return self.directory / "secrets.json"

    @property
    def log(self) -> Path:
        return self.directory / "node.log"

    @property
    def companion_log(self) -> Path:
        return self.directory / "companion.log"

    @property
    def wizard_note(self) -> Path:
        """Where the desktop app's wizard stands, until it is finished."""
        return self.directory / "wizard.json"

    @property
    def start_lock(self) -> Path:
        """Held while a node is being started for an agent, and while the soul is being removed."""
        return self.directory / "start.lock"

    @property
    def socket(self) -> Path:
        return ipc.address_for(self.directory)

    @property
    def has_soul(self) -> bool:
        try:
            return self.store.exists()
        except OSError as error:
            raise self._unusable(error) from None

    def require_soul(self) -> None:
        if self.has_soul:
            return
        others = some_of([home.name for home in self.neighbours()])
        which = "no soul" if self.name == DEFAULT_SOUL and not others else f'no soul named "{self.name}"'
        choice = f' To use one that it has ({others}), add "--soul NAME".' if others else ""
        raise UserError(
            f'This device has {which} yet. Run "soulchain start FOLDER" or "soulchain join FOLDER".{choice}'
        )

    def claim(self) -> "BaseFileLock | Client":
        """Take the lock, or else connect to the node that holds it. A command that holds it is waited for."""
        deadline_s = time.monotonic() + LOCK_PATIENCE_S
        while (claimed := Client.connect(self.socket) or self._try_lock()) is None:
            if time.monotonic() > deadline_s:
                raise UserError(f"Another program has the soul in {self.directory} open. Let it finish, and try again.")
            time.sleep(0.05)
        return claimed

    def lock(self) -> "BaseFileLock":
        if isinstance(claimed := self.claim(), Client):
            claimed.close()
            raise UserError('A node is already running for this soul. Stop it first, with "soulchain stop".')
        return claimed

    @contextmanager
    def writing(self) -> Iterator[None]:
        """A failure of the disk within the block is the user's to fix."""
        try:
            yield
        except OSError as error:
            raise UserError(f"Cannot write to {self.directory}: {error.strerror}. Fix that, and try again.") from None

    def _try_lock(self) -> "BaseFileLock | None":
        from filelock import FileLock, Timeout

        from soulchain.system.files import make_private_folder

        try:
            make_private_folder(self.directory)
            lock = FileLock(self.directory / "lock", thread_local=False)
            lock.acquire(blocking=False)
        except Timeout:
            return None
        except OSError as error:
            raise self._unusable(error) from None
        return lock

    def _unusable(self, error: OSError) -> UserError:
        return UserError(f"Cannot use {self.directory}: {error.strerror}. Fix that, or set SOULCHAIN_HOME.")
