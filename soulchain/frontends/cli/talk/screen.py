"""What the conversation shows. Finished lines are printed once, and only a few below them are ever redrawn."""

from collections.abc import Sequence
from contextlib import AbstractContextManager

from rich.console import Console, Group
from rich.live import Live
from rich.segment import SegmentLines
from rich.spinner import Spinner
from rich.text import Text

from soulchain.features.chat.api import ChatMessage
from soulchain.frontends.cli.output import hinted, printable
from soulchain.frontends.cli.talk.markdown import Line, finished_length, harmless, rendered

PROMPT = "> "
SPARE_ROWS = 5
"""For the line of status, and the cursor. What scrolls off the screen can no longer be redrawn."""


class ChatScreen:
    def __init__(self) -> None:
        self.console = Console(markup=False, emoji=False, highlight=False)
        self._shown: set[str] = set()

    def note(self, line: str, style: str = "dim") -> None:
        """A line of our own."""
        self.console.print(Text(printable(hinted(line)), style))

    def gap(self) -> None:
        self.console.print()

    def lines(self, lines: Sequence[Line]) -> None:
        self.console.print(SegmentLines(lines, new_lines=True), end="")

    def is_new(self, message_id: str) -> bool:
        return message_id not in self._shown

    def mark_shown(self, message_id: str) -> None:
        self._shown.add(message_id)

    def message(self, message: ChatMessage) -> None:
        """Unless it has been shown."""
        if not self.is_new(message.id):
            return
        self.mark_shown(message.id)
        text = harmless(message.text)
        if message.role == "companion":
            self.lines(rendered(self.console, text))
        elif message.role == "user":
            through = f"  ({printable(message.channel)})" if message.channel else ""
            self.console.print(Text.assemble((PROMPT + text.replace("\n", "\n  "), "bold"), (through, "dim")))
        else:
            self.console.print(Text(text, "yellow"))
        for path in message.media:
            self.note(f"  [{path}]")
        self.end_of(message)

    def end_of(self, message: ChatMessage) -> None:
        if message.is_cut:
            self.note("(cut short)")
        self.gap()


class GrowingAnswer:
    def __init__(self, screen: ChatScreen) -> None:
        self._screen = screen
        # Redrawing on rich's own thread would race with printing, and overwrite finished lines.
        self._live = Live(console=screen.console, transient=True, auto_refresh=False)
        self._printed = ""
        self._text = ""
        self._tail: list[Line] = []
        self._spinner = Spinner("dots", style="dim")
        self._needs_gap = False

    def drawing(self) -> AbstractContextManager[object]:
        """It can be entered again, after a question to the user."""
        return self._live

    def show(self, text: str, status: str) -> None:
        """`text` is all of the answer so far. Call it often, which keeps the spinner turning."""
        if self._printed.startswith(text := _tidy(text)):  # also while a draft is gone, or has yet to catch up
            self._text, self._tail = self._printed, []
        elif text != self._text:
            self._advance(text)
            self._print(finished_length(text[len(self._printed) :]))
            self._tail = self._lines_of(text[len(self._printed) :])
        self._spinner.text = Text(printable(status), "dim")
        rows = max(1, self._screen.console.height - SPARE_ROWS)
        self._live.update(Group(SegmentLines(self._tail[-rows:], new_lines=True), self._spinner), refresh=True)

    def finish(self, text: str) -> None:
        if (text := _tidy(text)).rstrip() != self._printed.rstrip():
            self._advance(text)
            self._print(len(text) - len(self._printed))
        self._text, self._tail = self._printed, []
        self._live.update("")

    def make_way(self, text: str) -> None:
        """For a line that follows this much of the answer, which may go on below it."""
        self.finish(text)
        if self._needs_gap:
            self._screen.gap()
        self._needs_gap = False

    def make_way_at_a_break(self, text: str) -> None:
        """As `make_way` after what is on the screen, unless `text` goes on with that very paragraph."""
        rest = (text := _tidy(text)).removeprefix(self._text.rstrip())
        is_break = text.startswith(self._text.rstrip()) and (not rest.strip() or rest.startswith("\n\n"))
        self.make_way(self._text if is_break else self._printed)

    def _advance(self, text: str) -> None:
        if not text.startswith(self._printed):
            self._live.update("")
            self._screen.note("\N{HORIZONTAL ELLIPSIS} (the answer starts again)")
            self._printed, self._needs_gap = "", True
        self._text = text

    def _print(self, length: int) -> None:
        source = self._text[len(self._printed) :][:length]
        if lines := self._lines_of(source):
            self._live.update("")  # or it would be drawn once more, below what it has become
            self._screen.lines(lines)
            self._needs_gap = True
        self._printed += source

    def _lines_of(self, source: str) -> list[Line]:
        lines = rendered(self._screen.console, source) if source else []
        return [[], *lines] if lines and self._needs_gap else lines


def _tidy(text: str) -> str:
    """A draft may begin with white space that the answer has lost, and end in half a line break."""
    return harmless(text.lstrip().removesuffix("\r"))
