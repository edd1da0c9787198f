"""A keyring keeps a secret, or says that it has not. The user's own keyring is never touched."""

import keyring as library
import pytest
from keyring.backends import fail, null

from soulchain.system import keyring
from tests.system.memory_keyring import MemoryKeyring


@pytest.mark.parametrize(("backend", "keeps"), [(MemoryKeyring, True), (fail.Keyring, False), (null.Keyring, False)])
def test_put_tells_the_truth_and_discard_leaves_nothing(monkeypatch, backend, keeps):
    monkeypatch.setattr(library.core, "_keyring_backend", backend())
    assert keyring.put("account", "secret") == keeps
    assert (keyring.get("account"), keyring.get("other")) == ("secret" if keeps else None, None)
    keyring.discard("account")
    assert keyring.get("account") is None
