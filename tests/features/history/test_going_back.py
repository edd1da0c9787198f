"""Seeing who changed what, and going back."""

import random
import shlex
from datetime import UTC, datetime, timedelta

import pytest

from soulchain import UserError
from soulchain.base.times import parse_time
from soulchain.sync.replica import retention
from soulchain.sync.store.part_table import PART_SIZE

HOUR_S = 3600
PHOTO = random.Random(1).randbytes(200_000)


@pytest.fixture
def days(house):
    """Three hours of a soul, after which it is one hour later still."""
    laptop, server = house.pair({"plan.md": "- dig\n- rest\n", "old.md": "old\n", "photo.bin": PHOTO})
    for hours, device, path, content in (
        (1, server, "plan.md", "- dig\n- sow\n- rest\n"),
        (2, laptop, "plan.md", "- dig deep\n- sow\n- rest\n"),
        (2, laptop, "photo.bin", b"\0small"),
        (3, server, "new.md", "new\n"),
    ):
        device.clock_offset_s = hours * HOUR_S
        device.soul.write(path, content)
        house.meet(laptop, server)
    server.soul.delete("old.md")
    laptop.clock_offset_s = server.clock_offset_s = 4 * HOUR_S
    house.meet(laptop, server)
    return laptop, server


def test_log_blame_and_diff_name_devices_and_lines(days):
    laptop, server = days
    log = [(each.device, each.action, each.added, each.removed) for each in laptop.soul.log("plan.md")]
    assert log == [("laptop", "edited", 1, 1), ("server", "edited", 1, 0), ("laptop", "created", 2, 0)]
    assert [(each.path, each.action) for each in server.soul.log(limit=2)] == [
        ("old.md", "deleted"),
        ("new.md", "created"),
    ]
    assert laptop.soul.log() == server.soul.log()
    lines = laptop.soul.blame("plan.md")
    assert [(line.text, line.device) for line in lines] == [
        ("- dig deep", "laptop"),
        ("- sow", "server"),
        ("- rest", "laptop"),
    ]
    assert lines[0].time > lines[1].time > lines[2].time
    assert laptop.soul.diff("plan.md")[0].patch.endswith("-- dig\n+- dig deep\n - sow\n - rest")
    changed = {each.path: each.action for each in laptop.soul.diff(since="150 minutes ago")}
    assert changed == {"new.md": "created", "old.md": "deleted", "photo.bin": "edited", "plan.md": "edited"}


def test_a_restore_syncs_and_can_be_undone(house, days):
    laptop, server = days
    present = laptop.tree()
    done = laptop.soul.restore(at="2.5 hours ago")
    assert (done.changed, done.deleted) == (["old.md", "photo.bin", "plan.md"], ["new.md"])
    assert house.meet(server, laptop) == {"plan.md": b"- dig\n- sow\n- rest\n", "old.md": b"old\n", "photo.bin": PHOTO}
    server.soul.restore(at=done.undo_at)
    assert house.meet(laptop, server) == present


def test_one_deleted_file_comes_back_alone(days):
    laptop, _ = days
    present = laptop.tree()
    laptop.soul.restore("old.md", at=datetime.now(UTC) + timedelta(minutes=30))
    assert laptop.tree() == present | {"old.md": b"old\n"}


def test_what_is_unknown_lists_the_nearest_and_changes_nothing(days):
    laptop, _ = days
    laptop.soul.snapshot("spring")
    present = laptop.tree()
    for arguments, advice in (
        ({"path": "plam.md", "at": "now"}, "nearest: plan.md"),
        ({"path": "plan.md", "at": "teatime"}, r"latest changes are at \d{4}"),
        ({"path": "new.md", "at": "3 hours ago"}, r"latest changes are at \d{4}"),
        ({"at": "1999-01-01"}, "nothing to restore"),
        ({"snapshot": "sprign"}, "nearest: spring"),
    ):
        with pytest.raises(UserError, match=advice):
            laptop.soul.restore(**arguments)
    assert laptop.tree() == present


def test_a_file_whose_past_is_folded_is_not_taken_for_absent(days):
    laptop, _ = days
    retention.fold(laptop.core.replica, laptop.core.replica.open("plan.md"), 3)
    with pytest.raises(UserError, match="goes back to"):
        laptop.soul.restore("plan.md", at="3 hours ago")
    assert laptop.soul.restore(at="3 hours ago").unreachable == ["plan.md"]
    assert laptop.read("plan.md") == "- dig deep\n- sow\n- rest\n"
    assert {line.device for line in laptop.soul.blame("plan.md")} == {None}


@pytest.mark.parametrize(
    ("text", "seconds_ago"),
    [("2 hours ago", 7200), ("an hour ago", 3600), ("5m ago", 300), ("30s ago", 30), (" Yesterday", 86400), ("now", 0)],
)
def test_times_in_words(text, seconds_ago):
    assert parse_time(text, 10**12) == 10**12 - 1000 * seconds_ago


def test_a_wipe_shows_on_every_device_with_the_command_that_undoes_it(house):
    log = "".join(f"- line {number}\n" for number in range(40))
    laptop, server = house.pair({"my log.md": log})
    server.write("my log.md", "- line 0\n")
    house.meet(laptop, server)
    (notice,) = laptop.soul.status().notices
    assert server.soul.status().notices == [notice]
    _, _, path, _, at = shlex.split(notice.message.partition("run: ")[2])
    laptop.soul.restore(path, at=at)
    assert house.meet(server, laptop) == {"my log.md": log.encode()}
    assert server.soul.status().notices == []


def test_a_snapshot_syncs_shares_content_and_outlives_the_retention(house):
    notes = {f"{number}.md": random.Random(number).randbytes(1000).hex() for number in range(50)}
    laptop, server = house.pair({**notes, "photo.bin": PHOTO})
    laptop.soul.configure("retention-days", "1")
    original, stored_bytes = laptop.tree(), f"SELECT sum({PART_SIZE}) FROM parts"
    laptop.soul.snapshot("one", "why", changelog="- first", scores={"recall": 0.8})
    size = laptop.core.database.one(stored_bytes)
    laptop.soul.write("1.md", "changed\n")
    laptop.soul.snapshot("two")
    assert size < laptop.core.database.one(stored_bytes) < size + 500 < len(PHOTO) * 1.5
    for path in ("photo.bin", "2.md"):
        laptop.soul.delete(path)
    laptop.soul.delete_snapshot("two")
    laptop.clock_offset_s, house.now_s = 48 * HOUR_S, house.now_s + 48 * HOUR_S
    for _ in range(3):
        house.meet(laptop, server)
    assert [change.action for change in server.soul.log("photo.bin")] == ["folded"]
    (kept,) = server.soul.snapshots()
    assert (kept.name, kept.device, kept.files, kept.changelog, kept.scores) == (
        "one",
        "laptop",
        51,
        "- first",
        {"recall": 0.8},
    )
    assert [each.path for each in server.soul.diff(snapshot="one")] == ["1.md", "2.md", "photo.bin"]
    server.soul.restore(snapshot="one")
    assert house.meet(laptop, server) == original
