"""Paths as people give them."""

import os
from pathlib import Path

from soulchain.base.errors import UserError

Location = str | os.PathLike[str]


def located(given: Location) -> Path:
    """The absolute path, with "~" and links followed. Nothing need be there yet."""
    try:
        return Path(given).expanduser().resolve()
    except OSError as error:
        raise UserError(f"Cannot find {os.fspath(given)}: {error.strerror}. Check the path.") from None
    except (RuntimeError, ValueError) as error:  # an unknown user's home, a loop of links, or a NUL
        raise UserError(f"Cannot find {os.fspath(given)}: {str(error).rstrip('.')}. Check the path.") from None
