"""What a soul needs before it can answer: a model on some device, and more than the starter seed."""

import time
from typing import TypeVar

import click

from soulchain.base.errors import UserError
from soulchain.client.soul import Soul
from soulchain.features.companion.api import GetThinking
from soulchain.features.founding.api import GetFounding
from soulchain.features.status.api import GetSyncState
from soulchain.frontends.cli.output import say
from soulchain.frontends.cli.talk.found import interview
from soulchain.rpc.caller import Backend
from soulchain.rpc.request import Request

T = TypeVar("T")

SYNC_PATIENCE_S = 8.0
POLL_S = 0.2

_NO_MODEL = 'No device has a model. Run "soulchain model use PROVIDER:NAME", or "soulchain chat" in a terminal.'
_UNSYNCED = (
    'This device has yet to receive the soul. Run "soulchain start" on another device, and try again. '
    '"soulchain doctor" says why devices do not meet.'
)
_UNFOUNDED = 'This soul has only the starter seed. Run "soulchain found" in a terminal, or write your own SEED.md.'


def ensure_ready(soul: Soul, backend: Backend, *, may_ask: bool) -> bool:
    """False if the user has paused the founding. A node must be running."""
    if not _has_model(backend):
        raise UserError(_NO_MODEL)
    if not _ask(backend, GetFounding()).has_starter_seed:
        return True
    if not may_ask:
        raise UserError(_UNFOUNDED)
    say()
    say("This soul has only the starter seed. An interview of a dozen questions gives it a character of its own.")
    if click.confirm("Found it now?", default=True):
        return interview(backend)
    say('"soulchain found" does it later.')
    return True


def _has_model(backend: Backend) -> bool:
    """A node that has just started is given time to hear of another device's model."""
    deadline_s = time.monotonic() + SYNC_PATIENCE_S
    while True:
        sync, founding = _ask(backend, GetSyncState()), _ask(backend, GetFounding())
        if _ask(backend, GetThinking()).models:
            return True
        if not (sync.connected or sync.absent or founding.awaits_sync):
            return False
        if time.monotonic() > deadline_s:
            if founding.awaits_sync:
                raise UserError(_UNSYNCED)
            return False
        time.sleep(POLL_S)


def _ask(backend: Backend, request: Request[T]) -> T:
    return backend.call(request, lambda remaining: None)
