"""Tables of strings."""

from soulchain_crdt import Table


def test_any_strings_arrive_and_removed_ones_leave_no_trace():
    a, b = Table(1), Table(2)
    entries = {"": "", 'li"ne\n': "日記 😀\x7f\0\udc80", "secret": "quokka"}
    b.apply(a.put(entries))
    assert b.items() == entries
    assert a.put({**entries, "absent": None}) is None
    b.apply(a.put({"secret": None}))
    assert b.items().keys() == {"", 'li"ne\n'}
    assert b"secret" not in b.state() and b"quokka" not in b.state()


def test_concurrent_puts_agree_and_beat_a_removal():
    a, b = Table(1), Table(2)
    b.apply(a.put({"name": "old", "kept": "old"}))
    from_a, from_b = a.put({"name": "a", "kept": None}), b.put({"name": "b", "kept": "new"})
    a.apply(from_b)
    b.apply(from_a)
    assert a.items() == b.items() == {"kept": "new", "name": "b"}
    b.apply(a.put({"name": "a"}))
    assert b.items()["name"] == "a"
