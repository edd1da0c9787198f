"""Bundles on IPFS (docs/guides/ipfs.md). `Soul.recover` brings one back."""

from soulchain.features.bundles.methods import BundleMethods
from soulchain.features.pinning import api
from soulchain.features.pinning.api import SERVICE_WAIT_S, PinnedBundle


class PinningMethods(BundleMethods):
    def set_pinning(self, *, node: str | None = None, service: str | None = None, key: str | None = None) -> None:
        """Choose this device's IPFS node, or a pinning service with its key. Each is tried first, and "" drops it."""
        from soulchain.features.pinning import publishing  # most callers are spared its imports

        publishing.configure(self._ask, node, service, key)

    def pin_bundle(self, *, gateway: str | None = None, timeout: float = SERVICE_WAIT_S) -> PinnedBundle:
        """Publish a bundle on IPFS, where no forget or rotation can reach it, and read it back.

        `timeout` is how many seconds the pinning service has to fetch it. It is also read back through a `gateway`.
        """
        from soulchain.features.pinning import publishing

        try:
            return publishing.pin(self._ask, self.create_bundle, gateway, timeout, self._progress)
        finally:
            self._progress(0)

    def pinned_bundles(self) -> list[PinnedBundle]:
        """Those that this device has pinned, the oldest first."""
        return self._ask(api.ListPinnedBundles())

    def unpin_bundle(self, address: str) -> PinnedBundle:
        """Others may have copied it. The result still names a service whose key this device no longer has."""
        from soulchain.features.pinning import publishing

        return publishing.unpin(self._ask, address)
