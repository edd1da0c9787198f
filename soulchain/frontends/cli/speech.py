"""The `speech` command."""

import click

from soulchain.base.errors import UserError
from soulchain.frontends.cli.options import json_option, open_soul, soul_option
from soulchain.frontends.cli.output import say, say_json


@click.group(invoke_without_command=True)
@soul_option
@json_option
@click.pass_context
def speech(context: click.Context, as_json: bool) -> None:
    """Show or choose the model that transcribes voice notes on this device."""
    if context.invoked_subcommand:
        return
    with open_soul(hurry=True) as soul:
        folder = soul.speech_model()
    if as_json:
        say_json({"model": folder})
    else:
        _say_model(folder)


@speech.command()
@click.argument("model", metavar="[NAME|FOLDER]", required=False)
@soul_option
def use(model: str | None) -> None:
    """Transcribe with a Whisper model: tiny, base, small, medium, large-v3, a name on Hugging Face, or a folder.

    The default is small, a download of about 500 MB.
    """
    import trio

    from soulchain.companion import extras
    from soulchain.companion.speech.ears import can_load
    from soulchain.companion.speech.fetching import DEFAULT, fetch

    open_soul(hurry=True).close()  # with no soul, nothing is downloaded
    extras.require("voice")
    folder = str(fetch(model or DEFAULT))
    if not trio.run(can_load, folder):
        raise UserError(f'{folder} holds no model that faster-whisper can load. Run "soulchain speech use" to get one.')
    with open_soul(hurry=True) as soul:
        soul.set_speech_model(folder)
    _say_model(folder)


@speech.command()
@soul_option
def off() -> None:
    """Stop transcribing voice notes. The model's files stay."""
    with open_soul(hurry=True) as soul:
        soul.set_speech_model(None)
    _say_model(None)


def _say_model(folder: str | None) -> None:
    if folder:
        say(f"Voice notes are transcribed on this device, with the model in {folder}.")
    else:
        say('Voice notes are not transcribed. Run "soulchain speech use" to download a model.')
