from tests.shell import Shell

LOOPBACK = ("--listen", "/ip4/127.0.0.1/tcp/0")


def test_a_keeper_is_listed_under_its_own_name_until_any_device_renames_it(process):
    desktop, laptop, keeper = map(process, ("desktop", "laptop", "keeper"))
    laptop.join(desktop.init())
    keeper.run("join", "--name", "rented", stdin=desktop.run("token", "--keeper"))
    keeper.start()
    desktop.run("sync", *LOOPBACK, "--peer", keeper.address)
    assert "Keepers\n  rented  last seen" in Shell(desktop.home).run("status")
    assert Shell(desktop.home).run("devices", "rename", "rented", "attic") == "rented is now attic.\n"
    assert "nothing to retire" in Shell(desktop.home).refusal("devices", "retire", "attic")
    for device in (desktop, laptop):
        device.run("sync", *LOOPBACK, "--peer", keeper.address)
    assert "Keepers\n  attic  last seen" in Shell(laptop.home).run("status")
    assert f"attic ({keeper.address.rpartition('/')[2]}): a keeper" in Shell(laptop.home).run("devices")
