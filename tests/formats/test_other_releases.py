"""Devices of different formats do not sync, and each is told to upgrade."""

from datetime import UTC, datetime
from types import SimpleNamespace

import pytest

from soulchain import UserError
from soulchain.features.doctor.diagnosis import Facts, diagnose
from soulchain.features.doctor.observer import Observer
from soulchain.features.status import sync_wait as once
from soulchain.features.status.api import GetSyncState
from soulchain.net.report import NetworkReport
from soulchain.net.settings import NetworkSettings
from soulchain_protocol.messages import Hello, Records
from soulchain_protocol.records import FORMAT, Record
from tests.formats.sample import old_laptop
from tests.formats.visitor import Visitor


@pytest.fixture
def laptop(house):
    """With a forget, whose checkpoint would take a file's records from an older device."""
    laptop, _ = house.pair({"plan.md": "- dig\n- xyzzy\n"})
    laptop.soul.forget("xyzzy", confirm=True)
    house.settle()
    return laptop


def server_of(house, its_format):
    return Visitor(house.token, its_format, house.devices[1].core.replica.device)


def about_releases(device):
    status = device.soul.status()
    return [each.message for each in status.problems + status.notices if "release" in each.message]


def assert_is_a_notice(heard):
    assert [type(message) for message in heard] == [Hello, Records]
    (envelope,) = (Record.parse(data).envelope for data in heard[1].records)
    assert (envelope.format, envelope.is_checkpoint) == (FORMAT, False)


def test_an_older_device_gets_one_record_that_asks_for_an_upgrade(house, laptop):
    server = server_of(house, 1)
    assert_is_a_notice(server.call(laptop))
    assert server.is_cut_off
    refusal = laptop.problems()[""]
    assert '"server" last ran an older release' in refusal and "Upgrade soulchain there" in refusal


def test_an_older_device_that_has_been_told_hears_nothing_until_it_is_upgraded(house, laptop):
    server = server_of(house, 1)
    server.call(laptop)
    assert (server.call(laptop), server.is_cut_off) == ([], True)
    assert len([event for event in laptop.events if "older release" in event.detail]) == 1
    server.format, held = FORMAT, laptop.record_count
    records = [data for message in server.call(laptop) if isinstance(message, Records) for data in message.records]
    assert (len(records), server.is_cut_off) == (held, False)
    assert about_releases(laptop) == []


def test_sync_fails_by_naming_the_older_device_without_waiting_for_its_timeout(house, laptop, monkeypatch):
    monkeypatch.setattr(once, "time", SimpleNamespace(monotonic=iter([0, 3]).__next__))
    wait = once.SyncWait(30, lambda pending: None)
    server_of(house, 1).call(laptop)
    assert [wait.is_over(laptop.call(GetSyncState())) for _ in range(2)] == [False, True]
    with pytest.raises(UserError, match='"server" last ran an older release'):
        wait.outcome()


def test_doctor_names_the_release_and_does_not_blame_the_words(house, laptop):
    server_of(house, 1).call(laptop)
    observed = Observer(settings := NetworkSettings(), laptop.core.peers, NetworkReport, {}).report()
    facts = Facts(laptop.soul.status(), laptop.call(GetSyncState()), settings, observed, [], datetime.now(UTC), [])
    (fault,) = (each for each in diagnose(facts).faults if each.check in ("release", "token", "device"))
    assert fault.check == "release" and "Upgrade soulchain there" in fault.advice


def test_a_later_device_gets_nothing_and_the_upgrade_is_asked_for_here(house, laptop):
    assert [type(message) for message in server_of(house, FORMAT + 1).call(laptop)] == [Hello]
    refusal = laptop.problems()[""]
    assert '"server" runs a later release' in refusal and "Upgrade soulchain here" in refusal


def test_an_upgraded_device_names_those_that_are_left_without_meeting_them(house):
    (laptop := old_laptop(house)).start()
    house.meet(laptop, spare := house.add("spare"))
    for device in (laptop, spare):
        (notice,) = about_releases(device)
        assert '"server" last ran an older release' in notice
    laptop.soul.retire_device("server")
    assert about_releases(laptop) == []


def test_a_keeper_turns_an_older_device_away_once_it_holds_later_records(house, keeper_of):
    (laptop := old_laptop(house)).start()
    keeper, older = keeper_of(laptop), Visitor(house.token, 1)
    older.call(keeper)
    assert not older.is_cut_off
    house.meet(laptop, keeper)
    laptop.append("log.md", "- new\n")
    house.meet(laptop, keeper)
    assert_is_a_notice(older.call(keeper))
    assert older.id in keeper.soul.status().problems[0].message
