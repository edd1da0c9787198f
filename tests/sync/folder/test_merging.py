"""What two people expect when their devices meet."""

import json
import os
import random

import pytest

DAY = "memory/2026-03-02.md"
GRAPH = "knowledge-graph.jsonl"


def graph(**observations):
    rows = ({"type": "entity", "name": n, "entityType": "thing", "observations": o} for n, o in observations.items())
    return "\n".join(json.dumps(row, separators=(",", ":")) for row in rows)


def entities(content):
    return {row["name"]: sorted(row["observations"]) for row in map(json.loads, content.splitlines())}


def merged(house, path, base, left, right):
    laptop, server = house.pair({path: base})
    laptop.write(path, left)
    server.write(path, right)
    assert house.meet(laptop, server) == server.tree()
    assert list(laptop.tree()) == [path]
    return laptop.read(path)


def test_every_file_arrives_byte_for_byte(house):
    files = {
        ".language": b"lang:de",
        "seele/KERN.md": "\ufeff# Größe\r\n\r\ngemischt\n".encode(),
        "memory/日記 🌱.md": "no final newline 👩‍👩‍👧".encode(),
        "memory/latin.md": "café\n".encode("latin-1"),
        "memory/wide.md": "zwei\r\nZeilen\r\n".encode("utf-16"),
        "memory/empty.md": b"",
        "memory/long.md": random.Random(1).randbytes(60_000).hex("\n", 20).encode(),
        "state.json": b'{ // why\n    "big": 12345678901234567890, "ratio": 1.0 }',
        "log.jsonl": b'{"a":1}\n\n{"broken\n',
        "media/icon.png": b"\x89PNG\0\0small",
        "media/film.bin": random.Random(2).randbytes(12_000_000),
    }
    _, server = house.pair(files)
    assert server.tree() == files


def test_appended_sections_stay_whole(house):
    base, left, right = "# Monday\n\n## 08:00\n- ok\n", "\n## 09:00\n- ok\n- train\n", "\n## 09:05\n- ok\n- home\n"
    assert merged(house, DAY, base, base + left, base + right) in (base + left + right, base + right + left)


def test_appends_without_a_final_newline_are_not_glued(house):
    assert sorted(merged(house, DAY, "- a", "- a\n- b", "- a\n- c").splitlines()) == ["- a", "- b", "- c"]


def test_an_identical_edit_lands_once(house):
    assert merged(house, DAY, "- a\n- c\n", "- a\n- b\n- c\n", "- a\n- b\n- c\n") == "- a\n- b\n- c\n"


def test_a_template_does_not_beat_the_real_daily_note(house):
    laptop, server = house.pair({"SEED.md": "#SEED\n"})
    laptop.write(DAY, "# Monday\n\n- dug the bed\n- sowed\n")
    server.write(DAY, "# Monday\n")
    assert house.meet(laptop, server)[DAY] == b"# Monday\n\n- dug the bed\n- sowed\n"


def test_graphs_unite_and_keep_deletions(house):
    base = graph(Wren=["likes tea", "wrong"])
    left, right = graph(Wren=["likes tea"], Oslo=["cold"]), graph(Wren=["likes tea", "wrong", "digs"], Oslo=["trams"])
    assert entities(merged(house, GRAPH, base, left, right)) == {
        "Wren": ["digs", "likes tea"],
        "Oslo": ["cold", "trams"],
    }


def test_a_stale_graph_writer_deletes_nothing(house):
    laptop, server = house.pair({GRAPH: graph(Wren=[])})
    house.connect(laptop, server)
    server.write(GRAPH, graph(Wren=[], Heron=[]))
    house.settle()
    laptop.write(GRAPH, graph(Wren=[], Otter=[]))
    house.settle()
    assert set(entities(server.read(GRAPH))) == {"Wren", "Heron", "Otter"}


def test_a_deletion_holds_when_a_late_device_returns_through_a_third(house):
    laptop, server = house.pair({"old.md": "gone\n", "kept.md": "kept\n"})
    late = house.add("late")
    house.meet(server, late)
    (laptop.folder / "old.md").unlink()
    house.meet(laptop, server)
    assert house.meet(late, server) == server.tree() == {"kept.md": b"kept\n"}


def test_an_edit_beats_a_concurrent_deletion(house):
    laptop, server = house.pair({DAY: "# Monday\n- old\n", "other.md": ""})
    (laptop.folder / DAY).unlink()
    server.append(DAY, "- new\n")
    assert house.meet(laptop, server)[DAY] == b"# Monday\n- old\n- new\n"


def test_a_deleted_file_can_be_put_back(house):
    laptop, server = house.pair({DAY: "# Monday\n", "other.md": ""})
    (laptop.folder / DAY).unlink()
    house.meet(laptop, server)
    assert not (server.folder / "memory").exists()
    server.write(DAY, "# Monday\n")
    assert house.meet(laptop, server)[DAY] == b"# Monday\n"


def test_a_device_with_no_folder_carries_changes(house):
    laptop = house.add("laptop", {DAY: "the quokka\n"})
    server, phone = house.add("server", is_headless=True), house.add("phone")
    house.meet(laptop, server)
    assert house.meet(phone, server) == {DAY: b"the quokka\n"}
    assert (server.tree(), server.soul.read(DAY)) == ({}, b"the quokka\n")


def test_a_live_edit_is_passed_along_a_line(house):
    laptop, server = house.pair({DAY: "# Monday\n"})
    phone = house.add("phone")
    house.connect(laptop, server)
    house.connect(server, phone)
    house.settle()
    laptop.append(DAY, "- hello\n")
    house.settle()
    assert phone.read(DAY) == "# Monday\n- hello\n"


def test_meeting_again_writes_nothing(house):
    laptop, server = house.pair({DAY: "# Monday\n", GRAPH: graph(Wren=["x"]), "s.json": '{"a":1}'})

    def state():
        return [
            ((each.folder / path).stat().st_ino, each.record_count) for each in house.devices for path in each.tree()
        ]

    before = state()
    os.utime(laptop.folder / DAY)
    for device in house.devices:
        device.stop()
        device.start()
    house.meet(laptop, server)
    assert state() == before


@pytest.mark.parametrize("years", [-20, 20])
def test_a_wrong_clock_does_not_decide_which_save_shows_and_is_reported(house, years):
    laptop, server = house.pair({"photo.bin": b"\0one"})
    laptop.clock_offset_s = years * 365 * 86400
    house.connect(laptop, server)
    for device, content in ((laptop, b"\0two"), (server, b"\0three"), (laptop, b"\0four")):
        device.write("photo.bin", content)
        house.settle()
        assert laptop.tree() == server.tree() == {"photo.bin": content}
    assert "clock of laptop" in server.problems()[""]


def test_the_executable_bit_syncs_and_a_private_mode_stays(house):
    laptop, server = house.pair({"run.sh": "true\n"})
    (server.folder / "run.sh").chmod(0o600)
    (laptop.folder / "run.sh").chmod(0o755)
    house.meet(laptop, server)
    assert (server.folder / "run.sh").stat().st_mode & 0o777 == 0o700
    (laptop.folder / "run.sh").chmod(0o644)
    house.meet(laptop, server)
    assert (server.folder / "run.sh").stat().st_mode & 0o777 == 0o600


def test_the_store_holds_no_name_or_content(house):
    devices = house.pair({"memory/marzipan.md": "the quokka lives in Fremantle\n"})
    stored = b"".join(path.read_bytes() for each in devices for path in each.home.directory.iterdir())
    assert len(stored) > 10_000
    assert not [word for word in (b"quokka", b"marzipan", b"laptop", b"/soul") if word in stored]
