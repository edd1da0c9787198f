"""`service`, against stand-ins for systemctl and launchctl. No real service is touched."""

import plistlib
import shutil
import subprocess
import sys

import keyring
import pytest

from soulchain.sync.home import Home
from tests.system.memory_keyring import MemoryKeyring

SYSTEMD_ANALYZE = shutil.which("systemd-analyze")
SYSTEMD, LAUNCHD = ("--manager", "systemd"), ("--manager", "launchd")


@pytest.fixture(autouse=True)
def calls(tmp_path, monkeypatch):
    """The stand-ins are all that is on the path. They note their arguments, and fail if a file called "fail" exists."""
    (programs := tmp_path / "bin").mkdir()
    (noted := tmp_path / "calls").touch()
    for name in ("systemctl", "launchctl"):
        script = f'echo "$*" >>"{noted}"\nif [ -e "{tmp_path}/fail" ]; then echo No bus. >&2; exit 1; fi\n'
        (programs / name).write_text(f"#!/bin/sh\n{script}")
        (programs / name).chmod(0o755)
    monkeypatch.setenv("PATH", str(programs))
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.delenv("XDG_CONFIG_HOME", raising=False)
    return lambda: noted.read_text().splitlines()


@pytest.fixture
def server(shell, tmp_path):
    server = shell('a "$b" 100% \\ é')
    server.token = server.ask("init", tmp_path / "soul")["token"]
    server.unit = tmp_path / ".config/systemd/user/soulchain.service"
    return server


@pytest.mark.skipif(not SYSTEMD_ANALYZE, reason="needs systemd-analyze")
@pytest.mark.parametrize("scope", ["--user", "--system"])
def test_systemd_accepts_the_unit_and_reads_awkward_paths_as_meant(server, tmp_path, scope):
    (token := tmp_path / "the 100% token").write_text(server.token)
    options = ["--system"] if scope == "--system" else []
    text = server.run("service", "install", *SYSTEMD, "--print", "--token-file", token, *options)
    (unit := tmp_path / "soulchain.service").write_text(text)

    def verify(**environment):
        environment |= {"XDG_RUNTIME_DIR": str(tmp_path), "HOME": str(tmp_path)}
        done = subprocess.run([SYSTEMD_ANALYZE, scope, "verify", unit], env=environment, capture_output=True, text=True)
        return done.returncode, done.stdout + done.stderr

    status, complaints = verify()
    assert (status, [line for line in complaints.splitlines() if "soulchain" in line]) == (0, [])
    assert f"Environment: SOULCHAIN_HOME={server.home}\n" in verify(SYSTEMD_LOG_LEVEL="debug")[1]
    assert server.token not in text


def test_the_launchd_job_is_a_property_list_that_starts_this_soul(server):
    job = plistlib.loads(server.run("service", "install", *LAUNCHD, "--print", "--soul", "wren").encode())
    assert job["Label"] == "local.soulchain-wren"
    assert job["ProgramArguments"] == [sys.executable, "-P", "-m", "soulchain", "start", "--soul", "wren"]
    assert job["EnvironmentVariables"]["SOULCHAIN_HOME"] == str(server.home)
    assert job["EnvironmentVariables"]["SOULCHAIN_DISCOVERY"] == "none"


def test_install_starts_the_service_and_uninstall_keeps_the_soul(server, calls):
    server.run("service", "install", *SYSTEMD, "--print")
    assert not server.unit.exists()
    server.run("service", "install", *SYSTEMD)
    assert calls() == ["--user daemon-reload", "--user enable soulchain.service", "--user restart soulchain.service"]
    assert server.unit.read_text() == server.run("service", "install", *SYSTEMD, "--print")
    server.run("service", "uninstall", *SYSTEMD)
    assert (calls()[-1], server.unit.exists()) == ("--user disable --now soulchain.service", False)
    assert server.ask("token")["token"] == server.token
    assert "There is no" in server.refusal("service", "uninstall", *SYSTEMD)


def test_a_launchd_job_is_unloaded_before_it_is_replaced(server, calls, tmp_path):
    server.run("service", "install", *LAUNCHD, "--no-start")
    assert calls() == []
    path = server.ask("service", "install", *LAUNCHD)["path"]
    assert path == str(tmp_path / "Library/LaunchAgents/local.soulchain.plist")
    assert [call.split()[0] for call in calls()] == ["print", "bootout", "bootstrap"]


def test_a_failing_manager_is_quoted_and_the_file_can_still_be_removed(server, tmp_path):
    (tmp_path / "fail").touch()
    assert '"systemctl --user daemon-reload" failed: No bus.' in server.refusal("service", "install", *SYSTEMD)
    server.run("service", "uninstall", *SYSTEMD)
    assert not server.unit.exists()


def test_a_unit_of_the_users_own_is_left_alone(server, calls):
    server.unit.parent.mkdir(parents=True)
    server.unit.write_text("mine")
    for action in ("install", "uninstall"):
        assert "not written by soulchain" in server.refusal("service", action, *SYSTEMD)
    assert (server.unit.read_text(), calls()) == ("mine", [])


def test_a_service_that_could_not_run_is_not_installed(server, shell, calls):
    assert "--token-file" in shell("empty").refusal("service", "install", *SYSTEMD)
    assert "control characters" in shell("a\nExecStart=x").refusal("service", "install", *SYSTEMD, "--print")
    Home.find(root=server.home).secrets.write_text('{"format": 1, "keyring": "00", "salt": "00"}')
    assert "passphrase" in server.refusal("service", "install", *SYSTEMD)
    assert "keyring" in server.refusal("service", "install", *SYSTEMD, "--system")
    assert (server.unit.exists(), calls()) == (False, [])


def test_a_token_in_the_keyring_is_named_as_an_obstacle_and_can_leave_it_for_good(shell, tmp_path, monkeypatch):
    monkeypatch.delenv("SOULCHAIN_KEYSTORE")
    monkeypatch.setattr(keyring.core, "_keyring_backend", ring := MemoryKeyring())
    token = (laptop := shell("laptop")).ask("init", tmp_path / "soul")["token"]
    assert "cannot start at boot" in laptop.run("service", "install", *SYSTEMD) and ring.held
    laptop.run("service", "move-token")
    assert (ring.held, laptop.ask("token")["token"]) == ({}, token)
    assert "cannot start at boot" not in laptop.run("service", "install", *SYSTEMD)
    laptop.run("rotate", "--yes")
    assert ring.held == {} and laptop.ask("token")["token"] != token
    assert Home.find(root=laptop.home).secrets.stat().st_mode & 0o077 == 0


def test_a_locked_keyring_keeps_the_token_where_it_is(server, monkeypatch):
    monkeypatch.setattr(keyring.core, "_keyring_backend", MemoryKeyring())
    monkeypatch.setenv("DBUS_SESSION_BUS_ADDRESS", "unix:path=/nowhere")
    (secrets := Home.find(root=server.home).secrets).write_text(before := '{"format": 1, "keyring": "00"}')
    assert "Unlock it" in server.refusal("service", "move-token")
    assert secrets.read_text() == before
