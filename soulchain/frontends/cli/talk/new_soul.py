"""What a device with no soul is offered, by a command that needs one."""

import click

from soulchain.base.errors import UserError
from soulchain.frontends.cli.options import default_folder, named_folder
from soulchain.frontends.cli.output import present_token, printable, say
from soulchain.node.config import load_options
from soulchain.sync.home import Home

_JOIN = 'If you have a soul on another device, run "soulchain join FOLDER" with its 16 words.'


def ensure_soul(home: Home, *, may_ask: bool) -> None:
    if home.has_soul:
        return
    others = ", ".join(each.name for each in home.neighbours())
    lack = f'This device has no soul named "{home.name}", only: {others}.' if others else "This device has no soul yet."
    if not may_ask:
        raise UserError(f'{lack} Run "soulchain chat" in a terminal, or "soulchain init FOLDER". {_JOIN}')
    from soulchain.features.ignored.cli import describe_folder
    from soulchain.node import enrol

    say(f"{lack} {_JOIN}")
    if not click.confirm("Create a new one?", default=True):
        raise UserError("Nothing was changed.")
    options = load_options(home)
    usual = named_folder(None) or options.folder or default_folder()
    folder = named_folder(click.prompt("Its folder", default=printable(str(usual)))) or usual
    with enrol.create(home, folder, options.name, None) as open_store:
        open_store.is_hurried = True
        open_store.settle()
        say(f"Created a soul in {open_store.assembly.reporter.identity().folder}.")
        for line in describe_folder(open_store):
            say(line)
        present_token(open_store.member.token.words)
    click.prompt("Press Enter once you have written them down", default="", show_default=False, prompt_suffix=". ")
