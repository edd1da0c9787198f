"""The store's end of pinning. The node itself never talks to IPFS."""

from soulchain.features.pinning import api
from soulchain.features.pinning.api import PinnedBundle, PinningSetup
from soulchain.rpc.router import Route, route
from soulchain.sync.store.local_state import LocalState, LocalTable


class PinningService:
    def __init__(self, local_state: LocalState) -> None:
        self._setups = LocalTable(local_state, "pinning", PinningSetup)
        self._pinned = LocalTable(local_state, "pinned bundles", PinnedBundle)

    def routes(self) -> list[Route]:
        return [
            route(api.GetPinningSetup).to(self.setup),
            route(api.SetPinningSetup).to(self.set_setup),
            route(api.ListPinnedBundles).to(self.pinned),
            route(api.NotePinnedBundle).to(self.note),
            route(api.DropPinnedBundle).to(self.drop),
        ]

    def setup(self) -> PinningSetup:
        return self._setups.get("setup") or PinningSetup()

    def set_setup(self, setup: PinningSetup) -> None:
        self._setups.put("setup", setup)

    def pinned(self) -> list[PinnedBundle]:
        return list(self._pinned)

    def note(self, pinned: PinnedBundle) -> None:
        self._pinned.put(_name_of(pinned), pinned)

    def drop(self, pinned: PinnedBundle) -> None:
        self._pinned.remove(_name_of(pinned))


def _name_of(pinned: PinnedBundle) -> str:
    return f"{pinned.address} {pinned.node} {pinned.service}"
