"""What this device skips, and how a document goes from skipped to held.

A document is held whole or not at all. One that is held stays in sync whatever the rules say, until `releasing` gives
it up. So no file here is ever stale, and a skipped one has no record from which a deletion could be made.

    skipped -> wanted -> held -> leaving -> withdrawn from the folder -> skipped
"""

import shlex
from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import partial
from typing import Literal

from msgspec.structs import replace

from soulchain.base.errors import UserError
from soulchain.base.formatting import count
from soulchain.base.soul_paths import inner_of, is_under
from soulchain.sync.replica.folders import FolderTable
from soulchain.sync.replica.guarded import is_guarded
from soulchain.sync.replica.replica import Replica
from soulchain.sync.skipping.facts import describe, estimate
from soulchain.sync.skipping.gaps import Gaps
from soulchain.sync.skipping.rules import SkipRules, is_snapshot, may_skip, named_path
from soulchain.sync.skipping.stubs import SkippedDocument, Stubs, live_stubs
from soulchain.sync.store.local_state import LocalState, LocalTable
from soulchain.sync.store.records import CHANGED, WITHDRAWN
from soulchain_protocol.bodies import open_body
from soulchain_protocol.errors import RecordError
from soulchain_protocol.messages import Facts, Outline, Skipped, Stub
from soulchain_protocol.reconcile import IdSet
from soulchain_protocol.records import Record
from soulchain_protocol.skipping import ANYTHING, stub_of

RULES_TABLE = "skip rules"
PATTERN_TIMES_TABLE = "skip pattern times"

LEAVING = "leaving"
"""The mark of a held document that is to be skipped, once another device is known to hold it."""
KEPT = "kept"
"""The mark of a document that is taken whatever the rules say, though none of its records is here yet."""

Extent = Literal["files", "history", "everything"]
"""The files of the present, deleted ones too, or snapshots as well."""


class Selection:
    """The `Selector` of a device's sessions."""

    def __init__(
        self,
        replica: Replica,
        local_state: LocalState,
        is_in_folder: Callable[[str], bool],
        is_forgotten: Callable[[Facts], bool],
    ) -> None:
        self._replica = replica
        self._store = replica.store
        self._database = replica.database
        self._is_in_folder = is_in_folder
        self._is_forgotten = is_forgotten
        self._saved_rules = LocalTable(local_state, RULES_TABLE, SkipRules)
        self._pattern_times = LocalTable(local_state, PATTERN_TIMES_TABLE, dict[str, int])
        self._rules: SkipRules | None = None
        self._leaving: set[bytes] | None = None
        self._taken: set[bytes] = set()  # documents whose first records are on their way
        self.stubs = Stubs(local_state)
        self.gaps = Gaps(self._store)
        self.on_missing: Callable[[Mapping[bytes, bool]], None] = lambda documents: None
        """Called with documents that this device has come to know of and cannot pass on."""
        self.on_wanted: Callable[[list[bytes]], None] = lambda ids: None
        """Called with the ids of skipped records that are to be fetched after all."""
        self._store.on_insert.append(self._follow_insert)
        self._database.on_rollback.append(self.reload)

    @property
    def rules(self) -> SkipRules:
        if self._rules is None:
            self._rules = self._saved_rules.get("all") or SkipRules()
        return self._rules

    @property
    def leaving(self) -> set[bytes]:
        if self._leaving is None:
            self._leaving = set(self._store.marked(LEAVING))
        return self._leaving

    @property
    def ids(self) -> IdSet:
        return self.stubs.ids

    @property
    def tally(self) -> Skipped:
        return self.stubs.tally

    def missing_of(self, ids: Collection[bytes]) -> dict[bytes, bool]:
        """The skipped documents that these records are of, and whether each shows a file."""
        if not (skipped := {each for each in ids if each in self.ids}):
            return {}
        documents = self.stubs.by_tag.items()
        return {tag: each.is_file for tag, each in documents if any(stub.id in skipped for stub in each.stubs)}

    def awaited(self) -> dict[bytes, bool]:
        """Likewise the documents that are lacking against this device's will, which no reconciliation shows."""
        return {tag: each.is_file for tag, each in self.stubs.by_tag.items() if each.is_wanted} | {**self.gaps.by_tag}

    def take_missing(self, documents: Mapping[bytes, bool]) -> None:
        unknown = {tag: is_file for tag, is_file in documents.items() if tag not in self.stubs.by_tag}
        with self._database.transaction():
            if new := {tag: is_file for tag, is_file in unknown.items() if self.gaps.add(tag, is_file)}:
                self._database.after_commit(partial(self.on_missing, new))

    def give_up(self) -> list[Facts]:
        """Stop waiting for all that is awaited. Returns the facts of those documents that had any."""
        wanted = {tag: document.facts for tag, document in self.stubs.by_tag.items() if document.is_wanted}
        with self._database.transaction():
            self.gaps.give_up(self.awaited())
            for tag in wanted:
                self.stubs.remove(tag)
        return list(wanted.values())

    def set_rules(self, rules: SkipRules) -> list[bytes]:
        """What they no longer skip becomes wanted, or stays if it was leaving. Returns the tags of those that stay."""
        with self._database.transaction():
            times, now_ms = self._pattern_times.get("all") or {}, self._replica.world.clock_ms()
            self._pattern_times.put("all", {pattern: times.get(pattern, now_ms) for pattern in rules.patterns})
            self._saved_rules.put("all", rules)
            self._rules = rules
            self._taken.clear()
            # A forgotten name can match nothing, so such a document waits until no rule is left.
            unwanted = (item for item in self.stubs.by_tag.items() if not item[1].is_wanted)
            self.want([tag for tag, each in unwanted if not (rules.skips(each.facts) if each.facts.path else rules)])
            leaving = ((tag, describe(self._replica, ANYTHING, tag)) for tag in self.leaving)
            for tag in (kept := [tag for tag, facts in leaving if not (facts and rules.skips(facts))]):
                self.keep(tag)
        return kept

    def unforgotten_rules(self) -> SkipRules:
        """Without the patterns that hold a name which was forgotten after they were given."""
        times = self._pattern_times.get("all") or {}
        named = ((each, Facts(named_path(each), times.get(each, 0), None, 0)) for each in self.rules.patterns)
        patterns = tuple(each for each, facts in named if not (facts.path and self._is_forgotten(facts)))
        return replace(self.rules, patterns=patterns)

    def want(self, tags: Iterable[bytes]) -> None:
        ids: list[bytes] = []
        with self._database.transaction():
            for tag in tags:
                document = self.stubs.by_tag[tag]
                self.stubs.put(tag, replace(document, is_wanted=True))
                ids += [stub.id for stub in document.stubs if stub.id not in self._store.ids]
            self._database.after_commit(partial(self.on_wanted, ids))

    def lacks(self, tag: bytes) -> bool:
        """Whether the soul has a document of which not all is here."""
        return tag in self.gaps.by_tag or tag in self.stubs.by_tag

    def ask_for(self, tag: bytes) -> None:
        if (document := self.stubs.by_tag.get(tag)) and not document.is_wanted:
            self.want([tag])

    def want_guarded(self) -> None:
        """The owner may have named a skipped file."""
        skipped = ((tag, each.facts.path) for tag, each in self.stubs.by_tag.items() if not each.is_wanted)
        if tags := [tag for tag, path in skipped if path and is_guarded(self._replica, path)]:
            self.want(tags)

    def shed(self, tag: bytes) -> None:
        """Skip a document that is held or wanted, as soon as that is safe."""
        if self._store.has_document(tag):
            self._store.mark(LEAVING, tag)
            self.leaving.add(tag)
        elif document := self.stubs.by_tag.get(tag):
            self.stubs.put(tag, replace(document, is_wanted=False))

    def keep(self, tag: bytes) -> None:
        """Take back `shed`."""
        with self._database.transaction():
            for name, is_set in ((LEAVING, False), (WITHDRAWN, False), (CHANGED, True)):
                self._store.mark(name, tag, is_set)
            self.leaving.discard(tag)

    def release(self, tag: bytes, facts: Facts) -> None:
        """Replace a document's records by stubs. The caller has made sure that another device holds them."""
        with self._database.transaction():
            missing = document.stubs if (document := self.stubs.by_tag.get(tag)) else ()
            self._put(tag, facts, live_stubs(map(stub_of, self._store.of_document(tag)), missing))
            self._store.release(tag)
            self.leaving.discard(tag)
            self._taken.discard(tag)

    def hand_over(self, successor: "Selection") -> None:
        """Under the new token the rules are the same, and what is held here is held there too."""
        successor.set_rules(self.rules)
        with successor._database.transaction():
            successor._pattern_times.put("all", self._pattern_times.get("all") or {})
            for tag in self._store.tags() if self.rules else ():
                if handle := self._replica.open_tag(tag):
                    successor._store.mark(KEPT, successor._replica.keys.tag(handle.path))

    def take_outlines(self, outlines: Sequence[Outline]) -> list[bytes]:
        ids = []
        with self._database.transaction():
            for outline in outlines:
                tag, facts = self._replica.keys.tag(outline.facts.path), outline.facts
                if (known := self.stubs.by_tag.get(tag)) and known.facts.path and known.facts.time > facts.time:
                    facts = known.facts  # this peer is behind
                if not self._skip(tag, facts, outline.stubs, self.rules.skips(facts)):
                    ids += [stub.id for stub in outline.stubs if stub.id not in self._store.ids]
        return ids

    def sift(self, records: Sequence[Record], *, is_from_keeper: bool) -> list[Record]:
        """What a device sends unasked is taken: a phone has no other way to get an edit to safety."""
        with self._database.transaction():
            fresh = (record for record in records if not self._is_replaced(record))
            return [record for record in fresh if not (is_from_keeper and self._skip_record(record))]

    def erase_forgotten_names(self) -> None:
        with self._database.transaction():
            for tag, document in list(self.stubs.by_tag.items()):
                if document.facts.path and self._is_forgotten(document.facts):
                    self.stubs.put(tag, replace(document, facts=_nameless(document.facts)))

    def is_absent(self, path: str) -> bool:
        """Whether the soul has a file or a snapshot here of which this device holds nothing."""
        if not self.stubs.by_tag or not (document := self.stubs.by_tag.get(tag := self._replica.keys.tag(path))):
            return False
        return (document.facts.size is not None or is_snapshot(path)) and not self._store.has_document(tag)

    def require_present(self, path: str) -> None:
        if self.is_absent(path):
            raise UserError(f"This device skips {path}. To get it, run: {self._fetching(path)}")

    def require_held(self, path: str, consequence: str) -> None:
        """For work that needs all the history of one path."""
        tag = self._replica.keys.tag(path)
        if tag in self.gaps.by_tag or ((document := self.stubs.by_tag.get(tag)) and document.facts.path):
            fetching = f'run "{self._fetching(path)}"'
            remedy = "sync with one that has it all" if tag in self.gaps.by_tag else fetching
            raise UserError(
                f"This device lacks the history of {path}, so {consequence}. Use a device that skips nothing, or first "
                f"{remedy}."
            )

    def require_whole(self, consequence: str, top: str = "", *, extent: Extent = "files") -> None:
        """For work that would pass off a part of the soul, or of what is under `top`, as all of it."""
        missing = [each for each in self.stubs.by_tag.values() if is_under(each.facts.path, top)]
        if extent == "files":
            missing = [each for each in missing if each.facts.size is not None]
        elif extent == "history":
            missing = [each for each in missing if each.facts.path and not is_snapshot(each.facts.path)]
        if not missing:
            self._require_no_gap(consequence, top, extent)
            return
        files = sum(each.facts.size is not None for each in missing)
        lack = f"This device lacks {count(files, 'skipped file') if files else 'skipped history'}, so {consequence}."
        if all(each.is_wanted for each in missing):
            raise UserError(f'{lack} Sync with a device that has it all. If none is left: "soulchain fetch --give-up".')
        remedy = (
            self._fetching(top)
            if top and all(each.facts.size is not None or each.facts.path == top for each in missing)
            else "soulchain unskip --all"
        )
        raise UserError(f'{lack} Use a device that skips nothing, or run "{remedy}" and sync.')

    def _fetching(self, path: str) -> str:
        return f"soulchain fetch {shlex.quote(FolderTable(self._replica).in_full(path))}"

    def _require_no_gap(self, consequence: str, top: str, extent: Extent) -> None:
        """A gap has no name, so it may be in any folder. Of a path inside one, only the document itself is known."""
        if inner_of(top):
            gaps = [self.gaps.by_tag[tag]] if (tag := self._replica.keys.tag(top)) in self.gaps.by_tag else []
        else:
            gaps = [is_file for is_file in self.gaps.by_tag.values() if is_file or extent == "everything"]
        if gaps:
            raise UserError(
                f"This device lacks {count(sum(gaps), 'file') if any(gaps) else 'some history'} that another one "
                f"skips, so {consequence}. Sync with a device that has it all. If none is left: "
                '"soulchain fetch --give-up".'
            )

    def _skip_record(self, record: Record) -> bool:
        if self._store.has_document(tag := record.envelope.tag):
            return False
        try:
            body = open_body(record, self._replica.keys)
        except RecordError:
            return False  # it is stored and reported, as on any device
        known = self.stubs.by_tag.get(tag)
        facts = estimate(body, known.facts if known else None)
        # A small change says nothing of the size of the file, so it waits for the record that it builds on.
        is_beginning = record.envelope.is_checkpoint or (record.envelope.counter == 1 and not body.follows)
        is_in_doubt = self.rules.over_bytes is not None and not is_beginning and may_skip(body.path)
        return self._skip(tag, facts, [stub_of(record)], is_in_doubt or self.rules.skips(facts))

    def _skip(self, tag: bytes, facts: Facts, stubs: Sequence[Stub], is_ruled_out: bool) -> bool:
        """Returns whether these records are skipped."""
        known = self.stubs.by_tag.get(tag)
        if (known and known.is_wanted) or tag in self._taken or self._store.has_document(tag):
            return False
        if is_ruled_out and not (self._store.is_marked(KEPT, tag) or self._is_needed(facts.path)):
            self._put(tag, facts, live_stubs(known.stubs if known else (), stubs))
            return True
        if known:
            self._put(tag, facts, live_stubs(known.stubs, stubs))
            self.want([tag])
        self._taken.add(tag)
        return False

    def _is_needed(self, path: str) -> bool:
        """A save must meet the soul's version: to merge with it, and so that the guard can compare the two."""
        return self._is_in_folder(path) or is_guarded(self._replica, path)

    def _put(self, tag: bytes, facts: Facts, stubs: tuple[Stub, ...]) -> None:
        known = self.stubs.by_tag.get(tag)
        document = SkippedDocument(_nameless(facts) if self._is_forgotten(facts) else facts, stubs)
        self.stubs.put(tag, document)
        self.gaps.close(tag)
        if not known or known.is_file != document.is_file:
            self._database.after_commit(partial(self.on_missing, {tag: document.is_file}))

    def _is_replaced(self, record: Record) -> bool:
        document = self.stubs.by_tag.get(record.envelope.tag)
        return bool(document and not document.is_wanted and document.has_replaced(stub_of(record)))

    def _has_arrived(self, tag: bytes, document: SkippedDocument) -> bool:
        return all(self._store.has_position(tag, stub.position) for stub in document.stubs)

    def _follow_insert(self, record: Record) -> None:
        envelope = record.envelope
        self.gaps.close(envelope.tag)
        if document := self.stubs.by_tag.get(envelope.tag):
            if self._has_arrived(envelope.tag, document):
                self.stubs.remove(envelope.tag)
            elif not document.is_wanted:
                self.want([envelope.tag])
        is_own_edit = envelope.author == self._replica.device.public_key and not envelope.is_checkpoint
        if is_own_edit and envelope.tag in self.leaving:
            self.keep(envelope.tag)  # a file must not vanish from under the program that writes it

    def reload(self) -> None:
        self._rules = self._leaving = None
        self.gaps.reload()


def _nameless(facts: Facts) -> Facts:
    return Facts("", facts.time, None, facts.largest)
