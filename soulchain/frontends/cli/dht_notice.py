"""What the public DHT learns, which the user is told once, before a node first uses it."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress

from soulchain.node.config import Options, settings_path
from soulchain.sync.home import Home

_ABOUT_THE_DHT = """\
To find your devices away from this network, soulchain uses the public libp2p DHT, and its relays.
Their operators see this machine's IP address, ids that change, and which devices look for each other.
They cannot read your files, or their names.
To stay on the local network, use --discovery lan, or put discovery = "lan" in {settings}"""


def explain_dht_once(home: Home, options: Options, tell: Callable[[str], None]) -> None:
    told = home.directory / "dht-explained"
    if "dht" in options.discovery and not options.bootstrap and not told.exists():
        for line in _ABOUT_THE_DHT.format(settings=settings_path(home)).splitlines():
            tell(line)
        with suppress(OSError):  # then it is said again
            if not _is_unread():
                told.touch()


def _is_unread() -> bool:
    """As the output of a node in the background is."""
    return os.path.samestat(os.fstat(sys.stdout.fileno()), os.stat(os.devnull))
