"""Where a program's requests go: to the running node, or else to the store, opened in this process."""

from typing import TYPE_CHECKING

from soulchain.base.jobs import Progress
from soulchain.rpc.caller import Backend
from soulchain.rpc.client import Client
from soulchain.sync.home import Home

if TYPE_CHECKING:
    from soulchain.node.open_store import OpenStore


def open_backend(home: Home, progress: Progress | None, *, is_hurried: bool) -> Backend:
    home.require_soul()
    if isinstance(claimed := home.claim(), Client):
        return claimed
    from soulchain.node.open_store import OpenStore  # a client of a running node is spared these imports

    open_store = OpenStore(home, claimed)
    open_store.is_hurried = is_hurried
    return settled(open_store, progress)


def settled(open_store: "OpenStore", progress: Progress | None) -> "OpenStore":
    """Once it agrees with its folders. It is closed if that fails."""
    try:
        open_store.settle(progress)
    except BaseException:
        open_store.close()
        raise
    finally:
        if progress:
            progress(0)
    return open_store
