"""What a device's old store has that the succeeding soul lacks, sorted by whether it can be trusted.

Only a signature tells: a record that this device signed is its own, and any other may be a thief's.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from soulchain.base.errors import UserError
from soulchain.base.world import World
from soulchain.features.rotation.reseal import opened
from soulchain.sync import store_switch
from soulchain.sync.core import SyncCore
from soulchain.sync.replica.handle import OpenedRecord, Version, includes
from soulchain.sync.replica.replica import Replica
from soulchain.sync.store.database import Database
from soulchain.sync.store.secrets import Secrets
from soulchain_protocol.token import Token


@dataclass
class Unsynced:
    """Of one document. Both lists are in an order in which they apply."""

    path: str
    own: list[OpenedRecord] = field(default_factory=list)
    """This device's records that build on nothing doubtful."""
    held: list[OpenedRecord] = field(default_factory=list)
    """Other devices' records, and all that build on one."""


def store_path(core: SyncCore) -> Path:
    return store_switch.predecessor_store(Path(core.database.name))


@contextmanager
def open_predecessor(core: SyncCore, predecessor: store_switch.Predecessor) -> Iterator[SyncCore]:
    if not (path := store_path(core)).exists():
        raise UserError(f"{path} is missing, and holds this device's changes from before the rotation. Put it back.")
    secrets = Secrets(Token(predecessor.token_secret, core.replica.keys.token_version), core.replica.device.seed)
    with closing(SyncCore(Database.open(path), secrets, World())) as old:
        yield old


def path_of(old: Replica, tag: bytes) -> str:
    """Empty if the path is forgotten, or if no record opens."""
    changes = filter(None, (opened(old, record) for record in old.store.of_document(tag)))
    return next((change.body.path for change in changes if change.body.path), "")


def compare(old: Replica, new: Replica, path: str, vouched_id: str | None = None) -> Unsynced:
    """`vouched_id` is of a record that the device which rotated had, and could not seal anew."""
    found, known = Unsynced(path), dict(new.open(path).version)
    for change in old.open(path).applied:
        envelope = change.envelope
        if envelope.is_within(known):
            continue
        is_own, is_vouched = envelope.author == old.device.public_key, change.id.hex() == vouched_id
        # A checkpoint of ours may have folded in anyone's records, so it too must cover only what is known.
        if is_vouched or (is_own and includes(known, _needs(change))):
            found.own.append(change)
            for writer, counter in (envelope.position, *envelope.covers.items()):
                known[writer] = max(counter, known.get(writer, 0))
        elif not (envelope.is_checkpoint and includes(known, dict(envelope.covers))):
            found.held.append(change)
    return found


def _needs(change: OpenedRecord) -> Version:
    envelope = change.envelope
    if envelope.is_checkpoint:
        return dict(envelope.covers)
    return dict(change.body.follows) | {envelope.writer: envelope.counter - 1}


def as_known_in(new: SyncCore, change: OpenedRecord) -> OpenedRecord:
    """A record that names a forget rule which never comes would be spared by all others too."""
    knows = tuple(rule for rule in change.body.knows if rule in new.forgetting.book.rules)
    return replace(change, body=replace(change.body, knows=knows))


def is_doubtful(change: OpenedRecord, own_key: bytes) -> bool:
    return change.envelope.author != own_key or change.envelope.is_checkpoint
