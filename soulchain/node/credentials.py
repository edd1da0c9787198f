"""Secrets for a node that cannot ask for them. They come from files, never from arguments, which anyone can list."""

import os
import sys
from pathlib import Path

from soulchain.base.errors import UserError
from soulchain.base.text import as_saved
from soulchain.system.services import systemd

STANDARD_INPUT = Path("-")
TOKEN_CREDENTIAL = "soulchain.token"
PASSPHRASE_CREDENTIAL = "soulchain.passphrase"
SECRET_BYTES_MAX = 1 << 16


def systemd_passphrase() -> str | None:
    """The passphrase that systemd has handed over, if any."""
    if not (path := systemd.credential(PASSPHRASE_CREDENTIAL)):
        return None
    if "\0" in (passphrase := read_secret(path, "passphrase")):
        raise UserError(f"The passphrase in {path} is not text. Save it as UTF-8.")
    return passphrase


def piped_passphrase() -> str:
    """All of standard input, unchanged: it is from the program that started us, and not from a text editor."""
    return os.fsdecode(sys.stdin.buffer.read())


def read_secret(path: Path, what: str) -> str:
    try:
        if path == STANDARD_INPUT:
            data = sys.stdin.buffer.read(SECRET_BYTES_MAX)
        else:
            with path.open("rb") as file:
                data = file.read(SECRET_BYTES_MAX)
        text = as_saved(data).rstrip("\r\n")
    except OSError as error:
        raise UserError(f"Cannot read the {what} from {path}: {error.strerror}. Put it there, and try again.") from None
    except UnicodeDecodeError:
        raise UserError(f"The {what} in {place_of(path)} is not UTF-8 text. Save it as UTF-8.") from None
    if not text:
        raise UserError(f"There is no {what} in {place_of(path)}. Put it there, and try again.")
    return text


def place_of(path: Path) -> str:
    return "standard input" if path == STANDARD_INPUT else str(path)
