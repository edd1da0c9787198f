"""The system's keyring, which may be missing or locked. Its library is slow to import, and often not needed.

Backends raise errors of their own, so each function catches all, and its caller reports the failure.
"""

from contextlib import suppress
from typing import TYPE_CHECKING

from soulchain.system.session_bus import unannounced_keyring

if TYPE_CHECKING:
    from collections.abc import Iterator

    from keyring.backend import KeyringBackend

SERVICE = "soulchain"


def put(account: str, secret: str) -> bool:
    """Returns whether the keyring now holds it.

    Only a keyring that the environment names will do. A service that found another would lose it at the next logout.
    """
    import keyring

    try:
        keyring.set_password(SERVICE, account, secret)
        return keyring.get_password(SERVICE, account) == secret  # some backends accept and keep nothing
    except Exception:  # noqa: BLE001
        return False


def get(account: str) -> str | None:
    for backend in _backends():
        with suppress(Exception):
            if (secret := backend.get_password(SERVICE, account)) is not None:
                return secret
    return None


def discard(account: str) -> bool:
    """Returns whether it was there, and is gone."""
    for backend in _backends():
        with suppress(Exception):
            backend.delete_password(SERVICE, account)
            return True
    return False


def _backends() -> "Iterator[KeyringBackend]":
    import keyring

    yield keyring.get_keyring()
    if unannounced := unannounced_keyring():
        yield unannounced
