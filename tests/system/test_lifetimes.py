"""A process ends when it is asked to, and a tethered one when its owner does."""

import os
import subprocess
import sys

from soulchain.system import sandbox, tether
from soulchain.system.stop_requests import ask_to_stop

STOPPABLE = """
import os, pathlib, sys, trio
from soulchain.system.stop_requests import stop_requests
async def run():
    with stop_requests(pathlib.Path(sys.argv[1])) as stop_request:
        print(os.getpid(), flush=True)
        await stop_request()
    print("in good order")
trio.run(run)
"""
SLEEPER = "import os, time; print(os.getpid(), flush=True); time.sleep(300)"
PARENT = "import subprocess, sys; subprocess.call([sys.executable, '-S', '-c', sys.argv[1]])"
OWNER = "import subprocess, sys; from soulchain.system.tether import tethered; subprocess.call(tethered(sys.argv[1:]))"


def test_a_program_that_is_asked_to_stop_ends_in_good_order(tmp_path):
    with subprocess.Popen([sys.executable, "-c", STOPPABLE, tmp_path], stdout=subprocess.PIPE, text=True) as program:
        ask_to_stop(int(program.stdout.readline()), tmp_path)
        assert (program.stdout.read(), program.wait()) == ("in good order\n", 0)
    assert list(tmp_path.iterdir()) == []


def test_all_that_a_tethered_program_started_ends_when_its_owner_is_killed():
    command = [sys.executable, "-c", OWNER, sys.executable, "-S", "-c", PARENT, SLEEPER]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as owner:
        assert int(owner.stdout.readline())
        owner.kill()
        assert owner.communicate(timeout=60)[0] == b""  # which waits for all who have the pipe


async def test_a_tethered_program_has_its_input_output_and_status():
    code = "import sys; sys.stdout.buffer.write(sys.stdin.buffer.read()); sys.exit(3)"
    assert await tether.run_tethered([sys.executable, "-c", code], os.environ, b"\xff\n") == (3, b"\xff\n")
    assert await tether.run_tethered(["no-such-program"], os.environ, b"") == (tether.NOT_STARTED, b"")


async def test_a_shell_gets_its_command_with_the_quotes_as_they_are(tmp_path):
    status, printed = await sandbox.run_command(f'"{sys.executable}" -c "print(6 * 7)" && exit 5', tmp_path, None, 100)
    assert (status, printed.strip()) == (5, b"42")
