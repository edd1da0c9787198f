"""Noticing forgotten text that has come back from an old copy, at a cost that follows the change."""

from collections import OrderedDict
from collections.abc import Container, Iterator

from soulchain.sync.forgetting import traces
from soulchain.sync.forgetting.fingerprints import Fingerprints
from soulchain.sync.forgetting.incarnations import contents, held_by
from soulchain.sync.forgetting.rules import RuleBook
from soulchain.sync.replica.handle import DocumentHandle, Version
from soulchain.sync.replica.lifetimes import Lifetimes
from soulchain.sync.replica.replica import Replica
from soulchain_crdt import Blob

CLEAN_DOCUMENTS_MAX = 32
CLEAN_BYTES_MAX = 16 << 20


class Returns:
    def __init__(self, replica: Replica, book: RuleBook) -> None:
        self._replica = replica
        self._book = book
        self._clean: OrderedDict[bytes, tuple[Version, bytes]] = OrderedDict()

    def reset(self) -> None:
        """The rules have changed, so no document is known to be clean."""
        self._clean.clear()

    def find(self, handle: DocumentHandle) -> set[bytes]:
        """The rules whose erased text is in the document as it is now."""
        version, earlier = self._clean.pop(handle.tag, ({}, b""))
        if version != handle.version:
            if not (rule_ids := self._known_to_authors(handle)):
                return set()
            held = held_by(handle)
            if found := {each for content in held for each in self._find_in(handle.path, content, earlier, rule_ids)}:
                return found
            earlier = held[0] if isinstance(held[0], bytes) else b""
        self._clean[handle.tag] = dict(handle.version), earlier
        while len(self._clean) > 1 and self._is_full():
            self._clean.popitem(last=False)
        return set()

    def find_in_past(self, handle: DocumentHandle, change_ids: Container[bytes]) -> set[bytes]:
        """The rules whose erased text was in the document after one of these changes."""
        updates = "\n".join(self._replica.update_text(change) for change in handle.applied if change.id in change_ids)
        rule_ids = [
            rule_id
            for rule_id in self._known_to_authors(handle)
            if (rule := self._book.rules[rule_id]).name_of(handle.path)
            or (rule.looks_inside(handle.path) and rule.may_be_in(updates))
        ]
        held = self._held_after(handle, change_ids) if rule_ids else ()
        return {each for content in held for each in self._find_in(handle.path, content, b"", rule_ids)}

    def _held_after(self, handle: DocumentHandle, change_ids: Container[bytes]) -> Iterator[bytes | Blob]:
        """A save to an older version may hold text that the merge never shows."""
        yield from (content for change, content in contents(self._replica, handle) if change.id in change_ids)
        lifetimes = Lifetimes(handle)
        for head in lifetimes.heads:
            if lifetimes.changes[head].id in change_ids:
                yield from held_by(lifetimes.branch(self._replica, handle, lifetimes.pasts[head]))

    def _known_to_authors(self, handle: DocumentHandle) -> list[bytes]:
        """A rule that no record knows has been tried on all of them."""
        unknown = map(self._book.unknown_to, {change.body.knows for change in handle.applied})
        known = self._book.rules.keys() - frozenset(self._book.rules).intersection(*unknown)
        return sorted(filter(self._book.fingerprints, known))

    def _find_in(self, path: str, content: bytes | Blob, earlier: bytes, rule_ids: list[bytes]) -> list[bytes]:
        rules = self._book.rules
        inside = [rules[rule_id] for rule_id in rule_ids if rules[rule_id].looks_inside(path)]
        near = traces.may_bring(inside, [earlier], content) if inside and isinstance(content, bytes) else []
        found = []
        for rule_id in rule_ids:
            known = Fingerprints(self._replica, self._book, rule_id)
            may_be_file = rules[rule_id].name_of(path) and known.may_be_old_file(path, content, earlier)
            if (may_be_file or rules[rule_id] in near) and known.strip(path, content) != content:
                found.append(rule_id)
        return found

    def _is_full(self) -> bool:
        size_bytes = sum(len(content) for _, content in self._clean.values())
        return len(self._clean) > CLEAN_DOCUMENTS_MAX or size_bytes > CLEAN_BYTES_MAX
