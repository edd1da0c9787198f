"""Showing a page in the user's browser."""

import os
import sys
import tempfile
from pathlib import Path

from soulchain.system.processes import start_detached

_OPEN = "import sys, webbrowser; webbrowser.open(sys.argv[1])"


def open_in_browser(url: str) -> bool:
    """False where there is no desktop. Another process does it, so that the browser inherits no secret or terminal."""
    has_desktop = sys.platform in ("darwin", "win32") or any(
        map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER"))
    )
    if has_desktop:
        with tempfile.TemporaryFile() as unread:
            start_detached(
                [sys.executable, "-I", "-c", _OPEN, url], environment=os.environ, folder=Path.home(), errors=unread
            )
    return has_desktop
