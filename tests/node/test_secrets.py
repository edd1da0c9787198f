import os
import stat

import keyring
import pytest
from keyring.backend import KeyringBackend
from keyring.backends import fail, null

from soulchain import UserError
from soulchain.store.secrets import Secrets, load_secrets, save_secrets
from soulchain_protocol.token import Token

SECRETS = Secrets(Token(os.urandom(17)), os.urandom(32))


class MemoryKeyring(KeyringBackend):
    priority = 0

    def __init__(self):
        self.held = {}

    def set_password(self, service, username, password):
        self.held[service, username] = password

    def get_password(self, service, username):
        return self.held.get((service, username))


@pytest.fixture
def use_keyring(monkeypatch):
    monkeypatch.delenv("SOULCHAIN_KEYSTORE")
    return lambda backend: monkeypatch.setattr(keyring.core, "_keyring_backend", backend)


def test_the_keyring_holds_the_token_where_there_is_one(tmp_path, use_keyring):
    use_keyring(MemoryKeyring())
    save_secrets(path := tmp_path / "secrets.json", SECRETS)
    assert SECRETS.token.secret.hex() not in path.read_text()
    assert load_secrets(path, str) == SECRETS
    use_keyring(fail.Keyring())
    with pytest.raises(UserError, match="Unlock it"):
        load_secrets(path, str)


@pytest.mark.parametrize("backend", [fail.Keyring, null.Keyring])
def test_a_private_file_holds_it_otherwise(tmp_path, use_keyring, backend):
    use_keyring(backend())
    save_secrets(path := tmp_path / "secrets.json", SECRETS)
    assert (load_secrets(path, str), stat.S_IMODE(path.stat().st_mode)) == (SECRETS, 0o600)


def test_a_passphrase_seals_it(tmp_path):
    save_secrets(path := tmp_path / "secrets.json", SECRETS, "made-up lantern")
    assert SECRETS.token.secret.hex() not in path.read_text()
    assert load_secrets(path, lambda: "made-up lantern") == SECRETS
    with pytest.raises(UserError, match="not this device's passphrase"):
        load_secrets(path, lambda: "a guess")
