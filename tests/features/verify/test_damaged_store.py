"""Flipped bytes and truncation anywhere in the store's file.

The sweeps run in this process, since starting a node for each offset would take minutes. `SOULCHAIN_DAMAGE_CASES` makes
them longer.
"""

import os
import random
import sqlite3
from contextlib import closing, suppress

import pytest

from simulations.processes import wait_until
from soulchain import Soul, UserError
from soulchain.node.open_store import OpenStore
from soulchain.sync import attaching
from tests.features.verify.damage import flipped

pytestmark = pytest.mark.slow

CASES = int(os.environ.get("SOULCHAIN_DAMAGE_CASES", "30"))
HEADER_OFFSETS = (0, 16, 18, 19, 20, 28, 47, 59, 63, 68, 100)
FILES = {f"note{number}.md": f"- note {number}\n" for number in range(8)} | {"photo.bin": bytes(range(256)) * 20}


@pytest.fixture
def pair(house):
    laptop, server = house.pair(FILES | {"gone.md": "- gone\n"})
    server.append("note0.md", "- from the server\n")
    (server.folder / "gone.md").unlink()
    laptop.write("photo.bin", b"\0retouched" * 500)
    house.meet(laptop, server)
    laptop.stop()
    return laptop, server


def edit_count(device):
    """A device that has lost the roster lists its peer anew, which is no edit."""
    return device.record_count - len(device.core.store.of_document(device.core.roster.tag))


def survives(house, laptop, server, versions):
    """Each damaged version of the store is used as it is, repaired and synced. No file may change anywhere.

    One whose deletion was lost may show again until the sync.
    """
    tree, home, records = server.tree(), laptop.house.root / "laptop" / "home", edit_count(server)
    marker, found = (laptop.folder / ".soulchain/id").read_bytes(), 0
    for label, damaged in versions:
        print(label)
        for leftover in laptop.home.directory.glob("*.db*"):
            leftover.unlink()
        laptop.home.store.write_bytes(damaged)
        (laptop.folder / ".soulchain/id").write_bytes(marker)
        found += bool(Soul.verify_unopened(home=home).faults)
        with suppress(UserError), Soul.open(home=home) as soul:
            soul.status()
            soul.files()
        assert laptop.tree().items() >= tree.items()
        if "soulchain attach" in " ".join(Soul.verify_unopened(home=home, repair=True).notices):
            attach(laptop)
        assert laptop.tree().items() >= tree.items()
        laptop.start()
        assert house.meet(laptop, server) == server.tree() == tree
        assert edit_count(laptop) == edit_count(server) == records
        assert laptop.soul.verify().faults == []
        laptop.stop()
    return found


def attach(device):
    with OpenStore(device.home, device.home.lock()) as open_store:
        attaching.attach(open_store.member, device.folder)
        open_store.settle()


def test_a_flipped_byte_costs_nothing_that_a_peer_has(house, pair):
    laptop, server = pair
    sound = laptop.home.store.read_bytes()
    in_use = [at for at, byte in enumerate(sound) if byte]
    offsets = [*HEADER_OFFSETS, *random.Random(0).sample(in_use, CASES)]
    assert survives(house, laptop, server, ((f"flip at {at}", flipped(sound, at)) for at in offsets)) > CASES / 2


def test_truncation_costs_nothing_that_a_peer_has(house, pair):
    laptop, server = pair
    sound = laptop.home.store.read_bytes()
    sizes = [0, 50, 4096, *range(len(sound) - 4096, 0, -len(sound) // (CASES // 3))]
    assert survives(house, laptop, server, ((f"cut at {size}", sound[:size]) for size in sizes)) == len(sizes)


def test_real_nodes_repair_a_record_by_themselves_and_name_the_way_out_of_a_truncated_store(process):
    laptop, server = process("laptop"), process("server")
    laptop.write_all(FILES)
    token = laptop.init()
    server.join(token)
    server.start()
    laptop.run("sync", "--listen", "/ip4/127.0.0.1/tcp/0", "--peer", server.address)
    tree, store = laptop.tree(), laptop.home / "souls/default/store.db"

    with closing(sqlite3.connect(store)) as connection:
        (record,) = connection.execute("SELECT data FROM records WHERE seq = 4").fetchone()
    store.write_bytes(store.read_bytes().replace(record, flipped(record, 80)))
    assert laptop.attempt("verify").returncode == 1
    laptop.start(server)
    with Soul.open(home=laptop.home) as soul:
        soul.files()  # which reads every record
        wait_until(lambda: not soul.verify().faults, "the record is back")
    assert laptop.stop() == 0
    assert "A damaged record was dropped" in laptop.log.read_text()

    os.truncate(store, store.stat().st_size // 2)
    refused = laptop.attempt("start", "--listen", "/ip4/127.0.0.1/tcp/0")
    assert (refused.returncode, refused.stderr.count("\n")) == (1, 1)
    assert '"soulchain verify --repair"' in refused.stderr
    assert "salvaged" in laptop.attempt("verify", "--repair").stdout
    server.write("later.md", tree.setdefault("later.md", b"- later\n"))
    laptop.start(server, options=[laptop.folder])
    wait_until(lambda: laptop.read("later.md") and not laptop.attempt("verify").returncode, "the laptop is whole")
    assert laptop.tree() == server.tree() == tree
