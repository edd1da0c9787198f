"""Each protocol limit (docs/reference/limits.md) refuses its excess, in a process with little memory to spare."""

import subprocess
import sys
from pathlib import Path

import pytest

from soulchain_protocol.packing import unpack_plain

pytestmark = pytest.mark.slow

REFUSALS = {
    "handshake": "a handshake of 49 bytes",
    "frame": "a frame of 48001 bytes",
    "message": "a message of 2097153 bytes",
    "nesting": "within our limits",
    "promised_arrays": "within our limits",
    "empty_arrays": "within our limits",
    "short_strings": "a message is malformed",
    "nested_body": "within our limits",
    "update_parts": "<= 257",
    "ids": "length <= 4096",
    "record": "it has 1048577 bytes",
    "promised_parts": "cut short",
    "part": "does not match its hash",
    "waiting_records": "more than 1024 of its records wait",
    "waiting_bytes": "more than 8388608 bytes of its records wait",
    "certificates": "more than 16384 certificates",
    "fetches": "more than 8 parts",
    "unread_answers": "does not read the answers",
    "ranges": "a range twice",
    "decompressed_size": "does not state a size within",
    "understated_size": "does not decompress",
}

needs_linux = pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces RLIMIT_AS")


def feed(name):
    command = [sys.executable, "-m", "tests.protocol.excesses", name]
    return subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True, check=False)


@needs_linux
@pytest.mark.parametrize("name", REFUSALS)
def test_an_excess_is_refused_under_a_memory_cap(name):
    result = feed(name)
    assert REFUSALS[name] in result.stdout, result.stderr


@needs_linux
def test_the_cap_holds():
    assert "MemoryError" in feed("beyond_the_cap").stderr


def test_the_deepest_nesting_that_the_spec_allows_unpacks():
    assert isinstance(unpack_plain(b"\x91" * 1024 + b"\x00"), list)
