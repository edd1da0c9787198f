"""What a device's old store has that the succeeding soul lacks, sorted by whether it can be trusted.

Only a signature tells: a record that this device signed is its own, and any other may be a thief's.
"""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from soulchain.custody.reseal import opened
from soulchain.errors import UserError
from soulchain.node import succession
from soulchain.node.engine import Engine
from soulchain.replica.replay import Change, Version, includes
from soulchain.replica.replica import Replica
from soulchain.store.database import Database
from soulchain.store.secrets import Secrets
from soulchain.world import World
from soulchain_protocol.token import Token


@dataclass
class Unsynced:
    """Of one document. Both lists are in an order in which they apply."""

    path: str
    own: list[Change] = field(default_factory=list)
    """This device's records that build on nothing doubtful."""
    held: list[Change] = field(default_factory=list)
    """Other devices' records, and all that build on one."""


def store_path(engine: Engine) -> Path:
    return succession.predecessor_store(Path(engine.database.name))


@contextmanager
def open_predecessor(engine: Engine, predecessor: succession.Predecessor) -> Iterator[Engine]:
    if not (path := store_path(engine)).exists():
        raise UserError(f"{path} is missing, and holds this device's changes from before the rotation. Put it back.")
    secrets = Secrets(Token(predecessor.token_secret), engine.replica.device.seed)
    with closing(Engine(Database.open(path), secrets, World())) as old:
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


def _needs(change: Change) -> Version:
    envelope = change.envelope
    if envelope.is_checkpoint:
        return dict(envelope.covers)
    return dict(change.body.follows) | {envelope.writer: envelope.counter - 1}


def as_known_in(new: Engine, change: Change) -> Change:
    """A record that names a forget rule which never comes would be spared by all others too."""
    knows = tuple(rule for rule in change.body.knows if rule in new.forgetting.book.rules)
    return replace(change, body=replace(change.body, knows=knows))


def is_doubtful(change: Change, own_key: bytes) -> bool:
    return change.envelope.author != own_key or change.envelope.is_checkpoint
