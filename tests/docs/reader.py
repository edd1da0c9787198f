"""Someone who types what a page shows. They have a soul on a desktop and a laptop, and the files that pages name.

Nothing leaves loopback: the addresses in a page are replaced, and a command that would still reach out is refused.
"""

import io
import json
import os
import re
import select
import shutil
import socket
import subprocess
import sys
from contextlib import ExitStack, chdir, contextmanager
from datetime import UTC, datetime

from click.testing import CliRunner
from cryptography import x509
from cryptography.hazmat.primitives import serialization

from simulations.processes import PATIENCE_S, wait_until
from soulchain import Soul
from soulchain.features.phone.authority import Authority
from soulchain.frontends.cli import main
from tests.docs.machine import LOOPBACK, Machine
from tests.docs.pages import parse
from tests.frontends.mcp.client import Client
from tests.household import Household

DAY_S = 86400
FILES = {
    "mood.md": "# Mood\nToday I feel calm.\n",
    "memory/plan.md": "- dig\n",
    "memory/2026-03-02.md": "- met a quokka in Fremantle\n- drank tea\n",
}
ANSWERS = "y\ny\n"
"""Agrees to a question, and does as well for a new password and its repetition."""


class Keyboard(io.BytesIO):
    def isatty(self):
        return True


class Reader(ExitStack):
    def __init__(self, root):
        super().__init__()
        self.root, self.devices, self.joiner = root, {}, None
        self._credential = ""
        (root / "bin").mkdir()  # a machine's whole PATH, so that no real service manager is ever called
        for manager in ("systemctl", "launchctl"):
            (root / "bin" / manager).write_text("#!/bin/sh\n")
            (root / "bin" / manager).chmod(0o755)
        self.desktop = self.device("desktop")

    def device(self, name):
        if name not in self.devices:
            self.devices[name] = self.enter_context(Machine(self.root, name))
        return self.devices[name]

    def create_soul(self):
        """It is a week old, and has a conflict."""
        with Household(self.root) as house:
            desktop, laptop = house.add("desktop"), house.add("laptop")
            desktop.clock_offset_s = -7 * DAY_S
            desktop.write_all(FILES)
            house.meet(desktop, laptop)
            desktop.clock_offset_s = 0
            desktop.append("memory/plan.md", "- sow\n")
            desktop.write("mood.md", "# Mood\nToday I feel happy.\n")
            laptop.write("mood.md", "# Mood\nToday I feel curious.\n")
            house.meet(desktop, laptop)
        home = self.desktop.directory
        (home / "token").write_text(house.token)
        (home / "notes.md").write_text("- a new model\n")
        _write_certificate(home, "laptop.example.org")
        with Soul.open(home=self.desktop.home) as soul:
            soul.remember("Ada likes green tea")
            soul.export_archive(home / "wren.soul", name="Wren")

    def type_block(self, lines):
        """A line that joins moves the reader to another machine for the rest of the block."""
        device, self._credential = self.desktop, ""
        for line in lines:
            if line.device:
                device = self.device(line.device)
            elif line.arguments[0] == "join" or "--token-file" in line.arguments:
                device = self.device(self.joiner or f"machine-{len(self.devices)}")
            self.type(device, line.arguments)

    def type(self, device, arguments):
        arguments, target = (arguments[:-2], arguments[-1]) if ">" in arguments else (arguments, None)
        if arguments[0] == "--soul":
            arguments = [*arguments[2:], *arguments[:2]]
        name, *rest = [self._stand_in(device, word) for word in arguments]
        with chdir(device.directory):
            said = getattr(self, f"_{name}", self._run)(device, name, *rest)
        if target:
            (device.directory / target).write_text(said)
        if arguments[:2] == ["token", "--keeper"]:
            self._credential = said

    def run_python(self, code):
        """An example that follows events never ends, so it is stopped once it has printed one."""
        device = self.desktop
        if ".events()" not in code:
            with chdir(device.directory), CliRunner().isolation(env=device.environment):
                exec(code, {})
            return
        pipes = {"stdout": subprocess.PIPE, "env": device.environment}
        with self._node(device), _ending(subprocess.Popen([sys.executable, "-u", "-c", code], **pipes)) as program:

            def has_printed():
                device.append("memory/plan.md", "- weed\n")
                return select.select([program.stdout], [], [], 0.5)[0]

            wait_until(has_printed, "the example prints an event")
            assert program.stdout.readline()
            assert program.poll() is None

    def _stand_in(self, device, word):
        if re.fullmatch(r"[0-9a-f]{8}", word):
            with Soul.open(home=device.home) as soul:
                return soul.conflicts()[0].id
        if word.endswith("/p2p/PEER_ID"):
            return self._peer_of(device).address
        home = device.directory
        if word.startswith(("/media/", "/path/to/")):
            (place := home / word[1:]).parent.mkdir(parents=True, exist_ok=True)
            return str(place)
        return {"/ip4/0.0.0.0/tcp/4001": LOOPBACK, "7685": "0"}.get(word, word)

    def _peer_of(self, device):
        peer = self.device("laptop" if device is self.desktop else "desktop")
        if not peer.address:
            peer.start()
        return peer

    def _run(self, device, *arguments, typed=ANSWERS):
        keyboard = Keyboard(typed.encode())
        result = CliRunner().invoke(main, arguments, keyboard, device.environment, catch_exceptions=False)
        assert result.exit_code == 0, f"soulchain {' '.join(arguments)}\n{result.output}"
        return result.stdout

    def _join(self, device, *arguments):
        self._run(device, *arguments, typed=self._credential or self._run(self.desktop, "token"))

    def _start(self, device, *arguments):
        if "--token-file" in arguments:
            shutil.copy(self.desktop.directory / "token", ".")
        _check_stays_here(arguments)
        device.start(options=arguments[1:])
        device.stop()

    def _sync(self, device, *arguments):
        peer = self._peer_of(device)
        _check_stays_here(arguments)
        device.sync(*arguments[1:], *(() if "--peer" in arguments else ("--peer", peer.address)))
        peer.stop()

    def _leave(self, device, *arguments):
        with self._node(device, peer := self._peer_of(device)):
            self._run(device, *arguments)
        peer.stop()

    def _doctor(self, device, *arguments):
        with self._node(device, peer := self._peer_of(device)):
            self._run(device, "sync")
            self._run(device, *arguments)
        peer.stop()

    def _pair(self, device, *arguments):
        if "--off" in arguments:
            self._run(device, *arguments)
            return
        arguments += () if "--proxy" in arguments else ("--local", "--port", "0")
        if "--words" in arguments:
            self._on_terminal(device, arguments, awaited=b"press any key", key=b" ")
            return
        with self._node(device):
            self._run(device, *arguments)
            host, port = json.loads(self._run(device, "pair", "--json"))["listen"].split(":")
            assert host == "127.0.0.1"
            socket.create_connection((host, int(port)), PATIENCE_S).close()

    def _mcp(self, device, *arguments):
        with self._node(device), Client(device.command(*arguments), device.environment, self.root / "mcp.log") as agent:
            assert agent.call("recall", query="tea")
            assert agent.close() == 0

    def _monitor(self, device, *arguments):
        self._on_terminal(device, arguments, awaited=f"on {device.name}".encode(), key=b"q")

    def _on_terminal(self, device, arguments, *, awaited, key):
        """Once the awaited text shows, the key is pressed until the command ends."""
        screen, terminal = os.openpty()
        self.callback(os.close, screen)
        self.callback(os.close, terminal)
        environment, shown = device.environment | {"COLUMNS": "120", "LINES": "40"}, bytearray()
        streams = dict.fromkeys(("stdin", "stdout", "stderr"), terminal)
        with _ending(subprocess.Popen(device.command(*arguments), env=environment, **streams)) as program:

            def has_ended():
                if select.select([screen], [], [], 0.2)[0]:
                    shown.extend(os.read(screen, 1 << 16))
                if awaited in shown:
                    os.write(screen, key)
                return program.poll() is not None

            wait_until(has_ended, f"{arguments[0]} shows {awaited} and ends")
        assert (program.returncode, awaited in shown) == (0, True), shown.decode(errors="replace")

    @contextmanager
    def _node(self, device, *peers):
        device.start(*peers)
        yield
        device.stop()


def _check_stays_here(arguments):
    given = parse(arguments)
    far = [address for address in (*given["listen"], *given["peers"]) if not address.startswith("/ip4/127.0.0.1/")]
    assert not (far or given["discovery"] or given["upnp"]), f"{arguments} needs a stand-in that stays on loopback"


@contextmanager
def _ending(program):
    with program:
        try:
            yield program
        finally:
            program.kill()


def _write_certificate(folder, host):
    now = datetime.now(UTC)
    chain, mark, key = Authority.create(host, now).issue([x509.DNSName(host)], now, b"-").rpartition(b"-----BEGIN")
    plain = serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    (folder / "fullchain.pem").write_bytes(chain)
    (folder / "privkey.pem").write_bytes(serialization.load_pem_private_key(mark + key, b"-").private_bytes(*plain))
