"""No save is lost, however and whenever a program makes it."""

import os
import sys

import pytest

from soulchain.sync.folder.disk import WORKSHOP
from soulchain.system import libc

PLAN = "plan.md"

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux tells whether a file is open for writing")


@pytest.fixture(params=["with exchange", "with plain renames"])
def live(house, request, monkeypatch):
    if request.param == "with plain renames":
        monkeypatch.setattr(libc, "function", lambda name: None)
    laptop, server = house.pair({PLAN: "- dig\n"})
    house.connect(laptop, server)
    house.settle()
    return laptop, server


def send(house, device, content):
    """Only this device notices an edit, and it travels."""
    device.write(PLAN, content)
    device.scan()
    house.run_for(1)


def before_first(disk, names, action):
    """Let another program act just before the mirror's next use of one of these operations."""
    pending = [action]
    for name in names:

        def hooked(*arguments, original=getattr(disk, name), **options):  # noqa: B008 (bound for each name)
            while pending:
                pending.pop()()
            return original(*arguments, **options)

        setattr(disk, name, hooked)


def test_a_remote_edit_keeps_an_unscanned_local_edit(house, live):
    laptop, server = live
    server.write(PLAN, "- dig\n- sow\n")
    send(house, laptop, "- buy seeds\n- dig\n")
    assert server.read(PLAN) == laptop.read(PLAN) == "- buy seeds\n- dig\n- sow\n"


@pytest.mark.parametrize("how", ["append", "rename"])
def test_a_save_in_the_instant_before_our_swap_is_kept(house, live, how):
    laptop, server = live

    def save():
        if how == "append":
            server.append(PLAN, "- sow\n")
        else:
            server.write("plan.tmp", "- dig\n- sow\n")
            os.replace(server.folder / "plan.tmp", server.folder / PLAN)

    before_first(server.disk, ["exchange"], save)
    send(house, laptop, "- buy seeds\n- dig\n")
    assert server.read(PLAN) == laptop.read(PLAN) == "- buy seeds\n- dig\n- sow\n"


def test_a_file_made_in_the_instant_before_we_make_it_is_kept(house, live):
    laptop, server = live
    before_first(server.disk, ["move"], lambda: server.write("day.md", "# Monday\n- at home\n"))
    laptop.write("day.md", "# Monday\n- on the train\n")
    house.settle()
    assert sorted(laptop.read("day.md").splitlines()) == ["# Monday", "- at home", "- on the train"]
    assert server.tree() == laptop.tree()


def test_a_save_in_the_instant_before_our_deletion_is_kept(house, live):
    laptop, server = live
    laptop.write("other.md", "x\n")
    house.settle()
    before_first(server.disk, ["move"], lambda: server.append(PLAN, "- sow\n"))
    (laptop.folder / PLAN).unlink()
    house.settle()
    assert server.read(PLAN) == laptop.read(PLAN) == "- dig\n- sow\n"


def test_a_program_that_keeps_a_log_open_loses_no_line(house, live):
    laptop, server = live
    with open(server.folder / PLAN, "a", buffering=1) as log:
        for number in range(3):
            log.write(f"- logged {number}\n")
            laptop.append(PLAN, f"- remote {number}\n")
            house.settle()
            house.now_s += 3600
        server.stop()
        server.start()
        log.write("- logged after a restart\n")
        house.meet(laptop, server)
    expected = ["- dig", "- logged after a restart", *(f"- {w} {n}" for w in ("logged", "remote") for n in range(3))]
    assert sorted(laptop.read(PLAN).splitlines()) == sorted(expected)


@linux_only
def test_replaced_files_are_not_left_behind(house, live):
    laptop, server = live
    send(house, laptop, "- sow\n")
    server.stop()
    assert os.listdir(server.folder / WORKSHOP) == []


def test_a_save_from_a_stale_read_keeps_what_arrived(house, live):
    laptop, server = live
    send(house, laptop, "- dig\n- likes figs\n")
    send(house, laptop, "- dig\n- likes figs\n- has a cat\n")
    send(house, server, "- owns a kayak\n- dig\n")
    assert laptop.read(PLAN) == server.read(PLAN) == "- owns a kayak\n- dig\n- likes figs\n- has a cat\n"


def test_a_save_from_a_stale_read_does_not_undo_a_deletion(house, live):
    laptop, server = live
    send(house, laptop, "- dig\n- wrong\n")
    house.now_s += 60
    send(house, laptop, "- dig\n")
    send(house, server, "- dig\n- wrong\n- sow\n")
    assert laptop.read(PLAN) == "- dig\n- sow\n"


def test_deleting_just_what_arrived_is_a_deletion(house, live):
    laptop, server = live
    send(house, laptop, "- dig\n- likes figs\n")
    send(house, server, "- dig\n")
    assert laptop.read(PLAN) == "- dig\n"


@linux_only
def test_a_half_written_file_is_one_edit(house, live):
    laptop, server = live
    records = laptop.record_count
    with open(laptop.folder / PLAN, "w") as file:
        for piece in ("", "- so", "w\n- dig\n"):
            file.write(piece)
            file.flush()
            laptop.scan()
            house.run_for(2)
            assert server.read(PLAN) == "- dig\n"
    house.settle()
    assert (server.read(PLAN), laptop.record_count) == ("- sow\n- dig\n", records + 1)


def test_a_save_by_delete_and_recreate_is_one_edit(house, live):
    laptop, server = live
    records = laptop.record_count
    (laptop.folder / PLAN).unlink()
    laptop.scan()
    house.run_for(0.5)
    assert server.read(PLAN) == "- dig\n"
    laptop.write(PLAN, "- dig\n- sow\n")
    house.run_for(2)
    assert (server.read(PLAN), laptop.record_count) == ("- dig\n- sow\n", records + 1)


def test_an_edit_that_keeps_size_and_time_is_seen(house, live):
    laptop, server = live
    house.run_for(2)
    before = (laptop.folder / PLAN).stat()
    laptop.write(PLAN, "- sow\n")
    os.utime(laptop.folder / PLAN, ns=(before.st_atime_ns, before.st_mtime_ns))
    house.settle()
    assert server.read(PLAN) == "- sow\n"


class Crash(BaseException):
    pass


@pytest.mark.parametrize("change", ["edit", "create", "delete"])
@pytest.mark.slow
def test_a_crash_at_any_step_of_a_write_is_not_taken_for_an_edit(house, live, change):
    laptop, server = live
    for step in range(100):
        if change == "delete":
            laptop.write("x.md", f"- {step}\n")
            house.settle()
            (laptop.folder / "x.md").unlink()
        else:
            laptop.write(PLAN if change == "edit" else f"{step}.md", f"- dig\n- {step}\n")
        expected, steps_left = laptop.tree(), [step]
        for name in ("flush", "exchange", "move", "remove_empty_parents"):

            def hooked(*arguments, original=getattr(server.disk, name), left=steps_left, **options):  # noqa: B008
                result = original(*arguments, **options)
                left[0] -= 1
                if left[0] == -1:
                    raise Crash
                return result

            setattr(server.disk, name, hooked)
        try:
            house.settle()
            break
        except Crash:
            records = laptop.record_count
            server.stop(cleanly=False)
            server.start()
            house.connect(laptop, server)
            house.settle()
            assert (laptop.tree(), server.tree(), server.record_count) == (expected, expected, records)
    assert 2 < step < 99
