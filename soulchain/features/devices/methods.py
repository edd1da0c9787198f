"""Keepers, bundles, rotation and the roster (docs/keepers.md, docs/lost-device.md)."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from soulchain.base.errors import UserError
from soulchain.base.paths import Location, located
from soulchain.features.rotation.api import Bundle, Rotation
from soulchain.features.status.api import Status
from soulchain.rpc.handle import Handle
from soulchain.sync.home import Home
from soulchain.sync.keeper_reports import Keeper, Usage

if TYPE_CHECKING:
    from soulchain_protocol.keys import Access


class CustodyMethods(Handle):
    def keeper_credential(self) -> str:
        """What `join` takes to make a node a keeper. It can neither read nor write the soul."""
        return self._call(str, "custody.credential")

    def keepers(self) -> list[Keeper]:
        return self._call(list[Keeper], "custody.keepers")

    def usage(self) -> Usage | None:
        """How full this node is, if it is a keeper."""
        usage: Usage | None = self._call(Usage | None, "custody.usage")
        return usage

    def set_quota(self, quota_bytes: int) -> None:
        """Bound this keeper's store. Nothing that it already holds is dropped."""
        self._do("custody.set_quota", quota_bytes=quota_bytes)

    def rename_device(self, device: str, name: str) -> str:
        """`device` is a name, or the start of an id. Returns the name that it had."""
        return self._call(str, "custody.rename", device=device, name=name)

    def retire_device(self, device: str) -> str:
        """Stop dialling a device and waiting for it. This revokes nothing: see `rotate`. Returns its name."""
        return self._call(str, "custody.retire", device=device)

    def retired_devices(self) -> dict[str, str]:
        """Their names, by id."""
        return self._call(dict[str, str], "custody.retired")

    def create_bundle(self, path: Location) -> Bundle:
        """Write the sealed soul to one file. Only an earlier bundle is replaced."""
        from soulchain.features.bundles import file as bundles

        access, target = self._access(), located(path)
        if (folder := self._call(Status, "sync.status").folder) and target.is_relative_to(folder):
            raise UserError(f"{target} is in the soul's folder, so the soul would hold its own copy. Name another.")
        return bundles.create(target, access, self._call)

    def apply_bundle(self, path: Location) -> Bundle:
        """Merge a bundle into the soul, as a sync with its maker would."""
        from soulchain.features.bundles import file as bundles

        return bundles.apply(located(path), self._access(), self._call)

    @staticmethod
    def rotate(
        name: str | None = None,
        *,
        home: Location | None = None,
        drop_unreadable: bool = False,
        progress: Callable[[int], None] | None = None,
    ) -> Rotation:
        """Seal the soul anew under a new token. It must not be open, and no node may be running."""
        from soulchain.features.rotation.rotation import rotate

        (found := Home.find(name, home)).require_soul()
        return rotate(found, drops_unreadable=drop_unreadable, progress=progress)

    def _access(self) -> "Access":
        from soulchain_protocol.credential import parse_credential

        return parse_credential(self.keeper_credential())
