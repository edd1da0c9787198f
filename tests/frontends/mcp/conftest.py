from contextlib import ExitStack

import pytest

from tests.frontends.mcp.client import Client


@pytest.fixture
def serve(tmp_path):
    """Starts MCP servers, and afterwards ends them and any node that they started."""
    logs = (tmp_path / f"server-{number}.log" for number in range(100))
    with ExitStack() as made:
        yield lambda command, environment: made.enter_context(Client(command, environment, next(logs)))
