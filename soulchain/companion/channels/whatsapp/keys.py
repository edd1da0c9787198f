"""Where a linked device's keys are. They never leave it: two devices with the same keys throw each other out."""

import shutil
from pathlib import Path

from soulchain.base.errors import UserError

KEYS_FILE = "keys.db"


def keys_folder(directory: Path) -> Path:
    return directory / "whatsapp"


def erase_keys(directory: Path) -> None:
    try:
        shutil.rmtree(keys_folder(directory))
    except FileNotFoundError:
        pass
    except OSError as error:
        raise UserError(f"Cannot remove WhatsApp's keys: {error.strerror}. Delete {keys_folder(directory)}.") from None
