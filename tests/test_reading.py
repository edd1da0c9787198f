"""The node reads a soul as the phone does: see vectors/README.md."""

import json
import time
from dataclasses import asdict
from datetime import datetime
from pathlib import Path

import pytest

from soulchain import layout
from soulchain.features.heartbeat.task import CHECK_S
from soulchain.features.memory.dating import dating
from soulchain.frontends.portrait import PATHS, portrait

CARDS, HEARTBEAT, NAMES, SEARCH = (
    json.loads((Path(__file__).parent / f"vectors/{name}.json").read_bytes())
    for name in ("cards", "heartbeat", "names", "search")
)


@pytest.mark.parametrize("vector", CARDS, ids=lambda vector: vector["case"])
def test_the_card(vector):
    assert set(vector["files"]) <= set(PATHS)
    for saved in (lambda text: text.encode(), lambda text: text.replace("\n", "\r\n").encode("utf-8-sig")):
        files = {path: saved(text) for path, text in vector["files"].items()}
        assert asdict(portrait(files.get)) == vector["card"]


@pytest.mark.parametrize("vector", HEARTBEAT["written"], ids=lambda vector: vector["zone"])
def test_a_heartbeat_entry_gives_the_owners_time_and_its_zone(house, vector):
    laptop = house.add("laptop")
    laptop.core.settings.put("heartbeat", "on")
    laptop.core.settings.put("timezone", vector["zone"])
    laptop.assembly.start_running()
    for _ in range(3):
        house.now_s += CHECK_S
        laptop.clock_offset_s = int(datetime.fromisoformat(vector["time"]).timestamp() - time.time()) + 2
        house.run_for(0.5)
    house.settle()
    assert vector["heading"] in laptop.tree()[vector["path"]].decode().splitlines()


@pytest.mark.parametrize("vector", NAMES, ids=lambda vector: vector["path"])
def test_what_a_path_says(vector):
    path = vector["path"]
    dated = dating(path, {}).time
    assert (dated and str(dated.date())) == vector["day"]
    assert bool(layout.DAILY_NOTE.fullmatch(layout.WORKSPACE.sub("", path))) == vector["isDaily"]
    assert layout.tier_folder_of(path) == vector["tier"]


def test_recall_puts_first_what_the_phone_finds(house):
    soul = house.add("laptop", SEARCH["notes"]).soul
    first = {
        query: sorted([*dict.fromkeys(hit.path for hit in soul.recall(query))][: len(paths)])
        for query, paths in SEARCH["queries"].items()
    }
    assert first == SEARCH["queries"]
