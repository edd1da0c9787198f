"""The system's keyring, which may be missing or locked. Its library is slow to import, and often not needed."""

from contextlib import suppress

SERVICE = "soulchain"


def put(account: str, secret: str) -> bool:
    """Returns whether the keyring now holds it."""
    import keyring

    try:
        keyring.set_password(SERVICE, account, secret)
        return keyring.get_password(SERVICE, account) == secret  # some backends accept and keep nothing
    except Exception:  # noqa: BLE001 (backends raise errors of their own, and the caller reports the failure)
        return False


def get(account: str) -> str | None:
    import keyring

    try:
        return keyring.get_password(SERVICE, account)
    except keyring.errors.KeyringError:
        return None


def discard(account: str) -> None:
    import keyring

    with suppress(keyring.errors.KeyringError):
        keyring.delete_password(SERVICE, account)
