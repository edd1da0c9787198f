"""The table of the soul's folders (protocol/TABLES.md). Where a device keeps one is its own affair."""

from collections.abc import Iterable
from contextlib import AbstractContextManager

from msgspec import Struct

from soulchain.base import soul_paths
from soulchain.base.errors import UserError
from soulchain.base.formatting import some_of
from soulchain.base.soul_paths import MAIN
from soulchain.sync.replica.replica import Replica
from soulchain.sync.replica.rows import decoded, encoded

FOLDERS = "/folders"


class _Row(Struct, frozen=True, omit_defaults=True):
    origin: str = ""
    after: tuple[bytes, ...] = ()  # the latest forget rules that are older than the folder


class FolderTable:
    def __init__(self, replica: Replica) -> None:
        self._replica = replica

    def origins(self) -> dict[str, str]:
        """Every folder by its name, the first one first, with what tells it on another machine."""
        rows = decoded(self._replica.open(FOLDERS), _Row)
        return {MAIN: ""} | {name: rows[name].origin for name in sorted(rows) if soul_paths.is_folder_name(name)}

    def put(self, name: str, origin: str) -> None:
        self._replica.put(FOLDERS, {name: encoded(_Row(origin, self._replica.knows_all))})

    def remove(self, name: str) -> None:
        """With the table's history, where a forget that came first could not take the name while it was in use."""
        with self._replica.database.transaction():
            self._replica.put(FOLDERS, {name: None})
            self._replica.checkpoint(self._replica.open(FOLDERS))

    def drop_origins(self, names: Iterable[str]) -> None:
        rows = decoded(self._replica.open(FOLDERS), _Row)
        self._replica.put(FOLDERS, {name: encoded(_Row(after=rows[name].after)) for name in names})

    def require(self, name: str) -> None:
        if name != MAIN and name not in (names := self.origins()):
            raise UserError(
                f'The soul has no folder "{name}", only {some_of(list(names))}. Name one of those, or see '
                '"soulchain folder add".'
            )

    def in_full(self, path: str) -> str:
        """A path for a command that the user may run inside any folder."""
        return soul_paths.in_full(path) if len(self.origins()) > 1 else path


def as_old_copy(replica: Replica, path: str) -> AbstractContextManager[None]:
    """Inside, records know of no forget but those from before the file's folder was added."""
    name = soul_paths.folder_of(path)
    return replica.knowing(() if name == MAIN else decoded(replica.open(FOLDERS), _Row).get(name, _Row()).after)
