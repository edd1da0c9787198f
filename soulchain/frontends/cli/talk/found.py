"""The command that gives a new soul its axioms and its identity: `found`."""

import os
import sys
from datetime import datetime
from typing import TypeVar

import click

from soulchain.base.errors import UserError
from soulchain.features.companion.api import GetSetup
from soulchain.features.founding.api import GetFounding
from soulchain.features.status.api import GetSyncState
from soulchain.frontends.cli.options import soul_name, soul_option
from soulchain.frontends.cli.output import say
from soulchain.frontends.cli.talk.new_soul import ensure_soul
from soulchain.rpc.caller import Backend
from soulchain.rpc.request import Request
from soulchain.sync.home import Home

T = TypeVar("T")

_NO_TERMINAL = 'The founding is an interview, and there is no terminal to hold it on. Run "soulchain found" in one.'


@click.command()
@soul_option
def found() -> None:
    """Found the soul: an interview in three rounds gives it its axioms and its identity.

    Ctrl-C pauses, and the next run goes on from there. An existing soul is never overwritten.
    """
    from soulchain.node.visits import Visits

    ensure_soul(home := Home.find(soul_name()), may_ask=has_terminal())
    if not interview(Visits(home)):
        raise SystemExit(1)
    say('Run "soulchain chat" to talk.')


def has_terminal() -> bool:
    return sys.stdin.isatty() and sys.stdout.isatty()


def interview(backend: Backend) -> bool:
    """Returns whether the soul is founded."""
    from soulchain.companion.founding.interview import Interview
    from soulchain.companion.founding.steps import Drafter
    from soulchain.frontends.cli.talk.dialogue import TerminalDialogue

    def ask(request: Request[T]) -> T:
        return backend.call(request, lambda remaining: None)

    if obstacle := ask(GetFounding()).obstacle:
        raise UserError(obstacle)
    if not has_terminal():
        raise UserError(_NO_TERMINAL)
    drafter: Drafter | None = None
    if model := ask(GetSetup()).model:
        from soulchain.companion.founding.drafter import ModelDrafter

        drafter = ModelDrafter(backend, model)
    dialogue = TerminalDialogue()
    if absent := ask(GetSyncState()).absent:
        dialogue.tell(f"Not in reach: {', '.join(absent)}. If you have founded the soul there, stop and sync first.")
    locale = os.environ.get("LC_ALL") or os.environ.get("LC_MESSAGES") or os.environ.get("LANG", "")
    return Interview(ask, dialogue, drafter, lambda: datetime.now().astimezone()).run(locale[:2])
