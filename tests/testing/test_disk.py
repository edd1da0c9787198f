"""One contract for the real disk and the simulated one, and what only the simulated one can show: a power loss."""

import os
import sys
from contextlib import contextmanager
from random import Random

import pytest

from soulchain.sync.folder.disk import WORKSHOP
from soulchain.sync.folder.local import LocalDisk
from soulchain.sync.folder.paths import RefusedError
from soulchain.testing import FileSystem, Folder
from soulchain.testing.disk import MemoryDisk
from soulchain.testing.store import MemoryDatabase, MemoryStore

STAGED = f"{WORKSHOP}/a.new"


class RealFolder:
    def __init__(self, root):
        self._root = root

    def write(self, path, content):
        (self._root / path).parent.mkdir(parents=True, exist_ok=True)
        (self._root / path).write_bytes(content)

    @contextmanager
    def open(self, path):
        with open(self._root / path, "ab", buffering=0) as file:
            file.append = file.write
            yield file


def simulated(**system):
    folder = Folder(FileSystem(**system), lambda: 10**18)
    return folder, MemoryDisk(folder)


@pytest.fixture(params=["real", "simulated"])
def both(request, tmp_path):
    folder, disk = (RealFolder(tmp_path), LocalDisk(tmp_path)) if request.param == "real" else simulated()
    assert disk.marker() is None
    disk.set_marker(b"ours")
    folder.write("plan.md", b"dig")
    folder.write("memory/café/tea.md", b"green")
    return folder, disk


def stage(disk, name, content, mode=None, is_executable=False):
    return len(list(disk.stage(name, [content[:2], content[2:]], mode, is_executable)))


def content_of(disk, name):
    return disk.read(name, 100).content


def test_a_file_that_is_emptied_stays_with_its_writer(both):
    folder, disk = both
    with folder.open("plan.md") as log:
        assert disk.empty("plan.md")
        log.append(b"sow")
    assert content_of(disk, "plan.md") == b"sow"


def test_a_file_with_a_second_name_is_not_emptied(tmp_path):
    (tmp_path / "plan.md").write_bytes(b"dig")
    os.link(tmp_path / "plan.md", tmp_path / "backup.md")
    assert not LocalDisk(tmp_path).empty("plan.md") and (tmp_path / "backup.md").read_bytes() == b"dig"


def test_a_file_that_has_become_read_only_is_emptied_too(tmp_path):
    (tmp_path / "plan.md").write_bytes(b"dig")
    (tmp_path / "plan.md").chmod(0o444)
    assert LocalDisk(tmp_path).empty("plan.md") and (tmp_path / "plan.md").read_bytes() == b""
    assert (tmp_path / "plan.md").stat().st_mode & 0o200  # without which only root could have done it


def test_the_marker_reads_back(both):
    _, disk = both
    assert disk.marker() == b"ours"


def test_a_walk_finds_the_files_under_its_top_and_skips_what_it_is_told_to(both):
    _, disk = both

    def walk(top, *skipped):
        return {path: stat.size for path, stat in disk.walk(top, {".soulchain", *skipped}.__contains__)}

    assert walk("") == {"plan.md": 3, "memory/café/tea.md": 5}
    assert walk("", "memory/café") == {"plan.md": 3}
    assert walk("memory", "memory") == {"memory/café/tea.md": 5}
    assert walk("mem") == walk("plan.md") == {}


def test_names_lists_files_and_folders(both):
    _, disk = both
    assert disk.names("") == [".soulchain", "memory", "plan.md"]
    assert disk.names("memory") == ["café"]
    assert disk.names("absent") == disk.names(WORKSHOP) == []


@pytest.mark.parametrize("name", ["absent.md", "memory", "plan.md/below", "PLAN.md"])
def test_only_a_file_of_exactly_that_name_has_a_stat(both, name):
    _, disk = both
    disk.marker()
    assert disk.stat(name) is None


def test_reading(both):
    _, disk = both
    reading = disk.read("plan.md", 2)
    assert (reading.content, reading.stat, bool(reading.is_being_written)) == (b"di", disk.stat("plan.md"), False)
    assert list(disk.pieces("memory/café/tea.md", 2)) == [b"gr", b"ee", b"n"]
    with pytest.raises(FileNotFoundError):
        disk.read("absent.md", 1)
    with pytest.raises(FileNotFoundError):
        next(disk.pieces("absent.md", 1))
    with pytest.raises(IsADirectoryError):
        disk.read("memory", 1)


def test_a_write_in_place_keeps_the_inode(both):
    folder, disk = both
    before = disk.stat("plan.md")
    folder.write("plan.md", b"dig deep")
    assert (disk.stat("plan.md").inode, disk.stat("plan.md").size) == (before.inode, 8)


@pytest.mark.parametrize(("mode", "is_executable", "expected"), [(0o640, True, 0o750), (0o755, False, 0o644)])
def test_staging_pauses_after_each_piece_sets_the_mode_and_replaces_nothing(both, mode, is_executable, expected):
    _, disk = both
    assert stage(disk, STAGED, b"sow", mode, is_executable) == 2
    assert (content_of(disk, STAGED), disk.stat(STAGED).mode) == (b"sow", expected)
    with pytest.raises(FileExistsError):
        stage(disk, STAGED, b"other")


def test_a_move_makes_folders_and_keeps_the_file(both):
    _, disk = both
    before = disk.stat("plan.md")
    disk.move("plan.md", "old/2026/plan.md")
    assert disk.stat("plan.md") is None
    assert disk.stat("old/2026/plan.md")._replace(ctime_ns=0) == before._replace(ctime_ns=0)


@pytest.mark.parametrize(
    ("name", "to", "error"),
    [
        ("memory/café/tea.md", "plan.md", FileExistsError),
        ("plan.md", "memory", FileExistsError),
        ("absent.md", "other.md", FileNotFoundError),
        ("memory/café/tea.md", "plan.md/tea.md", RefusedError),
    ],
)
def test_a_move_that_fails_changes_nothing(both, name, to, error):
    _, disk = both
    with pytest.raises(error):
        disk.move(name, to)
    assert (content_of(disk, "plan.md"), content_of(disk, "memory/café/tea.md")) == (b"dig", b"green")


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux can both swap files and tell their writers")
def test_an_open_file_is_noticed_and_stays_with_its_inode_through_an_exchange(both):
    folder, disk = both
    stage(disk, STAGED, b"sow")
    with folder.open("plan.md") as log:
        assert disk.exchange(STAGED, "plan.md")
        log.append(b" deep")
        assert (content_of(disk, "plan.md"), content_of(disk, STAGED)) == (b"sow", b"dig deep")
        assert (disk.read("plan.md", 0).is_being_written, disk.read(STAGED, 0).is_being_written) == (False, True)
    assert disk.read(STAGED, 0).is_being_written is False
    with pytest.raises(FileNotFoundError):
        disk.exchange(STAGED, "absent.md")


def test_removing_is_harmless_to_repeat_and_takes_empty_folders_along(both):
    _, disk = both
    for _ in range(2):
        disk.remove("memory/café/tea.md")
        disk.remove_empty_parents("memory/café/tea.md")
    assert disk.names("") == [".soulchain", "plan.md"]


def test_only_content_that_is_there_can_be_flushed(both):
    _, disk = both
    disk.flush(["plan.md"], with_content=True)
    disk.flush(["absent/file.md", WORKSHOP + "/"], with_content=False)
    with pytest.raises(FileNotFoundError):
        disk.flush(["absent.md"], with_content=True)


def test_a_disk_that_ignores_case_refuses_a_twin():
    folder, disk = simulated(ignores_case=True)
    folder.write("Notes/plan.md", b"dig")
    folder.write("notes/PLAN.md", b"sow")
    assert folder.files() == {"Notes/plan.md": b"sow"}
    stage(disk, STAGED, b"other")
    for twin in ("Notes/Plan.md", "notes/other.md"):
        assert disk.stat(twin) is None
        with pytest.raises(RefusedError, match="only by case"):
            disk.move(STAGED, twin)


def test_a_full_disk_leaves_a_partial_file():
    folder, disk = simulated()
    folder.is_full = True
    with pytest.raises(OSError, match=os.strerror(28)):
        stage(disk, STAGED, b"sow")
    assert content_of(disk, STAGED) == b"s"


def after_power_losses(act):
    outcomes = set()
    for seed in range(200):
        folder, disk = simulated()
        folder.write("plan.md", b"dig")
        stage(disk, STAGED, b"so")
        act(disk)
        folder.volume.lose_power(Random(seed))
        outcomes.add(tuple(content_of(disk, name) if disk.stat(name) else None for name in ("plan.md", STAGED)))
    return outcomes


def test_a_power_loss_may_undo_a_swap_or_tear_a_file_until_each_is_flushed():
    def swap(disk, *, flushes_content, flushes_names):
        if flushes_content:
            disk.flush([STAGED], with_content=True)
        disk.exchange(STAGED, "plan.md")
        if flushes_names:
            disk.flush(["plan.md"], with_content=False)

    def outcomes(**flushes):
        return after_power_losses(lambda disk: swap(disk, **flushes))

    assert outcomes(flushes_content=True, flushes_names=True) == {(b"so", b"dig")}
    assert outcomes(flushes_content=True, flushes_names=False) == {(b"so", b"dig"), (b"dig", b"so")}
    assert outcomes(flushes_content=False, flushes_names=True) == {(b"so", b"dig"), (b"s", b"dig"), (b"", b"dig")}


def test_a_power_loss_may_undo_the_commits_since_the_last_durable_one_that_wrote():
    outcomes = set()
    for seed in range(30):
        database = MemoryDatabase(store := MemoryStore("store"), lambda step: None)
        for name, is_durable in [("a", False), ("b", True), ("c", False), ("d", False)]:
            with database.transaction(is_durable=is_durable):
                database.run("INSERT INTO marks VALUES (?, x'00')", name)
        with database.transaction():
            database.run("DELETE FROM marks WHERE name = 'absent'")
        store.lose_power(Random(seed))
        outcomes.add("".join(database.column("SELECT name FROM marks ORDER BY name")))
    assert outcomes == {"ab", "abc", "abcd"}
