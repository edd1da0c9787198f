"""SQLite flushes its log at the commit of each durable transaction, and of no other."""

from contextlib import closing

from soulchain.sync.store.database import Database

NORMAL, FULL = 1, 2


def test_each_transaction_is_as_durable_as_it_asks_whatever_came_before(tmp_path):
    with closing(Database.open(tmp_path / "store.db", create=True)) as database:
        for is_durable in (False, False, True, True, False, True):
            with database.transaction(is_durable=is_durable):
                assert database.one("PRAGMA synchronous") == (FULL if is_durable else NORMAL)
