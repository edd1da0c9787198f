import pytest

from tests.cli.conftest import Shell
from tests.custody.rig import start_keeper


@pytest.fixture
def shell(tmp_path):
    return lambda name: Shell(tmp_path / name / "home")


@pytest.fixture
def keeper_of(house):
    def add(device, quota_bytes=None):
        keeper = start_keeper(house, device.soul.keeper_credential())
        house.callback(keeper.stop)
        house.devices.append(keeper)
        if quota_bytes:
            keeper.soul.set_quota(quota_bytes)
        return keeper

    return add
