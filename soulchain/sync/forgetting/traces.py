"""Where a rule's subject is in one document: in the file, in its conflicts, or only in its past."""

from collections.abc import Container, Iterator
from itertools import chain

from rapidfuzz.distance import Postfix, Prefix

from soulchain import layout
from soulchain.base.provenance import citations
from soulchain.sync.forgetting.incarnations import following
from soulchain.sync.forgetting.phrases import Haystack
from soulchain.sync.forgetting.rules import WHOLE_FILE, Rule
from soulchain.sync.replica.handle import DocumentHandle, OpenedRecord
from soulchain.sync.replica.replica import Replica
from soulchain_crdt import decode

SAFE_IN_UPDATES_BYTES = 10  # a shorter phrase turns up by chance among an update's hashes and stamps
MARGIN_PER_BYTE = 8  # spacing and escapes make a phrase longer in a file than in its normal form
EARLIER_FILE = "(an earlier file of this name)"
EARLIER_NAME = "(its earlier name)"
HIDDEN_PART = "(a part of an earlier version)"


def brought_by(replica: Replica, handle: DocumentHandle, rule: Rule, suspects: Container[bytes]) -> Iterator[str]:
    """The lines and facts holding the subject that came with the suspect records, which are given by id."""
    return chain.from_iterable(brought_by_each(replica, handle, rule, suspects))


def brought_by_each(
    replica: Replica, handle: DocumentHandle, rule: Rule, suspects: Container[bytes]
) -> Iterator[list[str]]:
    """The same, a record at a time, so that a caller can pause within a long history."""
    if name := rule.name_of(handle.path):
        newer = following(handle.applied, name.end)
        is_held = any(change.id in suspects and change.id not in newer for change in handle.applied)
        # Until the newer file has come, there is no telling which lines it has kept.
        if is_held and (name.fate == "erased" or newer):
            yield [WHOLE_FILE if name.fate == "erased" else EARLIER_FILE]
            return
    if erased_names(handle, rule, suspects):
        yield [EARLIER_NAME]
    yield from _pieces_by_record(replica, handle, rule, suspects)


def pieces_brought(replica: Replica, handle: DocumentHandle, rule: Rule, suspects: Container[bytes]) -> Iterator[str]:
    """The lines and facts alone, whatever the file's name."""
    return chain.from_iterable(_pieces_by_record(replica, handle, rule, suspects))


def _pieces_by_record(
    replica: Replica, handle: DocumentHandle, rule: Rule, suspects: Container[bytes]
) -> Iterator[list[str]]:
    if not (rule.searches(handle.path) or (rule.ids and may_cite(replica, handle))):
        return
    before: list[bytes] = []
    for change, past, is_next_suspect in _steps(replica, handle, suspects):
        if change.id not in suspects and not is_next_suspect:
            continue
        after, new = list(past.document.contents()), []
        if change.envelope.is_checkpoint and len(past.applied) > 1:  # another may have removed what this one holds
            (alone := replica.empty(handle.path, handle.tag)).feed([change])
            after += alone.document.contents()
        if change.id in suspects and any(may_bring([rule], before[:1], content) for content in after):
            known = pieces(rule, handle.path, before)
            new = [piece for piece in pieces(rule, handle.path, after) if piece not in known]
        # A merge can hide text at once, as when two devices wrote the same line and one of them deleted it.
        if change.id in suspects and not new and all(map(decode, after)) and _is_in_update(replica, change, rule):
            new = [HIDDEN_PART]
        yield new
        before = after


def _is_in_update(replica: Replica, change: OpenedRecord, rule: Rule) -> bool:
    is_telling = rule.kind == "text" and rule.length >= SAFE_IN_UPDATES_BYTES
    text = replica.update_text(change) if is_telling or rule.ids else ""
    return (is_telling and rule.phrase.is_in(text)) or not rule.ids.isdisjoint(citations(text))


def may_cite(replica: Replica, handle: DocumentHandle) -> bool:
    """False for most notes, whose history then need not be played through."""
    is_listing = handle.path.endswith(".jsonl") or bool(layout.memory_name_of(handle.path))
    return is_listing or any("^" in replica.update_text(change) for change in handle.applied)


def erased_names(handle: DocumentHandle, rule: Rule, suspects: Container[bytes]) -> set[str]:
    """The paths that the rule erases, and from which the suspect records say that the file was moved."""
    olds = {old for change in handle.applied if change.id in suspects for old in change.body.moved_from}
    return set(filter(rule.takes_whole, olds))


def _steps(
    replica: Replica, handle: DocumentHandle, suspects: Container[bytes]
) -> Iterator[tuple[OpenedRecord, DocumentHandle, bool]]:
    changes = list(handle.applied)
    if len(changes) == 1:
        yield changes[0], handle, False
        return
    past = replica.empty(handle.path, handle.tag)
    for n, change in enumerate(changes, 1):
        past.feed([change])
        yield change, past, n < len(changes) and changes[n].id in suspects


def pieces(rule: Rule, path: str, contents: list[bytes]) -> dict[str, None]:
    return dict.fromkeys(piece for content in contents for piece in rule.apply_inside(path, content)[1])


def may_bring(rules: list[Rule], earlier: list[bytes], content: bytes) -> list[Rule]:
    """Looks only around what changed, so that a long log's history is not searched a thousand times over."""
    if (decoded := decode(content)) is None:
        return []
    text, old = decoded[0], ((earlier and decode(earlier[0])) or ("",))[0]
    margin = MARGIN_PER_BYTE * max(rule.length for rule in rules) + 256
    start, end = int(Prefix.similarity(old, text)), len(text) - int(Postfix.similarity(old, text))
    changed = Haystack(text[max(0, min(start, end) - margin) : max(start, end) + margin])
    return [rule for rule in rules if rule.may_be_in(changed)]
