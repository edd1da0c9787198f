"""A soul's store, open in this process: its assembly on the real disk and clock, under the lock."""

import os
import sys
import threading
import time
from collections.abc import Iterator
from getpass import getpass
from typing import TYPE_CHECKING, Self, TypeVar, cast

from soulchain.base.diagnostics import log_failure
from soulchain.base.errors import UserError
from soulchain.base.events import Event
from soulchain.base.jobs import Paused, Progress, finish
from soulchain.base.secret_variables import PASSPHRASE_VARIABLE
from soulchain.base.world import World
from soulchain.node.assembly import assemble
from soulchain.rpc.caller import CLOSED, NO_EVENTS
from soulchain.rpc.cancellation import check_cancelled
from soulchain.rpc.request import Request
from soulchain.sync import store_switch
from soulchain.sync.core import SyncCore
from soulchain.sync.driving import settle
from soulchain.sync.folder.local import LocalDisk
from soulchain.sync.home import Home
from soulchain.sync.interface import Core
from soulchain.sync.store.database import Database
from soulchain.sync.store.secrets import KeeperSecrets, Secrets, load_any_secrets

if TYPE_CHECKING:
    from filelock import BaseFileLock

T = TypeVar("T")


class OpenStore:
    """A `Backend`, which answers one request at a time."""

    def __init__(
        self,
        home: Home,
        lock: "BaseFileLock",
        secrets: Secrets | KeeperSecrets | None = None,
        *,
        passphrase: str | None = None,
    ) -> None:
        """Takes over the lock, and releases it on `close` or on failure.

        If the secrets need a passphrase and none is given, the user is asked.
        """
        self.home = home
        self.passphrase: str | None = None
        """The one that opened the secrets, and under which any that replace them go."""
        self.is_hurried = False
        """Whether a large backlog of files is left unread, for the node to read while it sends the first of them."""
        self._lock = lock
        self._one_at_a_time = threading.RLock()
        self._is_open = False
        try:
            if store_switch.finish_switch(home):
                secrets = None  # any that the caller has read are the old soul's
            self._open(secrets or load_any_secrets(home.secrets, lambda: self._passphrase_to_use(passphrase)))
        except BaseException:
            lock.release()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def core(self) -> Core:
        return self.assembly.core

    @property
    def member(self) -> SyncCore:
        """The core, for what only a holder of the token can do."""
        return self.assembly.require_member()

    @property
    def disk(self) -> LocalDisk | None:
        """That of the first folder, while it is being mirrored."""
        mirror = member.mirror if (member := self.assembly.member) else None
        return cast(LocalDisk, mirror.disk) if mirror else None  # no other kind is mounted in a real process

    def call(self, request: Request[T], progress: Progress) -> T:
        def between_turns(pause: Paused) -> None:
            check_cancelled()
            if pause.remaining:
                progress(pause.remaining)
            time.sleep(pause.sleep_s)

        with self._one_at_a_time:
            check_cancelled()
            if not self._is_open:
                raise UserError(CLOSED)
            result = finish(self.assembly.answer(request), between_turns)
            self.settle()
            return result

    def events(self, timeout_s: float | None) -> Iterator[Event]:
        raise UserError(NO_EVENTS)

    def settle(self, progress: Progress | None = None) -> None:
        settle(self.core, progress, is_hurried=self.is_hurried)

    def switch_to(self, secrets: Secrets, *, keeps_predecessor: bool = False) -> None:
        """Replace the store by the one that is staged, and open that."""
        with store_switch.staging(self.home):
            self.core.database.scrub()
            self._close_core()
        store_switch.switch(self.home, secrets, self.passphrase, keeps_predecessor=keeps_predecessor)
        self._open(secrets)

    def close(self) -> None:
        with self._one_at_a_time:
            try:
                self._close_core()
            finally:
                self._lock.release()

    def _open(self, secrets: Secrets | KeeperSecrets) -> None:
        self.device_seed = secrets.device_seed
        database = Database.open(self.home.store)
        try:
            self.assembly = assemble(database, secrets, World(on_bug=self._on_bug), self.home.name)
            if self.assembly.member:
                store_switch.renew_markers(self.member)
                self.member.mount_all()
        except BaseException:
            database.close()
            raise
        self._is_open = True

    def _close_core(self) -> None:
        if self._is_open:
            self._is_open = False
            self.core.close()

    def _on_bug(self, what: str, error: Exception) -> None:
        """A node goes on. A single command ends, and shows the error."""
        if not self.assembly.is_running:
            raise error
        log_failure(what, error)

    def _passphrase_to_use(self, given: str | None) -> str:
        self.passphrase = given or ask_passphrase()
        return self.passphrase


def ask_passphrase() -> str:
    if passphrase := os.environ.get(PASSPHRASE_VARIABLE):
        return passphrase
    if not sys.stdin.isatty():
        raise UserError(
            "This device's token is under a passphrase. Run this in a terminal, or set SOULCHAIN_PASSPHRASE."
        )
    return getpass("Passphrase: ")
