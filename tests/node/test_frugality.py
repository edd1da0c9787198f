"""A node does no work twice when it starts, and keeps no memory that it has stopped using."""

import sys

import pytest

from simulations.processes import wait_until

pytestmark = pytest.mark.slow

TELLING = """
from soulchain.__main__ import run
from soulchain.node import runtime
from soulchain.sync.folder.local import LocalDisk
from soulchain.sync.store.database import Database

def tell_of(owner, name):
    function = getattr(owner, name)
    setattr(owner, name, lambda *given: (function(*given), print(f"<{name}>", flush=True))[0])

tell_of(LocalDisk, "walk"), tell_of(Database, "drop_cache"), tell_of(runtime, "trim_heap")
runtime.BURST_CPU_S, runtime.CALM_S = 0, 0.2
run()
"""


def test_a_start_scans_the_folder_once_and_then_frees_memory(process):
    laptop = process("laptop")
    laptop.init()
    laptop.write("new.md", "- written while no node ran\n")
    plain, laptop.program = laptop.program, (sys.executable, "-c", TELLING)
    laptop.start()
    laptop.program = plain
    wait_until(lambda: laptop.ask("status")["files"] == len(laptop.tree()), "the file is read")
    wait_until(lambda: "<trim_heap>" in laptop.log.read_text(), "memory is freed")
    assert "<drop_cache>" in laptop.log.read_text()
    assert laptop.log.read_text().count("<walk>") == 1
