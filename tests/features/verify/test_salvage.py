"""A file that SQLite cannot use is read page by page."""

import random
import sqlite3
from contextlib import closing

from soulchain.features.verify.pages import SqlitePages
from tests.features.verify.damage import everything, execute, places, verify

FILES = {f"note{number}.md": f"- note {number}\n" for number in range(60)} | {"film.bin": bytes(1_200_000)}
CONTENTS = [f"SELECT data FROM {table} ORDER BY 1" for table in ("records", "parts", "certificates")]


def test_pages_give_the_rows_that_sqlite_gives(tmp_path):
    chance, path = random.Random(1), tmp_path / "any.db"
    sizes = [*range(0, 9000, 97), *range(4040, 4075), 100_000]
    rows = [[chance.randrange(-(1 << size % 63), 2), f"é{size}", None, chance.randbytes(size)] for size in sizes]
    with closing(sqlite3.connect(path)) as connection:
        connection.executescript(
            "PRAGMA journal_mode = WAL; PRAGMA secure_delete = ON; CREATE TABLE plain (a, b, c, d);"
            "CREATE TABLE keyed (a, b, c, d, PRIMARY KEY (a, b)) WITHOUT ROWID"
        )
        for table in ("plain", "keyed"):
            with connection:
                connection.execute("PRAGMA wal_checkpoint(RESTART)")
                connection.executemany(f"INSERT INTO {table} VALUES (?, ?, ?, ?)", rows)
        connection.execute("PRAGMA cache_size = 1")
        connection.execute("DELETE FROM plain WHERE true")  # spills into the log, and is never committed
        with path.open("rb") as main, path.with_name("any.db-wal").open("rb") as log:
            pages = SqlitePages(main, log, 4096)
            found = [row for number in pages for row in pages.rows(number)]
    assert sorted(row for row in found if row[0]) == list(enumerate(rows, 1))
    assert sorted(row for rowid, row in found if not rowid) == sorted(rows)


def test_a_store_without_its_first_page_loses_nothing(house):
    laptop, _ = house.pair(FILES)
    sound = [execute(laptop, query) for query in CONTENTS]
    laptop.home.store.write_bytes(damaged := b"?" * 4096 + laptop.home.store.read_bytes()[4096:])
    before = everything(laptop)
    assert places(verify(laptop).faults) == {("database", "")}
    assert everything(laptop) == before
    verdict = verify(laptop, repair=True)
    assert (places(verdict.mended), verdict.faults, verdict.files) == ({("database", "")}, [], len(FILES))
    assert [execute(laptop, query) for query in CONTENTS] == sound
    (kept,) = laptop.home.directory.glob("damaged-*.db")
    assert kept.read_bytes() == damaged
    assert str(kept) in verdict.notices[0]


def test_what_a_killed_node_left_in_its_log_is_checked_and_salvaged(house):
    laptop = house.add("laptop", {"plan.md": "- dig\n"})
    laptop.soul.write("plan.md", "- dig\n- sow\n")
    records, left = laptop.record_count, everything(laptop)
    laptop.stop()
    for path, content in left.items():
        if path.is_relative_to(laptop.home.directory):
            path.write_bytes(content)
    before, verdict = everything(laptop), verify(laptop)
    assert (verdict.faults, verdict.records) == ([], records)
    assert everything(laptop) == before
    laptop.home.store.write_bytes(b"?" * 4096 + left[laptop.home.store][4096:-4096] + b"?" * 4096)
    verdict = verify(laptop, repair=True)
    assert (verdict.faults, verdict.records) == ([], records)


def test_an_open_store_is_not_salvaged_and_the_verdict_says_what_to_do(house):
    laptop = house.add("laptop", FILES)
    ((page,),) = execute(laptop, "SELECT rootpage FROM sqlite_master WHERE name = 'listed_by'")
    with laptop.home.store.open("r+b") as file:
        file.seek((page - 1) * 4096)
        file.write(bytes(4096))
    laptop.start()
    verdict = laptop.soul.verify(repair=True)
    assert places(verdict.faults) == {("database", "")}
    assert "Stop the node" in verdict.notices[0]
    assert not verify(laptop, repair=True).faults
