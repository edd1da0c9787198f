"""The "lineage" area of `node.operations`: what a fork remembers of its parent, and how it takes in more from it."""

import hashlib
import os
from pathlib import Path

import msgspec

from soulchain.base.errors import UserError
from soulchain.features.history.api import Lineage
from soulchain.features.history.past import Past
from soulchain.features.history.tiers import PERSONAL, TIERS, impersonal_seed, tier_of
from soulchain.sync.core import SyncCore
from soulchain.sync.folder.paths import RefusedError, check_path
from soulchain.sync.replica import copies
from soulchain.sync.replica.guard import SEED
from soulchain.sync.replica.handle import PartLostError, Version
from soulchain.sync.replica.rows import decoded, encoded
from soulchain.sync.store.local_state import LocalTable

LINEAGE = "/lineage"


class LineageService:
    def __init__(self, core: SyncCore) -> None:
        self._core = core
        self._replica = core.replica
        self._pulled = LocalTable(core.local_state, "pulled", Version)

    def soul_id(self) -> str:
        return hashlib.sha256(self._replica.keys.access.soul_key).hexdigest()[:16]

    def lineage(self) -> list[Lineage]:
        """The parent first."""
        return [each for _, each in sorted(decoded(self._replica.open(LINEAGE), Lineage).items())]

    def set_lineage(self, ancestors: list[dict[str, object]]) -> None:
        rows = {f"{n:04}": encoded(msgspec.convert(each, Lineage)) for n, each in enumerate(ancestors)}
        self._replica.put(LINEAGE, rows)

    def copy_out(self, tiers: list[str] | None, snapshot: str | None, folder: bytes) -> None:
        """Write the files that a fork takes into its new folder."""
        if unknown := set(tiers or ()) - set(TIERS):
            raise UserError(f"There is no tier {min(unknown)!r}. Choose from {', '.join(TIERS)}.")
        root = Path(os.fsdecode(folder))
        for then in Past(self._core).at(None, None, snapshot):
            if not then.file or (tiers is not None and tier_of(then.path) not in (None, *tiers)):
                continue
            content, target = then.file.content, root / then.path
            if tiers is not None and PERSONAL not in tiers and target.name == SEED:
                content = impersonal_seed(content) if isinstance(content, bytes) else b""
            pieces = [content] if isinstance(content, bytes) else self._replica.parts.get(then.parts[content.digest])
            try:
                check_path(then.path)
                if not self._core.files.is_ignored(then.path):
                    target.parent.mkdir(parents=True, exist_ok=True)
                    target.touch(0o777 if then.file.executable else 0o666, exist_ok=False)
                    with target.open("wb") as file:
                        file.writelines(pieces)
            except (OSError, RefusedError, PartLostError) as error:
                raise UserError(f"Cannot copy {then.path} into {root} ({error}). Mend that, and try again.") from None

    def pullable(self) -> list[str]:
        return [path for path in self._core.files.paths() if tier_of(path) == "semantic"]

    def take_in(self, path: str, content: bytes) -> bool:
        """Add what the parent's copy has, without undoing anything done here. Returns whether that was anything."""
        self._core.guard.check_thawed()
        replica, current = self._replica, self._core.files.open(path)
        before, key = current.document.render(), current.tag.hex()
        with replica.database.transaction(), replica.knowing(()):
            copy, parts = replica.file_of(content, is_executable=False)
            # Each pull builds on the last one and not on our own edits, so what we deleted stays deleted.
            origin = self._pulled.get(key) or dict(change.envelope.position for change in current.applied[:1])
            base = replica.open_at(path, origin) or copies.closest_version(replica, current, copy)
            copies.absorb(replica, base, copy, parts)
            self._pulled.put(key, dict(base.version))
        return replica.open(path).document.render() != before
