"""Merging a save with what came since its origin, where recording it against that origin would not do."""

from collections.abc import Collection
from contextlib import suppress

from soulchain.sync.replica.handle import DocumentHandle
from soulchain.sync.replica.saves.trail import shown_by
from soulchain_crdt import (
    OVERWRITTEN,
    Conflict,
    Document,
    File,
    Merge,
    Overwrite,
    Rival,
    Stamp,
    UnparsableError,
    decode,
    encode,
    text_of,
)
from soulchain_crdt.stale import (
    has_common_value,
    has_seen_too_much,
    is_doubling,
    is_structured,
    rewritten_values,
    telling_tokens,
    tokens_of,
    with_shared_lines,
)


class UnsafeMergeError(Exception):
    """If the save did not come from that origin after all, keeping both would do harm that no conflict shows."""


def merged_around_shared_lines(
    origin: DocumentHandle, base: DocumentHandle, file: File, aside: Collection[bytes]
) -> File | None:
    """The save with all that came between these versions. None if it can be recorded against `origin` as it is.

    It cannot if it shares lines with what came since, because it would add them again. Raises `UnsafeMergeError`.
    """
    path, older, current, saved = base.path, shown_by(origin).text or "", shown_by(base).text, text_of(file)
    if not current or saved is None:
        return None
    if has_seen_too_much(path, older, current, saved, aside):
        raise UnsafeMergeError
    if is_structured(path):
        return file if _adds_up_to_the_save(path, older, current, saved) else None
    common = with_shared_lines(path, older, current, saved)
    merge = Merge(path, common, saved, current) if common != older else None
    merged = merge.text() if merge else None
    if (merge and not merge.is_clean) or is_doubling(path, (older, current, saved), merged):
        raise UnsafeMergeError
    return None if merged is None else _with_text(file, merged)


def sides_removed(origin: DocumentHandle, base: DocumentHandle, file: File, now: Stamp) -> list[Overwrite]:
    """The hidden sides of conflicts that go if the save is recorded against `origin`, which showed them.

    Its writer may never have seen them, so each must stay listed. Raises `UnsafeMergeError` if one cannot.
    """
    path, older, current, saved = base.path, shown_by(origin).text or "", shown_by(base).text, text_of(file)
    if not current or saved is None:
        return []
    unshown = telling_tokens(path, older) - telling_tokens(path, current) - telling_tokens(path, saved)
    found = []
    for conflict in base.document.conflicts() if unshown else ():
        if conflict.where == OVERWRITTEN:
            # Its sides stay listed. But a line that its owner is bringing back would go again, while a value competes.
            at_stake = (unshown & _tokens_in(path, conflict.rivals[0])) - rewritten_values(path, older, saved)
            if not all(map(has_common_value, at_stake)):
                raise UnsafeMergeError
            continue
        for number, rival in enumerate(conflict.rivals):
            if not (at_stake := unshown & _tokens_in(path, rival)):
                continue
            if not is_structured(path):
                raise UnsafeMergeError
            versions = current, _with_side(base, conflict, number, now), saved
            overwrite = Overwrite.find(path, versions, (rival.stamp, now), is_rewrite=True)
            if not (overwrite and at_stake <= telling_tokens(path, overwrite.texts[0])):
                raise UnsafeMergeError
            found.append(overwrite)
    return found


def merged_cleanly(current: DocumentHandle, old_copy: bytes, edited: File) -> File | None:
    """The document's file with an edit that was made to an old copy. None if they do not merge without a conflict."""
    base, ours, theirs = text_of(File(old_copy)), text_of(edited), shown_by(current).text
    if base and ours is not None and theirs:
        with suppress(UnparsableError):
            if (merge := Merge(current.path, base, ours, theirs)).is_clean:
                return _with_text(edited, merge.text())
    return None


def _with_side(handle: DocumentHandle, conflict: Conflict, number: int, now: Stamp) -> str:
    scratch = Document(handle.path, client_id=0)
    scratch.apply(handle.document.state())
    scratch.resolve(conflict.id, number, now)
    return text_of(scratch.render()) or ""


def _tokens_in(path: str, rival: Rival) -> set[str]:
    return telling_tokens(path, rival.content.decode(errors="replace") if isinstance(rival.content, bytes) else None)


def _adds_up_to_the_save(path: str, older: str, current: str, saved: str) -> bool:
    """Whether the save shares something with what came since, and lacks none of it."""
    if (telling_tokens(path, current) & telling_tokens(path, saved)) <= telling_tokens(path, older):
        return False
    with suppress(UnparsableError):
        merge = Merge(path, older or None, saved, current)
        return merge.is_clean and sorted(tokens_of(path, merge.text())) == sorted(tokens_of(path, saved))
    return False


def _with_text(file: File, text: str) -> File | None:
    decoded = decode(file.content) if isinstance(file.content, bytes) else None
    return File(encode(text, decoded[1]), file.executable) if decoded else None
