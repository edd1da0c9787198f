"""The damaged stores that repairs have set aside. Nothing can be erased from one, so a forget deletes it whole."""

import time
from itertools import count
from pathlib import Path

from soulchain.sync.store.database import Database

_PREFIX = "damaged-"


def free_name(store: Path) -> Path:
    names = (f"{_PREFIX}{time.strftime('%Y%m%d')}-{number}.db" for number in count(1))
    return next(path for name in names if not (path := store.with_name(name)).exists())


def stores(database: Database) -> list[Path]:
    return [path for path in _files(database) if path.suffix == ".db"]


def delete_all(database: Database) -> bool:
    """With their write-ahead logs. Returns whether none is left."""
    try:
        for path in _files(database):
            path.unlink()
    except OSError:
        return False
    return True


def _files(database: Database) -> list[Path]:
    store = Path(database.name)
    return sorted(store.parent.glob(f"{_PREFIX}*.db*")) if store.is_file() else []
