"""Applying rules to one document: to all that was written without knowledge of them, and to old text that returns.

Erasing deletes the content and replaces the document's whole history by one checkpoint, in one transaction.
"""

from collections.abc import Callable, Collection, Iterable, Set
from contextlib import suppress
from functools import partial
from hashlib import sha256

from msgspec import Struct, structs

from soulchain.base.jobs import Job
from soulchain.sync.forgetting import traces
from soulchain.sync.forgetting.derivations import Loss, loss_in_document, loss_in_file
from soulchain.sync.forgetting.fingerprints import Fingerprints
from soulchain.sync.forgetting.incarnations import following
from soulchain.sync.forgetting.names_in_tables import NAMING_TABLES, erase_rows
from soulchain.sync.forgetting.renames import Renames
from soulchain.sync.forgetting.returns import Returns
from soulchain.sync.forgetting.rules import Rule, RuleBook
from soulchain.sync.replica import snapshots
from soulchain.sync.replica.handle import TABLE_PREFIX, DocumentHandle, OpenedRecord, PartLostError, Version
from soulchain.sync.replica.lifetimes import drop_deleted_content
from soulchain.sync.replica.replica import CLIENT_ID_BITS, Replica
from soulchain.sync.store.local_state import LocalState, LocalTable
from soulchain_crdt import Stamp
from soulchain_crdt.erasing import Content, Revise, erase, has_missed_deletion
from soulchain_protocol.errors import RecordError

ERASED = "erased"
"""The mark of a document whose old records, or copies of whose old file, may still be on this disk."""


class Examined(Struct, frozen=True, array_like=True):
    rules: tuple[bytes, ...]
    version: Version
    name_count: int = 0


class Erasure:
    def __init__(self, replica: Replica, book: RuleBook, local_state: LocalState) -> None:
        self._replica = replica
        self._book = book
        self._examined = LocalTable(local_state, "examined", Examined)
        self._clean_pasts: dict[bytes, tuple[int, int, int]] = {}  # so that each is searched once
        self.returns = Returns(replica, book)
        self.on_return: Callable[[DocumentHandle], None] = lambda handle: None
        self.on_loss: Callable[[bytes, Loss], None] = lambda rule_id, loss: None
        """Told what a rule takes, in the same transaction."""
        self.new_packs: dict[bytes, tuple[bytes, ...]] = {}
        """So that snapshots which shared a pack share its revision."""
        self.untouched: set[tuple[bytes, str, bytes]] = set()
        """The snapshots' files that a rule is known to leave alone: its id, their path and their digest."""

    def screen_snapshots(self, rule_ids: Collection[bytes]) -> Job[None]:
        """A snapshot is revised in one transaction. This does the searching for that beforehand, with pauses."""
        for snapshot_id in snapshots.labels(self._replica):
            with suppress(PartLostError, RecordError):  # which the revision will report
                table = yield from snapshots.SnapshotTable.load(self._replica, snapshot_id)
                for path, file in table.files():
                    for key in (_screened(rule_id, path, file.content) for rule_id in rule_ids):
                        if key not in self.untouched and not self._book.rules[key[0]].apply(path, file.content)[1]:
                            self.untouched.add(key)
                    yield None

    def cleanse(self, handle: DocumentHandle, passed: Collection[bytes] = ()) -> bool:
        """Returns whether the document was erased, after which it must be opened again.

        `passed` has the ids of changes that were overtaken before they could be vetted.
        """
        is_table = handle.path.startswith(TABLE_PREFIX)
        if is_table and not (handle.path.startswith(snapshots.INDEX) or handle.path in NAMING_TABLES):
            return False
        if self._has_tainted_past(handle, is_table=is_table):
            self._replica.store.mark(ERASED, handle.tag)
        if not handle.path:
            return False
        carried_out = self._book.rules.keys() - self._book.unknown_to(self._replica.knows)
        with self._replica.database.transaction(), self._replica.knowing(self._book.latest(self._book.rules)):
            if is_table:
                return self._erase_unaware(handle)
            self._follow_renames(handle)
            if is_erased := self._erase_unaware(handle, carried_out):
                handle = self._replica.open(handle.path)
            return self._erase_returned(handle, passed) or self._repeat_deletion(handle) or is_erased

    def _follow_renames(self, handle: DocumentHandle) -> None:
        for change in (change for change in handle.applied if change.body.moved_from):
            for rule_id in sorted(self._unknown_to(change)):
                if (rule := self._book.rules[rule_id]).kind == "path":
                    names = Renames(self._replica).late_names(handle, change, rule, self._fingerprints(rule_id))
                    self._book.add_names(rule_id, names)

    def _erase_unaware(self, handle: DocumentHandle, carried_out: Set[bytes] = frozenset()) -> bool:
        """`carried_out` has the rules that this device has been through before."""
        if not (suspects := self._suspects(handle)):
            return False
        rules = {rule_id: self._book.rules[rule_id] for rule_id in sorted(suspects)}
        is_table = handle.path.startswith(TABLE_PREFIX)
        found = self._erase_table(handle, rules, suspects) if is_table else self._brought(handle, rules, suspects)
        # A late record of a document that held the subject may hide it in ways that no search would find.
        erased = found | suspects.keys() & {rule_id for change in handle.applied for rule_id in change.body.erases}
        if not erased:
            examined = Examined(self._book.latest(self._book.rules), dict(handle.version), self._book.name_count)
            if examined != self._examined.get(handle.tag.hex()):
                self._examined.put(handle.tag.hex(), examined)
            return False
        omits = {old for key in erased for old in traces.erased_names(handle, rules[key], suspects[key])}
        has_returned = any(self._has_own_copy(handle, key, suspects[key]) for key in found & carried_out)
        if not is_table:
            drop_deleted_content(self._replica, handle)  # while the records still tell which that is
            revisions = [self._revision(handle, rule_id, suspects[rule_id]) for rule_id in sorted(found)]
            self._erase(handle, revisions, found)
        self._replace_history(handle, erased, omits)
        if has_returned:
            self.on_return(handle)
        return True

    def _has_own_copy(self, handle: DocumentHandle, rule_id: bytes, suspects: set[bytes]) -> bool:
        """Whether a save here since the forget was taken for an old copy, which knows of no rule."""
        own = (change for change in handle.applied if change.author == self._replica.device.public_key)
        return any(each.id in suspects and each.body.time >= self._book.rules[rule_id].time for each in own)

    def _revision(self, handle: DocumentHandle, rule_id: bytes, suspects: set[bytes]) -> Revise:
        """What a rule leaves of the document's content. All that it takes is fingerprinted."""
        rule, known, path = self._book.rules[rule_id], self._fingerprints(rule_id), handle.path
        aware = {change.id for change in handle.applied if rule_id not in self._unknown_to(change)}
        brought = set(traces.pieces_brought(self._replica, handle, rule, suspects))
        if rule.provenance:
            self.on_loss(rule_id, loss_in_document(self._replica, handle, rule, brought))
        if (name := rule.name_of(path)) and name.fate == "erased":
            known.add_file(handle, newer := aware | following(handle.applied, name.end))
            if not self._keep_newer_file(handle, newer):
                return lambda content: None
        others = [change for change in handle.applied if change.id not in suspects]
        spared = traces.pieces(rule, path, self._handle_of(handle, others).document.contents()).keys() - brought
        known.add_pieces(path, (brought | traces.pieces(rule, path, handle.document.contents()).keys()) - spared)

        def revise(content: Content) -> Content | None:
            rest = rule.apply_inside(path, content, spared.__contains__)[0]
            return known.strip(path, rest) if name and rest is not None else rest

        return revise

    def _keep_newer_file(self, handle: DocumentHandle, newer: set[bytes]) -> bool:
        """Whether a file was made at an erased path afterwards. If so, it loses the late edits of the old one."""
        if not any(change.id in newer and change.body.path for change in handle.applied):
            return False
        alone = self._handle_of(handle, [change for change in handle.applied if change.id in newer])
        if alone.pending:
            return handle.document.render() is not None
        if file := alone.document.render():
            self._replica.save(handle, file, alone.parts_for(file))
        return file is not None

    def _erase_returned(self, handle: DocumentHandle, passed: Collection[bytes]) -> bool:
        in_past = self.returns.find_in_past(handle, passed) if passed else set()
        if not (found := self.returns.find(handle) | in_past):
            return False
        revisions = [partial(self._fingerprints(rule_id).strip, handle.path) for rule_id in sorted(found)]
        if not (self._erase(handle, revisions, found) or in_past):
            return False
        self._replace_history(handle, found)
        self.on_return(handle)
        return True

    def _repeat_deletion(self, handle: DocumentHandle) -> bool:
        is_possible = handle.document.is_raw() and any(change.body.erases for change in handle.applied)
        if is_missed := is_possible and has_missed_deletion(handle.document.state()):
            self._erase(handle, [], set())
            self._replace_history(handle, set())
        return is_missed

    def _erase(self, handle: DocumentHandle, revisions: Iterable[Revise], rule_ids: set[bytes]) -> bool:
        """Returns whether that changed the document."""
        document, rules = handle.document, [self._book.rules[rule_id] for rule_id in rule_ids]

        def revise(content: Content) -> Content | None:
            for each in revisions:
                if (rest := each(content)) is None:
                    return None
                content = rest
            return content

        def holds(row: str) -> bool:
            return any(rule.looks_inside(handle.path) and rule.may_be_in(row) for rule in rules)

        def make(stamp: Stamp) -> bytes | None:
            client_id = int.from_bytes(self._replica.world.entropy(8)) >> (64 - CLIENT_ID_BITS)
            if update := erase(handle.path, document.state(), client_id, stamp, revise, holds):
                document.apply(update)
            return update

        return self._replica.edit(handle, make)

    def _replace_history(self, handle: DocumentHandle, rule_ids: set[bytes], omits: Collection[str] = ()) -> None:
        is_file = not handle.path.startswith(TABLE_PREFIX)
        is_gone = is_file and handle.document.render() is None and not handle.document.conflicts()
        is_nameless = is_gone and any(self._book.rules[rule_id].takes_name(handle.path) for rule_id in rule_ids)
        if is_nameless:
            self._replica.edit(handle, handle.document.purge)
        self._replica.checkpoint(handle, erases=rule_ids, is_nameless=is_nameless, omits=omits)
        self._replica.store.mark(ERASED, handle.tag)

    def _handle_of(self, handle: DocumentHandle, changes: list[OpenedRecord]) -> DocumentHandle:
        (part := self._replica.empty(handle.path, handle.tag)).feed(changes)
        return part

    def _fingerprints(self, rule_id: bytes) -> Fingerprints:
        return Fingerprints(self._replica, self._book, rule_id)

    def _has_tainted_past(self, handle: DocumentHandle, *, is_table: bool) -> bool:
        """Records linger for a while after a checkpoint has replaced them, and may hold what it does not."""
        covered = self._replica.store.covered_ids(handle.tag)
        state = len(self._book.rules), self._book.name_count, hash(covered)
        if not covered or self._clean_pasts.get(handle.tag) == state:
            return False
        if is_table or any(change.body.erases for change in handle.applied) or self._is_in_replaced(handle):
            return True
        self._clean_pasts[handle.tag] = state
        return False

    def _is_in_replaced(self, handle: DocumentHandle) -> bool:
        changes = self._replica.replaced(handle.tag)
        if not (suspects := self._by_rule(changes)):
            return False
        past = self._replica.empty(handle.path, handle.tag)
        with suppress(PartLostError):
            past.feed(changes)
        if len(past.applied) < len(changes):
            return True  # an earlier checkpoint hides some from the search
        return bool(self._brought(past, {rule_id: self._book.rules[rule_id] for rule_id in suspects}, suspects))

    def _unknown_to(self, change: OpenedRecord) -> frozenset[bytes]:
        unknown = self._book.unknown_to(change.body.knows)
        return unknown if change.envelope.is_checkpoint else unknown | self._book.awaiting(change.body.time)

    def _suspects(self, handle: DocumentHandle) -> dict[bytes, set[bytes]]:
        """For each rule, the ids of the records that it has yet to be tried on."""
        unaware = [change for change in handle.applied if self._unknown_to(change)]
        return self._by_rule(unaware, self._examined.get(handle.tag.hex())) if unaware else {}

    def _by_rule(self, changes: list[OpenedRecord], examined: Examined | None = None) -> dict[bytes, set[bytes]]:
        found: dict[bytes, set[bytes]] = {}
        has_new_names = examined and examined.name_count != self._book.name_count
        renamed = {rule_id for rule_id, rule in self._book.rules.items() if has_new_names and rule.names}
        for change in changes:
            rule_ids = self._unknown_to(change)
            if examined and change.envelope.is_within(examined.version):
                rule_ids &= self._book.unknown_to(examined.rules) | renamed
            for rule_id in rule_ids:
                found.setdefault(rule_id, set()).add(change.id)
        return found

    def _brought(
        self, handle: DocumentHandle, rules: dict[bytes, Rule], suspects: dict[bytes, set[bytes]]
    ) -> set[bytes]:
        return {key for key in rules if any(traces.brought_by(self._replica, handle, rules[key], suspects[key]))}

    def _erase_table(
        self, handle: DocumentHandle, rules: dict[bytes, Rule], suspects: dict[bytes, set[bytes]]
    ) -> set[bytes]:
        if handle.path in NAMING_TABLES:
            return {key for key, rule in rules.items() if erase_rows(self._replica, handle, rule, suspects[key])}
        if handle.path == snapshots.INDEX:
            return {key for key, rule in rules.items() if rule.kind == "text" and self._erase_labels(handle, rule)}
        snapshot = snapshots.SnapshotTable(self._replica, handle)
        return {key for key in rules if snapshot.revise(partial(self._revise_listed, key), self.new_packs)}

    def _revise_listed(self, rule_id: bytes, path: str, content: Content) -> Content | None:
        rule = self._book.rules[rule_id]
        if rule.name_of(path) and not rule.takes_whole(path):
            return self._fingerprints(rule_id).strip(path, content)
        if not rule.takes_whole(path) and _screened(rule_id, path, content) in self.untouched:
            return content
        rest, gone = rule.apply(path, content)
        if gone and rule.provenance:
            self.on_loss(rule_id, loss_in_file(self._replica, path, content, rule))
        if rule.takes_whole(path):
            self._fingerprints(rule_id).add_version(path, content)
        else:
            self._fingerprints(rule_id).add_pieces(path, gone)
        return rest

    def _erase_labels(self, index: DocumentHandle, rule: Rule) -> bool:
        is_found = any(rule.phrase.is_in(self._replica.update_text(change)) for change in index.applied)
        for snapshot_id, label in snapshots.labels(self._replica).items():
            texts = {"name": snapshot_id, "message": "", "changelog": ""}
            blanks = {field: blank for field, blank in texts.items() if rule.phrase.is_in(getattr(label, field))}
            scores = {name: score for name, score in label.scores.items() if not rule.phrase.is_in(name)}
            if (revised := structs.replace(label, scores=scores, **blanks)) != label:
                snapshots.set_label(self._replica, snapshot_id, revised)
                is_found = True
        return is_found


def _screened(rule_id: bytes, path: str, content: Content) -> tuple[bytes, str, bytes]:
    return rule_id, path, sha256(content).digest() if isinstance(content, bytes) else content.digest
