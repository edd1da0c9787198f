"""The "archive" area of `operations`. It deals in members in the clear: the caller packs and unpacks the file."""

from datetime import UTC, datetime

from soulchain.base.errors import UserError
from soulchain.features.archives.api import Imported
from soulchain.features.archives.contents import assemble, identity_of, take_apart
from soulchain.features.archives.holdings import FOLDER, Holdings
from soulchain.features.archives.importing import Import
from soulchain.features.archives.members import Members, ShapeError, whole
from soulchain.sync.core import SyncCore

DID_BYTES = 3


class ArchiveService:
    def __init__(self, core: SyncCore) -> None:
        self._core = core

    def take(self, members: Members, again: bool) -> Imported:
        return Import(self._core, take_apart(members), again=again).run()

    def give(self, name: str) -> tuple[Members, str, int]:
        """The members, the soul's name and how many memories they hold. `name` is for a soul that has none."""
        suffix = self._core.replica.keys.tag("/did")[:DID_BYTES].hex()
        identity = {"name": name, "did": f"did:soul:{'-'.join([*name.lower().split(), suffix])}"}
        now = datetime.fromtimestamp(self._core.world.clock_ms() / 1000, UTC)
        try:
            contents = Holdings(self._core).contents()
            members = assemble(contents, identity, now)
        except ShapeError as error:
            raise UserError(f"In the soul's folder {FOLDER}, {error}") from None
        return members, whole(str(identity_of(members)["name"])), len(contents.entries)
