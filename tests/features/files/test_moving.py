"""A move by request is the same as one in the folder."""

from itertools import pairwise

import pytest

from soulchain import UserError
from soulchain.features.files.api import MoveFile

PHOTO = b"\0" + bytes(range(256)) * 400


def move(device, path, to):
    device.soul._ask(MoveFile(path, to))


def test_a_late_edit_follows_a_move_and_a_forget_takes_both_names(house):
    laptop, server = house.pair({"plan.md": "- dig\r\n", "a.bin": PHOTO})
    move(laptop, "plan.md", "garden/plan.md")
    move(laptop, "a.bin", "b.bin")
    server.write("plan.md", "- dig\r\n- sow\r\n")
    assert house.meet(laptop, server) == server.tree() == {"garden/plan.md": b"- dig\r\n- sow\r\n", "b.bin": PHOTO}
    assert {each.path for each in server.soul.forget(path="plan.md").findings} == {"plan.md", "garden/plan.md"}


def test_a_file_can_move_back_and_change_its_case_or_kind(house):
    laptop, server = house.pair({"a.md": '{"x": 1}\n'})
    names = ["a.md", "A.md", "a.json", "a.md"]
    for path, to in pairwise(names):
        move(laptop, path, to)
        assert house.meet(laptop, server) == server.tree() == {to: b'{"x": 1}\n'}
    assert server.soul.conflicts() == []


@pytest.mark.parametrize(
    ("path", "to", "reason"),
    [
        ("a.md", "notes/b.md", "already"),
        ("a.md", "Notes/B.md", "already"),
        ("a.md", "notes", "already"),
        ("a.md", "notes/b.md/c.md", "already"),
        ("a.md", "a.md", "already"),
        ("none.md", "c.md", "has no file"),
        ("a.md", "../c.md", "Cannot use"),
        ("a.md", ".env", "ignored"),
        (".env", "c.md", "ignored"),
        ("soul/CORE.md", "c.md", "guarded"),
        ("a.md", "SEED.md", "guarded"),
        ("a.md", "work://a.md", "folder"),
    ],
)
def test_a_move_replaces_nothing_and_reaches_only_what_syncs(house, path, to, reason):
    laptop = house.add("laptop", {"a.md": "a\n", "notes/b.md": "b\n", "soul/CORE.md": "1. x\n", ".env": "KEY=1\n"})
    house.settle()
    before = laptop.tree()
    with pytest.raises(UserError, match=reason):
        move(laptop, path, to)
    house.settle()
    assert laptop.tree() == before
