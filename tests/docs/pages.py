"""What the Markdown pages show: blocks, lines for a shell, and commands in the running text."""

import re
import shlex
from dataclasses import dataclass
from pathlib import Path

import click

from soulchain.frontends.cli import main

ROOT = Path(__file__).parents[2]
GUIDES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*/*.md")])
PAGES = [*GUIDES, *sorted(ROOT.glob("protocol/*.md")), *sorted(ROOT.glob("crdt/**/*.md"))]

_BLOCK = re.compile(r"^ *```(\w*)\n(.*?)^ *```$", re.DOTALL | re.MULTILINE)
_PROMPT = re.compile(r"(\w*)\$ (.*)")
_PROGRAM = re.compile(r"(?:soulchain|python3 run\.py(?! test| install| uninstall| extras)) (.*)")


@dataclass(frozen=True)
class Line:
    text: str
    device: str = ""
    """The name before the prompt, as in `server$ `."""

    @property
    def arguments(self):
        """None unless the line runs soulchain."""
        return shlex.split(found[1], comments=True) if (found := _PROGRAM.fullmatch(self.text)) else None


def name_of(page):
    return page.relative_to(ROOT).as_posix()


def blocks(page):
    """The language and the text of each."""
    return _BLOCK.findall(page.read_text("utf-8"))


def shell_lines(language, text):
    """A `console` block, or one with no language, holds output too."""
    for line in filter(None, map(str.strip, text.replace("\\\n", " ").splitlines())):
        if language in ("sh", "console", "") and (prompt := _PROMPT.fullmatch(line)):
            yield Line(prompt[2], prompt[1])
        elif language == "sh" or (not language and _PROGRAM.fullmatch(line)):
            yield Line(line)


def spans(page):
    prose = _BLOCK.sub("", page.read_text("utf-8"))
    return [" ".join(span.replace("\\|", "|").split()) for span in re.findall(r"`([^`]+)`", prose)]


def commands(command=main, path=()):
    """Each command and subcommand, by its words."""
    found = {path: command}
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            found |= commands(command.resolve_command(context, [name])[1], (*path, name))
    return found


def flags_of(command):
    options = [each for each in command.params if isinstance(each, click.Option) and not each.hidden]
    return [[*option.opts, *option.secondary_opts] for option in options]


def flags_in(text):
    return re.findall(r"(?<![\w-])--?[a-z][a-z-]*", text)


def unknown_flags(text):
    """For a synopsis such as `graph add NAME [--type TYPE]`, which click cannot parse."""
    words, known = tuple(text.split()), commands()
    command = known.get(words[:3]) or known.get(words[:2]) or known[words[:1]]
    names = {"--help", *(each for option in command.params for each in (*option.opts, *option.secondary_opts))}
    return [flag for flag in flags_in(text) if flag not in names]


def parse(arguments):
    """The last command's parameters. Raises `click.UsageError` as the real call would, and runs nothing."""
    command, context = main, None
    while True:
        rest = command.make_parser(click.Context(command)).parse_args(list(arguments))[1]
        context = command.make_context(command.name, list(arguments), context)
        if not (rest and isinstance(command, click.Group)):
            return context.params
        _, command, arguments = command.resolve_command(context, rest)
