"""What is done to a store while no node runs, because it replaces the store or cannot rely on it."""

from filelock import BaseFileLock

from soulchain.base.jobs import Progress
from soulchain.features.rotation.api import Rotation
from soulchain.features.rotation.rotation import stage_successor
from soulchain.features.verify.api import Verdict
from soulchain.features.verify.closed import verify_closed
from soulchain.node.open_store import OpenStore, ask_passphrase
from soulchain.sync.home import Home
from soulchain.sync.store.secrets import load_secrets
from soulchain.sync.store_switch import finish_switch


def rotate(home: Home, progress: Progress, *, drops_unreadable: bool) -> Rotation:
    with OpenStore(home, home.lock()) as open_store:
        old = open_store.member
        open_store.settle(progress)
        secrets, rotation = stage_successor(home, old, progress, drops_unreadable=drops_unreadable)
        open_store.switch_to(secrets)
    return rotation


def verify(home: Home, lock: BaseFileLock, *, is_repair: bool, is_alone: bool) -> Verdict:
    """Takes over the soul's lock, and releases it."""

    def settle() -> None:
        lock.acquire()  # once more, for the store to release
        with OpenStore(home, lock, secrets) as open_store:
            open_store.settle()

    try:
        finish_switch(home)
        secrets = load_secrets(home.secrets, ask_passphrase)
        return verify_closed(home, secrets, settle, is_repair=is_repair, is_alone=is_alone)
    finally:
        lock.release()
