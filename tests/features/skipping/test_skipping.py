"""Skipping, fetching, and changing one's mind."""

import pytest

from soulchain import UserError
from soulchain.testing import Simulation
from tests.features.skipping.rig import MB, media, notices, prose, rest, seen_by, server_and_laptop, states
from tests.sync.simulated import fold

FILM, NOTE = media(1), b"- dig\n"
FILES = {"plan.md": NOTE, "videos/film.mp4": FILM}


def test_a_large_file_does_not_cross_the_wire_until_it_is_fetched():
    simulation, server, laptop, wire = server_and_laptop(FILES, over_bytes=MB)
    assert laptop.folder.files() == {"plan.md": NOTE}
    assert [(each.path, each.size_bytes) for each in laptop.soul.skipped().files] == [("videos/film.mp4", len(FILM))]
    assert wire.bytes < 10_000

    assert laptop.soul.fetch("videos").awaited == ["videos/film.mp4"]
    rest(simulation)
    assert laptop.folder.files() == server.folder.files() == FILES
    assert laptop.soul.fetch("videos/film.mp4").arrived == ["videos/film.mp4"]

    server.folder.write("videos/film.mp4", media(2))
    rest(simulation)
    assert laptop.folder.files()["videos/film.mp4"] == media(2)


def test_skipped_text_does_not_cross_the_wire_nor_do_its_edits_nor_its_ids_at_the_next_meeting():
    logs = {f"logs/{n}.md": prose(n) for n in range(100)}
    simulation, server, laptop, wire = server_and_laptop({"plan.md": NOTE, **logs}, "logs/")
    assert wire.bytes < 25_000 < sum(map(len, logs.values())) / 40

    wire.bytes = 0
    server.folder.write("logs/0.md", prose("more"))
    simulation.partition(laptop)
    rest(simulation)
    simulation.heal()
    rest(simulation)
    assert wire.bytes < 3_000
    assert laptop.folder.files() == {"plan.md": NOTE}
    assert len(server.folder.files()) == 101


@pytest.mark.parametrize(
    ("pattern", "skipped"),
    [
        ("*.log", {"a.log", "old/b.log"}),
        ("/a.log", {"a.log"}),
        ("main://old", {"old/b.log"}),
        ("clip [1].md", {"clip [1].md"}),
        ("work://", {"work://a.log", "work://old/c.md"}),
        ("work://old/", {"work://old/c.md"}),
        ("*://*.log", {"a.log", "old/b.log", "work://a.log"}),
    ],
)
def test_a_pattern_names_files_of_one_folder_or_of_all(house, pattern, skipped):
    server = house.add("server", dict.fromkeys(["a.log", "old/b.log", "clip [1].md"], "x\n"))
    (work := house.root / "work" / "old").mkdir(parents=True)
    for name in ("../a.log", "c.md", "../.soulignore"):
        (work / name).write_text("x\n")
    server.soul.add_folder(work.parent, "work")
    laptop = house.add("laptop")
    laptop.soul.skip(pattern)
    house.meet(server, laptop)
    assert set(states(laptop)) == skipped == set(server.soul.files()) - set(laptop.soul.files())


@pytest.mark.parametrize("pattern", ["", " ", "../x", "!keep.md", "a\nb", "Bad Name://x"])
def test_a_bad_pattern_is_refused_and_changes_nothing(pattern):
    device = Simulation().add("laptop")
    with pytest.raises(UserError, match="Write it like"):
        device.soul.skip("videos/", pattern)
    assert device.soul.skipped().patterns == []


def test_the_files_that_keep_secrets_home_and_guard_the_soul_are_never_skipped():
    files = {".soulignore": b"private/\n", "SEED.md": b"#SEED\n", "vows.md": b"- be kind\n", "plan.md": NOTE}
    simulation, server, laptop, _ = server_and_laptop(files, "*")
    assert set(states(laptop)) == {"plan.md", "vows.md"}
    server.soul.guard("vows.md")
    rest(simulation)
    assert set(laptop.folder.files()) == {".soulignore", "SEED.md", "vows.md"}


def test_both_sides_say_that_the_laptop_is_no_full_copy():
    simulation, server, laptop, _ = server_and_laptop(FILES, "videos/")
    assert "skips 1 file (2 MB)" in notices(laptop)
    for _ in ("connected", "apart"):
        device = seen_by(server, "laptop")
        assert (device.is_synced, device.lacks, device.shortfall) == (False, 0, "skips 1 file")
        simulation.partition(laptop)
        rest(simulation)
    simulation.heal()
    laptop.soul.unskip("videos/")
    rest(simulation)
    assert (seen_by(server, "laptop").is_synced, notices(laptop), laptop.folder.files()) == (True, "", FILES)


def test_a_skipped_file_never_passes_for_a_missing_one():
    _, _, laptop, _ = server_and_laptop(FILES, "videos/")
    path = "videos/film.mp4"
    for call in (laptop.soul.read, laptop.soul.delete, laptop.soul.log, lambda path: laptop.soul.write(path, "x")):
        with pytest.raises(UserError, match=f"soulchain fetch {path}"):
            call(path)


def test_changes_moves_and_deletions_of_skipped_files_show_in_the_list_and_fetch_nothing():
    simulation, server, laptop, wire = server_and_laptop({**FILES, "b.mp4": media(2), "c.md": NOTE}, over_bytes=MB)
    server.folder.delete("b.mp4")
    server.folder.move("videos/film.mp4", "film.mp4")
    rest(simulation)
    fold(server, "videos/film.mp4")
    rest(simulation)
    assert states(laptop) == {"film.mp4": "skipped"}
    assert wire.bytes < 20_000
    with pytest.raises(UserError, match=r"soulchain fetch b\.mp4"):
        laptop.soul.log("b.mp4")


def test_a_device_that_meets_only_one_that_skips_comes_to_rest_and_gets_the_rest_later():
    simulation, server, laptop, _ = server_and_laptop(FILES, "videos/")
    desktop = simulation.add("desktop", {"own.md": NOTE}, peers=[laptop])
    rest(simulation)
    assert desktop.folder.files() == {"plan.md": NOTE, "own.md": NOTE}
    assert seen_by(desktop, "laptop").shortfall == "skips 1 file"
    simulation.connect(server, desktop)
    rest(simulation)
    assert desktop.folder.files() == server.folder.files() == {**FILES, "own.md": NOTE}


def test_a_fetch_that_nobody_in_reach_can_serve_waits_quietly_and_across_a_restart():
    simulation, server, laptop, wire = server_and_laptop(FILES, "videos/")
    tablet = simulation.add("tablet", peers=[])
    tablet.soul.skip("videos/")
    for peer in (server, laptop):
        simulation.connect(peer, tablet)
    rest(simulation)
    server.stop()
    laptop.soul.fetch("videos/film.mp4")
    laptop.crash()
    laptop.start()
    rest(simulation)
    wire.bytes = 0
    simulation.run(60)
    assert wire.bytes < 1000
    assert states(laptop) == {"videos/film.mp4": "fetching"}
    assert "Still to be fetched" in notices(laptop)
    server.start()
    rest(simulation)
    assert laptop.folder.files() == FILES


def test_a_file_saved_at_a_skipped_path_syncs_and_merges_with_the_souls():
    simulation, server, laptop, _ = server_and_laptop({"logs/a.md": b"- theirs\n"}, "logs/")
    laptop.folder.write("logs/a.md", b"- mine\n")
    laptop.folder.write("logs/new.md", NOTE)
    rest(simulation)
    assert laptop.folder.files() == server.folder.files()
    assert sorted(server.folder.files()["logs/a.md"].splitlines()) == [b"- mine", b"- theirs"]
    assert states(laptop) == {}


def test_a_joiner_that_has_a_skipped_file_already_keeps_it_in_sync():
    simulation = Simulation()
    server = simulation.add("server", {"logs/a.md": b"- old\n"})
    rest(simulation)
    server.folder.write("logs/a.md", b"- new\n")
    laptop = simulation.add("laptop", {"logs/a.md": b"- old\n"}, peers=[])
    laptop.soul.skip("logs/")
    rest(simulation)
    simulation.connect(server, laptop)
    rest(simulation)
    assert laptop.folder.files() == server.folder.files() == {"logs/a.md": b"- new\n"}


def test_so_does_one_that_has_it_in_a_further_folder():
    simulation = Simulation()
    server = simulation.add("server", {"work://logs/a.md": b"- first\n"})
    server.add_folder("work")
    rest(simulation)
    server.folder.write("work://logs/a.md", b"- old\n")
    rest(simulation)
    server.folder.write("work://logs/a.md", b"- new\n")
    laptop = simulation.add("laptop", {"work://logs/a.md": b"- old\n"}, peers=[])
    laptop.add_folder("work")
    laptop.soul.skip("work://logs/")
    rest(simulation)
    simulation.connect(server, laptop)
    rest(simulation)
    assert laptop.folder.files() == server.folder.files() == {"work://logs/a.md": b"- new\n"}


def test_narrowing_frees_the_folder_and_the_store_and_widening_brings_all_back():
    simulation = Simulation()
    files = FILES | {f"videos/{n}.md": prose(n, 5) for n in range(70)}
    laptop, server = simulation.add("laptop", files), simulation.add("server")
    rest(simulation)
    laptop.soul.skip("videos/")
    rest(simulation)
    assert laptop.folder.files() == {"plan.md": NOTE}
    assert set(states(laptop).values()) == {"skipped"}
    assert len(laptop.store.image()) + sum(map(len, laptop.store.part_files.values())) < MB / 2
    assert (server.folder.files(), laptop.soul.held_deletions(), laptop.soul.files()) == (files, [], ["plan.md"])

    laptop.folder.write("videos/0.md", b"- again\n")  # in the same run that wrote the records it has given up
    rest(simulation)
    laptop.soul.unskip(everything=True)
    rest(simulation)
    assert laptop.folder.files() == server.folder.files()
    assert set(server.folder.files()["videos/0.md"].splitlines()) == {b"- again", *prose(0, 5).splitlines()}


def test_two_devices_that_skip_the_same_file_at_once_both_keep_it_until_a_third_has_it():
    simulation = Simulation()
    laptop, desktop = simulation.add("laptop", FILES), simulation.add("desktop")
    rest(simulation)
    for device in (laptop, desktop):
        device.soul.skip("videos/")
    rest(simulation)
    simulation.run(60)
    assert laptop.folder.files() == desktop.folder.files() == FILES
    assert "Still here until" in notices(laptop)

    server = simulation.add("server")
    rest(simulation)
    assert laptop.folder.files() == desktop.folder.files() == {"plan.md": NOTE}
    assert server.folder.files() == FILES


def test_a_file_stays_while_the_other_device_is_still_receiving_it():
    simulation = Simulation()
    laptop = simulation.add("laptop", FILES)
    rest(simulation)
    laptop.soul.skip("videos/")
    server = simulation.add("server")
    simulation.connect(laptop, server).delay_s = 2
    for _ in range(120):
        simulation.run(0.5)
        assert "videos/film.mp4" in (*laptop.folder.files(), *server.soul.files())
    assert (laptop.folder.files(), server.folder.files()) == ({"plan.md": NOTE}, FILES)


def test_a_file_that_is_edited_while_it_is_leaving_stays():
    simulation = Simulation()
    laptop, server = simulation.add("laptop", {"logs/a.md": NOTE}), simulation.add("server")
    rest(simulation)
    laptop.soul.skip("logs/")
    laptop.is_watching = False
    laptop.folder.write("logs/a.md", b"- dig\n- sow\n")
    rest(simulation)
    assert laptop.folder.files() == server.folder.files() == {"logs/a.md": b"- dig\n- sow\n"}


def test_a_power_cut_at_any_step_of_leaving_deletes_nothing():
    files, cuts = {"plan.md": NOTE, "videos/film.mp4": media(1, 20_000)}, []
    for step in range(1000):
        simulation = Simulation(step)
        laptop, server = simulation.add("laptop", files), simulation.add("server")
        rest(simulation)
        laptop.soul.skip("videos/")
        laptop.interrupt(laptop.lose_power, after=step)
        rest(simulation)
        if laptop.is_running:
            break
        cuts.append(step)
        laptop.start()
        rest(simulation)
        assert (server.folder.files(), laptop.folder.files()) == (files, {"plan.md": NOTE}), step
        assert states(laptop) == {"videos/film.mp4": "skipped"}, step
    assert 10 < len(cuts) < 1000
