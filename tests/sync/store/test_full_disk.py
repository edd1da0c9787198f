"""The store on a small tmpfs that fills up."""

import errno
import os
import subprocess
from contextlib import contextmanager

import pytest

from simulations.processes import wait_until

pytestmark = pytest.mark.slow

DISK_BYTES = 16 << 20


@contextmanager
def small_disk(directory):
    if not hasattr(os, "geteuid") or os.geteuid() != 0:
        pytest.skip("mounting a tmpfs needs root")
    directory.mkdir(parents=True)
    mount = ["mount", "-t", "tmpfs", "-o", f"size={DISK_BYTES}", "tmpfs", directory]
    if (done := subprocess.run(mount, capture_output=True, text=True)).returncode:
        pytest.skip(f"cannot mount a tmpfs here: {done.stderr.strip()}")
    try:
        yield
    finally:
        subprocess.run(["umount", "--lazy", directory], check=True)


def fill(directory):
    with pytest.raises(OSError, match=os.strerror(errno.ENOSPC)):
        (directory / "ballast").write_bytes(bytes(DISK_BYTES))
    return directory / "ballast"


def problems(device):
    return " ".join(problem["message"] for problem in device.ask("status")["problems"])


def test_a_node_waits_out_a_full_disk_and_loses_nothing(process):
    laptop, server = process("laptop"), process("server")
    with small_disk(laptop.home):
        laptop.write("plan.md", "- dig\n")
        server.join(laptop.init())
        laptop.start()
        server.start(laptop)
        wait_until(lambda: server.read("plan.md"), "the server has the plan")
        ballast = fill(laptop.home)
        laptop.write("film.bin", film := b"\0" + os.urandom(2_000_000))
        laptop.append("plan.md", "- sow\n")
        server.write("news.md", "- rain\n")
        wait_until(lambda: "Free some space" in problems(laptop), "the laptop says that its disk is full")
        ballast.unlink()
        expected = {"plan.md": b"- dig\n- sow\n", "news.md": b"- rain\n", "film.bin": film}
        wait_until(lambda: laptop.tree() == server.tree() == expected, "both have everything")
        wait_until(lambda: not problems(laptop), "the problem is withdrawn")
        assert laptop.ask("verify")["faults"] == []
        assert laptop.stop() == 0
    assert "Traceback" not in laptop.log.read_text()


def test_commands_on_a_full_disk_work_or_say_so_in_one_line(process):
    laptop = process("laptop")
    with small_disk(laptop.home):
        laptop.write("plan.md", "- dig\n")
        laptop.init()
        ballast = fill(laptop.home)
        laptop.append("plan.md", "- sow\n")
        assert "Free some space" in problems(laptop)
        assert laptop.ask("verify")["faults"] == []
        with laptop.home.joinpath("souls/default/store.db").open("r+b") as store:
            store.write(bytes(100))
        refused = laptop.attempt("verify", "--repair")
        assert (refused.returncode, refused.stderr.count("\n")) == (1, 1)
        assert "space" in refused.stderr
        ballast.unlink()
        assert laptop.ask("verify", "--repair")["faults"] == []
    assert laptop.tree() == {"plan.md": b"- dig\n- sow\n"}
