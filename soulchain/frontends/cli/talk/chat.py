"""The command that talks with the companion: `chat`."""

import sys
from functools import partial

import click

from soulchain.base.errors import UserError
from soulchain.client.soul import Soul
from soulchain.features.chat.api import MESSAGE_LETTERS_MAX, Attachment, Sent
from soulchain.frontends.cli.options import json_option, open_soul, soul_name, soul_option
from soulchain.frontends.cli.output import say, say_aside, say_json
from soulchain.frontends.cli.running import discovery_option
from soulchain.frontends.cli.talk import plain
from soulchain.frontends.cli.talk.attachments import read_attachment
from soulchain.frontends.cli.talk.background import ensure_node
from soulchain.frontends.cli.talk.found import has_terminal
from soulchain.frontends.cli.talk.new_soul import ensure_soul
from soulchain.frontends.cli.talk.readiness import ensure_ready
from soulchain.rpc.client import Client
from soulchain.sync.home import Home

HISTORY_MESSAGES = 100
TIMEOUT_S = 600.0
UTF8_BYTES_PER_LETTER_MAX = 4


@click.command()
@click.argument("words", metavar="[TEXT]", nargs=-1)
@click.option("--attach", "files", metavar="FILE", multiple=True, help="Send this picture or voice note too.")
@click.option("--no-wait", is_flag=True, help="Only store the message. This starts no node, and works offline.")
@click.option("--history", is_flag=True, help="Print the conversation, over all channels.")
@click.option("--why", is_flag=True, help="Print what went into the latest answer, and what it cost.")
@click.option("--limit", metavar="N", type=click.IntRange(1, 10**9), help="With --history: how many. Default: 100.")
@click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.FloatRange(0),
    default=TIMEOUT_S,
    help="With TEXT: how long to wait for the answer. Default: 600.",
)
@click.option("--listen", metavar="ADDR", multiple=True, help='As for "start", if a node has to be started.')
@click.option("--peer", metavar="ADDR", multiple=True, help='As for "start", if a node has to be started.')
@discovery_option
@soul_option
@json_option
def chat(
    words: tuple[str, ...],
    files: tuple[str, ...],
    no_wait: bool,
    history: bool,
    why: bool,
    limit: int | None,
    timeout: float,
    listen: tuple[str, ...],
    peer: tuple[str, ...],
    discovery: frozenset[str] | None,
    as_json: bool,
) -> None:
    """Talk with the companion. With TEXT, or text on standard input, say one thing and wait for the answer.

    If no node runs, this starts one in the background. A "-" after TEXT stands for standard input.
    """
    if why:
        if words or files or no_wait or history or limit:
            raise click.UsageError("--why only prints. Give nothing else with it.")
        with open_soul(hurry=True) as soul:
            explanation = soul.explain()
        say_json(explanation) if as_json else plain.print_explanation(explanation)
        return
    if history:
        if words or files or no_wait:
            raise click.UsageError("--history only prints. Give no message with it.")
        with open_soul(hurry=True) as soul:
            messages = soul.conversation(limit or HISTORY_MESSAGES)
        say_json({"messages": messages}) if as_json else plain.print_history(messages)
        return
    if limit:
        raise click.UsageError("--limit goes with --history.")
    text, attachments = _text_of(words), [read_attachment(file) for file in files]
    is_interactive, has_message = has_terminal() and not as_json, bool(text.strip() or attachments)
    if not has_message and (words or no_wait or not is_interactive):
        raise UserError('There is nothing to say. Give a text, or run "soulchain chat" in a terminal.')
    if no_wait:
        _store(text, attachments, as_json=as_json)
        return
    ensure_soul(home := Home.find(soul_name()), may_ask=is_interactive)
    (start_node := partial(ensure_node, home, listen, peer, discovery))()
    if not (client := Client.connect(home.socket)):
        raise UserError("The node has just stopped. Try again.")
    with Soul(client) as soul:
        if not ensure_ready(soul, client, may_ask=is_interactive):
            raise SystemExit(1)
        if not is_interactive:
            plain.print_reply(soul, _say(soul, text, attachments, as_json=as_json), timeout, as_json=as_json)
            return
        from soulchain.frontends.cli.talk.conversation import TerminalChat  # a script is spared these imports

        terminal = TerminalChat(soul, start_node)
        terminal.say_once(text, attachments, timeout) if words else terminal.run(attachments)


def _store(text: str, attachments: list[Attachment], *, as_json: bool) -> None:
    with open_soul(hurry=True) as soul:
        sent = _say(soul, text, attachments, as_json=as_json)
    if as_json:
        say_json(sent)
    else:
        say('Stored. "soulchain chat --history" shows the answer, once a device with a model has given it.')


def _say(soul: Soul, text: str, attachments: list[Attachment], *, as_json: bool) -> Sent:
    if (sent := soul.say(text, attachments)).masked and not as_json:
        say_aside(plain.about_masking(sent.masked))
    return sent


def _text_of(words: tuple[str, ...]) -> str:
    """Beside a text, standard input is read only on request: a script's own may never end."""
    if words[-1:] == ("-",):
        return "\n\n".join(filter(None, [" ".join(words[:-1]), _piped()]))
    return " ".join(words) if words or sys.stdin.isatty() else _piped()


def _piped() -> str:
    bytes_max = MESSAGE_LETTERS_MAX * UTF8_BYTES_PER_LETTER_MAX
    if len(data := sys.stdin.buffer.read(bytes_max + 1)) > bytes_max:
        raise UserError(f"Standard input has over {MESSAGE_LETTERS_MAX:,} characters. Send a part of it.")
    try:
        return data.decode("utf-8-sig").rstrip()
    except UnicodeDecodeError:
        raise UserError("Standard input is not UTF-8 text. Give a picture or a voice note with --attach.") from None
