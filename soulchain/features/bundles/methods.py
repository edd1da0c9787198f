"""Bundles (docs/guides/lost-device.md)."""

from typing import TYPE_CHECKING

from soulchain.base.errors import UserError
from soulchain.base.paths import Location, located
from soulchain.features.bundles.api import Bundle
from soulchain.features.devices.api import GetCredential
from soulchain.features.status.api import GetStatus
from soulchain.rpc.caller import Caller

if TYPE_CHECKING:
    from soulchain_protocol.keys import Access


class BundleMethods(Caller):
    def create_bundle(self, path: Location) -> Bundle:
        """Write the sealed soul to one file. Only an earlier bundle is replaced."""
        from soulchain.features.bundles import file  # most callers are spared its imports

        access, target = self._access(), located(path)
        if (folder := self._ask(GetStatus()).folder) and target.is_relative_to(folder):
            raise UserError(f"{target} is in the soul's folder, so the soul would hold its own copy. Name another.")
        return file.create(target, access, self._ask)

    def apply_bundle(self, path: Location) -> Bundle:
        """Merge a bundle into the soul, as a sync with its maker would."""
        from soulchain.features.bundles import file  # most callers are spared its imports

        return file.apply(located(path), self._access(), self._ask)

    def _access(self) -> "Access":
        from soulchain_protocol.credential import parse_credential

        return parse_credential(self._ask(GetCredential()))
