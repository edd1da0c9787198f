"""Large parts lie in files, which last as long as their rows do, and no longer."""

import os
import shutil
from contextlib import closing, suppress
from itertools import count
from random import Random

import pytest

from soulchain import Soul, UserError
from soulchain.base.world import World
from soulchain.sync.store.database import Database
from soulchain.sync.store.part_table import UNENTERED_MAX
from soulchain.sync.store.records import RecordStore
from soulchain.testing import Simulation
from soulchain_protocol.records import part_hash

FILM = b"\0" + Random(1).randbytes(2_500_000)
SEALED = FILM[:1_000_000]
NAME = part_hash(SEALED)
STEPS = "write part", "flush parts", "erase part", "commit", "committed"


@pytest.fixture
def store(tmp_path):
    with closing(Database.open(tmp_path / "store.db", create=True)) as database:
        yield RecordStore(database, World())


def files_in(directory):
    return sorted(directory.rglob("*-parts/*"))


def test_an_erased_part_is_overwritten_and_not_just_unlinked(store, tmp_path):
    store.add_part(NAME, SEALED)
    with files_in(tmp_path)[0].open("rb") as held:
        store.erase_covered(())
        assert held.read() == bytes(len(SEALED))
    assert (files_in(tmp_path), store.has_part(NAME), store.parts.bytes_in_files) == ([], False, 0)


def test_erasing_spares_a_backup_that_is_a_hard_link(store, tmp_path):
    store.add_part(NAME, SEALED)
    os.link(files_in(tmp_path)[0], tmp_path / "backup")
    store.erase_covered(())
    assert (files_in(tmp_path), (tmp_path / "backup").read_bytes()) == ([], SEALED)


def test_an_erasure_that_is_rolled_back_leaves_the_file(store):
    store.add_part(NAME, SEALED)
    store.parts.keep()
    with pytest.raises(ZeroDivisionError), store._database.transaction():
        store.erase_covered(())
        raise ZeroDivisionError
    assert (store.part(NAME), store.parts.bytes_in_files) == (SEALED, len(SEALED))


def test_a_crash_costs_a_transfer_its_last_few_parts_and_their_files_are_swept(store, tmp_path):
    parts = {part_hash(sealed): sealed for sealed in (FILM[n : n + 300_000] for n in range(UNENTERED_MAX + 2))}
    for name, sealed in parts.items():
        store.add_part(name, sealed)
    (restarted := RecordStore(store._database, World())).sweep(keep=())
    assert [restarted.part(name) for name in parts] == [*list(parts.values())[:UNENTERED_MAX], None, None]
    assert len(files_in(tmp_path)) == UNENTERED_MAX


@pytest.mark.parametrize("victim", [0, 1], ids=["sender", "receiver"])
def test_a_power_loss_at_any_step_leaves_no_row_without_its_file(victim):
    for step in count():
        simulation = Simulation(step)
        devices = simulation.add("laptop"), simulation.add("server")
        simulation.settle()
        (device := devices[victim]).interrupt(device.lose_power, after=step, among=STEPS)
        devices[0].folder.write("film.bin", FILM)
        simulation.settle()
        if device.is_running:
            break
        for name, size in device.store.connection.execute(
            "SELECT hash, data FROM parts WHERE typeof(data) = 'integer'"
        ):
            assert (part_hash(sealed := device.store.part_files[name]), len(sealed)) == (name, size)
        device.start()
        simulation.settle()
        assert devices[1].folder.read_bytes("film.bin") == FILM
    assert step > 5


def test_a_forgotten_file_leaves_no_part_whenever_the_power_fails():
    for step in count():
        simulation = Simulation(step)
        (laptop := simulation.add("laptop")).folder.write("film.bin", FILM)
        simulation.settle()
        assert len(laptop.store.part_files) == 3
        laptop.interrupt(laptop.crash, after=step, among=["erase part"])
        with suppress(UserError):
            laptop.soul.forget(path="film.bin", confirm=True)
        simulation.settle()
        if has_lasted := laptop.is_running:
            laptop.cancel_interruptions()
        else:
            laptop.start()
        simulation.settle()
        assert laptop.store.part_files == {}
        if has_lasted:
            break
    assert step == 3


def test_a_file_that_keeps_changing_while_it_is_read_does_not_fill_the_store():
    simulation = Simulation()
    laptop = simulation.add("laptop")
    for attempt in range(1, 6):
        laptop.interrupt(
            lambda more=attempt: laptop.folder.write("film.bin", FILM + bytes(more)),
            after=3 * attempt - 2,
            among=["write part"],
        )
    laptop.folder.write("film.bin", FILM)
    simulation.settle()
    assert (laptop.soul.read("film.bin"), len(laptop.store.part_files)) == (FILM + bytes(5), 3)


def problems_of(device):
    return {problem.path: problem.message for problem in device.soul.status().problems}


def test_room_is_what_the_disk_has_free(store, tmp_path):
    assert store.parts.has_room(len(SEALED))
    assert not store.parts.has_room(shutil.disk_usage(tmp_path).total)


@pytest.mark.parametrize("parts_written", [None, 1], ids=["from the start", "halfway"])
def test_a_file_too_large_for_the_store_takes_no_room_and_holds_up_no_other(parts_written):
    simulation = Simulation()
    laptop, server = simulation.add("laptop"), simulation.add("server")
    simulation.settle()

    def shrink():
        laptop.store.part_bytes_max = len(FILM) - 100_000

    laptop.interrupt(shrink, after=parts_written, among=["write part"]) if parts_written else shrink()
    laptop.folder.write("film.bin", FILM)
    simulation.run(5)
    laptop.folder.write("note.md", "small\n")
    simulation.run(5)
    assert (server.folder.read_bytes("note.md"), laptop.store.part_files) == (b"small\n", {})
    assert "no room for its 2.5 MB" in problems_of(laptop)["film.bin"]
    laptop.store.part_bytes_max = len(FILM) + 100_000
    simulation.run(40)
    assert (server.folder.read_bytes("film.bin"), problems_of(laptop)) == (FILM, {})


@pytest.mark.parametrize("mishap", ["deleted", "disk full"])
def test_a_reading_that_breaks_off_leaves_no_parts(mishap):
    simulation = Simulation()
    laptop, film = simulation.add("laptop"), FILM * 8

    def break_off():
        if mishap == "deleted":
            laptop.folder.delete("film.bin")
        else:
            laptop.store.is_full = True

    laptop.interrupt(break_off, after=UNENTERED_MAX + 4, among=["write part"])
    laptop.folder.write("film.bin", film)
    simulation.run(5)
    laptop.store.is_full = False
    simulation.run(10)
    assert len(laptop.store.part_files) == (0 if mishap == "deleted" else 20)


def test_a_receiver_says_that_it_has_no_room_for_parts():
    simulation = Simulation()
    laptop, server = simulation.add("laptop"), simulation.add("server")
    simulation.settle()
    server.store.part_bytes_max = 1000
    laptop.folder.write("film.bin", FILM)
    simulation.run(3)
    assert "Free some space" in problems_of(server)[""]
    server.store.part_bytes_max = 2 * len(FILM)
    simulation.run(30)
    assert (server.folder.read_bytes("film.bin"), problems_of(server)) == (FILM, {})


@pytest.fixture
def home(tmp_path):
    """Of a soul with one large file."""
    (folder := tmp_path / "soul").mkdir()
    (folder / "film.bin").write_bytes(FILM)
    with Soul.init(folder, home=tmp_path / "home") as soul:
        assert soul.read("film.bin") == FILM
    return tmp_path / "home"


def move_parts(top, to):
    """Returns where they were."""
    (directory := files_in(top)[0].parent).rename(to)
    return directory


def test_nothing_is_dropped_while_the_directory_is_away(home, tmp_path):
    directory = move_parts(home, tmp_path / "away")
    with Soul.open(home=home) as soul:
        for act in (
            lambda: soul.read("film.bin"),
            lambda: soul.write("other.bin", FILM + b"more"),
            lambda: soul.verify(repair=True),
        ):
            with pytest.raises(UserError, match=r"store\.db-parts is missing\. Put it back"):
                act()
        soul.write("note.md", "small things still work\n")
    with pytest.raises(UserError, match="Put it back"):
        Soul.verify_unopened(home=home, repair=True)
    with pytest.raises(UserError, match="Put it back"):
        Soul.rotate(home=home)
    (tmp_path / "away").rename(directory)
    with Soul.open(home=home) as soul:
        assert (soul.read("film.bin"), soul.verify().faults) == (FILM, [])


def test_a_directory_that_is_lost_for_good_is_filled_again_from_the_folder(home, tmp_path):
    move_parts(home, tmp_path / "away").mkdir()
    verdict = Soul.verify_unopened(home=home, repair=True)
    assert (verdict.faults, verdict.mended[0].message) == ([], "Part 1 is missing.")
    with Soul.open(home=home) as soul:
        assert soul.read("film.bin") == FILM


def test_a_file_that_cannot_be_read_is_named_and_its_row_stays(store, tmp_path):
    store.add_part(NAME, SEALED)
    store.parts.keep()
    (path := files_in(tmp_path)[0]).unlink()
    path.mkdir()
    with pytest.raises(UserError, match=NAME.hex()):
        store.part(NAME)
    assert store.has_part(NAME)


def test_a_rotation_takes_only_the_parts_from_a_linked_directory(home, tmp_path):
    move_parts(home, far := tmp_path / "far").symlink_to(far)
    (far / "lost+found").mkdir()
    Soul.rotate(home=home)
    with Soul.open(home=home) as soul:
        assert (soul.read("film.bin"), os.listdir(far)) == (FILM, ["lost+found"])


def test_parts_follow_a_rotation(home):
    before = files_in(home)
    Soul.rotate(home=home)
    with Soul.open(home=home) as soul:
        assert (soul.read("film.bin"), soul.verify().faults) == (FILM, [])
    assert (len(before), len(files_in(home)), set(before) & set(files_in(home))) == (3, 3, set())


@pytest.mark.parametrize("is_linked", [False, True], ids=["in place", "linked"])
def test_parts_go_with_the_soul(shell, tmp_path, is_linked):
    (folder := tmp_path / "soul").mkdir()
    (folder / "film.bin").write_bytes(FILM)
    (laptop := shell("laptop")).ask("init", folder)
    assert len(files_in(tmp_path)) == 3
    (far := tmp_path / "far").mkdir()
    if is_linked:
        move_parts(tmp_path, far).symlink_to(far)
    laptop.ask("leave", "--force", "--yes")
    assert (list(tmp_path.rglob("*-parts")), os.listdir(far)) == ([], [])
