"""The index in the store. A device of the `house` is like a single command: it loads the index only when asked."""

import hashlib
import sqlite3
from contextlib import closing, suppress
from math import inf
from pathlib import Path

import grimp
import numpy as np
import pytest

from soulchain import Soul, UserError
from soulchain.features.memory import indexer, passages, service, stored_index
from soulchain.sync.store import derived
from soulchain.testing import Simulation

FILES = {"a.md": "The code is marzipan.\nThe door is blue.\n", "b.md": "Ada keeps bees.\n", "photo.bin": b"\0"}
LOG = "".join(f"Line {number} of the log tells of nothing much.\n" for number in range(1000))


class Hashing:
    """Stands in for a model. The name of its folder decides its vectors."""

    dimensions = 48

    def __init__(self, folder):
        self.fingerprint = Path(folder).name.encode()

    def embed(self, text):
        vector = np.frombuffer(hashlib.sha384(self.fingerprint + text.encode()).digest(), np.int8).astype(np.float32)
        return vector / np.linalg.norm(vector)


def stored_vector(model, text):
    vector = Hashing(model).embed(text)
    return np.rint(vector * (127 / np.abs(vector).max())).astype(np.int8).tobytes()


@pytest.fixture
def embedded(monkeypatch):
    """The texts that are embedded, by the model "one" unless a test chooses another."""
    texts, embed = [], Hashing.embed
    monkeypatch.setenv("SOULCHAIN_EMBEDDINGS", "one")
    monkeypatch.setattr(service, "EmbeddingModel", Hashing)
    monkeypatch.setattr(Hashing, "embed", lambda self, text: texts.append(text) or embed(self, text))
    return texts


@pytest.fixture
def read(monkeypatch):
    """The paths of the files that are analysed."""
    paths, analyse = [], passages.read
    monkeypatch.setattr(passages, "read", lambda path, *rest: paths.append(path) or analyse(path, *rest))
    return paths


def texts(device, query):
    return [hit.text for hit in device.soul.recall(query)]


def rows(device):
    return dict(device.process.core.database.run("SELECT key, sealed FROM notes WHERE shelf LIKE 'derived%'"))


def opened(device, some=None):
    seal = device.process.core.local_state.seal
    return b"".join(seal.open(sealed, key) for key, sealed in (some or rows(device)).items())


def has_confirmed(device):
    task = device.process.core.forgetting
    return any(device.name not in task.unconfirmed(rule_id) for rule_id in task.book.rules)


def restarted(device, *logs):
    device.stop()
    device.start()
    for log in logs:
        log.clear()
    return device


def indexed(house, files=FILES, *logs):
    laptop = house.add("laptop", files)
    laptop.soul.recall("door")
    return restarted(laptop, *logs)


def test_a_restart_reads_and_embeds_nothing_and_gives_the_same_hits(house, read, embedded):
    laptop = house.add("laptop", FILES | {"log.md": LOG})
    before = laptop.soul.recall("door bees 999", limit=20)
    assert restarted(laptop, read, embedded).soul.recall("door bees 999", limit=20) == before
    assert (read, set(embedded)) == ([], {"door bees 999"})


def test_only_files_that_changed_meanwhile_are_read_again(house, read):
    laptop = indexed(house, FILES, read)
    laptop.soul.write("b.md", "Ada keeps goats.\n")
    laptop.soul.write("c.md", "Bo keeps time.\n")
    assert sorted(texts(restarted(laptop), "keeps")) == ["Ada keeps goats.", "Bo keeps time."]
    assert sorted(read) == ["b.md", "c.md"]


def test_a_line_added_to_a_long_log_writes_only_its_section(house, embedded):
    laptop = house.add("laptop", {"log.md": LOG})
    laptop.soul.recall("log")
    before = rows(laptop)
    laptop.clock_offset_s += 90
    laptop.soul.write("log.md", LOG + "A heron came.\n")
    laptop.soul.recall("heron")
    written = opened(laptop, dict(rows(laptop).items() - before.items()))
    assert b"A heron came." in written
    assert len(written) < len(opened(laptop)) / 50


@pytest.mark.parametrize("is_loaded", [True, False])
@pytest.mark.parametrize("rest", ["", LOG], ids=["short", "long"])
def test_a_forget_leaves_no_word_or_vector_in_the_store_or_its_log(house, embedded, is_loaded, rest):
    laptop = indexed(house, FILES | {"a.md": FILES["a.md"] + rest})
    if is_loaded:
        laptop.soul.recall("door")
    traces = b"marzipan", stored_vector("one", "The code is marzipan.")
    tainted = [row for row in rows(laptop).items() if traces[0] in opened(laptop, dict([row]))]
    assert all(trace in opened(laptop, dict(tainted)) for trace in traces)
    laptop.soul.forget("marzipan", confirm=True)
    house.settle()
    assert not any(trace in opened(laptop) for trace in traces)
    on_disk = b"".join(path.read_bytes() for path in (house.root / "laptop/home").rglob("store.db*"))
    assert not any(sealed[at : at + 24] in on_disk for _, sealed in tainted for at in (0, len(sealed) - 24))
    assert "The door is blue." in texts(laptop, "door")
    assert not any(trace in opened(laptop) for trace in traces)


def test_a_forgotten_path_leaves_the_stored_index(house):
    laptop = indexed(house, FILES | {"affair.md": "Nothing much.\n"})
    assert b"affair" in opened(laptop)
    laptop.soul.forget(path="affair.md", confirm=True)
    house.settle()
    assert b"affair" not in opened(laptop)


def test_a_forget_that_is_cut_short_at_any_commit_leaves_nothing_once_it_is_confirmed():
    for step in range(1000):
        simulation = Simulation(step)
        laptop, server = simulation.add("laptop", FILES), simulation.add("server")
        simulation.settle()
        server.soul.recall("door")
        assert b"marzipan" in opened(server)
        server.interrupt(server.lose_power, after=step, among=["commit", "committed"])
        laptop.soul.forget("marzipan", confirm=True)
        simulation.run(30)
        if server.is_running:
            break
        server.start()
        while not has_confirmed(server):
            simulation.run(0.5)
        assert b"marzipan" not in opened(server), step
        assert texts(server, "marzipan door") == ["The door is blue."]
    assert 6 < step < 999


def test_deleted_text_leaves_also_in_a_run_that_asks_nothing(house):
    laptop = indexed(house)
    laptop.soul.delete("b.md")
    assert b"bees" in opened(laptop)
    assert b"bees" not in opened(restarted(laptop))


def test_a_node_loads_the_index_at_its_start_and_keeps_it_current(read):
    simulation = Simulation()
    laptop = simulation.add("laptop", FILES)
    simulation.settle()
    laptop.soul.recall("door")
    restarted(laptop, read).folder.write("b.md", "Ada keeps goats.\n")
    simulation.run(30)
    assert (b"goats" in opened(laptop), b"bees" in opened(laptop), read) == (True, False, ["b.md"])


def test_a_build_that_is_cut_short_goes_on_where_it_was(read, monkeypatch):
    monkeypatch.setattr(indexer, "UNSAVED_DOCUMENTS_MAX", 2)
    simulation = Simulation()
    laptop = simulation.add("laptop", {f"{number}.md": f"tea {number}\n" for number in range(20)})
    simulation.settle()
    laptop.interrupt(laptop.crash, after=10, among=["committed"])
    with suppress(UserError):
        laptop.soul.recall("tea")
    read.clear()
    laptop.start()
    assert len(laptop.soul.recall("tea", limit=50)) == 20
    assert 0 < len(read) < 20


def test_recall_works_on_a_full_disk_and_saves_later():
    simulation = Simulation()
    laptop = simulation.add("laptop", FILES | {"log.md": LOG})
    simulation.settle()
    laptop.store.is_full = True
    assert texts(laptop, "999") != []
    assert b"Line 999" not in opened(laptop)
    laptop.store.is_full = False
    simulation.run(indexer.FULL_STORE_RETRY_S + 30)
    assert b"Line 999" in opened(laptop)


def test_a_skipped_file_leaves_the_index_at_once(monkeypatch):
    monkeypatch.setattr(indexer, "FOLLOW_DELAY_S", inf)
    simulation = Simulation()
    laptop, _ = simulation.add("laptop", FILES), simulation.add("server")
    simulation.settle()
    laptop.soul.recall("door")
    laptop.soul.skip("b.md")
    simulation.run(60)
    assert b"bees" not in opened(laptop)
    assert (texts(laptop, "bees"), texts(laptop, "door")[0]) == ([], "The door is blue.")


def test_a_language_that_changed_meanwhile_counts_and_the_vectors_stay(house, embedded):
    laptop = indexed(house, {"a.md": "Die Zeitungen\n"}, embedded)
    laptop.soul.write(".language", "de\n")
    laptop.soul.recall("Zeitung")
    assert set(embedded) == {"Zeitung"}
    assert b"zeitungen\n" not in opened(restarted(laptop))
    assert b"zeitung\n" in opened(laptop) or b"zeit\n" in opened(laptop)


def test_ignore_rules_that_changed_meanwhile_count_without_reading_every_file(house, read):
    skill = "skills/bake/SKILL.md"
    laptop = indexed(house, FILES | {skill: "Knead the dough.\n", ".soulallow": f"{skill}\n"})
    house.settle()
    assert texts(laptop, "dough") == ["Knead the dough."]
    for allowed, hits, paths in (("", [], []), (skill, ["Knead the dough."], [skill])):
        laptop.write(".soulallow", allowed)
        restarted(laptop, read)
        house.settle()
        assert (texts(laptop, "dough"), b"dough" in opened(laptop)) == (hits, bool(hits))
        assert [path for path in read if path.endswith(".md")] == paths


def test_other_code_builds_the_index_anew_and_keeps_the_vectors(house, read, embedded, monkeypatch):
    laptop = indexed(house, FILES, read, embedded)
    monkeypatch.setattr(stored_index, "version", lambda: b"later")
    assert texts(laptop, "bees")[0] == "Ada keeps bees."
    assert ({"a.md", "b.md"} <= set(read), set(embedded)) == (True, {"bees"})
    restarted(laptop, read).soul.recall("bees")
    assert read == []


def test_the_version_covers_all_code_that_analyses_a_file():
    graph = grimp.build_graph("soulchain", "soulchain_crdt", cache_dir=None)
    tops = [f"soulchain.features.memory.{name}" for name in ("passages", "index")] + ["soulchain.sync.folder.ignore"]
    used = {module for top in tops for module in (top, *graph.find_upstream_modules(top))}
    paths = [path.with_suffix("").as_posix().removesuffix("/__init__") for path in stored_index.analysing_files()]
    assert [each for each in used if not any(path.endswith(each.replace(".", "/")) for path in paths)] == []


def test_another_model_replaces_the_vectors(house, embedded, monkeypatch):
    laptop, line = indexed(house), "Ada keeps bees."
    monkeypatch.setenv("SOULCHAIN_EMBEDDINGS", "two")
    laptop.soul.recall("bees")
    assert [stored_vector(model, line) in opened(laptop) for model in ("one", "two")] == [False, True]
    monkeypatch.delenv("SOULCHAIN_EMBEDDINGS")
    restarted(laptop).soul.disable_embeddings()
    assert stored_vector("two", line) not in opened(laptop)


@pytest.mark.parametrize("is_repaired", [True, False])
def test_any_damaged_row_is_made_again(house, is_repaired):
    laptop = indexed(house, FILES | {"log.md": LOG[:9000]})
    expected = texts(laptop, "door bees 7")
    for key in rows(laptop):
        laptop.core.database.write("UPDATE notes SET sealed = x'00' WHERE key = ?", key)
        if is_repaired:
            laptop.soul.verify(repair=True)
        assert texts(restarted(laptop), "door bees 7") == expected
        assert laptop.soul.verify().faults == []


def test_a_forget_reaches_the_chunks_of_a_page_that_was_lost(house):
    laptop = indexed(house, {"a.md": FILES["a.md"] + LOG})
    for number in range(derived.PAGES):
        laptop.core.derived._table(number).remove("page")
    laptop.soul.forget("marzipan", confirm=True)
    house.settle()
    assert b"marzipan" not in opened(laptop)


def test_a_lost_record_takes_its_entry_along(house):
    laptop = indexed(house)
    tag = laptop.core.replica.keys.tag("b.md")
    laptop.core.store.drop(laptop.core.database.one("SELECT seq FROM records WHERE tag = ?", tag))
    assert b"bees" not in opened(laptop)


def test_rotation_leaves_the_index_behind(house):
    indexed(house).stop()
    Soul.rotate(home=(home := house.root / "laptop/home"))
    with closing(sqlite3.connect(next(home.rglob("store.db")))) as store:
        assert store.execute("SELECT * FROM notes WHERE shelf LIKE 'derived%'").fetchall() == []
    with Soul.open(home=home) as soul:
        assert [hit.text for hit in soul.recall("bees")] == ["Ada keeps bees."]


def test_half_a_surrogate_pair_hides_nothing(house):
    laptop = indexed(house, FILES | {"c.json": '{"note": "walrus \\ud83d"}', "d.md": '---\ntitle: "\\ud83d"\n---\n'})
    assert texts(laptop, "bees") == ["Ada keeps bees."]
