"""Rows that no honest writer makes must not read as far more than they hold."""

import pytest

from soulchain_crdt.json import JsonKind
from soulchain_crdt.tree.rows import Form, Head, Role, Row, read_row, write_row

STAMP = "0" * 28


@pytest.mark.parametrize("whole", ["", "[]"])
def test_disputes_inside_disputes_do_not_multiply(whole):
    depth, rows = 60, []
    for level in range(depth):
        parent = "[/" + "a[/" * (level - 1) if level else ""
        for sense in "xy":
            row = Row(
                Role.VALUE, parent, "a" * bool(level), Form.ARRAY, sense, STAMP, (), "", "[", "]" * (sense == "x")
            )
            rows.append(write_row(row))
    rows.append(write_row(Row(Role.VALUE, "", "", Form.ARRAY, "z", STAMP, (), "", "[", "]", whole=whole)))
    (kind := JsonKind("a.json")).update(rows, ())
    assert 0 < sum(len(conflict.rivals) for conflict in kind.conflicts()) <= 3 * depth


def test_a_pack_has_a_short_position_since_each_member_copies_it():
    short, long = (write_row(Head("[/", "name", STAMP, (1,) * length, "")) for length in (128, 129))
    assert (type(read_row(short)), read_row(long)) == (Head, None)
