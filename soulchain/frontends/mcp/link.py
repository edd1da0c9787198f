"""The server's way to its soul.

Nothing stays open between calls, so nodes may come and go, and other programs never wait for an idle server. Where no
node can be started, each call opens the store itself.
"""

import logging
import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from math import inf

from soulchain.base.errors import UserError
from soulchain.base.hints import DEFAULT_SOUL, for_soul
from soulchain.base.secret_variables import PASSPHRASE_VARIABLE
from soulchain.client.soul import Soul
from soulchain.node.starting import NodeStartError, start_node
from soulchain.node.stopping import is_running
from soulchain.sync.home import Home

START_RETRY_S = 60.0

_log = logging.getLogger(__name__)


class SoulOpener:
    def __init__(self, home: Home, start_options: Sequence[str], choose_folder: Callable[[Soul], str | None]) -> None:
        self._home = home
        self._choose_folder = choose_folder
        self._start_options = start_options
        self._one_at_a_time = threading.Lock()
        self._retry_s = -inf

    @contextmanager
    def soul(self) -> Iterator[Soul]:
        try:
            self.ensure_node()
            with self._one_at_a_time, Soul.open(self._home.name, home=self._home.root) as soul:
                soul.use_folder(self._choose_folder(soul))
                yield soul
        except UserError as error:
            # The agent hands the message on to the user, whose shell knows nothing of this server's soul.
            raise UserError(for_soul(str(error), self.hinted_soul)) from None

    @property
    def hinted_soul(self) -> str | None:
        return None if self._home.name == DEFAULT_SOUL else self._home.name

    def ensure_node(self) -> None:
        with self._one_at_a_time:
            if time.monotonic() < self._retry_s or is_running(self._home):
                return
            passphrase = os.environ.get(PASSPHRASE_VARIABLE, "")
            try:
                start_node(
                    self._home, self._start_options, passphrase, partial(_log.info, "Starting a node as process %d.")
                )
            except NodeStartError as cause:
                _log.warning("No node runs, so changes stay on this device for now. %s", cause)
                self._retry_s = time.monotonic() + START_RETRY_S
