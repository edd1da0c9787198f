"""This system's time zone."""

import os
import sys
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from soulchain.base.hours import zone_of


def local_zone() -> str:
    """By name where it has one. Empty for UTC, which is a server's zone and says nothing of people."""
    if zone_of(name := _zone_name()):
        return "" if name.removeprefix("Etc/").startswith(("UTC", "UCT", "GMT0", "Universal", "Zulu")) else name
    now = datetime.now().astimezone()
    return f"{now:%z}" if now.utcoffset() else ""


def _zone_name() -> str:
    if sys.platform == "win32" and "TZ" not in os.environ:
        from tzlocal import get_localzone_name

        with suppress(LookupError, OSError):  # a zone that is newer than its table
            return str(get_localzone_name())
    given = os.environ.get("TZ", "/etc/localtime").removeprefix(":")
    return str(Path(given).resolve()).rpartition("zoneinfo/")[2] if given.startswith("/") else given
