"""Linking this device to an account, by a QR code that the phone scans."""

from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

import trio

from soulchain.base.errors import UserError
from soulchain.companion.channels.whatsapp.keys import erase_keys, keys_folder
from soulchain.companion.channels.whatsapp.process import WhatsAppProcess, error_of
from soulchain.companion.channels.whatsapp.wire import Halted, LinkedAs, QrShown

SCAN_TIMEOUT_S = 180.0
FIRST_SYNC_S = 20.0
"""The phone hands over keys after the scan, and gives up the link if the device leaves at once."""


async def link(directory: Path, show_qr: Callable[[str], None]) -> str:
    """Returns the account's number. If it fails, no keys are left."""
    erase_keys(directory)
    keys_folder(directory).mkdir(mode=0o700)
    with ExitStack() as on_failure:
        on_failure.callback(erase_keys, directory)
        async with WhatsAppProcess.started(keys_folder(directory)) as child:
            number = ""
            with trio.move_on_after(SCAN_TIMEOUT_S) as waiting:
                while True:
                    match await child.read():
                        case QrShown(text):
                            show_qr(text)
                        case LinkedAs(number):
                            waiting.deadline = trio.current_time() + FIRST_SYNC_S
                        case Halted() as halt:
                            raise UserError(str(error_of(halt)))
        if not number:
            raise UserError("No code was scanned in time. Run this again.")
        on_failure.pop_all()
    return number
