"""The command that agents run: `hook`.

It always exits with 0, and within a time limit. Claude Code takes status 2 as an order to drop the user's prompt or to
keep working, so not even a wrong call may give that.
"""

import json
import os
import sys
import threading
from pathlib import Path
from typing import Any

import click

from soulchain import layout
from soulchain.base.diagnostics import log_failure, logging_to
from soulchain.base.errors import UserError
from soulchain.base.hints import DEFAULT_SOUL, for_soul
from soulchain.client.soul import Soul
from soulchain.features.connect import journal, session_start, sessions
from soulchain.features.connect.agents import claude_code
from soulchain.features.connect.folders import holder
from soulchain.features.connect.sessions import SessionFolder
from soulchain.features.memory.api import HearPrompt, HearReply
from soulchain.frontends.cli.options import soul_name, soul_option
from soulchain.frontends.cli.output import hinted, printable
from soulchain.sync.home import Home

START_PATIENCE_S = 5.0
BACKGROUND_PATIENCE_S = 25.0
EVENT_BYTES_MAX = 16 << 20
LETTERS_READ_MAX = 20_000

_LOADED_BY_OPENCLAW = (layout.IDENTITY, layout.SOUL, layout.USER, layout.MEMORY)


class _NeverFailing(click.Command):
    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            _complain(error.format_message())
            ctx.exit(0)


@click.command(cls=_NeverFailing)
@click.argument("agent", type=click.Choice(["claude-code", "openclaw"]))
@click.option("--home", "root", metavar="DIR", help="The state directory, in place of SOULCHAIN_HOME.")
@soul_option
def hook(agent: str, root: str | None) -> None:
    """Answer an agent's event, given as JSON on standard input. "connect" has the agent run this."""
    run = _HookRun(agent, soul_name(), root)
    (worker := threading.Thread(target=run.answer_or_complain, daemon=True)).start()
    worker.join(START_PATIENCE_S)
    if run.is_in_background:
        worker.join(BACKGROUND_PATIENCE_S - START_PATIENCE_S)
    is_late = worker.is_alive()
    click.echo(run.output.encode(errors="replace"), nl=False)
    if is_late:
        _complain(hinted('The soul did not answer in time. Keep a node running, with "soulchain service install".'))
        os._exit(0)  # the store takes this as it takes a crash


class _Listener(Soul):
    def hear(self, half: HearPrompt | HearReply) -> None:
        self._ask(half)


class _HookRun:
    def __init__(self, agent: str, soul: str | None, root: str | None) -> None:
        self._agent, self._soul, self._root = agent, soul, root
        self.is_in_background = False
        self.output = ""
        """What there is to say so far."""

    def answer_or_complain(self) -> None:
        home = None
        try:
            self._answer(home := Home.find(self._soul, self._root), _read_event())
        except UserError as error:
            _complain(for_soul(str(error), self._soul if self._soul != DEFAULT_SOUL else None))
        except Exception as error:  # noqa: BLE001 (the boundary of the command)
            _complain(f"The hook failed with {type(error).__name__}. See the diagnostic log.")
            if home and home.has_soul:
                with logging_to(home.log):
                    log_failure("A hook", error)

    def _answer(self, home: Home, event: dict[str, Any]) -> None:
        def text(key: str) -> str:
            return value if isinstance(value := event.get(key), str) else ""

        def start_of(key: str) -> str:
            return text(key)[:LETTERS_READ_MAX].replace("\0", "").encode(errors="replace").decode()

        kind, turn = text("hook_event_name"), f"{start_of('session_id')} {start_of('prompt_id')}"
        self.is_in_background = kind != "SessionStart"
        if not home.has_soul or not (records := journal.read(home)):
            return
        directory = Path(text("cwd")).resolve()
        if self._agent == "claude-code":
            directory = claude_code.session_directory(directory)
        if kind == "UserPromptSubmit":
            if any(record.observes for name, record in records.items() if name in sessions.IN_CLAUDE_CODE):
                with _Listener.open(home.name, home=home.root, hurry=True) as soul:
                    soul.hear(HearPrompt(turn, start_of("prompt")))
        elif kind == "SessionStart":
            self._start(home, directory)
        elif kind == "Stop":
            with _Listener.open(home.name, home=home.root, hurry=True) as soul:
                folder, reply = self._folder(soul, home, directory), start_of("last_assistant_message")
                kept_in = folder.name if folder and folder.observes else None
                # A quick reply can overtake the hook that brings its prompt.
                soul.hear(HearReply(turn, start_of("prompt"), reply, kept_in, may_wait=bool(text("prompt_id"))))

    def _start(self, home: Home, directory: Path) -> None:
        index = sessions.index_of(directory) if self._agent == "claude-code" else None
        self.output = session_start.overflow(index) if index else ""  # which needs no soul
        loaded = [index] if index else [directory / name for name in _LOADED_BY_OPENCLAW if self._agent == "openclaw"]
        known = session_start.lines_of(loaded)  # before the folder is attached, which may be too late for the agent
        with Soul.open(home.name, home=home.root, hurry=True) as soul:
            if folder := self._folder(soul, home, directory):
                self.output = rest = session_start.overflow(index) if index else ""  # it may have just arrived
                soul.use_folder(folder.name)
                context = soul.context(budget=session_start.LETTERS_MAX - len(rest))
                self.output = session_start.without(context, known + rest.splitlines()) + rest

    def _folder(self, soul: Soul, home: Home, directory: Path) -> SessionFolder | None:
        if self._agent == "claude-code":
            sessions.pick_up(soul, home, directory)
            return sessions.of_claude_code(soul.folders(), home, directory)
        record, held = journal.read(home).get(self._agent), holder(soul.folders(), directory)
        return SessionFolder(held.name, record.observes) if record and held else None


def _read_event() -> dict[str, Any]:
    try:
        event = json.loads(sys.stdin.buffer.read(EVENT_BYTES_MAX))
    except ValueError:
        event = None
    if not isinstance(event, dict):
        raise UserError("Standard input does not hold an agent's event, as a JSON object.")
    return event


def _complain(reason: str) -> None:
    click.echo(f"soulchain: {printable(reason)}", err=True)
