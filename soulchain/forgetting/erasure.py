"""Applying rules to one document: to all that was written without knowledge of them, and to nothing else.

Erasing deletes the content and replaces the document's whole history by one checkpoint, in one transaction.
"""

from contextlib import suppress

from msgspec import Struct, structs

from soulchain.forgetting import traces
from soulchain.forgetting.rules import Rule, RuleBook
from soulchain.replica import snapshots
from soulchain.replica.replay import TABLE_PREFIX, Change, PartLostError, Replay, Version
from soulchain.replica.replica import Replica
from soulchain.store.notes import Notes, Shelf
from soulchain_crdt import Blob, Conflict, File

ERASED = "erased"
"""The mark of a document whose old records, or copies of whose old file, may still be on this disk."""


class Examined(Struct, frozen=True, array_like=True):
    rules: tuple[bytes, ...]
    version: Version


class Erasure:
    def __init__(self, replica: Replica, book: RuleBook, notes: Notes) -> None:
        self._replica = replica
        self._book = book
        self._examined = Shelf(notes, "examined", Examined)
        self._clean_pasts: dict[bytes, tuple[int, int]] = {}  # so that each is searched once
        self.new_packs: dict[bytes, tuple[bytes, ...]] = {}
        """So that snapshots which shared a pack share its revision."""

    def cleanse(self, replay: Replay) -> bool:
        """Returns whether the document was erased, after which it must be opened again."""
        is_table = replay.path.startswith(TABLE_PREFIX)
        if is_table and not replay.path.startswith(snapshots.INDEX):
            return False
        if self._has_tainted_past(replay, is_table=is_table):
            self._replica.store.mark(ERASED, replay.tag)
        if not replay.path or not (suspects := self._suspects(replay)):
            return False
        latest = self._book.latest(self._book.rules)
        with self._replica.database.transaction(), self._replica.knowing(latest):
            rules = {rule_id: self._book.rules[rule_id] for rule_id in sorted(suspects)}
            found = self._erase_snapshots(replay, rules) if is_table else self._brought(replay, rules, suspects)
            # A late record of a document that held the subject may hide it in ways that no search would find.
            erased = found | suspects.keys() & {rule_id for change in replay.applied for rule_id in change.body.erases}
            if not erased:
                self._examined.put(replay.tag.hex(), Examined(latest, dict(replay.version)))
                return False
            is_nameless = not is_table and any(rules[rule_id].takes_whole(replay.path) for rule_id in found)
            if is_nameless:
                self._replica.save(replay, None)
                self._replica.edit(replay, replay.document.purge)
            elif not is_table:
                self._redact(replay, [rules[rule_id] for rule_id in sorted(found)])
            self._replica.checkpoint(replay, erases=erased, is_nameless=is_nameless)
            self._replica.store.mark(ERASED, replay.tag)
        return True

    def _has_tainted_past(self, replay: Replay, *, is_table: bool) -> bool:
        """Records linger for a while after a checkpoint has replaced them, and may hold what it does not."""
        covered = self._replica.store.covered_ids(replay.tag)
        if not covered or self._clean_pasts.get(replay.tag) == (state := (len(self._book.rules), hash(covered))):
            return False
        if is_table or any(change.body.erases for change in replay.applied) or self._is_in_replaced(replay):
            return True
        self._clean_pasts[replay.tag] = state
        return False

    def _is_in_replaced(self, replay: Replay) -> bool:
        changes = self._replica.replaced(replay.tag)
        if not (suspects := self._by_rule(changes)):
            return False
        past = self._replica.empty(replay.path, replay.tag)
        with suppress(PartLostError):
            past.feed(changes)
        if len(past.applied) < len(changes):
            return True  # an earlier checkpoint hides some from the search
        return bool(self._brought(past, {rule_id: self._book.rules[rule_id] for rule_id in suspects}, suspects))

    def _unknown_to(self, change: Change) -> frozenset[bytes]:
        return self._book.unknown_to(change.body.knows)

    def _suspects(self, replay: Replay) -> dict[bytes, set[bytes]]:
        """For each rule, the ids of the records that it has yet to be tried on."""
        unaware = [change for change in replay.applied if self._unknown_to(change)]
        return self._by_rule(unaware, self._examined.get(replay.tag.hex())) if unaware else {}

    def _by_rule(self, changes: list[Change], examined: Examined | None = None) -> dict[bytes, set[bytes]]:
        found: dict[bytes, set[bytes]] = {}
        for change in changes:
            rule_ids = self._unknown_to(change)
            if examined and change.envelope.is_within(examined.version):
                rule_ids &= self._book.unknown_to(examined.rules)
            for rule_id in rule_ids:
                found.setdefault(rule_id, set()).add(change.id)
        return found

    def _brought(self, replay: Replay, rules: dict[bytes, Rule], suspects: dict[bytes, set[bytes]]) -> set[bytes]:
        return {key for key in rules if any(traces.brought_by(self._replica, replay, rules[key], suspects[key]))}

    def _redact(self, replay: Replay, rules: list[Rule]) -> None:
        """A deleted file is put back for a moment, so that it keeps all else: a concurrent edit builds on that."""
        document = replay.document
        for rule in rules:
            for conflict in document.conflicts():
                self._settle(replay, conflict, rule)
        file = document.render()
        content, stays = file.content if file else document.contents()[0], file is not None
        for rule in rules:
            rest = rule.apply(replay.path, content)[0]
            content, stays = (b"", False) if rest is None else (rest, stays)
        self._replica.save(replay, File(content, bool(file and file.executable)))
        self._replica.edit(replay, document.purge)
        if not stays:
            self._replica.save(replay, None)

    def _settle(self, replay: Replay, conflict: Conflict, rule: Rule) -> None:
        """A conflict keeps its versions, so one that holds the subject is closed, in favour of one that does not."""
        document, contents = replay.document, [rival.content for rival in conflict.rivals]
        clean = [n for n, content in enumerate(contents) if not rule.apply(replay.path, content)[1]]
        if len(clean) == len(contents) or conflict.id not in {each.id for each in document.conflicts()}:
            return
        shown = file.content if (file := document.render()) else b""
        is_hidden = [n for n in clean if not _is_inside(contents[n], shown)]
        choice = is_hidden[-1] if is_hidden else None
        self._replica.edit(replay, lambda stamp: document.resolve(conflict.id, choice, stamp))

    def _erase_snapshots(self, replay: Replay, rules: dict[bytes, Rule]) -> set[bytes]:
        if replay.path == snapshots.INDEX:
            return {key for key, rule in rules.items() if rule.kind == "text" and self._erase_labels(replay, rule)}
        snapshot = snapshots.Snapshot(self._replica, replay)
        return {key for key, rule in rules.items() if snapshot.revise(_reviser(rule), self.new_packs)}

    def _erase_labels(self, index: Replay, rule: Rule) -> bool:
        is_found = any(rule.phrase.is_in(self._replica.update_text(change)) for change in index.applied)
        for snapshot_id, label in snapshots.labels(self._replica).items():
            texts = {"name": snapshot_id, "message": "", "changelog": ""}
            blanks = {field: blank for field, blank in texts.items() if rule.phrase.is_in(getattr(label, field))}
            scores = {name: score for name, score in label.scores.items() if not rule.phrase.is_in(name)}
            if (revised := structs.replace(label, scores=scores, **blanks)) != label:
                snapshots.set_label(self._replica, snapshot_id, revised)
                is_found = True
        return is_found


def _reviser(rule: Rule) -> snapshots.Revise:
    return lambda path, content: rule.apply(path, content)[0]


def _is_inside(piece: bytes | Blob, content: bytes | Blob) -> bool:
    return piece in content if isinstance(piece, bytes) and isinstance(content, bytes) else piece == content
