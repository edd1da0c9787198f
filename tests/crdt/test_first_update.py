"""Rows that are kept out of Yjs must be the same as those in it, byte for byte."""

from hypothesis import given
from hypothesis import strategies as st

from soulchain_crdt import BadUpdateError
from soulchain_crdt.first_update import LazyRows
from soulchain_crdt.kind import Change
from soulchain_crdt.rows import Rows
from soulchain_crdt.update import CLIENT_MAX

rows = st.lists(st.sampled_from(["a", "b", "é🍵", "long " * 40]), max_size=4)
clients = st.integers(0, CLIENT_MAX)


def told(either):
    return [sorted(part) for part in either.news()]


@given(clients, st.lists(st.tuples(st.builds(Change, rows, rows), st.booleans()), max_size=4))
def test_they_write_the_same_updates(client, steps):
    lazy, eager, reader = LazyRows(client), Rows(client), LazyRows(client ^ 1)
    for change, is_asked in steps:
        reader.apply(update := lazy.write(change))
        assert update == eager.write(change)
        assert not is_asked or told(lazy) == told(reader) == told(eager)
    assert lazy.state() == eager.state()
    assert sorted(lazy) == sorted(reader) == sorted(eager)


@given(clients, rows, st.integers(0, 24), st.binary(max_size=2), st.integers(0, 2))
def test_they_take_and_refuse_the_same_updates(client, added, at, put, cut):
    whole = Rows(client).write(Change(added))
    update = whole[:at] + put + whole[at + cut :]

    def outcome(either):
        try:
            either.apply(update)
        except BadUpdateError as error:
            return str(error)
        return told(either), either.state()

    assert outcome(LazyRows(1)) == outcome(Rows(1))
