"""What a soul needs before it can answer: a model on some device. A terminal also offers the founding."""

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
PUSH_PATIENCE_S = 1.0
POLL_S = 0.2

_NO_MODEL = 'No device has a model. Run "soulchain model use PROVIDER:NAME", or "soulchain chat" in a terminal.'
_UNSYNCED = (
    'This device has yet to receive the soul. Run "soulchain start" on another device, and try again. '
    '"soulchain doctor" says why devices do not meet.'
)


def ensure_ready(soul: Soul, backend: Backend, *, may_ask: bool) -> bool:
    """False if the user has paused the founding. A node must be running."""
    if not _has_model(backend):
        if not may_ask:
            raise UserError(_NO_MODEL)
        _offer_model(soul, backend)
    if not may_ask or (founding := _ask(backend, GetFounding())).obstacle:
        return True
    say()
    seed = "only the starter seed" if founding.has_starter_seed else "no seed"
    say(f"This soul has {seed}. An interview of a dozen questions gives it a character of its own.")
    if click.confirm("Found it now?", default=True):
        return interview(backend)
    say('"soulchain found" does it later.')
    return True


def _has_model(backend: Backend) -> bool:
    """A node that has just started is given time to hear of another device's model."""
    began_s = time.monotonic()
    while not _ask(backend, GetThinking()).models:
        sync, awaits_sync = _ask(backend, GetSyncState()), _ask(backend, GetFounding()).awaits_sync
        if awaits_sync or sync.absent or (sync.connected and not sync.is_in_sync):
            patience_s = SYNC_PATIENCE_S
        else:
            patience_s = PUSH_PATIENCE_S if sync.connected else 0
        if time.monotonic() - began_s >= patience_s:
            if awaits_sync:
                raise UserError(_UNSYNCED)
            return False
        time.sleep(POLL_S)
    return True


def _offer_model(soul: Soul, backend: Backend) -> None:
    from soulchain.features.companion.cli.offer import offer_model

    say()
    if absent := _ask(backend, GetSyncState()).absent:
        say(f"Not in reach: {', '.join(absent)}. If you have just given one of them a model, start its node instead.")
    if not offer_model(soul):
        raise UserError(_NO_MODEL)


def _ask(backend: Backend, request: Request[T]) -> T:
    return backend.call(request, lambda remaining: None)
