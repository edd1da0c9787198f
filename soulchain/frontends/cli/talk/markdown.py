"""A model's Markdown on a terminal. All of the text shows, and nothing in it can make the terminal do anything."""

from typing import ClassVar

from markdown_it import MarkdownIt
from rich.console import Console, ConsoleOptions, RenderResult
from rich.markdown import CodeBlock, Markdown, MarkdownElement, TableElement
from rich.segment import Segment
from rich.syntax import Syntax
from rich.table import Table
from rich.text import Text

from soulchain.frontends.cli.output import printable

NESTING_MAX = 12  # the parser drops what lies much deeper, and the indents leave no room for it

Line = list[Segment]

# Each of these would hide some of the text, or turn it into characters that `printable` has not seen.
_PARSER = MarkdownIt("js-default").disable(["link", "image", "autolink", "reference", "entity"])


class _Code(CodeBlock):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        """With no margin or background, so that it can be copied."""
        yield Syntax(str(self.text).rstrip(), self.lexer_name, theme="ansi_dark", word_wrap=True)


class _Table(TableElement):
    def __rich_console__(self, console: Console, options: ConsoleOptions) -> RenderResult:
        for table in super().__rich_console__(console, options):
            if isinstance(table, Table):
                table.show_edge = False
                for column in table.columns:
                    column.overflow = "fold"
            yield table


class _Markdown(Markdown):
    elements: ClassVar[dict[str, type[MarkdownElement]]] = Markdown.elements | {
        "fence": _Code,
        "code_block": _Code,
        "table_open": _Table,
    }


def harmless(text: str) -> str:
    """Its lines, with every control character spelled out."""
    return "\n".join(printable(line.expandtabs(4)) for line in text.replace("\r\n", "\n").split("\n"))


def rendered(console: Console, source: str) -> list[Line]:
    """`source` must be `harmless`."""
    markdown = _Markdown("")
    markdown.parsed = tokens = _PARSER.parse(source)
    for child in (child for token in tokens for child in token.children or () if child.type == "softbreak"):
        child.type = "hardbreak"  # in a conversation, a new line is meant
    is_too_deep = any(token.level > NESTING_MAX for token in tokens)
    lines = list(map(_trimmed, console.render_lines(Text(source) if is_too_deep else markdown, pad=False)))
    filled = [number for number, line in enumerate(lines) if line]
    return lines[filled[0] : filled[-1] + 1] if filled else []


def finished_length(source: str) -> int:
    """How much of a growing text is whole blocks, which no further text can change."""
    lines = source.split("\n")[:-1]
    starts = [token.map[0] for token in _PARSER.parse("\n".join(lines)) if token.level == 0 and token.map]
    return sum(len(line) + 1 for line in lines[: starts[-1]]) if starts else 0


def _trimmed(line: Line) -> Line:
    """Padding would be copied along, and wrap when the window narrows."""
    while line and not line[-1].text.strip(" "):
        line = line[:-1]
    return [*line[:-1], Segment(line[-1].text.rstrip(" "), line[-1].style)] if line else []
