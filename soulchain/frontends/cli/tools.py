"""The `tool` command. A server is tried with the store closed, since it may be slow to start."""

import os
import re
import shlex
import shutil
import sys
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from soulchain.base.errors import UserError
from soulchain.base.formatting import count, some_of
from soulchain.features.companion.api import ToolServerSetup
from soulchain.features.tools.checks import check_name, check_server
from soulchain.frontends.cli.options import json_option, open_soul, soul_option
from soulchain.frontends.cli.output import printable, say, say_json, say_table, say_text

if TYPE_CHECKING:
    from soulchain.companion.tools.survey import OfferedTool, ServerOffer

SUMMARY_LETTERS_MAX = 70

_SECRET_NAME = re.compile(r"(?i)(token|secret|passw(or)?d|passphrase|key|_pat|authorization|cookie)$")
_RELATIVE = re.compile(r"\.\.?([/\\]|$)")


@click.group(invoke_without_command=True)
@soul_option
@json_option
@click.pass_context
def tool(context: click.Context, as_json: bool) -> None:
    """List this device's MCP servers, their tools, and which of them ask you first."""
    if context.invoked_subcommand:
        return
    from soulchain.companion.tools.own import OWN_TOOLS

    offers, own = _offers(_servers()), [each.spec.name for each in OWN_TOOLS]
    if as_json:
        say_json({"own": own, "servers": offers})
        return
    say(f"Its own: {', '.join(own)}.")
    for offer in offers:
        _say_offer(offer)
    if not offers:
        say('There is no tool server. Add one with "soulchain tool add NAME -- COMMAND".')


@tool.command()
@click.argument("name")
@click.argument("command", nargs=-1)
@click.option("--url", help="The address of a server that speaks streamable HTTP, in place of a command.")
@click.option("--env", "variables", metavar="NAME=VALUE", multiple=True, help="A variable for the command. No secret.")
@click.option("--header", "headers", metavar="NAME=VALUE", multiple=True, help="A header for the address. No secret.")
@click.option(
    "--secret",
    "secrets",
    metavar="NAME",
    multiple=True,
    help="A secret variable or header. Its value comes from your variable of that name, or else from a prompt.",
)
@click.option("--bearer", metavar="VARIABLE", help="Send the token in this variable, or else from a prompt, to --url.")
@soul_option
def add(
    name: str,
    command: tuple[str, ...],
    url: str | None,
    variables: tuple[str, ...],
    headers: tuple[str, ...],
    secrets: tuple[str, ...],
    bearer: str | None,
) -> None:
    """Add an MCP server, or replace one. Put -- before its command. It is kept only if it answers."""
    if bool(command) == bool(url):
        raise click.UsageError("Give either -- COMMAND or --url URL.")
    if variables if url else headers or bearer:
        raise click.UsageError("--env goes with a command, and --header and --bearer go with --url.")
    check_name(name)
    with open_soul(hurry=True) as soul:
        old, folders = soul.tool_servers().get(name), [Path(each.path) for each in soul.folders() if each.path]
    values = dict(map(_plain_setting, variables + headers)) | {each: _secret(each) for each in secrets}
    if url:
        server = ToolServerSetup(
            url=url, headers=values | ({"Authorization": f"Bearer {_secret(bearer)}"} if bearer else {})
        )
    else:
        server = ToolServerSetup(_in_full(command), {"PATH": _search_path()} | values)
    if old and (old.command, old.url) == (server.command, server.url):
        server = replace(server, allowed=old.allowed)
    check_server(server, folders)
    (offer,) = _offers({name: server})
    if offer.problem:
        advice = "Check its address and secrets" if url else "It runs in your home directory: give paths in full"
        raise UserError(f"{name} was not added, because it does not work: {offer.problem}. {advice}.")
    _keep(name, server)
    _say_offer(offer)
    if any(each.asks for each in offer.tools):
        say(f'To let a tool run without asking, run "soulchain tool allow {name} TOOL".')


@tool.command()
@click.argument("name")
@click.argument("tools", nargs=-1)
@click.option("--read-only", is_flag=True, help="All the tools that the server now marks as read-only.")
@soul_option
def allow(name: str, tools: tuple[str, ...], read_only: bool) -> None:
    """Let these tools of a server run without your yes, on this device."""
    if not (tools or read_only):
        raise click.UsageError("Name the tools, or give --read-only.")
    (offer,) = _offers({name: _server(name)})
    if offer.problem:
        raise UserError(f'{name} does not work: {offer.problem}. Mend it with "soulchain tool add".')
    if unknown := [each for each in tools if each not in {offered.name for offered in offer.tools}]:
        raise UserError(f'{name} has no tool {unknown[0]!r}. Run "soulchain tool" to see its tools.')
    chosen = [each.name for each in offer.tools if each.name in tools or (read_only and each.is_read_only)]
    server = _server(name)
    _keep(name, replace(server, allowed=sorted({*server.allowed, *chosen})))
    say(f"{count(len(chosen), 'tool')} of {name} may run without asking" + (f": {some_of(chosen)}." if chosen else "."))


@tool.command()
@click.argument("name")
@click.argument("tools", nargs=-1)
@soul_option
def revoke(name: str, tools: tuple[str, ...]) -> None:
    """Take back what "allow" gave: for these tools, or for all of the server's."""
    server = _server(name)
    if unknown := [each for each in tools if each not in server.allowed]:
        raise UserError(f'{unknown[0]!r} is not an allowed tool of {name}. Run "soulchain tool" to see which are.')
    kept = [each for each in server.allowed if tools and each not in tools]
    _keep(name, replace(server, allowed=kept))
    say(f"Took back {count(len(server.allowed) - len(kept), 'permission')} from {name}.")


@tool.command()
@click.argument("name")
@soul_option
def remove(name: str) -> None:
    """Remove a server, with its secrets and permissions."""
    _server(name)
    _keep(name, None)
    say(f"Removed {name}.")


def _servers() -> dict[str, ToolServerSetup]:
    with open_soul(hurry=True) as soul:
        return soul.tool_servers()


def _server(name: str) -> ToolServerSetup:
    if name not in (servers := _servers()):
        advice = f"Choose one of {some_of(sorted(servers))}" if servers else 'Add one with "soulchain tool add"'
        raise UserError(f"This device has no tool server {name!r}. {advice}.")
    return servers[name]


def _keep(name: str, server: ToolServerSetup | None) -> None:
    with open_soul(hurry=True) as soul:
        soul.set_tool_server(name, server)


def _offers(servers: Mapping[str, ToolServerSetup]) -> list["ServerOffer"]:
    import trio

    from soulchain.companion.tools.survey import survey

    return trio.run(survey, servers)


def _plain_setting(given: str) -> tuple[str, str]:
    name, is_pair, value = given.partition("=")
    if not is_pair:
        raise click.UsageError("--env and --header take NAME=VALUE.")
    if _SECRET_NAME.search(name):
        raise UserError(f"{name} looks like a secret, and other users can read arguments. Give --secret {name}.")
    return name, value


def _secret(name: str) -> str:
    if not re.fullmatch(r"[A-Za-z][\w-]*", name):
        raise click.UsageError("--secret and --bearer take a name, and never the secret itself.")
    value = os.environ.get(name) or os.environ.get(name.upper().replace("-", "_"))
    if not value and sys.stdin.isatty():
        value = click.prompt(printable(name), hide_input=True, err=True)
    if not (value := (value or sys.stdin.readline()).strip()):
        raise UserError("A secret has no value. Set the variable that you named, or give a line on standard input.")
    return value


def _in_full(command: Sequence[str]) -> list[str]:
    """The node has another working directory, and as a service another PATH."""
    if not (program := shutil.which(command[0])):
        raise UserError(f"There is no program {command[0]!r}. Install it, or give its path.")
    return [
        os.path.abspath(program),
        *(os.path.abspath(each) if _RELATIVE.match(each) else each for each in command[1:]),
    ]


def _search_path() -> str:
    """For a server such as npx, which has to find its interpreter."""
    return os.pathsep.join(filter(os.path.isabs, os.get_exec_path()))


def _say_offer(offer: "ServerOffer") -> None:
    say_text(f"{offer.name}: {offer.url or shlex.join(offer.command)}")
    if offer.problem:
        say_text(f"  It does not work: {offer.problem}.")
    say_table([[each.name, _standing(each), _summary(each.description)] for each in offer.tools])


def _standing(offered: "OfferedTool") -> str:
    return "asks" if offered.asks else "allowed" if offered.is_allowed else "only reads"


def _summary(description: str) -> str:
    line = " ".join(description.split())
    return line if len(line) <= SUMMARY_LETTERS_MAX else f"{line[: SUMMARY_LETTERS_MAX - 3]}..."
