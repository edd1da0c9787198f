import json
import sys
from pathlib import Path

from soulchain.companion.channels.whatsapp.wire import line_of

COMMAND = [sys.executable, str(Path(__file__).with_name("fake_child.py"))]


class Script:
    """What the fake child says and has been told, as files in the state directory."""

    def __init__(self, directory):
        self.directory = directory
        for name in ("says", "orders", "pids"):
            (directory / name).touch()

    def say(self, *messages):
        with (self.directory / "says").open("ab") as says:
            says.write(b"".join(each if isinstance(each, bytes) else line_of(each) for each in messages))

    @property
    def orders(self):
        return [json.loads(line) for line in (self.directory / "orders").read_text().splitlines()]

    @property
    def pids(self):
        return [int(line) for line in (self.directory / "pids").read_text().split()]
