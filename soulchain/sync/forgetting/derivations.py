"""All that was derived from what a rule erases, at any depth, at a cost that is linear in the soul and its history."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Set
from contextlib import suppress
from typing import NamedTuple

from msgspec import Struct, structs

from soulchain import layout
from soulchain.base.jobs import Job
from soulchain.base.provenance import citations, file_id
from soulchain.sync.forgetting import items, traces
from soulchain.sync.forgetting.incarnations import contents
from soulchain.sync.forgetting.rules import Name, Rule
from soulchain.sync.replica import snapshots
from soulchain.sync.replica.handle import DocumentHandle, PartLostError
from soulchain.sync.replica.replica import Replica
from soulchain_crdt import Blob, decode
from soulchain_protocol.errors import RecordError


class Loss(Struct, frozen=True):
    """The ids of what an erasure takes. A file that only loses a part is `changed`, and can be a source again."""

    gone: frozenset[str] = frozenset()
    changed: frozenset[str] = frozenset()
    has_talk: bool = False
    """Whether any of it is in the conversation's log."""

    @classmethod
    def of(cls, tag: bytes, path: str, pieces: Iterable[str], *, is_whole: bool) -> "Loss":
        """`pieces` are the lines and facts that go."""
        if path == layout.CONVERSATION_SUMMARY or layout.CONVERSATION_MEDIA.fullmatch(path):
            return cls()  # they go by their names, and nothing is made from them but what cites a message
        lines = frozenset(filter(None, (items.item_of(path, piece).id for piece in pieces)))
        file = frozenset(filter(None, [file_id(tag), layout.memory_name_of(path)]))
        has_talk = bool(layout.CONVERSATION_LOG.fullmatch(path))
        return cls(lines | file, frozenset(), has_talk) if is_whole else cls(lines, file, has_talk)

    @classmethod
    def total(cls, losses: Iterable["Loss"]) -> "Loss":
        losses = list(losses)
        gone = frozenset().union(*(each.gone for each in losses))
        changed = frozenset().union(*(each.changed for each in losses))
        return cls(gone, changed - gone, any(each.has_talk for each in losses))

    @property
    def ids(self) -> frozenset[str]:
        return self.gone | self.changed

    def without(self, ids: Set[str]) -> "Loss":
        return Loss(self.gone - ids, self.changed - ids, self.has_talk)

    def added_to(self, rule: Rule) -> Rule:
        """The summary has no list of sources, and may say any part of the conversation in other words."""
        rule = structs.replace(rule, gone=tuple(sorted(self.gone)), changed=tuple(sorted(self.changed)))
        return rule.with_names({layout.CONVERSATION_SUMMARY: Name("erased")}) if self.has_talk else rule


def loss_in_document(replica: Replica, handle: DocumentHandle, rule: Rule, found: Set[str]) -> Loss:
    """`found` is what `traces` has found in it."""
    path, pieces = handle.path, found - {traces.HIDDEN_PART, traces.EARLIER_NAME}
    if rule.name_of(path):
        lines = {line for _, content in contents(replica, handle) for line in _text(content).split("\n")}
        return Loss.of(handle.tag, path, lines, is_whole=rule.takes_whole(path))
    is_whole = any(rule.apply_inside(path, content)[0] is None for content in handle.document.contents())
    return Loss.of(handle.tag, path, pieces, is_whole=is_whole) if pieces else Loss()


def loss_in_file(replica: Replica, path: str, content: bytes | Blob, rule: Rule) -> Loss:
    """For a copy, such as a snapshot's."""
    rest, gone = rule.apply(path, content)
    pieces = _text(content).split("\n") if rest is None else gone
    return Loss.of(replica.keys.tag(path), path, pieces, is_whole=rest is None) if gone else Loss()


class _Derived(NamedTuple):
    """A line, a fact or a memory."""

    path: str
    sources: frozenset[str]
    id: str
    is_whole_file: bool = False


class Derivations:
    """Who cites whom, in every version that this device holds."""

    def __init__(self, replica: Replica) -> None:
        self._replica = replica
        self._citing: dict[str, set[_Derived]] = defaultdict(set)
        self._holders: dict[str, set[_Derived | str]] = defaultdict(set)  # the lines and paths that have an id now

    def read_documents(self) -> Job[None]:
        for tag in self._replica.store.tags():
            with suppress(PartLostError, RecordError):  # it is searched when it has come again
                if handle := self._replica.open_file(tag):
                    yield from self._read_document(handle)
            yield None

    def read_snapshots(self) -> Job[None]:
        for snapshot_id in snapshots.labels(self._replica):
            with suppress(PartLostError, RecordError):
                for path, file in (yield from snapshots.SnapshotTable.load(self._replica, snapshot_id)).files():
                    self._add(_derived_in(path, _text(file.content), set()))
                    yield None

    def closure(self, loss: Loss, *, is_previewed: bool) -> tuple[Loss, set[str]]:
        """The loss with all that follows from it, and the paths of the files that hold that.

        Anyone can write a line with the id of something else. So unless the owner is shown the result, an id is
        followed only when all that now has it goes too.
        """
        holders = {} if is_previewed else {key: set(each) for key, each in self._holders.items()}
        taken, reached, changed = set[_Derived](), set[str](), list(loss.changed)

        def follow(waiting: list[str]) -> frozenset[str]:
            while waiting:
                if (source := waiting.pop()) in reached:
                    continue
                reached.add(source)
                for each in self._citing.get(source, set()) - taken:
                    taken.add(each)
                    (others := holders.get(each.id, set())).discard(each)
                    file = Loss.of(self._replica.keys.tag(each.path), each.path, (), is_whole=each.is_whole_file)
                    waiting += [*file.gone, *([each.id] if each.id and not others else ())]
                    changed.extend(file.changed)
            return frozenset(reached)

        gone = follow([each for each in loss.gone if not holders.get(each)])
        every, paths = follow(changed), {each.path for each in taken}
        return Loss(gone, every - gone, loss.has_talk or any(map(layout.CONVERSATION_LOG.fullmatch, paths))), paths

    def _read_document(self, handle: DocumentHandle) -> Job[None]:
        path, file, seen = handle.path, handle.document.render(), set[str]()
        for name in Loss.of(handle.tag, path, (), is_whole=True).gone if file else ():
            self._holders[name].add(path)
        if not traces.may_cite(self._replica, handle):
            return
        for each in _derived_in(path, _text(file.content) if file else "", seen):
            self._add([each])
            self._holders[each.id].add(each)
        for _, content in contents(self._replica, handle):
            self._add(_derived_in(path, _text(content), seen))
            yield None

    def _add(self, derived: Iterable[_Derived]) -> None:
        for each in derived:
            for source in each.sources:
                self._citing[source].add(each)


def _derived_in(path: str, text: str, seen: set[str]) -> Iterator[_Derived]:
    """Lines that were `seen` in another version are not read again."""
    if sources := items.sources_of_memory(path, text):
        yield _Derived(path, sources, "", is_whole_file=True)
    seen |= (new := set(text.split("\n")) - seen)
    for line in new:
        item = items.item_of(path, line)
        if sources := item.sources.union(citations(line)):
            # A voice note's words are in its transcript, which may therefore speak for it.
            is_voice = item.id and "media" in items.fields_of(path, line)
            yield _Derived(path, sources, "" if is_voice else item.id)


def _text(content: bytes | Blob) -> str:
    return decoded[0] if isinstance(content, bytes) and (decoded := decode(content)) else ""
