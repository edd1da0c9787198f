"""Transcribing in a child process that ends after each note, so that the model's memory is given back."""

import os
import sys
from pathlib import Path

import msgspec
import trio

from soulchain.base.errors import UserError
from soulchain.companion.mind.ports import Ears
from soulchain.system.tether import run_tethered

DURATION_S_MAX = 600
TIMEOUT_S = 600.0

_TRANSCRIBER = Path(__file__).with_name("transcriber.py")
_INHERITED = ("HOME", "PATH", "PYTHONPATH", "LD_LIBRARY_PATH", "SYSTEMROOT", "USERPROFILE", "TEMP", "TMPDIR")
_CHOOSE = 'Run "soulchain speech use" on the device that answers'
_FAULTS = {
    "extra": f"Voice notes need the extra voice. {_CHOOSE}.",
    "model": f"The speech model cannot be loaded. {_CHOOSE}.",
    "audio": "The voice note is damaged, or in an unknown format. Record it again, or type it.",
    "long": f"The voice note is longer than {DURATION_S_MAX // 60} minutes. Send it in parts.",
}


class _Heard(msgspec.Struct):
    text: str = ""
    fault: str = ""


def open_ears(folder: str) -> Ears:
    return _Whisper(folder)


async def can_load(folder: str) -> bool:
    return (await _listen(folder, b"")).fault == "audio"  # which is read after the model


class _Whisper:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._one_at_a_time = trio.Lock()

    async def transcribe(self, audio: bytes) -> str:
        if not self._folder:
            raise UserError(f"There is no speech model to transcribe voice notes. {_CHOOSE}, or type the message.")
        async with self._one_at_a_time:
            heard = await _listen(self._folder, audio)
        if heard.fault:
            raise UserError(_FAULTS[heard.fault])
        if not heard.text:
            raise UserError("No speech was heard in the voice note. Record it again, or type it.")
        return heard.text


async def _listen(folder: str, audio: bytes) -> _Heard:
    environment = {name: os.environ[name] for name in _INHERITED if name in os.environ} | {"HF_HUB_OFFLINE": "1"}
    command = [sys.executable, "-P", str(_TRANSCRIBER), folder, str(DURATION_S_MAX)]
    smaller = 'Send a shorter note, or choose a smaller model with "soulchain speech use tiny".'
    try:
        with trio.fail_after(TIMEOUT_S):
            status, output = await run_tethered(command, environment, audio)
        return msgspec.json.decode(output, type=_Heard)
    except trio.TooSlowError:
        raise UserError(f"The voice note was not transcribed within {TIMEOUT_S:g} s. {smaller}") from None
    except OSError as error:
        raise UserError(f"The transcriber cannot be started ({error.strerror}). Send the note again.") from None
    except msgspec.DecodeError:
        raise UserError(f"The transcriber ended with status {status}, perhaps for lack of memory. {smaller}") from None
