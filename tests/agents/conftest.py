from contextlib import ExitStack

import pytest

from tests.agents.client import Client
from tests.cli.conftest import Shell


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


@pytest.fixture
def serve(tmp_path):
    """Starts MCP servers, and afterwards ends them and any node that they started."""
    logs = (tmp_path / f"server-{number}.log" for number in range(100))
    with ExitStack() as made:
        yield lambda command, environment: made.enter_context(Client(command, environment, next(logs)))
