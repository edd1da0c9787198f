"""The Secret Service keyring, for a program that was not told where the user's D-Bus is.

MCP clients and cron strip DBUS_SESSION_BUS_ADDRESS, and the keyring library looks nowhere else.
"""

import os
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from keyring.backend import KeyringBackend


def unannounced_keyring() -> "KeyringBackend | None":
    """None if the environment names a bus, or if the user has none in its usual place."""
    if sys.platform != "linux" or os.environ.get("DBUS_SESSION_BUS_ADDRESS"):
        return None
    bus = Path(os.environ.get("XDG_RUNTIME_DIR") or f"/run/user/{os.getuid()}", "bus")
    try:
        is_ours = bus.is_socket() and bus.stat().st_uid == os.getuid()  # "su" keeps another user's variables
    except OSError:
        return None
    escaped = re.sub("[%,;]", lambda found: f"%{ord(found[0]):02x}", str(bus))
    return _keyring_at(f"unix:path={escaped}") if is_ours else None


def _keyring_at(address: str) -> "KeyringBackend":
    from jeepney.io.blocking import open_dbus_connection
    from keyring.backends import SecretService
    from keyring.errors import KeyringLocked
    from secretstorage.collection import Collection
    from secretstorage.util import add_match_rules

    class OnThatBus(SecretService.Keyring):
        def get_preferred_collection(self) -> Any:
            connection = open_dbus_connection(address)
            try:
                add_match_rules(connection)
                collection = Collection(connection)
                if collection.is_locked() and collection.unlock():
                    raise KeyringLocked("the prompt was dismissed")
            except BaseException:
                connection.close()
                raise
            return collection

    return OnThatBus()  # type: ignore[no-untyped-call]
