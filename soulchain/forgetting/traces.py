"""Where a rule's subject is in one document: in the file, in its conflicts, or only in its past."""

from collections.abc import Container, Iterator

from rapidfuzz.distance import Postfix, Prefix

from soulchain.forgetting.rules import Rule
from soulchain.replica.replay import Change, Replay
from soulchain.replica.replica import Replica
from soulchain_crdt import decode

SAFE_IN_UPDATES_BYTES = 10  # a shorter phrase turns up by chance among an update's hashes and stamps
MARGIN_PER_BYTE = 8  # spacing and escapes make a phrase longer in a file than in its normal form


def brought_by(replica: Replica, replay: Replay, rule: Rule, suspects: Container[bytes]) -> Iterator[str]:
    """The lines and facts holding the subject that came with the suspect records, which are given by id."""
    if rule.takes_whole(replay.path):
        yield "(the whole file)"
        return
    if not rule.looks_inside(replay.path):
        return
    before: list[bytes] = []
    for change, past, is_next_suspect in _steps(replica, replay, suspects):
        if change.id not in suspects and not is_next_suspect:
            continue
        after, is_found = list(past.document.contents()), False
        if change.id in suspects and any(_may_bring(rule, before[:1], content) for content in after):
            known = set(_pieces(rule, replay.path, before))
            for piece in _pieces(rule, replay.path, after):
                if is_found := piece not in known or is_found:
                    yield piece
        # A merge can hide text at once, as when two devices wrote the same line and one of them deleted it.
        may_hide = change.id in suspects and rule.kind == "text" and rule.length >= SAFE_IN_UPDATES_BYTES
        if may_hide and not is_found and all(map(decode, after)) and rule.phrase.is_in(replica.update_text(change)):
            yield "(a part of an earlier version)"
        before = after


def _steps(replica: Replica, replay: Replay, suspects: Container[bytes]) -> Iterator[tuple[Change, Replay, bool]]:
    changes = list(replay.applied)
    if len(changes) == 1:
        yield changes[0], replay, False
        return
    past = replica.empty(replay.path, replay.tag)
    for n, change in enumerate(changes, 1):
        past.feed([change])
        yield change, past, n < len(changes) and changes[n].id in suspects


def _pieces(rule: Rule, path: str, contents: list[bytes]) -> dict[str, None]:
    return dict.fromkeys(piece for content in contents for piece in rule.apply(path, content)[1])


def _may_bring(rule: Rule, earlier: list[bytes], content: bytes) -> bool:
    """Looks only around what changed, so that a long log's history is not searched a thousand times over."""
    if (decoded := decode(content)) is None:
        return False
    text, old = decoded[0], ((earlier and decode(earlier[0])) or ("",))[0]
    margin = MARGIN_PER_BYTE * rule.length + 256
    start, end = int(Prefix.similarity(old, text)), len(text) - int(Postfix.similarity(old, text))
    return rule.phrase.is_in(text[max(0, min(start, end) - margin) : max(start, end) + margin])
