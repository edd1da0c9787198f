"""Following a forget into what its author could not see, such as the work of a device that was apart.

Whoever erases an item that no rule has named notes its id. Before that device confirms, it makes one further rule for
all that was derived from those items. So a forget gains a rule for each such meeting, and not for each item or step.
"""

from hashlib import sha256

import msgspec
from msgspec import Struct

from soulchain.base.jobs import Job
from soulchain.sync.forgetting.derivations import Derivations, Loss
from soulchain.sync.forgetting.rules import SALT_BYTES, Rule, RuleBook
from soulchain.sync.replica.replica import Replica, device_id
from soulchain.sync.store.local_state import LocalState, LocalTable


class _Unfollowed(Struct, frozen=True):
    rule_id: bytes
    loss: Loss


class Sequels:
    def __init__(self, replica: Replica, book: RuleBook, local_state: LocalState) -> None:
        self._replica = replica
        self._book = book
        self._unfollowed = LocalTable(local_state, "unfollowed", _Unfollowed)

    @property
    def is_due(self) -> bool:
        return not self._unfollowed.is_empty

    def note(self, rule_id: bytes, loss: Loss) -> None:
        if (new := loss.without(self._book.covered_since(rule_id))).ids:
            key = sha256(msgspec.msgpack.encode([rule_id, sorted(new.gone), sorted(new.changed)])).hexdigest()
            self._unfollowed.put(key, _Unfollowed(rule_id, new))

    def follow(self) -> Job[None]:
        noted, derivations = dict(self._unfollowed.items()), Derivations(self._replica)
        yield from derivations.read_documents()
        yield from derivations.read_snapshots()
        by_forget: dict[bytes, list[Loss]] = {}
        for each in noted.values():
            if rule := self._book.rules.get(each.rule_id):
                rest = each.loss.without(self._book.covered_since(each.rule_id))  # another device may have been first
                by_forget.setdefault(rule.continues or each.rule_id, []).extend([rest] if rest.ids else ())
        with self._replica.database.transaction():
            for forget_id, losses in sorted(by_forget.items()):
                loss, paths = derivations.closure(Loss.total(losses), is_previewed=False)
                if loss.ids:
                    self._book.add(loss.added_to(self._rule(forget_id, len(paths))))
            for key in noted:
                self._unfollowed.remove(key)

    def _rule(self, forget_id: bytes, files: int) -> Rule:
        world, device = self._replica.world, device_id(self._replica.device.public_key)
        head = world.clock_ms(), device, self._book.latest(self._book.rules)
        salt = world.entropy(SALT_BYTES)
        return Rule("derived", *head, files=files, pieces=files, salt=salt, provenance=True, continues=forget_id)
