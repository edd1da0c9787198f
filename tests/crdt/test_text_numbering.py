"""An item of a numbered list that only got another number yields to any other change of it."""

import pytest

from tests.crdt.devices import merge, merge_steps

STEPS = ["dig the bed", "sow beans", "water them", "pick them"]


def numbered(steps):
    return "# Plan\n" + "".join(f"{n}. {step}\n" for n, step in enumerate(steps, 1))


def steps_in(device):
    return [line[3:] for line in device.text.splitlines()[1:]]


@pytest.mark.parametrize(
    "other",
    [
        ["dig the bed", "water them", "pick them"],
        ["dig the bed", "sow beans", "water them"],
        ["dig the bed", "sow broad beans", "water them", "pick them"],
        ["dig the bed", "add compost", "add lime", "sow beans", "water them", "pick them"],
    ],
    ids=["removes one", "removes the last", "edits one", "inserts two"],
)
def test_an_item_inserted_at_the_top_merges_with_a_change_below(other):
    for device in merge_steps(numbered(STEPS), [numbered(["buy seeds", *STEPS])], [numbered(other)]):
        assert (steps_in(device), device.rivals) == (["buy seeds", *other], [])
        device.save(numbered(steps_in(device)))
        assert (steps_in(device.clone()), device.rivals) == (["buy seeds", *other], [])


def test_two_edits_of_one_item_are_still_a_conflict():
    sides = [numbered(["buy seeds", "sow peas"]), numbered(["sow corn"])]
    assert len(merge(numbered(["sow beans"]), *sides).rivals) == 1


def test_a_day_of_the_month_is_no_number_of_an_item():
    assert len(merge(*(f"{day}. Mai: Zahnarzt\n" for day in (3, 4, 5))).rivals) == 1
