"""Local connections over real sockets, and what still works on a system that has none."""

import os
import socket
import stat

import pytest

from soulchain import Soul, UserError
from soulchain.sync.home import Home
from soulchain.system import ipc

PATIENCE_S = 30
LONG_NAME = "x" * ipc.ADDRESS_BYTES_MAX


@pytest.fixture(params=["short", LONG_NAME], ids=["short path", "long path"])
def address(request, tmp_path_factory):
    (directory := tmp_path_factory.mktemp("ipc") / request.param).mkdir()
    return ipc.address_for(directory)


@pytest.fixture
def no_ipc(monkeypatch):
    monkeypatch.delattr(socket, "AF_UNIX")
    monkeypatch.delattr(os, "getuid")


def test_bytes_flow_both_ways_and_only_this_user_may_connect(address):
    with ipc.listening(address) as listener, ipc.connect(address, PATIENCE_S) as client, listener.accept()[0] as server:
        client.sendall(b"?")
        server.sendall(b"!")
        assert (server.recv(1), client.recv(1)) == (b"?", b"!")
        assert stat.S_IMODE(address.stat().st_mode) == 0o600
    assert (address.exists(), ipc.connect(address, PATIENCE_S)) == (False, None)


def test_a_dead_programs_socket_is_not_answered_and_is_taken_over(address):
    with socket.socket(socket.AF_UNIX) as dead:
        dead.bind(str(address))
    assert ipc.connect(address, PATIENCE_S) is None
    with ipc.listening(address), ipc.connect(address, PATIENCE_S) as client:
        assert client.getpeername() == str(address)


def test_each_directory_has_one_address_of_its_own(tmp_path):
    one, again, other = (ipc.address_for(tmp_path / LONG_NAME / name) for name in "aab")
    assert one == again != other


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(UserError, match="Check its folder"), ipc.listening(tmp_path / "gone/s"):
        pass


@pytest.mark.parametrize("home", ["home", LONG_NAME], ids=["short path", "long path"])
def test_without_sockets_a_soul_still_opens(tmp_path, no_ipc, home):
    with Soul.init(tmp_path / "soul", home=tmp_path / home) as soul:
        soul.write("plan.md", "- dig\n")
    with Soul.open(home=tmp_path / home) as soul:
        assert soul.read("plan.md") == b"- dig\n"


def test_without_sockets_a_node_says_why_it_cannot_start(tmp_path, no_ipc, shell):
    laptop, loopback = shell("laptop"), ("--listen", "/ip4/127.0.0.1/tcp/0")
    assert "no Unix domain sockets" in laptop.refusal("start", tmp_path / "soul", *loopback)
    assert not Home.find(root=laptop.home).has_soul
    laptop.run("init", tmp_path / "soul")
    assert "no Unix domain sockets" in laptop.refusal("sync", *loopback)
