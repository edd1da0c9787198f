"""Local connections, over the system's real sockets or pipes."""

import os
import socket
import stat
import subprocess
import sys
from contextlib import closing

import pytest
import trio
from trio.to_thread import run_sync as in_thread

from simulations.processes import wait_until
from soulchain import UserError
from soulchain.system import ipc

PATIENCE_S = 30
LONG_NAME = "x" * ipc.ADDRESS_BYTES_MAX


@pytest.fixture(params=["short", LONG_NAME], ids=["short path", "long path"])
def address(request, tmp_path_factory):
    (directory := tmp_path_factory.mktemp("ipc") / request.param).mkdir()
    return ipc.address_for(directory)


@pytest.fixture
async def ends(tmp_path):
    address = ipc.address_for(tmp_path)
    with ipc.listening(address) as listener, closing(ipc.connect(address, PATIENCE_S)) as client:
        async with await listener.accept() as server:
            yield client, server


def is_private(address, client):
    if sys.platform != "win32":
        return stat.S_IMODE(address.stat().st_mode) == 0o600
    from tests.system.windows import only_we_may_open

    return only_we_may_open(client._handle)


async def test_bytes_flow_both_ways_and_only_this_user_may_connect(address):
    with ipc.listening(address) as listener, closing(ipc.connect(address, PATIENCE_S)) as client:
        async with await listener.accept() as server:
            client.sendall(b"?")
            await server.send_all(b"!")
            assert (await server.receive_some(), client.recv(1, socket.MSG_PEEK), client.recv(1)) == (b"?", b"!", b"!")
            assert is_private(address, client) and ipc.listener_pid(client) == os.getpid()
    assert (address.exists(), ipc.connect(address, PATIENCE_S)) == (False, None)


async def test_a_message_may_be_far_larger_than_any_buffer(ends, nursery):
    (client, server), message, arrived, returned = ends, os.urandom(3 << 20), bytearray(), bytearray()
    nursery.start_soon(in_thread, client.sendall, message)
    while len(arrived) < len(message):
        arrived += await server.receive_some()
    nursery.start_soon(server.send_all, arrived)
    while len(returned) < len(message):
        returned += await in_thread(client.recv, 1 << 20)
    assert returned == message


@pytest.mark.parametrize("timeout_s", [0, 0.05])
async def test_a_timeout_loses_nothing(ends, timeout_s):
    client, server = ends
    client.settimeout(timeout_s)
    with pytest.raises((TimeoutError, BlockingIOError)):
        client.recv(1)
    await server.send_all(b"last")
    await server.aclose()
    assert (client.recv(9), client.recv(9)) == (b"last", b"")


async def test_another_thread_can_end_a_wait_and_the_server_hears_of_it(ends):
    client, server = ends

    async def hang_up():
        await trio.sleep(0.05)
        client.shutdown(socket.SHUT_RDWR)

    async with trio.open_nursery() as nursery:
        nursery.start_soon(hang_up)
        assert await in_thread(client.recv, 1) == b""
    assert await server.receive_some() == b""


async def test_a_crowd_is_served_though_some_leave_at_once(tmp_path, nursery):
    async def echo(stream):
        if data := await stream.receive_some():
            await stream.send_all(data)

    def call(number):
        ipc.connect(address, PATIENCE_S).close()
        with closing(ipc.connect(address, PATIENCE_S)) as client:
            client.sendall(bytes([number]))
            answers.extend(client.recv(1))

    answers = []
    with ipc.listening(address := ipc.address_for(tmp_path)) as listener:
        async with trio.open_nursery() as serving:
            serving.start_soon(trio.serve_listeners, echo, [listener])
            async with trio.open_nursery() as calling:
                for number in range(20):
                    calling.start_soon(in_thread, call, number)
            serving.cancel_scope.cancel()
    assert sorted(answers) == list(range(20))


LISTEN = """
import pathlib, sys, trio
from soulchain.system import ipc
async def listen():
    with ipc.listening(pathlib.Path(sys.argv[1])):
        print(flush=True)
        await trio.sleep_forever()
trio.run(listen)
"""


def test_a_dead_programs_address_is_not_answered_and_is_taken_over(address):
    async def take_over():
        with ipc.listening(address), closing(ipc.connect(address, PATIENCE_S)) as client:
            return ipc.listener_pid(client)

    with subprocess.Popen([sys.executable, "-c", LISTEN, address], stdout=subprocess.PIPE) as dead:
        dead.stdout.readline()
        holding_on = ipc.connect(address, PATIENCE_S)
        dead.kill()
    with closing(holding_on):
        assert address.exists()
        wait_until(lambda: ipc.connect(address, 3600) is None, "the listener has gone")
        assert trio.run(take_over) == os.getpid()


def test_each_directory_has_one_address_of_its_own(tmp_path):
    one, again, other = (ipc.address_for(tmp_path / LONG_NAME / name) for name in "aab")
    assert one == again != other


def test_a_missing_folder_is_named(tmp_path):
    with pytest.raises(UserError, match="Check its folder"), ipc.listening(tmp_path / "gone/s"):
        pass
