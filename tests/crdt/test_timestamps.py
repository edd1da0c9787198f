import json
from datetime import UTC, datetime

import pytest

from soulchain_crdt.tree.times import read_time_ms
from tests.crdt.devices import merge
from tests.crdt.test_graph import entity, graph, read
from tests.crdt.test_seed import SEED, edited

both_orders = pytest.mark.parametrize("order", [1, -1])


@pytest.mark.parametrize(
    "text",
    [
        *("2026-03-30T18:00", "2026-03-30t18:00:00.000z", "2026-03-30 20:00 +02:00", "2026/3/30 18:00 UTC"),
        *("30.03.2026 18:00", "30.3.26, 18 Uhr", "Montag, 30. März 2026 um 20:00 MESZ", "2026-03-30_18-00"),
        *("3/30/2026, 6:00:00 PM", "30/03/2026 18:00", "March 30th, 2026 at 6pm", "Mon, 30 Mar 2026 18:00:00 GMT"),
        *("1774893600", "1774893600000", "20260330T180000", "30-Mar-2026 18:00"),
    ],
)
def test_a_time_is_read_in_any_usual_spelling(text):
    assert read_time_ms(text) == datetime(2026, 3, 30, 18, tzinfo=UTC).timestamp() * 1000


@pytest.mark.parametrize(
    "text", ["03/04/2026", "31.02.2026", "yesterday", "", "7", "2026-03-30 and later", "1 Foo 2026"]
)
def test_what_is_no_clear_time_is_not_guessed(text):
    assert read_time_ms(text) is None


@both_orders
@pytest.mark.parametrize("name", ["modified", "updatedAt", "last_seen", "lastContact", "date-modified"])
@pytest.mark.parametrize("times", [("2026-03-01", "2026-03-30", "01.04.2026"), (1774000000, 1774893600000, 1774999999)])
def test_the_later_timestamp_of_any_json_file_shows_with_no_conflict(name, times, order):
    base, *sides = (json.dumps({"ada": {name: time}}) for time in times)
    device = merge(base, *sides[::order], path="people.json")
    assert (device.text, device.rivals) == (sides[1], [])


@pytest.mark.parametrize(
    ("name", "values"),
    [("updated", (1, 2, 3)), ("lastName", "abc"), ("due", ("2026-01-01", "2026-01-02", "2026-01-03"))],
)
def test_other_values_are_still_a_conflict(name, values):
    assert len(merge(*(json.dumps({name: value}) for value in values), path="a.json").rivals) == 1


@both_orders
def test_an_entity_takes_the_later_timestamp(order):
    def wren(day, *facts):
        return graph(entity("Wren", *facts) | {"updatedAt": f"2026-03-{day}T08:00:00Z"})

    device = merge(wren(10), *[wren(12, "a"), wren(11, "b")][::order], path="memory.jsonl")
    (line,) = read(device.text)
    assert (line["updatedAt"][:10], sorted(line["observations"]), device.rivals) == ("2026-03-12", ["a", "b"], [])


@both_orders
def test_a_facet_takes_the_later_timestamp_whichever_seed_was_condensed_later(order):
    def seed(seen, condensed):
        return edited(("trusted", f"last_seen:2026-03-{seen}"), ("T09", f"T{condensed}"))

    device = merge(SEED, *[seed(12, 10), seed(11, 11)][::order], path="SEED.md")
    assert (device.text, device.rivals) == (seed(12, 11), [])
