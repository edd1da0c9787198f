"""Real child processes, none of which inherits a secret."""

import os
import sys

import pytest

from simulations.processes import wait_until
from soulchain.system.processes import failure_of, output_of, start_detached


@pytest.fixture(autouse=True)
def _variables(monkeypatch):
    monkeypatch.setenv("SOULCHAIN_PASSPHRASE", "made-up lantern")
    monkeypatch.setenv("SOULCHAIN_ARCHIVE_PASSWORD", "made-up lantern")
    monkeypatch.setenv("LAMP", "a harmless lantern")


LANTERNS = "[name for name, value in os.environ.items() if 'lantern' in value]"


def python(code):
    return [sys.executable, "-S", "-c", f"import os, sys; {code}"]


def detached(code, folder, stdin):
    with (folder / "errors").open("wb") as errors:
        process = start_detached(python(code), environment=os.environ, folder=folder, errors=errors, stdin=stdin)
    wait_until(lambda: process.returncode is not None, "the process has ended")
    return (folder / "errors").read_text().strip()


@pytest.mark.posix
def test_a_detached_process_has_its_own_session(tmp_path):
    assert detached("sys.exit(str(os.getsid(0) == os.getpid()))", tmp_path, b"") == "True"


def test_a_detached_process_has_its_folder_and_its_input_and_no_secret(tmp_path):
    code = f"sys.exit([os.listdir(), sys.stdin.buffer.read(), {LANTERNS}])"
    assert detached(code, tmp_path, b"\xff\n") == str([["errors"], b"\xff\n", ["LAMP"]])


def test_a_process_may_end_without_reading_its_input(tmp_path):
    assert detached("sys.exit('no')", tmp_path, bytes(1 << 20)) == "no"


def test_a_command_gets_no_secret():
    assert failure_of(python(f"sys.exit({LANTERNS})")) == "['LAMP']"


def test_a_commands_failure_is_told(tmp_path):
    assert failure_of(python("pass")) == ""
    assert failure_of(python("sys.exit(3)")) == "status 3"
    assert failure_of([str(tmp_path / "missing")]).lower().count("file") == 1


def test_a_program_comes_from_the_path_and_never_from_the_working_directory(tmp_path, monkeypatch):
    name, start = ("greet.cmd", "@") if sys.platform == "win32" else ("greet", "#!/bin/sh\n")
    for place in ("soul", "programs"):
        (tmp_path / place).mkdir()
        (tmp_path / place / name).write_text(f"{start}echo {place}\n")
        (tmp_path / place / name).chmod(0o755)
    monkeypatch.chdir(tmp_path / "soul")
    monkeypatch.setenv("PATH", str(tmp_path / "programs"))
    assert output_of(["greet"], 60).strip() == "programs"
