"""What the user types: lines with editing, and single keys while an answer comes. None of it is kept in a file."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from prompt_toolkit import PromptSession
from prompt_toolkit.application import run_in_terminal
from prompt_toolkit.completion import Completer
from prompt_toolkit.history import InMemoryHistory
from prompt_toolkit.input.typeahead import get_typeahead
from prompt_toolkit.key_binding import KeyBindings, KeyPress, KeyPressEvent
from prompt_toolkit.keys import Keys

from soulchain.frontends.cli.talk.screen import PROMPT

LOOK_S = 1.5

Look = Callable[[], Callable[[], None] | None]
"""Runs on a thread while the user types. If there is news, it gives a function that prints it."""


class Keyboard:
    def __init__(self, completer: Completer | None = None) -> None:
        self.history = InMemoryHistory()
        self.typed = ""
        """What the next line begins with."""
        self._session = PromptSession[str](
            [("bold", PROMPT)],
            history=self.history,
            key_bindings=_bindings(),
            prompt_continuation=" " * len(PROMPT),
            completer=completer,
            complete_while_typing=False,
            reserve_space_for_menu=0,
            enable_suspend=True,
        )

    def line(self, look: Look | None = None) -> str:
        """Raises `EOFError` for Ctrl-D, and `KeyboardInterrupt` for Ctrl-C with nothing typed."""
        typed, self.typed = self.typed, ""

        def begin() -> None:
            if look:
                self._session.app.create_background_task(_keep_looking(look))

        return self._session.prompt(default=typed, pre_run=begin)

    def agrees(self, question: str) -> bool:
        """Only what is typed after the question counts, and only a yes or a no."""
        with self.listening():
            self.pressed()
        while (answer := PromptSession[str]().prompt(f"{question} [y/n] ").strip().lower()) not in _ANSWERS:
            continue
        return _ANSWERS[answer]

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Inside, keys are not echoed, and Ctrl-C is a key like any other."""
        with self._session.input.raw_mode():
            yield

    def pressed(self) -> set[Keys]:
        """The special keys since the last call. Text is kept for the next line, and Enter does not send it."""
        source = self._session.input
        presses = [*get_typeahead(source), *source.read_keys()]
        for press in presses:
            self._keep(press)
        return {press.key for press in presses if isinstance(press.key, Keys)} | (
            {Keys.ControlD} if source.closed else set()
        )

    def _keep(self, press: KeyPress) -> None:
        if press.key == Keys.ControlH:
            self.typed = self.typed[:-1]
        elif press.key in (Keys.ControlM, Keys.ControlJ):
            self.typed += "\n" * bool(self.typed)
        elif press.key == Keys.BracketedPaste or not isinstance(press.key, Keys):
            self.typed += press.data.replace("\r\n", "\n").replace("\r", "\n")


_ANSWERS = {"y": True, "yes": True, "n": False, "no": False}


def _bindings() -> KeyBindings:
    bindings = KeyBindings()

    @bindings.add("escape", "enter")
    def add_line(event: KeyPressEvent) -> None:
        event.current_buffer.insert_text("\n")

    @bindings.add("c-c")
    def clear_or_interrupt(event: KeyPressEvent) -> None:
        if event.current_buffer.text:
            event.current_buffer.reset(append_to_history=True)
        else:
            event.app.exit(exception=KeyboardInterrupt)

    return bindings


async def _keep_looking(look: Look) -> None:
    while True:
        await asyncio.sleep(LOOK_S)
        if show := await asyncio.to_thread(look):
            await run_in_terminal(show)
