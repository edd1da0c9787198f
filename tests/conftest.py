from contextlib import ExitStack

import pytest

from simulations.processes import Process
from tests.household import Household
from tests.shell import Shell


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


@pytest.fixture
def shell(tmp_path):
    """Makes devices whose commands run in this process."""
    return lambda name: Shell(tmp_path / name / "home")


@pytest.fixture
def keeper_of(house):
    def add(device, quota_bytes=None):
        keeper = house.add_keeper(device.soul.keeper_credential())
        if quota_bytes:
            keeper.soul.set_quota(quota_bytes)
        return keeper

    return add
