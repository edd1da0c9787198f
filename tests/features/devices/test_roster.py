import pytest

from soulchain import UserError
from soulchain.features.status.api import GetSyncState
from soulchain.sync.replica.replica import device_id
from soulchain.sync.replica.roster import ROSTER
from soulchain_protocol.records import FORMAT
from tests.features.rotation.rig import rejoin, rotate
from tests.formats.visitor import Visitor


def names(device):
    return [each.name for each in device.soul.devices()]


def test_a_new_name_reaches_the_device_itself(house):
    laptop, server = house.pair({"plan.md": "- dig\n"})
    assert laptop.soul.rename_device("server", " attic ") == "server"
    house.meet(laptop, server)
    assert server.soul.status().device == "attic"


def test_a_retired_device_is_not_waited_for(house):
    laptop, _ = house.pair({"plan.md": "- dig\n"})
    laptop.soul.retire_device("server")
    assert (names(laptop), laptop.call(GetSyncState()).absent) == (["laptop"], [])
    assert list(laptop.soul.retired_devices().values()) == ["server"]


def test_a_retired_device_sends_nothing_until_it_joins_again(house):
    laptop, server = house.pair({"plan.md": "- dig\n", "old.md": "- old\n"})
    house.connect(laptop, server)
    laptop.soul.retire_device("server")
    house.settle()
    server.append("plan.md", "- sow\n")
    server.soul.delete("old.md")
    house.settle()
    server.stop()
    server.start()
    laptop.write("news.md", "- news\n")
    house.connect(laptop, server)
    house.settle()
    assert laptop.tree() == {"plan.md": b"- dig\n", "old.md": b"- old\n", "news.md": b"- news\n"}
    assert laptop.call(GetSyncState()).is_in_sync
    assert "has been retired" in server.problems()[""] == server.call(GetSyncState()).blocker
    rejoin(server, house.token)
    assert house.meet(laptop, server) == {"plan.md": b"- dig\n- sow\n", "news.md": b"- news\n"}
    assert (names(laptop), server.problems()) == (["laptop", "server"], {})


def test_a_retired_device_that_rotates_hands_on_the_new_soul(house):
    laptop, server = house.pair({"plan.md": "- dig\n"})
    laptop.soul.retire_device("server")
    house.meet(laptop, server)
    house.token = rotate(server)
    assert house.meet(house.add("spare"), server) == {"plan.md": b"- dig\n"}


def test_whoever_connects_is_listed_on_every_device_though_it_sends_nothing(house):
    laptop, server = house.pair({"plan.md": "- dig\n"})
    visitor = Visitor(house.token, FORMAT)
    visitor.call(laptop)
    house.meet(laptop, server)
    for device in (laptop, server):
        assert sorted(names(device)) == sorted(["laptop", "server", visitor.id])


def test_a_connected_device_cannot_take_itself_off_the_list(house):
    laptop, server = house.pair({"plan.md": "- dig\n"})
    house.connect(laptop, server)
    house.settle()
    replica, key = server.core.replica, server.core.replica.device.public_key
    replica.put(ROSTER, {row: None for row in replica.open(ROSTER).table.items() if row.startswith(key.hex())})
    house.settle()
    assert sorted(names(laptop)) == sorted(["laptop", device_id(key)])


@pytest.mark.parametrize(("claimed", "shown"), [("attic", "attic"), ("\x1b[2Jattic", "keeper"), ("a" * 999, "keeper")])
def test_devices_lists_keepers(house, keeper_of, shell, claimed, shown):
    keeper = keeper_of(laptop := house.add("laptop"))
    keeper.core.roster.set_own_name(claimed)
    house.meet(laptop, keeper)
    laptop.stop()
    assert f"\n{shown} (no id): a keeper, last seen" in shell("laptop").run("devices")


def test_a_device_is_named_without_doubt(house):
    laptop, server = house.pair({"plan.md": "- dig\n"})
    with pytest.raises(UserError, match=r"Choose one of laptop \(\w+\), server"):
        laptop.soul.retire_device("sever")
    with pytest.raises(UserError, match="cannot retire itself"):
        laptop.soul.retire_device("laptop")
    with pytest.raises(UserError, match="printable characters"):
        laptop.soul.rename_device("server", "a\nb")
    laptop.soul.rename_device("server", "laptop")
    with pytest.raises(UserError, match="Several devices match"):
        laptop.soul.rename_device("laptop", "attic")
    laptop.soul.rename_device(server.soul.devices()[0].id[:6], "attic")
    assert names(laptop) == ["laptop", "attic"]


def test_the_commands(shell, tmp_path):
    laptop = shell("laptop")
    laptop.run("init", tmp_path / "soul", "--name", "laptop")
    assert laptop.ask("devices", "rename", "laptop", "desk") == {"was": "laptop", "name": "desk"}
    assert [each["name"] for each in laptop.ask("devices")["devices"]] == ["desk"]
    assert 'no device "phone"' in laptop.refusal("devices", "retire", "phone")
