import os
import shutil
import sys
from contextlib import ExitStack
from pathlib import Path

import pytest

from simulations.processes import Process
from soulchain.base.secret_variables import KEY_VARIABLES
from tests import properties
from tests.household import Household
from tests.shell import Shell

SLOW_FIXTURES = {"process", "server_script", "whisper"}
AGENTS_VARIABLES = ("CLAUDE_", "OPENCLAW_", "XDG_CONFIG_HOME")  # which would lead `connect` to real settings
RAM_DISK = "/dev/shm"
RAM_DISK_BYTES_MIN = 1 << 30


def pytest_addoption(parser):
    parser.addoption("--no-skips", action="store_true", help="fail each test that is skipped, as CI does")


def pytest_configure(config):
    if "not slow" in config.option.markexpr:
        properties.make_quick()
        if _has_ram_disk():  # on a real disk, tests spend most of their time waiting for flushes
            os.environ.setdefault("PYTEST_DEBUG_TEMPROOT", RAM_DISK)


def _has_ram_disk():
    if not os.access(RAM_DISK, os.W_OK):
        return False
    disk = os.statvfs(RAM_DISK)
    return disk.f_bavail * disk.f_frsize >= RAM_DISK_BYTES_MIN and not disk.f_flag & os.ST_NOEXEC


def pytest_collection_modifyitems(items):
    if sys.platform == "win32":
        items[:] = [item for item in items if not item.get_closest_marker("posix")]


def pytest_itemcollected(item):
    if SLOW_FIXTURES.intersection(item.fixturenames):
        item.add_marker("slow")


@pytest.hookimpl(wrapper=True, tryfirst=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.option.no_skips:
        report.outcome, report.longrepr = "failed", f"No test may be skipped here. {report.longrepr[2]}"
    return report


@pytest.fixture(autouse=True)
def _private_state(monkeypatch, tmp_path):
    """No test may find the user's own soul, keyring or network."""
    for name in ("SOUL_PATH", "SOULCHAIN_SOUL", "SOULCHAIN_PASSPHRASE", "SOULCHAIN_WATCH"):
        monkeypatch.delenv(name, raising=False)
    for name in [name for name in os.environ if name.startswith(AGENTS_VARIABLES)]:
        monkeypatch.delenv(name)
    for name in (*KEY_VARIABLES, "OPENAI_BASE_URL", "ANTHROPIC_BASE_URL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("OLLAMA_HOST", "no address")
    monkeypatch.setenv("SOULCHAIN_HOME", str(tmp_path / "default-home"))
    monkeypatch.setenv("SOULCHAIN_KEYSTORE", "file")
    monkeypatch.setenv("SOULCHAIN_DISCOVERY", "none")


@pytest.fixture
def house(tmp_path):
    with Household(tmp_path) as household:
        yield household


@pytest.fixture
def process(tmp_path):
    """Makes devices that run as real processes, and ends them afterwards."""
    with ExitStack() as made:
        yield lambda name, host=None: made.enter_context(Process(tmp_path, name, host))


@pytest.fixture
def shell(tmp_path):
    """Makes devices whose commands run in this process."""
    return lambda name: Shell(tmp_path / name / "home")


@pytest.fixture
def keeper_of(house):
    def add(device, quota_bytes=None):
        keeper = house.add_keeper(device.soul.keeper_credential())
        if quota_bytes:
            keeper.soul.set_quota(quota_bytes)
        return keeper

    return add


@pytest.fixture
def server_script():
    """The real MCP memory server, for Node.js to run."""
    script = Path(__file__).with_name("node_modules") / "@modelcontextprotocol/server-memory/dist/index.js"
    return script if script.exists() else pytest.skip('needs the MCP memory server: run "npm install" in tests/')


@pytest.fixture
def whisper():
    """The folder of a real speech model, with espeak-ng to speak to it."""
    if not (os.environ.get("SOULCHAIN_TEST_WHISPER") and shutil.which("espeak-ng")):
        pytest.skip("needs espeak-ng, and SOULCHAIN_TEST_WHISPER as .ci/run sets it")
    return os.environ["SOULCHAIN_TEST_WHISPER"]
