"""What a fork remembers of its parent, and how it takes in more from it."""

import hashlib
import os
from pathlib import Path

from soulchain.base.errors import UserError
from soulchain.base.jobs import Job
from soulchain.base.soul_paths import folder_of, inner_of, whole
from soulchain.features.history import api
from soulchain.features.history.api import Lineage
from soulchain.features.history.past import Past
from soulchain.features.history.tiers import PERSONAL, TIERS, impersonal_seed, tier_of
from soulchain.layout import EVAL_PATHS, SEED
from soulchain.rpc.router import Route, route
from soulchain.sync.catalog import Catalog
from soulchain.sync.files import Files
from soulchain.sync.folder.paths import RefusedError, check_path
from soulchain.sync.replica import copies
from soulchain.sync.replica.handle import PartLostError, Version
from soulchain.sync.replica.replica import Replica
from soulchain.sync.replica.rows import decoded, encoded
from soulchain.sync.store.local_state import LocalState, LocalTable

LINEAGE = "/lineage"


class LineageService:
    def __init__(self, replica: Replica, files: Files, catalog: Catalog, past: Past, local_state: LocalState) -> None:
        self._replica = replica
        self._files = files
        self._catalog = catalog
        self._past = past
        self._pulled = LocalTable(local_state, "pulled", Version)

    def routes(self) -> list[Route]:
        return [
            route(api.GetSoulId).to(self.soul_id),
            route(api.GetLineage).to(self.lineage),
            route(api.SetLineage).to(self.set_lineage),
            route(api.CopyOut).to(self.copy_out),
            route(api.ListPullable).to(self.pullable),
            route(api.PullFile).to(self.take_in),
        ]

    def soul_id(self) -> str:
        return hashlib.sha256(self._replica.keys.access.soul_key).hexdigest()[:16]

    def lineage(self) -> list[Lineage]:
        """The parent first."""
        return [each for _, each in sorted(decoded(self._replica.open(LINEAGE), Lineage).items())]

    def set_lineage(self, ancestors: list[Lineage]) -> None:
        rows = {f"{n:04}": encoded(each) for n, each in enumerate(ancestors)}
        self._replica.put(LINEAGE, rows)

    def copy_out(self, folder: str, tiers: list[str] | None, snapshot: str | None, directory: bytes) -> Job[None]:
        if unknown := set(tiers or ()) - set(TIERS):
            raise UserError(f"There is no tier {min(unknown)!r}. Choose from {', '.join(TIERS)}.")
        if snapshot is None:
            self._files.selection.require_whole("a fork would be incomplete", whole(folder))
        root = Path(os.fsdecode(directory))
        view = yield from self._past.at(whole(folder), None, snapshot)
        for done, then in enumerate(map(view.read, view.paths)):
            yield len(view.paths) - done
            is_taken = tiers is None or tier_of(then.path) in (None, *tiers)
            if not (then.file and is_taken) or inner_of(then.path) in EVAL_PATHS:
                continue
            content, target = then.file.content, root / inner_of(then.path)
            if tiers is not None and PERSONAL not in tiers and target.name == SEED:
                content = impersonal_seed(content) if isinstance(content, bytes) else b""
            pieces = [content] if isinstance(content, bytes) else self._replica.parts.get(then.parts[content.digest])
            try:
                check_path(then.path)
                if not self._files.is_ignored(then.path):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    target.touch(0o777 if then.file.executable else 0o666, exist_ok=False)
                    with target.open("wb") as file:
                        file.writelines(pieces)
            except (OSError, RefusedError, PartLostError) as error:
                raise UserError(f"Cannot copy {then.path} into {root} ({error}). Fix that, and try again.") from None

    def pullable(self, folder: str) -> Job[list[str]]:
        paths = yield from self._catalog.existing()
        return [path for path in paths if folder_of(path) == folder and tier_of(path) == "semantic"]

    def take_in(self, path: str, content: bytes) -> bool:
        self._files.check_thawed()
        replica, current = self._replica, self._files.open(path)
        before, key = current.document.render(), current.tag.hex()
        with replica.database.transaction(), replica.knowing(()):
            copy, parts = replica.file_of(content, is_executable=False)
            # Each pull builds on the last one and not on our own edits, so what we deleted stays deleted.
            origin = self._pulled.get(key) or dict(change.envelope.position for change in current.applied[:1])
            base = replica.open_at(path, origin) or copies.closest_version(replica, current, copy)
            copies.absorb(replica, base, copy, parts)
            self._pulled.put(key, dict(base.version))
        return replica.open(path).document.render() != before
