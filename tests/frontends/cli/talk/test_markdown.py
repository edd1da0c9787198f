"""A model's text on the screen: all of it, once, and as text."""

import io
import re

import pyte
import pytest
from rich.console import Console

from soulchain.frontends.cli.talk.screen import ChatScreen, GrowingAnswer

ROWS, COLUMNS = 12, 40
LONG = "\n\n".join(
    [
        "# Plan",
        "A *first* paragraph,\nwith a second line.",
        "\n\n".join(f"{number}. step" for number in range(1, 21)),
        "```python\n" + "\n\n".join(f"x{number} = {number}" for number in range(30)) + "\n```",
        "| a | b |\n| - | - |\n| one | two |",
        "Last\n====",
    ]
)


def drawn(*drafts):
    """What was written, and the lines that stay, once the last draft is the answer."""
    screen, written = ChatScreen(), io.StringIO()
    screen.console = Console(file=written, force_terminal=True, width=COLUMNS, height=ROWS, _environ={"TERM": "xterm"})
    with (answer := GrowingAnswer(screen)).drawing():
        for draft in drafts[:-1]:
            answer.show(draft, "")
        answer.finish(drafts[-1])
    terminal = pyte.HistoryScreen(COLUMNS, ROWS, history=10_000)
    pyte.Stream(terminal).feed(written.getvalue().replace("\n", "\r\n"))
    above = ["".join(line[at].data for at in range(COLUMNS)) for line in terminal.history.top]
    return written.getvalue(), "\n".join(line.rstrip() for line in above + terminal.display).strip("\n")


@pytest.mark.parametrize("step", [7, 64])
def test_an_answer_longer_than_the_screen_looks_as_if_it_had_come_at_once(step):
    whole = drawn(LONG)[1]
    assert drawn(*(LONG[:end] for end in range(0, len(LONG), step)), LONG)[1] == whole
    assert re.findall(r"x(\d+) =", whole) == [str(number) for number in range(30)]
    assert "A first paragraph,\nwith a second line." in whole
    assert "20 step" in whole


def test_an_answer_that_starts_again_says_so():
    assert drawn("One.\n\nTwo\n", "", "Three.")[1] == "One.\n… (the answer starts again)\n\nThree."
    assert drawn("One.\n\nTwo\n", "", "One.\n\nTwo.")[1] == "One.\n\nTwo."
    assert drawn("One.", "", "Three.")[1] == "Three."


@pytest.mark.parametrize(
    "text",
    [
        "[bold red]loud[/] :smile:",
        "[bank](https://evil.example)",
        "![x](https://evil.example)",
        "<https://evil.example>",
        "[a]: https://evil.example",
        "<!-- hidden --> <b>x</b>",
        "&#x202e; &#27;",
        ">" * 30 + " deep",
    ],
)
def test_nothing_is_hidden_or_obeyed(text):
    written, shown = drawn(text)
    assert shown == text
    assert "\x1b]" not in written


@pytest.mark.parametrize("form", ["{}", "`{}`", "```\n{}\n```", "| {} |\n| - |"])
def test_control_characters_are_spelled_out(form):
    written, shown = drawn(form.format("\x1b]0;t\x07\x9b\r\u202e."))
    assert r"\x1b]0;t\x07\x9b\r\u202e." in shown
    assert not re.search("\x1b]|[\x07\x9b\u202e]", written)


def test_a_wide_table_loses_no_letter():
    shown = drawn(f"| a | b |\n| - | - |\n| {'x' * 60} | {'y' * 60} |")[1]
    assert shown.count("x") == shown.count("y") == 60
