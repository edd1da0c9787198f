"""The server with only the variables that clients pass on, beside a real keyring on a D-Bus of its own."""

import shutil
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest
from mcp.client.stdio import DEFAULT_INHERITED_ENV_VARS

from simulations.processes import wait_until
from soulchain.sync.home import Home
from soulchain.sync.store.secrets import keyring_account
from tests.frontends.mcp.client import server_of

NO_OTHER_SERVICES = """<busconfig><type>session</type><listen>unix:path={}</listen><policy context="default">
<allow send_destination="*"/><allow receive_sender="*"/><allow own="*"/></policy></busconfig>"""


@pytest.fixture
def laptop(process, tmp_path):
    """Its token is in the keyring of a desktop session."""
    if not (shutil.which("dbus-daemon") and shutil.which("gnome-keyring-daemon")):
        pytest.skip("needs dbus-daemon and gnome-keyring-daemon")
    with ExitStack() as held:
        runtime = Path(held.enter_context(tempfile.TemporaryDirectory()))  # short enough for a socket
        laptop = process("laptop")
        del laptop.environment["SOULCHAIN_KEYSTORE"]
        laptop.environment = {key: value for key, value in laptop.environment.items() if not key.startswith("XDG_")}
        session = {"XDG_RUNTIME_DIR": str(runtime), "DBUS_SESSION_BUS_ADDRESS": f"unix:path={runtime}/bus"}
        laptop.environment |= session | {"HOME": str(tmp_path)}

        def launch(*command):
            quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
            daemon = subprocess.Popen(command, env=laptop.environment, stdin=subprocess.PIPE, **quiet)
            held.enter_context(daemon)
            held.callback(daemon.kill)
            return daemon

        (config := runtime / "bus.conf").write_text(NO_OTHER_SERVICES.format(runtime / "bus"))
        launch("dbus-daemon", "--nofork", f"--config-file={config}")
        wait_until((runtime / "bus").exists, "the bus listens")
        laptop.keyring = launch("gnome-keyring-daemon", "--foreground", "--unlock", "--components=secrets")
        with laptop.keyring.stdin as password:
            password.write(b"quince")
        probe = [laptop.program[0], "-c", "import keyring; keyring.set_password('probe', 'a', 'b')"]
        wait_until(
            lambda: not subprocess.run(probe, env=laptop.environment, capture_output=True).returncode, "it is unlocked"
        )
        laptop.init()
        assert keyring_account(Home.find(root=laptop.home).secrets)
        yield laptop


def as_a_client_starts_it(device):
    """The three others keep the test from the user's own soul, network and bus."""
    command, environment = server_of(device)
    kept = {*DEFAULT_INHERITED_ENV_VARS, "SOULCHAIN_HOME", "SOULCHAIN_DISCOVERY", "XDG_RUNTIME_DIR"}
    return command, {key: value for key, value in environment.items() if key in kept}


def test_the_server_finds_the_keyring_and_starts_a_node(laptop, serve):
    server = serve(*as_a_client_starts_it(laptop))
    server.call("remember", text="Ada likes green tea")
    assert laptop.ask("status")["is_running"]
    assert laptop.ask("recall", "tea")["hits"]


def test_with_no_keyring_a_tool_says_what_to_do(laptop, serve):
    laptop.keyring.kill()
    laptop.keyring.wait()
    assert "in your desktop session" in serve(*as_a_client_starts_it(laptop)).refusal("recall", query="tea")


def test_a_server_that_looks_in_the_wrong_place_names_the_variables(shell):
    refusal = shell("laptop").refusal("mcp")
    assert f"looked in {shell('laptop').home}" in refusal and "XDG_DATA_HOME" in refusal


def test_leaving_takes_the_token_out_of_the_keyring(laptop):
    account = keyring_account(Home.find(root=laptop.home).secrets)
    look = [laptop.program[0], "-c", f"import keyring; print(bool(keyring.get_password('soulchain', '{account}')))"]
    assert subprocess.check_output(look, env=laptop.environment) == b"True\n"
    laptop.run("leave", "--yes", "--force")
    assert subprocess.check_output(look, env=laptop.environment) == b"False\n"
