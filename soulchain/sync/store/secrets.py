"""The token and this device's key: in the OS keyring, or in a file that only its owner can read.

The file always exists, and says where they are. With a passphrase, either place holds them sealed under scrypt.
A keeper has its credential in place of the token.
"""

import json
import logging
import os
from collections.abc import Callable
from dataclasses import dataclass, field
from hashlib import scrypt
from pathlib import Path

from soulchain.base.errors import UserError
from soulchain.base.hints import DEFAULT_SOUL, for_soul
from soulchain.system import keyring, renaming
from soulchain.system.flushing import flush_file, flush_folder
from soulchain_protocol.errors import RecordError
from soulchain_protocol.keys import KEY_BYTES, Access, Seal
from soulchain_protocol.token import Token

FORMAT = 1
SCRYPT_COST = 1 << 17

ONLY_A_KEEPER = "This node is a keeper, which can neither read nor change the soul. Run this on a device."

_SHUNS_KEYRING = "shuns_keyring"
_IN_A_PLAIN_FILE = (
    "The system keyring did not take the token, so it is in a plain file in %s, which only your user can read. "
    'To encrypt it, run "soulchain join --passphrase" with the same words.'
)
_JOIN_AGAIN = 'Run "soulchain join" with the 16 words, or a keeper\'s credential, to store it again.'
_KEYRING_SILENT = (
    'The system keyring does not give the token. Unlock it, or run "soulchain start" in your desktop session, and try '
    f"again. If the keyring has lost the token: {_JOIN_AGAIN}"
)


class SecretsLostError(UserError):
    """The store is there but its token is not. The words can put it back."""


@dataclass(frozen=True)
class Secrets:
    token: Token
    device_seed: bytes = field(repr=False)


@dataclass(frozen=True)
class KeeperSecrets:
    access: Access
    device_seed: bytes = field(repr=False)  # its identity on the network, which the soul has not certified


def save_secrets(path: Path, secrets: Secrets | KeeperSecrets, passphrase: str | None = None) -> None:
    """Whatever the file held or named before is gone afterwards, since it may have had no passphrase."""
    if isinstance(secrets, Secrets):
        fields = {"token": secrets.token.secret.hex(), "version": str(secrets.token.version)}
    else:
        fields = {"access": secrets.access.secret.hex(), "soul": secrets.access.soul_key.hex()}
    held = json.dumps(fields | {"device": secrets.device_seed.hex()})
    contents: dict[str, object] = {"format": FORMAT}
    if passphrase:
        salt = os.urandom(16)
        contents["salt"] = salt.hex()
        held = _stretch(passphrase, salt).close(held.encode(), b"", os.urandom).hex()
    account = os.urandom(8).hex()
    if shuns_keyring := _outline(path.with_suffix(".json")).get(_SHUNS_KEYRING):  # also under a new token
        contents[_SHUNS_KEYRING] = True
    wants_keyring = os.environ.get("SOULCHAIN_KEYSTORE") != "file" and not shuns_keyring
    contents |= {"keyring": account} if wants_keyring and keyring.put(account, held) else {"secrets": held}
    _write(path, contents)
    if wants_keyring and "secrets" in contents and not passphrase:
        soul = None if path.parent.name == DEFAULT_SOUL else path.parent.name
        logging.getLogger(__name__).warning(for_soul(_IN_A_PLAIN_FILE, soul), path.parent)


def move_out_of_keyring(path: Path) -> None:
    """For good, and under the same passphrase if there is one."""
    if not (contents := _outline(path)):
        raise SecretsLostError(f"Cannot read the token from {path}. {_JOIN_AGAIN}")
    if isinstance(account := contents.pop("keyring", None), str):
        contents["secrets"] = _get_from_keyring(account)
    _write(path, contents | {_SHUNS_KEYRING: True})


def _write(path: Path, contents: dict[str, object]) -> None:
    staged = path.with_suffix(".new")
    with open(os.open(staged, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), "w") as file:
        json.dump(contents, file)
        flush_file(file)
    replaced_account = keyring_account(path)
    renaming.replace(staged, path)
    if replaced_account:
        flush_folder(path.parent)  # or a power cut could bring back the file that names it
        discard_secrets(replaced_account)


def load_secrets(path: Path, ask_passphrase: Callable[[], str]) -> Secrets:
    """For what only a device can do."""
    if isinstance(secrets := load_any_secrets(path, ask_passphrase), KeeperSecrets):
        raise UserError(ONLY_A_KEEPER)
    return secrets


def load_any_secrets(path: Path, ask_passphrase: Callable[[], str]) -> Secrets | KeeperSecrets:
    try:
        contents = json.loads(path.read_text())
        if contents["format"] > FORMAT:
            raise UserError(f"{path} has format {contents['format']}, from a later release. Upgrade soulchain.")
        held = _get_from_keyring(contents["keyring"]) if "keyring" in contents else contents["secrets"]
        if "salt" in contents:
            held = _stretch(ask_passphrase(), bytes.fromhex(contents["salt"])).open(bytes.fromhex(held), b"")
        fields = json.loads(held)
        if len(device_seed := bytes.fromhex(fields["device"])) != KEY_BYTES:
            raise ValueError("the device key is cut short")
        if "access" in fields:
            return KeeperSecrets(Access(bytes.fromhex(fields["access"]), bytes.fromhex(fields["soul"])), device_seed)
        return Secrets(Token(bytes.fromhex(fields["token"]), int(fields.get("version", 1))), device_seed)
    except RecordError:
        raise UserError("That is not this device's passphrase. Try again.") from None
    except OSError as error:
        raise SecretsLostError(f"Cannot read the token from {path}: {error.strerror}. {_JOIN_AGAIN}") from None
    except (ValueError, KeyError, TypeError):
        raise SecretsLostError(f"The token in {path} is damaged. {_JOIN_AGAIN}") from None


def keyring_account(path: Path) -> str | None:
    """Where in the keyring this file's secrets are, if they are there."""
    return account if isinstance(account := _outline(path).get("keyring"), str) else None


def has_passphrase(path: Path) -> bool:
    return "salt" in _outline(path)


def discard_secrets(account: str | None) -> None:
    """Remove from the keyring what no file names any more."""
    if account:
        keyring.discard(account)


def _outline(path: Path) -> dict[str, object]:
    """Empty for a file that cannot be read, which loading it reports."""
    try:
        return contents if isinstance(contents := json.loads(path.read_text()), dict) else {}
    except (OSError, ValueError):
        return {}


def _stretch(passphrase: str, salt: bytes) -> Seal:
    typed = passphrase.encode(errors="surrogateescape")  # the environment may hold any bytes
    return Seal(scrypt(typed, salt=salt, n=SCRYPT_COST, r=8, p=1, maxmem=256 << 20, dklen=KEY_BYTES))


def _get_from_keyring(account: str) -> str:
    if (held := keyring.get(account)) is None:
        raise SecretsLostError(_KEYRING_SILENT)
    return held
