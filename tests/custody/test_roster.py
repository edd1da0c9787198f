import pytest

from soulchain import UserError
from tests.custody.rig import rejoin


def names(device):
    return [each.name for each in device.soul.devices()]


def test_a_new_name_reaches_the_device_itself(house):
    laptop, server = house.pair({"plan.md": "- dig\n"})
    assert laptop.soul.rename_device("server", " attic ") == "server"
    house.meet(laptop, server)
    assert server.soul.status().device == "attic"


def test_a_retired_device_is_not_waited_for_and_loses_no_rights(house):
    laptop, server = house.pair({"plan.md": "- dig\n"})
    laptop.soul.retire_device("server")
    assert (names(laptop), laptop.call("sync.sync_state", {}).absent) == (["laptop"], [])
    assert list(laptop.soul.retired_devices().values()) == ["server"]
    server.write("plan.md", "- dig\n- sow\n")
    assert house.meet(laptop, server) == {"plan.md": b"- dig\n- sow\n"}
    rejoin(server, house.token)
    house.meet(laptop, server)
    assert names(laptop) == ["laptop", "server"]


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
