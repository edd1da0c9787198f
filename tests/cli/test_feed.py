from typing import get_args

import pytest

from soulchain.base.events import Event, EventKind
from soulchain.frontends.cli.feed import line_of


@pytest.mark.parametrize("kind", get_args(EventKind))
def test_every_kind_of_event_has_a_line(kind):
    line = line_of(Event(kind, "plan.md", "0123", "a detail"), "server")
    assert ("plan.md" in line or "server" in line) and line.endswith(": a detail")
