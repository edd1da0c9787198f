"""The public API. It behaves the same whether or not a node is running."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Self

from soulchain.base.paths import Location
from soulchain.features.archives.methods import ArchiveMethods
from soulchain.features.devices.methods import CustodyMethods
from soulchain.features.graph.methods import GraphMethods
from soulchain.features.history.forks import ForkMethods
from soulchain.features.ignored.methods import IgnoredMethods
from soulchain.features.memory.methods import MemoryMethods
from soulchain.features.verify.methods import VerifyMethods
from soulchain.rpc.client import Client
from soulchain.sync.home import Home

if TYPE_CHECKING:
    from soulchain.node.open_store import OpenStore


class Soul(ForkMethods, MemoryMethods, GraphMethods, ArchiveMethods, CustodyMethods, VerifyMethods, IgnoredMethods):
    """One soul on this device. Use it in a `with` block. Any method may raise `UserError`.

    Where a node is running, calls go to it. Otherwise this object owns the store until it is closed, and other
    commands wait for that. It can be shared between threads.
    """

    @classmethod
    def open(
        cls,
        name: str | None = None,
        *,
        home: Location | None = None,
        progress: Callable[[int], None] | None = None,
        hurry: bool = False,
    ) -> Self:
        """`progress` is told how many files remain, while the folder is scanned.

        With `hurry`, over a thousand changed files are not waited for. They stay unread, as `status().pending` tells.
        """
        found = Home.find(name, home)
        found.require_soul()
        if isinstance(claimed := found.claim(), Client):
            return cls(claimed)
        from soulchain.node.open_store import OpenStore  # a client of a running node is spared these imports

        open_store = OpenStore(found, claimed)
        open_store.is_hurried = hurry
        return cls._settled(open_store, progress)

    @classmethod
    def init(
        cls,
        folder: Location,
        *,
        name: str | None = None,
        home: Location | None = None,
        device: str | None = None,
        passphrase: str | None = None,
        progress: Callable[[int], None] | None = None,
    ) -> Self:
        """Found a soul on the folder's files, or on a starter seed if it has none."""
        from soulchain.node import enrol

        return cls._settled(enrol.found(Home.find(name, home), Path(folder), device, passphrase), progress)

    @classmethod
    def join(
        cls,
        token: str,
        folder: Location | None = None,
        *,
        name: str | None = None,
        home: Location | None = None,
        device: str | None = None,
        passphrase: str | None = None,
        progress: Callable[[int], None] | None = None,
    ) -> Self:
        """Make this device a member of the soul with these 16 words. This needs no network."""
        from soulchain.node import enrol

        path = None if folder is None else Path(folder)
        open_store = enrol.join(Home.find(name, home), enrol.token_from(token, path), path, device, passphrase)
        return cls._settled(open_store, progress)

    def fork(
        self,
        name: str,
        folder: Location,
        *,
        snapshot: str | None = None,
        tiers: Sequence[str] | None = None,
        home: Location | None = None,
    ) -> Self:
        """A new soul with its own token, from this one or its snapshot, with all or the chosen memory tiers."""
        device = self.status().device
        return self._fork_into(
            Home.find(name, home),
            Path(folder),
            snapshot,
            tiers,
            lambda: self.init(folder, name=name, home=home, device=device),
        )

    @classmethod
    def _settled(cls, open_store: "OpenStore", progress: Callable[[int], None] | None) -> Self:
        try:
            open_store.settle(progress)
        except BaseException:
            open_store.close()
            raise
        return cls(open_store)
