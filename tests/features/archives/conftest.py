import pytest

from tests.shell import Shell


@pytest.fixture(autouse=True)
def _no_password(monkeypatch):
    monkeypatch.delenv("SOULCHAIN_ARCHIVE_PASSWORD", raising=False)


@pytest.fixture
def shell(tmp_path):
    """Runs commands on a soul of its own, whose folder is `shell.folder`."""
    made = Shell(tmp_path / "shell" / "home")
    made.folder = tmp_path / "shell" / "soul"
    made.run("init", made.folder)
    return made
