"""A large folder is read while it syncs, so `init` need not wait for it."""

import json
from unittest.mock import patch

from click.testing import CliRunner

from soulchain import Soul
from soulchain.features.status.api import GetSyncState
from soulchain.frontends.cli import main
from soulchain.sync import driving
from soulchain.sync.folder import inbound

NOTES = {f"notes/{number}.md": f"- note {number}\n" for number in range(12)}


def test_what_init_leaves_unread_is_read_when_it_is_needed(process, monkeypatch):
    monkeypatch.setattr(driving, "HURRIED_FILES_MAX", 5)
    monkeypatch.setattr(inbound, "FILES_PER_TURN", 2)
    (laptop := process("laptop")).write_all(NOTES)
    said = CliRunner().invoke(main, ["init", str(laptop.folder), "--json"], env={"SOULCHAIN_HOME": str(laptop.home)})
    created = json.loads(said.stdout)
    assert (created["files"], created["unread"] > 5) == (12, True)
    with Soul.open(home=laptop.home, hurry=True) as soul:
        assert soul.status().pending >= 12 - soul.status().files > 5
    with Soul.open(home=laptop.home) as soul:
        assert soul.files() == sorted(NOTES)


def test_a_device_is_not_synced_with_one_that_is_still_reading(house, monkeypatch):
    monkeypatch.setattr(inbound, "FILES_PER_TURN", 2)
    laptop, server = house.pair({"a.md": "a\n"})
    house.connect(laptop, server)
    house.settle()
    laptop.write_all(NOTES)
    laptop.scan()
    laptop.core.work()
    with patch.object(laptop.core, "work"):  # it reads no further
        house.run_for(1)
    state = server.call(GetSyncState())
    assert not state.is_in_sync and state.pending == 13 - len(server.tree()) > 0
    house.settle()
    assert server.call(GetSyncState()).is_in_sync and len(server.tree()) == 13
