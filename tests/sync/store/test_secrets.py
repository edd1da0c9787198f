import errno
import os
import stat

import keyring
import pytest
from keyring.backends import fail, null

from soulchain import Soul, UserError
from soulchain.sync.store.secrets import Secrets, load_secrets, save_secrets
from soulchain_protocol.token import Token
from tests.system.memory_keyring import MemoryKeyring

SECRETS = Secrets(Token(os.urandom(17)), os.urandom(32))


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


@pytest.mark.slow
def test_a_passphrase_may_hold_bytes_that_are_not_text(tmp_path):
    save_secrets(path := tmp_path / "secrets.json", SECRETS, os.fsdecode(b"lantern\xff"))
    assert load_secrets(path, lambda: os.fsdecode(b"lantern\xff")) == SECRETS
    with pytest.raises(UserError, match="not this device's passphrase"):
        load_secrets(path, lambda: os.fsdecode(b"lantern\xfe"))


def test_adding_a_passphrase_leaves_no_bare_token_in_the_keyring(tmp_path, use_keyring):
    use_keyring(ring := MemoryKeyring())
    with Soul.init(tmp_path / "soul") as soul:
        words = soul.token()
    Soul.join(words, passphrase="made-up lantern").close()
    (held,) = ring.held.values()
    assert Token.parse(words).secret.hex() not in held


def test_a_full_disk_is_named_and_keeps_the_old_secrets(tmp_path, monkeypatch):
    with Soul.init(tmp_path / "soul") as soul:
        words = soul.token()

    def full(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    with monkeypatch.context() as patch, pytest.raises(UserError, match="No space left"):
        patch.setattr(os, "fsync", full)
        Soul.join(words, passphrase="made-up lantern")
    with Soul.open() as soul:
        assert soul.token() == words


@pytest.mark.parametrize(
    ("backend", "passphrase", "is_said"),
    [(fail.Keyring, None, True), (fail.Keyring, "made-up lantern", False), (MemoryKeyring, None, False)],
)
def test_the_user_is_told_when_the_token_goes_to_a_plain_file(
    tmp_path, use_keyring, caplog, backend, passphrase, is_said
):
    use_keyring(backend())
    save_secrets(tmp_path / "secrets.json", SECRETS, passphrase)
    assert (f"in a plain file in {tmp_path}" in caplog.text) == is_said
