"""What a user types or pipes reaches a command unchanged, and so does what it prints."""

import os
import subprocess
import sys

from soulchain.base.hours import zone_of
from soulchain.system.zones import local_zone

PREPARED = "import sys; from soulchain.system.console import prepare_streams; prepare_streams(); "
TEXT = "Grüße, 世界 ✓\n".encode()


def output_of(code, **streams):
    environment = {name: value for name, value in os.environ.items() if name not in ("PYTHONUTF8", "PYTHONIOENCODING")}
    return subprocess.check_output([sys.executable, "-c", PREPARED + code], env=environment, **streams)


def test_pipes_carry_utf_8_and_plain_line_feeds():
    assert output_of("print(len(text := input()), text)", input=TEXT) == b"11 " + TEXT


def test_the_null_device_is_no_terminal():
    assert output_of("print(sys.stdin.isatty(), sys.stdin.buffer.read())", stdin=subprocess.DEVNULL) == b"False b''\n"


def test_the_systems_zone_has_a_name_that_every_device_knows(monkeypatch):
    monkeypatch.delenv("TZ", raising=False)
    assert not (zone := local_zone()) or zone_of(zone)
    monkeypatch.setenv("TZ", "Europe/Berlin")
    assert local_zone() == "Europe/Berlin" and zone_of("Europe/Berlin")
