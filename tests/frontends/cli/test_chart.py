from datetime import UTC, datetime, timedelta
from xml.etree import ElementTree

import pytest

from soulchain import UserError
from soulchain.frontends.cli.chart import PLAIN_BLOCKS, Chart, Series


def chart_of(values, name="mood"):
    first = datetime(2026, 3, 2, 12, tzinfo=UTC)
    return Chart(name, [Series(name, [(first + timedelta(days=n), each) for n, each in enumerate(values)])], -1, 1)


def test_more_points_than_columns_are_averaged():
    lines = list(chart_of([1] * 500 + [0] * 500).lines(20, PLAIN_BLOCKS))
    assert lines[:5] == [
        "mood: 0",
        "     1 |#####     ",
        "       |#####     ",
        "       |##########",
        "    -1 |##########",
    ]


def test_a_name_stays_text_and_one_point_is_drawn():
    root = ElementTree.fromstring(chart_of([5], "<script>\x1b").svg())
    assert root.find("{*}title").text == "<script>\\x1b"
    assert root.find("{*}polyline").get("points") == "320.0,50.0"


def test_a_place_that_cannot_be_written_is_named(tmp_path):
    with pytest.raises(UserError, match="Cannot write"):
        chart_of([0]).save(tmp_path / "missing" / "chart.svg")
