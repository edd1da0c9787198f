from contextlib import ExitStack

import pytest

from simulations.processes import Process
from tests.household import Household


@pytest.fixture(autouse=True)
def _private_state(monkeypatch, tmp_path):
    """No test may find the user's own soul, keyring or network."""
    for name in ("SOUL_PATH", "SOULCHAIN_SOUL", "SOULCHAIN_PASSPHRASE", "SOULCHAIN_WATCH"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("SOULCHAIN_HOME", str(tmp_path / "default-home"))
    monkeypatch.setenv("SOULCHAIN_KEYSTORE", "file")
    monkeypatch.setenv("SOULCHAIN_DISCOVERY", "none")


@pytest.fixture
def house(tmp_path):
    with Household(tmp_path) as household:
        yield household


@pytest.fixture
def process(tmp_path):
    """Makes devices that run as real processes, and ends them afterwards."""
    with ExitStack() as made:
        yield lambda name, host=None: made.enter_context(Process(tmp_path, name, host))
