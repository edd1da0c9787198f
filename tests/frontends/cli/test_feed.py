from typing import get_args

import pytest

from soulchain.base.events import Event, EventKind
from soulchain.frontends.cli.feed import line_of, summed_up


@pytest.mark.parametrize("kind", get_args(EventKind))
def test_every_kind_of_event_has_a_line(kind):
    line = line_of(Event(kind, "plan.md", "0123", "a detail"), "server")
    assert ("plan.md" in line or "server" in line) and line.endswith(": a detail")


@pytest.mark.parametrize(("kind", "line"), [("notice", "3 files"), ("problem", "Problem with 3 files")])
def test_a_burst_that_loses_its_details_says_where_to_find_them(kind, line):
    (burst,) = summed_up([Event(kind, path, detail="a detail") for path in "abc"], named_max=2)
    assert line_of(burst, "") == f'{line}: run "soulchain status"'
