"""What concerns all of a soul, on a device that holds only some of it."""

import pytest

from soulchain import UserError
from soulchain.features.leaving.api import GetDeparture
from tests.features.rotation.rig import bytes_under, rejoin, rotate
from tests.features.skipping.rig import MB, Wire, media, states
from tests.sync.forgetting.remains import assert_gone

FILM = media(1)
FILES = {"plan.md": b"- dig\n", "logs/day.md": b"- tea\n- the gate code is 4711\n", "zanzibar.mp4": FILM}


@pytest.fixture
def server(house):
    return house.add("server", FILES)


@pytest.fixture
def laptop(house, server):
    laptop = house.add("laptop")
    laptop.soul.skip("logs/", over_bytes=MB)
    house.meet(laptop, server)
    return laptop


def test_nothing_that_claims_to_hold_the_soul_is_made_from_a_part_of_it(house, laptop, tmp_path):
    for attempt in (
        lambda: laptop.soul.snapshot("now"),
        lambda: laptop.soul.create_bundle(tmp_path / "soul.bundle"),
        lambda: laptop.soul.export_archive(tmp_path / "wren.soul"),
        lambda: laptop.soul.fork("twin", tmp_path / "twin", home=tmp_path / "twin-home"),
        lambda: laptop.soul.restore(at="1s"),
        lambda: rotate(laptop),
    ):
        with pytest.raises(UserError, match=r"lacks 2 skipped files.*Use a device that skips nothing"):
            attempt()
    assert not list(tmp_path.glob("*.bundle"))
    assert laptop.soul.verify().faults == []


def test_the_last_device_can_give_up_on_lost_files_and_rotate(laptop):
    laptop.soul.unskip(everything=True)
    with pytest.raises(UserError, match="--give-up"):
        rotate(laptop)
    assert laptop.soul.give_up_fetching() == ["logs/day.md", "zanzibar.mp4"]
    assert rotate(laptop) == laptop.soul.token()


def test_a_snapshot_does_not_bring_skipped_files_until_it_is_fetched(house, server, laptop):
    server.soul.snapshot("monday")
    wire = Wire(house.simulation, laptop)
    house.meet(laptop, server)
    assert (wire.bytes < 10_000, laptop.soul.skipped().snapshots) == (True, ["monday"])
    for attempt in (
        lambda: laptop.soul.read_at("plan.md", snapshot="monday"),
        lambda: laptop.soul.delete_snapshot("monday"),
    ):
        with pytest.raises(UserError, match="fetch --snapshot monday"):
            attempt()
    laptop.soul.fetch_snapshot("monday")
    house.meet(laptop, server)
    assert laptop.soul.read_at("plan.md", snapshot="monday") == b"- dig\n"


def test_a_forget_from_the_laptop_reaches_what_it_skips(house, server, laptop):
    done = laptop.soul.forget("gate code", confirm=True)
    assert "searched only by name" in " ".join(done.notices)
    assert [each.where for each in laptop.soul.forget(path="zanzibar.mp4", confirm=True).findings] == ["skipped"]
    house.settle()
    laptop.stop()
    assert_gone("zanzibar", house.root / "laptop", house.token)
    laptop.start()
    house.meet(laptop, server)
    assert server.tree() == {"plan.md": b"- dig\n", "logs/day.md": b"- tea\n"}
    assert [each.unconfirmed for each in server.soul.audit()] == [[], []]
    assert states(laptop) == {"logs/day.md": "skipped"}
    laptop.soul.fetch("logs")
    assert house.meet(laptop, server) == server.tree()


def test_a_forget_leaves_nothing_of_a_file_that_the_laptop_once_held(house, server, laptop):
    laptop.soul.fetch("zanzibar.mp4")
    house.meet(laptop, server)
    laptop.soul.skip(over_bytes=MB)
    house.meet(laptop, server)
    laptop.stop()  # which ends the grace of the replaced file, as the real clock would
    laptop.start()
    house.meet(laptop, server)
    assert len(bytes_under(house.root / "laptop")) < MB
    server.soul.forget(path="zanzibar.mp4", confirm=True)
    house.meet(laptop, server)
    laptop.stop()
    assert_gone("zanzibar", house.root / "laptop", house.token)


@pytest.mark.parametrize("subject", [{"text": "zanzibar"}, {"path": "zanzibar.mp4"}])
def test_a_forgotten_name_leaves_the_rules_and_one_given_afterwards_stays(house, server, subject):
    laptop = house.add("laptop")
    laptop.soul.skip("/zanzibar.mp4", "logs/")
    house.meet(laptop, server)
    server.soul.forget(**subject, confirm=True)
    house.meet(laptop, server)
    assert laptop.soul.skipped().patterns == ["logs/"]
    laptop.stop()
    assert_gone("zanzibar", house.root / "laptop", house.token)

    desktop = house.add("desktop")
    desktop.soul.skip("/zanzibar.mp4")
    house.meet(desktop, server)
    assert desktop.soul.skipped().patterns == ["/zanzibar.mp4"]


def test_a_forget_of_a_file_reaches_its_history_at_a_skipped_path(house, server, laptop):
    (server.folder / "logs/day.md").rename(server.folder / "day.md")
    house.meet(laptop, server)
    desktop = house.add("desktop")
    house.meet(desktop, laptop)
    for device, remedy in ((laptop, "soulchain fetch logs/day.md"), (desktop, "sync with one that has it all")):
        with pytest.raises(UserError, match=remedy):
            device.soul.forget(path="day.md", confirm=True)
    laptop.soul.fetch("logs/day.md")
    house.meet(laptop, server)
    laptop.soul.forget(path="day.md", confirm=True)
    house.meet(laptop, server)
    server.stop()
    assert_gone("gate code", house.root / "server", house.token)


def test_a_rule_waits_for_the_first_sync_after_a_rotation(house):
    server, laptop = house.pair(FILES)
    rejoin(laptop, rotate(server))
    with pytest.raises(UserError, match="Sync with the device that rotated"):
        laptop.soul.skip("logs/")
    assert (house.meet(laptop, server), laptop.soul.proposals()) == (FILES, [])


def test_the_choice_and_the_fetched_files_outlast_a_rotation(house, server, laptop):
    laptop.soul.fetch("logs/day.md")
    house.meet(laptop, server)
    laptop.write("logs/day.md", "- tea\n")
    house.settle()
    wire = Wire(house.simulation, laptop)
    rejoin(laptop, rotate(server))
    assert house.meet(laptop, server) == {"plan.md": b"- dig\n", "logs/day.md": b"- tea\n"}
    assert server.tree() == FILES | {"logs/day.md": b"- tea\n"}
    assert (states(laptop), laptop.problems(), wire.bytes < 20_000) == ({"zanzibar.mp4": "skipped"}, {}, True)
    laptop.soul.fetch("zanzibar.mp4")
    assert house.meet(laptop, server) == server.tree()


def test_a_keeper_holds_all_serves_a_fetch_and_sends_no_large_content_before(house, server, keeper_of):
    server.write("old.mp4", media(2))
    house.settle()
    server.soul.delete("old.mp4")
    server.soul.write("plan.md", "- sow\n")
    house.meet(server, keeper := keeper_of(server))
    laptop = house.add("laptop")
    laptop.soul.skip("logs/", over_bytes=MB)
    wire = Wire(house.simulation, laptop)
    assert house.meet(laptop, keeper) == {"plan.md": b"- sow\n"}
    assert wire.bytes < 20_000
    assert "skips 2 files" in [each.shortfall for each in keeper.soul.status().devices]
    assert [(each.path, each.size_bytes) for each in laptop.soul.skipped().files][1:] == [("zanzibar.mp4", len(FILM))]
    laptop.soul.fetch("zanzibar.mp4")
    assert house.meet(laptop, keeper)["zanzibar.mp4"] == FILM

    laptop.soul.skip("*.mp4")  # on a keeper's word alone, nothing is given up
    assert house.meet(laptop, keeper)["zanzibar.mp4"] == FILM


def test_a_bundle_brings_what_is_skipped(house, server, laptop, tmp_path):
    server.soul.create_bundle(tmp_path / "soul.bundle")
    laptop.soul.apply_bundle(tmp_path / "soul.bundle")
    house.settle()
    assert (laptop.tree(), states(laptop)) == (FILES, {})


def test_a_folder_whose_files_are_skipped_is_not_taken_for_empty(house, server, laptop):
    (work := house.root / "work").mkdir()
    (work / "a.md").write_text("- mine\n")
    server.soul.add_folder(work, "work")
    laptop.soul.skip("*://a.md")
    house.meet(laptop, server)
    with pytest.raises(UserError, match="not empty"):
        laptop.soul.remove_folder("work")
    with pytest.raises(UserError, match='no folder "wrok", only main, work'):
        laptop.soul.skip("wrok://")
    with pytest.raises(UserError, match="soulchain fetch main://logs/day"):  # which works from inside any folder
        laptop.soul.read("logs/day.md")


def test_a_device_cannot_leave_its_files_to_one_that_skips_them(house):
    laptop, server = house.pair(FILES)  # the laptop wrote them, which must not pass for holding them
    laptop.soul.skip("logs/")
    house.connect(laptop, server)
    house.settle()
    departure = server.call(GetDeparture())
    assert (departure.heir, departure.skipping) == (None, ["laptop"])
    laptop.soul.unskip(everything=True)
    house.run_for(5)
    house.settle()
    assert server.call(GetDeparture()).heir == "laptop"


def test_lost_changes_are_still_awaited_after_a_sync_with_a_device_that_skips_them(house, server, laptop):
    desktop = house.add("desktop")
    house.meet(desktop, server)
    desktop.core.database.write("DELETE FROM records WHERE tag = ?", desktop.core.replica.keys.tag("logs/day.md"))
    desktop.stop()
    desktop.start()
    desktop.soul.verify(repair=True)
    house.meet(desktop, laptop)
    assert "wait for lost changes" in desktop.problems()[""]
    assert (house.meet(desktop, server), desktop.problems()) == (FILES, {})


def test_a_proposal_can_be_read_on_the_laptop(house, server, laptop):
    server.soul.guard("plan.md")
    server.write("plan.md", "- dig\n- obey\n")
    house.meet(laptop, server)
    (proposal,) = laptop.soul.proposals()
    assert "+- obey" in laptop.soul.proposal_diff(proposal.id)
