"""Importing and exporting members. The caller packs and unpacks the file."""

from dataclasses import replace
from datetime import UTC, datetime

from soulchain.base.errors import UserError
from soulchain.base.jobs import Job, in_thread
from soulchain.base.soul_paths import join
from soulchain.base.soul_paths import whole as whole_folder
from soulchain.features.archives import api
from soulchain.features.archives.api import ExportTrial, Imported
from soulchain.features.archives.contents import assemble, identity_of, take_apart
from soulchain.features.archives.holdings import FOLDER, Holdings
from soulchain.features.archives.importing import Import
from soulchain.features.archives.members import SOUL, Members, ShapeError, whole
from soulchain.features.archives.psyche import with_psyche
from soulchain.features.archives.trial import altered_memories, compared_psyche
from soulchain.features.psyche.api import GetPsyche, Psyche
from soulchain.rpc.request import Requester
from soulchain.rpc.router import Route, route
from soulchain.sync.bulk import BulkWrites
from soulchain.sync.catalog import Catalog
from soulchain.sync.files import Files
from soulchain.sync.replica.replica import Replica

DID_BYTES = 3


class ArchiveService:
    def __init__(self, replica: Replica, files: Files, catalog: Catalog, bulk: BulkWrites, ask: Requester) -> None:
        self._replica = replica
        self._files = files
        self._catalog = catalog
        self._bulk = bulk
        self._ask = ask

    def routes(self) -> list[Route]:
        return [
            route(api.ImportMembers).to(self.take),
            route(api.ExportMembers).to(self.give),
            route(api.TryExport).to(self.try_export),
        ]

    def take(self, folder: str, members: Members, again: bool) -> Job[Imported]:
        contents = yield from in_thread(lambda: take_apart(members))
        holdings = yield from Holdings.read(self._replica, self._files, self._catalog, folder)
        work = Import(self._replica, self._files, self._bulk, holdings, contents, again=again)
        imported = yield from work.run()
        return replace(imported, proposal=(yield from work.pass_on_psyche(self._ask)))

    def give(self, folder: str, name: str) -> Job[tuple[Members, str, int]]:
        self._require_whole(folder)
        holdings = yield from Holdings.read(self._replica, self._files, self._catalog, folder)
        members, entries = yield from self._export(holdings, (yield from self._ask(GetPsyche(folder))), name)
        return members, whole(str(identity_of(members)["name"])), entries

    def try_export(self, folder: str, memories: int) -> Job[ExportTrial]:
        try:
            self._require_whole(folder)
        except UserError as error:
            return ExportTrial(obstacle=str(error), is_skipping=True)
        psyche = yield from self._ask(GetPsyche(folder))
        try:
            holdings = yield from Holdings.read(self._replica, self._files, self._catalog, folder, sample=memories)
            members, _ = yield from self._export(holdings, psyche, "Soul")
            altered = yield from in_thread(lambda: altered_memories(members, holdings.memories))
        except UserError as error:
            return ExportTrial(obstacle=str(error))
        compared = compared_psyche(members, psyche)
        altered += [name for name, is_same in compared.items() if not is_same]
        return ExportTrial(len(holdings.memories), len(compared), altered, holdings.other_files)

    def _require_whole(self, folder: str) -> None:
        self._files.selection.require_whole("an archive would be incomplete", whole_folder(folder))

    def _export(self, holdings: Holdings, psyche: Psyche, name: str) -> Job[tuple[Members, int]]:
        """Also gives the number of entries."""
        suffix = self._replica.keys.tag(join(holdings.folder, "/did"))[:DID_BYTES].hex()
        identity = {"name": name, "did": f"did:soul:{'-'.join([*name.lower().split(), suffix])}"}
        now = datetime.fromtimestamp(self._replica.world.clock_ms() / 1000, UTC)
        try:
            contents = yield from in_thread(holdings.contents)
            plain = yield from in_thread(lambda: assemble(contents, identity, now))
            members = yield from in_thread(lambda: with_psyche(plain, psyche, was_imported=SOUL in contents.rest))
        except ShapeError as error:
            raise UserError(f"In the soul's folder {join(holdings.folder, FOLDER)}, {error}") from None
        return members, len(contents.entries)
