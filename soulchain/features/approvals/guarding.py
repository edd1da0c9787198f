"""Listing the guarded files, and choosing more of them."""

from soulchain.base.errors import UserError
from soulchain.base.jobs import Job
from soulchain.features.approvals import api
from soulchain.rpc.router import Route, route
from soulchain.sync.catalog import Catalog
from soulchain.sync.files import Files
from soulchain.sync.patches import lines_of
from soulchain.sync.replica import guarded
from soulchain.sync.replica.replica import Replica


class GuardingService:
    def __init__(self, replica: Replica, files: Files, catalog: Catalog) -> None:
        self._replica = replica
        self._files = files
        self._catalog = catalog

    def routes(self) -> list[Route]:
        return [
            route(api.ListGuarded).to(self.paths),
            route(api.GuardFile).to(self.guard),
            route(api.UnguardFile).to(self.unguard),
        ]

    def paths(self) -> Job[list[str]]:
        found = []
        for path in (yield from self._catalog.existing()):
            found += [path] if guarded.is_guarded(self._replica, path) else []
            yield None
        return found

    def guard(self, path: str) -> None:
        handle = self._files.open(path)
        if (file := handle.document.render()) is None:
            raise UserError(f"The soul has no file {handle.path}. Name one file that syncs, and not a directory.")
        if lines_of(file) is None:
            raise UserError(f"{handle.path} is not text, so a change to it could not be shown. Name a text file.")
        guarded.choose(self._replica, handle.path, is_on=True)

    def unguard(self, path: str) -> None:
        path = self._files.open(path).path
        if guarded.is_always_guarded(self._replica, path):
            raise UserError(f'{path} says who the agent is. Only "soulchain config guard-axioms off" lifts its guard.')
        if not guarded.is_chosen(self._replica, path):
            raise UserError(f'{path} is not guarded. "soulchain guard" lists the files that are.')
        guarded.choose(self._replica, path, is_on=False)
