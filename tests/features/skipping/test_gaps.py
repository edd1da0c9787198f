"""A device that skips nothing, and has met only those that could not give it everything."""

import pytest

from simulations.processes import Folder
from soulchain import UserError
from tests.features.rotation.rig import rotate
from tests.features.skipping.rig import MB, media, notices

FILES = {"plan.md": b"- dig\n", "logs/day.md": b"- tea\n", "film.mp4": media(1)}
LACKS = "lacks 2 files that another one skips"


@pytest.fixture
def server(house):
    return house.add("server", FILES)


@pytest.fixture
def laptop(house, server):
    laptop = house.add("laptop")
    laptop.soul.skip("logs/", over_bytes=MB)
    house.meet(laptop, server)
    return laptop


@pytest.mark.parametrize("is_dialling", [True, False])
def test_it_makes_nothing_that_claims_to_hold_the_soul_until_it_has_the_rest(
    house, server, laptop, tmp_path, is_dialling
):
    desktop = house.add("desktop")
    house.meet(*((desktop, laptop) if is_dialling else (laptop, desktop)))
    for attempt in (
        lambda: rotate(desktop),  # which restarts it
        lambda: desktop.soul.snapshot("now"),
        lambda: desktop.soul.create_bundle(tmp_path / "soul.bundle"),
        lambda: desktop.soul.export_archive(tmp_path / "wren.soul"),
        lambda: desktop.soul.fork("twin", tmp_path / "twin", home=tmp_path / "twin-home"),
    ):
        with pytest.raises(UserError, match=LACKS):
            attempt()
    assert LACKS in notices(desktop)
    assert house.meet(desktop, server) == FILES
    assert ("lacks" in notices(desktop), desktop.soul.snapshot("now").files) == (False, 3)


def test_the_lack_is_known_at_third_hand_and_of_files_that_are_being_fetched(house, laptop):
    laptop.soul.unskip(everything=True)
    desktop, attic = house.add("desktop"), house.add("attic")
    house.meet(desktop, laptop)
    house.meet(attic, desktop)
    assert LACKS in notices(attic)


def test_a_file_that_is_skipped_while_both_are_connected_counts_too(house, server, laptop):
    desktop = house.add("desktop")
    house.meet(desktop, server)
    house.connect(desktop, laptop)
    house.settle()
    assert "lacks" not in notices(desktop)
    server.write("logs/night.md", "- sleep\n")
    house.connect(server, laptop)
    house.settle()
    assert "lacks 1 file that" in notices(desktop)


def test_a_missing_snapshot_stops_a_bundle_but_no_snapshot(house, server, laptop, tmp_path):
    desktop = house.add("desktop")
    house.meet(desktop, server)
    server.soul.snapshot("monday")
    house.meet(laptop, server)
    house.meet(desktop, laptop)
    desktop.soul.snapshot("tuesday")
    with pytest.raises(UserError, match="lacks some history"):
        desktop.soul.create_bundle(tmp_path / "soul.bundle")


def test_what_is_given_up_is_not_awaited_again_on_the_word_of_another(house, laptop):
    desktop = house.add("desktop")
    house.meet(desktop, laptop)
    laptop.soul.unskip(everything=True)
    laptop.soul.give_up_fetching()
    house.meet(desktop, laptop)
    assert laptop.soul.snapshot("now").files == 1
    desktop.soul.give_up_fetching()
    assert rotate(desktop) == desktop.soul.token()


def test_lost_changes_are_still_awaited_after_a_sync_with_a_device_that_lacks_them(house, server, laptop):
    desktop = house.add("desktop")
    house.meet(desktop, laptop)
    server.core.database.write("DELETE FROM records WHERE tag = ?", server.core.replica.keys.tag("logs/day.md"))
    server.stop()
    server.start()
    server.soul.verify(repair=True)
    house.meet(server, desktop)
    assert "wait for lost changes" in server.problems()[""]


OLD_COPY = {"plan.md": b"- dig\n", "logs/day.md": b"- tea\n", "logs/list.md": b"- milk\n- eggs\n"}
UP_TO_DATE = {"plan.md": b"- dig\n", "logs/list.md": b"- eggs\n", "film.mp4": FILES["film.mp4"]}


@pytest.fixture
def deleted_since(house, server, laptop):
    server.write_all(OLD_COPY)
    house.settle()
    server.write("logs/list.md", "- eggs\n")
    (server.folder / "logs/day.md").unlink()
    house.meet(server, laptop)


@pytest.mark.usefixtures("deleted_since")
@pytest.mark.parametrize("is_dialling", [True, False])
def test_an_old_copy_that_joins_by_way_of_a_skipping_device_revives_nothing(house, server, laptop, is_dialling):
    desktop = house.add("desktop", OLD_COPY | {"logs/own.md": "- own\n"})
    house.meet(*((desktop, laptop) if is_dialling else (laptop, desktop)))
    assert desktop.problems().keys() == {"logs/day.md", "logs/list.md"} and "logs/own.md" in desktop.soul.files()
    desktop.stop()
    desktop.append("logs/list.md", "- jam\n")
    desktop.start()
    expected = UP_TO_DATE | {"logs/own.md": b"- own\n", "logs/list.md": b"- eggs\n- jam\n"}
    assert house.meet(desktop, server) == server.tree() == expected and desktop.problems() == {}


@pytest.mark.usefixtures("deleted_since")
def test_an_old_copy_is_matched_when_its_history_comes_late_in_a_connection(house, server, laptop):
    desktop = house.add("desktop", OLD_COPY)
    house.connect(desktop, laptop)
    house.settle()
    laptop.soul.unskip(everything=True)
    house.connect(laptop, server)
    house.run_for(5)
    assert desktop.tree() == server.tree() == UP_TO_DATE


@pytest.mark.usefixtures("deleted_since")
def test_an_old_copy_that_a_skipping_device_attaches_revives_nothing(house, server, laptop):
    (old := Folder(house.root / "old copy")).write_all(OLD_COPY)
    laptop.soul.attach_folder("main", old.folder)
    laptop.stop()
    laptop.folder = old.folder
    laptop.start()
    assert house.meet(server, laptop) == UP_TO_DATE
    assert old.tree() == {"plan.md": b"- dig\n", "logs/list.md": b"- eggs\n"}


@pytest.mark.usefixtures("deleted_since")
def test_a_copy_whose_history_is_given_up_counts_as_new(house, laptop):
    desktop = house.add("desktop", OLD_COPY)
    house.meet(desktop, laptop)
    desktop.soul.give_up_fetching()
    house.run_for(1)
    assert desktop.soul.files() == sorted(OLD_COPY) and desktop.problems() == {}
