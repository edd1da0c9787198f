"""The founding interview in a terminal."""

from contextlib import AbstractContextManager

from rich.padding import Padding
from rich.table import Column, Table
from rich.text import Text

from soulchain.companion.mind.founding import Character
from soulchain.frontends.cli.output import printable
from soulchain.frontends.cli.talk.keyboard import Keyboard
from soulchain.frontends.cli.talk.markdown import harmless
from soulchain.frontends.cli.talk.screen import ChatScreen


class TerminalDialogue:
    """A `Dialogue`."""

    def __init__(self) -> None:
        self._screen, self._keyboard = ChatScreen(), Keyboard()

    def tell(self, text: str) -> None:
        if text:
            self._screen.gap()
            self._screen.note(text, "none")

    def heading(self, text: str) -> None:
        self._screen.gap()
        self._screen.note(text, "bold underline")

    def ask(self, question: str, *, hint: str = "", typed: str = "") -> str:
        self._screen.gap()
        self._screen.console.print(Text(printable(question), "cyan"))
        for line in hint.splitlines():
            self._screen.note(line)
        self._keyboard.typed = harmless(typed)
        return self._keyboard.line()

    def present(self, name: str, character: Character) -> None:
        axioms = Table.grid(Column(style="bold"), Column(overflow="fold"), padding=(0, 1))
        for number, axiom in enumerate(character.axioms, 1):
            axioms.add_row(f"{number}.", Text(printable(axiom)))
        who = Text("\n").join([Text(printable(name), "bold")] * bool(name) + [Text(printable(character.identity))])
        for part in (who, axioms):
            self._screen.console.print(Padding(part, (1, 2, 0, 2), expand=False))

    def waiting(self, text: str) -> AbstractContextManager[object]:
        self._screen.gap()
        return self._screen.console.status(Text(printable(text), "dim"), spinner_style="dim")
