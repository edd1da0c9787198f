import pytest

from tests.features.connect.computer import Computer


@pytest.fixture
def laptop(house):
    return Computer(house, "laptop", {"SEED.md": "@KERN{1:honesty}\n"})


@pytest.fixture
def desktop(house, laptop):
    """It has joined, and has never synced."""
    return Computer(house, "desktop")
