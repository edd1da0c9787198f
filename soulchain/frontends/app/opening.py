"""Giving a link to the browser. Other users can read its command line, so that names only a private file."""

import html
import os
import tempfile
from pathlib import Path

from soulchain.system.browser import open_in_browser


class Opener:
    def __init__(self, link: str) -> None:
        # A browser from a snap sees neither the usual temporary folder nor a hidden one.
        folder = Path.home() if Path("/snap/bin").is_dir() and os.access(Path.home(), os.W_OK) else None
        descriptor, name = tempfile.mkstemp(".html", "soulchain-", folder)
        self._page = Path(name)
        with open(descriptor, "w", encoding="utf-8") as page:
            page.write(
                f'<!doctype html><meta charset="utf-8"><meta http-equiv="refresh" content="0;url={html.escape(link)}">'
                f'<title>soulchain</title><a href="{html.escape(link)}">Open soulchain</a>\n'
            )

    def open(self) -> bool:
        return open_in_browser(self._page.as_uri())

    def close(self) -> None:
        self._page.unlink(missing_ok=True)
