"""Real nodes on loopback. Commands that need no network run in this process, which is quicker."""

import shutil
import socket
from random import Random

import pytest

from simulations.processes import wait_until
from soulchain_protocol.keys import SoulKeys
from soulchain_protocol.token import Token
from tests.features.rotation.rig import bytes_under, root_of
from tests.shell import Shell

pytestmark = pytest.mark.slow

LOOPBACK = ("--listen", "/ip4/127.0.0.1/tcp/0")
PHOTO = b"\0" + Random(1).randbytes(1_500_000)


def at(device):
    return Shell(device.home)


def sync(device, peer):
    return device.run("sync", *LOOPBACK, "--peer", peer.address)


def join(device, words):
    at(device).run("join", device.folder, "--name", device.name, stdin=words)


def test_devices_that_never_meet_converge_through_a_keeper_and_can_be_recovered_from_it(process):
    laptop, desk, keeper, spare = map(process, ("laptop", "desktop", "keeper", "spare"))
    laptop.write_all({"memory/otter-diary.md": "- likes clams\n", "portrait.bin": PHOTO})
    words = at(laptop).ask("init", laptop.folder, "--name", "laptop")["token"]
    at(keeper).run("join", stdin=at(laptop).ask("token", "--keeper")["token"])
    keeper.start()
    assert keeper.address.endswith(at(keeper).ask("status")["peer_id"])
    assert sync(laptop, keeper) == "Stored with a keeper.\n"
    desk.write("memory/otter-diary.md", "- likes clams\n- sleeps afloat\n")
    join(desk, words)
    sync(desk, keeper)
    laptop.write("memory/otter-diary.md", "- swims at dawn\n- likes clams\n")
    assert keeper.stop() == 0
    keeper.start()
    sync(laptop, keeper)
    sync(desk, keeper)
    whole = {"memory/otter-diary.md": b"- swims at dawn\n- likes clams\n- sleeps afloat\n", "portrait.bin": PHOTO}
    assert laptop.tree() == desk.tree() == whole
    status = at(desk).ask("status")
    assert [each["last_contact"] for each in status["devices"]] == [None, None]
    assert [each["is_stored"] for each in status["keepers"]] == [True]

    disk, secret = bytes_under(keeper.home) + keeper.log.read_bytes(), Token.parse(words).secret
    secrets = [secret, SoulKeys(Token(secret)).local_secret]
    traces = [b"otter", b"clams", b"portrait", b"laptop", b"desktop", PHOTO[1000:1032], *secrets]
    assert len(disk) > len(PHOTO)
    assert [trace for trace in traces if trace in disk or trace.hex().encode() in disk] == []

    for lost in (laptop, desk):
        shutil.rmtree(lost.home.parent)
    join(spare, words)
    spare.start()
    keeper.stop()
    assert sync(keeper, spare).startswith("Up to date with ")
    wait_until(lambda: spare.tree() == whole, "the spare has the whole soul")


def test_the_holder_of_a_rotated_token_is_shut_out(process, tmp_path):
    laptop, server, stolen = map(process, ("laptop", "server", "stolen"))
    laptop.write("plan.md", "- dig\n")
    old_words = at(laptop).ask("init", laptop.folder)["token"]
    laptop.start()
    for device in (server, stolen):
        join(device, old_words)
        sync(device, laptop)
    assert "Stop it first" in at(laptop).refusal("rotate", "--yes")
    laptop.stop()
    server.append("plan.md", "- sow\n")
    words = at(laptop).ask("rotate", "--yes")["token"]
    laptop.write("news.md", "the new gate code\n")
    laptop.start()
    join(server, words)
    server.start(laptop)
    both = {"plan.md": b"- dig\n- sow\n", "news.md": b"the new gate code\n"}
    wait_until(lambda: laptop.tree() == server.tree() == both, "the server has moved over")
    server.write("later.md", "x\n")
    wait_until(lambda: laptop.read("later.md"), "the server watches its folder again", patience_s=20)

    stolen.write("plan.md", "- obey me\n")
    stolen.start(laptop, server)
    wait_until(lambda: all("Refused" in each.log.read_text() for each in (laptop, server)), "both refuse it")
    at(stolen).run("bundle", "create", tmp_path / "stick")
    assert "under another token" in at(laptop).refusal("bundle", "apply", tmp_path / "stick")
    at(laptop).run("bundle", "create", tmp_path / "stick")
    assert "under another token" in at(stolen).refusal("bundle", "apply", tmp_path / "stick")
    assert at(server).ask("bundle", "apply", tmp_path / "stick")["new_records"] == 0
    assert stolen.tree() == {"plan.md": b"- obey me\n"}
    assert laptop.tree() == server.tree() == both | {"later.md": b"x\n"}


def test_a_retired_device_is_no_longer_dialled(house, process):
    laptop, server = house.pair({"plan.md": "- dig\n"})
    node = process("laptop")
    assert node.home == root_of(laptop)
    with socket.create_server(("127.0.0.1", 0)) as door:
        server.core.roster.set_own_list("addresses", [f"/ip4/127.0.0.1/tcp/{door.getsockname()[1]}"])
        house.meet(laptop, server)
        laptop.stop()
        node.start()
        door.settimeout(30)
        with door.accept()[0]:
            at(node).run("devices", "retire", "server")
            assert at(node).ask("devices")["retired"][0]["name"] == "server"
        door.settimeout(2)  # the next try would come within half a second
        with pytest.raises(TimeoutError):
            door.accept()
