"""What an earlier release stored opens whole. The samples are never regenerated, and their token guards nothing."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from soulchain import Soul, UserError
from soulchain.sync.store.database import FORMAT

FILES = {
    "SEED.md": b"#SEED v0.3\n\n@KERN{1:care}\n",
    "knowledge-graph.jsonl": b'{"type":"entity","name":"Wren","entityType":"companion","observations":["likes tea"]}',
    "note.md": b"# Mood\nglad\ntired\n",
    "photo.bin": b"\0" + bytes(range(256)) * 70,
    "state.json": b'{"tick": 2}',
}


@pytest.fixture
def home(tmp_path):
    return shutil.copytree(Path(__file__).with_name("store-1"), tmp_path / "home")


def test_a_store_of_format_1_opens_whole(home):
    with Soul.open(home=home) as soul:
        assert {path: soul.read(path) for path in soul.files()} == FILES
        assert [device.name for device in soul.devices()] == ["server", "laptop"]
        assert [version.text for version in soul.conflicts()[0].versions] == ["glad", "tired"]
        assert [change.action for change in soul.log("gone.md")] == ["deleted", "created"]
        assert soul.read_at("note.md", snapshot="first") == b"# Mood\ncalm\n"
        assert [(entry.reason, entry.unconfirmed) for entry in soul.audit()] == [("a sample", [])]
        assert soul.verify().faults == []
        soul.write("note.md", "# Mood\nfine\n")
        assert soul.read("note.md") == b"# Mood\nfine\n"


def test_a_store_of_a_later_format_is_refused_untouched(home):
    with closing(sqlite3.connect(store := home / "souls/default/store.db")) as database:
        database.execute(f"PRAGMA user_version = {FORMAT + 1}")
    before = store.read_bytes()
    with pytest.raises(UserError, match="Upgrade soulchain"):
        Soul.open(home=home)
    assert store.read_bytes() == before
