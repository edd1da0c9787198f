"""What the public DHT learns, which the user is told once, before a node first uses it."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress

from soulchain.node.config import Options, settings_path
from soulchain.sync.home import Home

WHAT_THE_DHT_SEES = """\
To find your devices away from this network, soulchain uses the public libp2p DHT, and its relays.
Their operators see this machine's IP address, ids that change, and which devices look for each other.
They cannot read your files, or their names."""
_THE_WAY_OUT = 'To stay on the local network, use --discovery lan, or put discovery = "lan" in {settings}'


def uses_public_dht(options: Options) -> bool:
    return "dht" in options.discovery and not options.bootstrap


def explain_dht_once(home: Home, options: Options, tell: Callable[[str], None]) -> None:
    told = home.directory / "dht-explained"
    if uses_public_dht(options) and not told.exists():
        for line in [*WHAT_THE_DHT_SEES.splitlines(), _THE_WAY_OUT.format(settings=settings_path(home))]:
            tell(line)
        with suppress(OSError):  # then it is said again
            if not _is_unread():
                told.touch()


def _is_unread() -> bool:
    """As the output of a node in the background is."""
    return os.path.samestat(os.fstat(sys.stdout.fileno()), os.stat(os.devnull))
