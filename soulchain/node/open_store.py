"""Owning a soul's store from this process: the engine, on the real disk and clock, under the lock."""

import os
import sys
import time
from collections.abc import Callable
from getpass import getpass
from pathlib import Path
from typing import TYPE_CHECKING, Self

from soulchain.base.errors import UserError
from soulchain.base.world import World
from soulchain.features.status.service import Service
from soulchain.rpc.router import Operations
from soulchain.sync import store_switch
from soulchain.sync.core import SyncCore
from soulchain.sync.folder.local import LocalDisk
from soulchain.sync.folder.marker import attachment_of
from soulchain.sync.home import Home
from soulchain.sync.keeper import KeeperCore, KeeperService
from soulchain.sync.store.database import Database
from soulchain.sync.store.secrets import ONLY_A_KEEPER, KeeperSecrets, Secrets, load_any_secrets
from soulchain_protocol.keys import Access

if TYPE_CHECKING:
    from filelock import BaseFileLock

SETTLE_PATIENCE_S = 6.0
HURRIED_FILES_MAX = 1000  # about a second's reading

Progress = Callable[[int], None]
"""Told how many changes are still to be dealt with."""


class OpenStore:
    core: SyncCore | KeeperCore
    service: Service | KeeperService
    _operations: Operations | KeeperService

    def __init__(self, home: Home, lock: "BaseFileLock", secrets: Secrets | KeeperSecrets | None = None) -> None:
        """Takes over the lock, and releases it on `close` or on failure."""
        self.home = home
        self.passphrase: str | None = None
        """The one that opened the secrets, and under which any that replace them go."""
        self.is_hurried = False
        """Whether a large backlog of files is left unread, for the node to read while it sends the first of them."""
        self._lock = lock
        self._disk: LocalDisk | None = None
        self._is_open = False
        try:
            if store_switch.finish_switch(home):
                secrets = None  # any that the caller has read are the old soul's
            self._open(secrets or load_any_secrets(home.secrets, self._ask_passphrase))
        except BaseException:
            lock.release()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def member(self) -> SyncCore:
        """The engine, for what only a holder of the token can do."""
        if isinstance(self.core, KeeperCore):
            raise UserError(ONLY_A_KEEPER)
        return self.core

    @property
    def access(self) -> Access:
        return self.core.store.access if isinstance(self.core, KeeperCore) else self.core.replica.keys.access

    @property
    def disk(self) -> LocalDisk | None:
        if self._disk is None and self.core.mirror:  # a handover has brought the folder along
            self._disk = attached_disk(self.member)
        return self._disk

    def mirror_attached_folder(self) -> None:
        self._disk = attached_disk(self.member)
        if self._disk:
            self.member.mirror_to(self._disk)

    def call(self, operation: str, arguments: dict[str, object]) -> object:
        result = self._operations.call(operation, arguments)
        if not self.service.is_running:
            self.settle()
        return result

    def settle(self, progress: Progress | None = None) -> None:
        if isinstance(self.core, SyncCore):
            settle(self.core, progress, is_hurried=self.is_hurried)

    def switch_to(self, secrets: Secrets, *, keeps_predecessor: bool = False) -> None:
        """Replace the store by the one that is staged, and open that."""
        with store_switch.staging(self.home):
            self.core.database.scrub()
            self._close_core()
        store_switch.switch(self.home, secrets, self.passphrase, keeps_predecessor=keeps_predecessor)
        self._open(secrets)

    def close(self) -> None:
        try:
            self._close_core()
        finally:
            self._lock.release()

    def _open(self, secrets: Secrets | KeeperSecrets) -> None:
        self.device_seed = secrets.device_seed
        database = Database.open(self.home.store)
        try:
            if isinstance(secrets, KeeperSecrets):
                self.core = KeeperCore(database, secrets, World())
                self.service = self._operations = KeeperService(self.core, self.home.name)
            else:
                self._open_device(SyncCore(database, secrets, World()))
        except BaseException:
            database.close()
            raise
        self._is_open = True

    def _open_device(self, core: SyncCore) -> None:
        self.core, self.service = core, Service(core, self.home.name)
        self._operations = Operations(core, self.service)
        store_switch.renew_marker(core)
        self.mirror_attached_folder()
        if store_switch.predecessor_of(core.local_state):
            self._operations.call("custody.resume", {})

    def _close_core(self) -> None:
        if self._is_open:
            self._is_open = False
            self.core.close()

    def _ask_passphrase(self) -> str:
        self.passphrase = ask_passphrase()
        return self.passphrase


def attached_disk(core: SyncCore) -> LocalDisk | None:
    attachment = attachment_of(core.local_state)
    return LocalDisk(Path(os.fsdecode(attachment.folder))) if attachment else None


def settle(core: SyncCore, progress: Progress | None = None, *, is_hurried: bool = False) -> None:
    """Work until the folder and the soul agree. A file that is still being written is waited for only briefly."""
    waited_s = 0.0
    while not core.is_settled and waited_s < SETTLE_PATIENCE_S:
        if is_hurried and (mirror := core.mirror) and not mirror.is_scanning and mirror.unread > HURRIED_FILES_MAX:
            return
        if (delay_s := min(core.next_due_s - time.monotonic(), 0.1)) > 0:
            time.sleep(delay_s)
            waited_s += delay_s
        core.work()
        if progress:
            progress(core.pending)


def ask_passphrase() -> str:
    if passphrase := os.environ.get("SOULCHAIN_PASSPHRASE"):
        return passphrase
    if not sys.stdin.isatty():
        raise UserError(
            "This device's token is under a passphrase. Run this in a terminal, or set SOULCHAIN_PASSPHRASE."
        )
    return getpass("Passphrase: ")
